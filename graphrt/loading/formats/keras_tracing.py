"""Calls a Keras model on placeholders and notes what each layer gives."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from graphrt.errors import InputError
from graphrt.freezing.nodes import Nodes
from graphrt.freezing.variable_updates import writers
from graphrt.loading.formats.build_function import request_specs
from graphrt.loading.request import Request
from graphrt.loading.source import Source


@dataclass
class Trace:
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    layers: dict[str, list[str]] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)

    def source(self, nodes: Nodes, read: Callable[[list[str]], Any], state: Iterable[str] = ()) -> Source:
        """`state` has the variables of stateful layers. Their updates are those that this call's inputs reach."""
        updates = writers(nodes, nodes.descendants(tensor.partition(":")[0] for tensor in self.inputs.values()))
        source = Source(nodes, read, self.inputs, self.outputs, self.layers, self.gaps, True, zero_state=set(state))
        source.updates = {node.name for name in source.zero_state for node in updates.get(name, ())}
        return source


def all_layers(model: Any) -> list[Any]:
    found = {id(inner): inner for layer in getattr(model, "layers", ()) for inner in [layer, *all_layers(layer)]}
    return list(found.values())


def _with_both_directions(model: Any) -> list[Any]:
    layers = all_layers(model)
    return layers + [
        getattr(one, side) for one in layers for side in ("forward_layer", "backward_layer") if hasattr(one, side)
    ]


def stateful_layers(model: Any) -> list[Any]:
    return [
        layer for layer in _with_both_directions(model) if getattr(layer, "stateful", False) and hasattr(layer, "cell")
    ]


def state_variables(model: Any) -> list[Any]:
    return [one for layer in stateful_layers(model) for one in tf.nest.flatten(layer.states) if one is not None]


def input_specs(model: Any, request: Request) -> dict[str, tf.TensorSpec]:
    inputs = getattr(model, "inputs", None)
    if inputs:
        names = getattr(model, "input_names", None) or [tensor.name for tensor in inputs]
        return {name: tf.TensorSpec(tensor.shape, tensor.dtype) for name, tensor in zip(names, inputs, strict=True)}
    if request.input_shape is None:
        raise InputError("This Keras model doesn't declare its input. Pass input_shape= that of one observation.")
    return request_specs(request)


def call_model(model: Any, inputs: dict[str, tf.Tensor]) -> Trace:
    trace = Trace(inputs={name: tensor.name for name, tensor in inputs.items()})
    tensors = list(inputs.values())
    structure = _declared(model, "input")
    arguments = tf.nest.pack_sequence_as(structure, tensors) if tf.nest.is_nested(structure) else tensors[0]
    with _recording(model, trace), _without_cudnn(model):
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
def _without_cudnn(model: Any) -> Iterator[None]:
    """With a GPU in sight, a Keras 3 LSTM or GRU would trace a kernel that only a GPU has."""
    saved = [(layer, layer.use_cudnn) for layer in _with_both_directions(model) if hasattr(layer, "use_cudnn")]
    for layer, _ in saved:
        layer.use_cudnn = False
    try:
        yield
    finally:
        for layer, setting in saved:
            layer.use_cudnn = setting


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
