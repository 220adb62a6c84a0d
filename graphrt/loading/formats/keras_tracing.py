"""Calls a Keras model on placeholders and notes what each layer gives."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from graphrt.errors import InputError
from graphrt.freezing.nodes import Nodes
from graphrt.loading.source import Request, Source


@dataclass
class Trace:
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    layers: dict[str, list[str]] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)

    def source(self, nodes: Nodes, read: Callable[[list[str]], Any], state: Iterable[str] = ()) -> Source:
        return Source(nodes, read, self.inputs, self.outputs, self.layers, self.gaps, True, set(state))


def all_layers(model: Any) -> list[Any]:
    found = {id(inner): inner for layer in getattr(model, "layers", ()) for inner in [layer, *all_layers(layer)]}
    return list(found.values())


def input_specs(model: Any, request: Request) -> dict[str, tf.TensorSpec]:
    inputs = getattr(model, "inputs", None)
    if inputs:
        names = getattr(model, "input_names", None) or [tensor.name for tensor in inputs]
        return {name: tf.TensorSpec(tensor.shape, tensor.dtype) for name, tensor in zip(names, inputs, strict=True)}
    if request.input_shape is None:
        raise InputError("This Keras model doesn't declare its input. Pass input_shape= that of one observation.")
    dtype = "float32" if request.input_dtype is None else request.input_dtype
    return {"observation": tf.TensorSpec((None, *request.input_shape), dtype)}


def call_model(model: Any, inputs: dict[str, tf.Tensor]) -> Trace:
    trace = Trace(inputs={name: tensor.name for name, tensor in inputs.items()})
    tensors = list(inputs.values())
    structure = _declared(model, "input")
    arguments = tf.nest.pack_sequence_as(structure, tensors) if tf.nest.is_nested(structure) else tensors[0]
    with _recording(model, trace):
        result = model(arguments, training=False)
    results = [tensor.name for tensor in tf.nest.flatten(result)]
    trace.outputs = dict(zip(output_names(model, result), results, strict=True))
    return trace


def _declared(model: Any, side: str) -> Any:
    try:
        return getattr(model, side)
    except (AttributeError, ValueError):
        return None


def output_names(model: Any, result: Any) -> list[str]:
    count = len(tf.nest.flatten(result))
    names = sorted(result) if isinstance(result, dict) else list(getattr(model, "output_names", None) or ())
    return names if len(set(names)) == len(names) == count else [f"output_{index}" for index in range(count)]


@contextlib.contextmanager
def _recording(model: Any, trace: Trace) -> Iterator[None]:
    """Op names would not do: Keras 3 gives the layer `dense` the scope `dense_1`."""
    graph = tf.compat.v1.get_default_graph()

    def recorded(layer: Any, call: Callable[..., Any]) -> Callable[..., Any]:
        def record(*args: Any, **kwargs: Any) -> Any:
            result = call(*args, **kwargs)
            made = [item for item in tf.nest.flatten(result) if tf.is_symbolic_tensor(item) and item.graph is graph]
            trace.layers.setdefault(layer.name, []).extend(tensor.name for tensor in made)
            if getattr(layer, "graphrt_gap", None):
                trace.gaps.update({tensor.op.name: layer.graphrt_gap for tensor in made})
            return result

        return record

    saved = [(layer, vars(layer).get("call")) for layer in all_layers(model)]
    for layer, _ in saved:
        vars(layer)["call"] = recorded(layer, layer.call)
    try:
        yield
    finally:
        for layer, own_call in saved:
            if own_call is None:
                del vars(layer)["call"]
            else:
                vars(layer)["call"] = own_call
