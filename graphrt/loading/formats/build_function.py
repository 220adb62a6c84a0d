"""A function that builds the model from a placeholder, with weights from a checkpoint or a list."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from graphrt.errors import InputError, ModelError
from graphrt.loading.formats.live_session import graph_nodes
from graphrt.loading.request import Request
from graphrt.loading.source import Source
from graphrt.model.model import SOLE_INPUT
from graphrt.runtime.building import call_build
from graphrt.runtime.weights import match_weights


def read(build: Callable[..., Any], request: Request) -> Source:
    request.refuse("a build function", "session", "tags")
    if request.input_shape is None:
        raise InputError("A build function needs input_shape=, the shape of one observation, such as (64, 64, 3).")
    inference = _inference_arguments(build)
    with tf.Graph().as_default() as graph:
        inputs = {
            name: tf.compat.v1.placeholder(spec.dtype, spec.shape, name)
            for name, spec in request_specs(request).items()
        }
        by_name = isinstance(request.input_shape, Mapping)
        result = (
            call_build(build, **inputs, **inference) if by_name else call_build(build, *inputs.values(), **inference)
        )

    def values(names: list[str]) -> Mapping[str, Any]:
        if request.weights is None:
            raise ModelError(
                f"The build function made variables ({names[0]}, ...), and graphrt never runs an encoder "
                "on initial weights. Pass weights= a checkpoint or a list of arrays."
            )
        return match_weights(graph, request.weights, names)

    source = Source(graph_nodes(graph), values, inputs={name: tensor.name for name, tensor in inputs.items()})
    for name in inference:
        source.told(f"The build function has a parameter {name!r}, which gets False.")
    if by_name:
        in_state = [pair[0] for pair in request.state or () if isinstance(pair, list | tuple) and pair]
        source.default_input = {name: name for name in inputs if name not in tf.nest.flatten(in_state)}
    _name_results(result, source)
    if not source.outputs:
        raise ModelError(
            f"Expected the build function to return a tensor, or a tuple or dict of them; found {result!r}."
        )
    return source


def request_specs(request: Request) -> dict[str, tf.TensorSpec]:
    """For a source that doesn't declare its inputs."""
    specs = {}
    for name in request.input_shape if isinstance(request.input_shape, Mapping) else [SOLE_INPUT]:
        shape, dtype = list(request.of_input("input_shape", name)), request.of_input("input_dtype", name)
        shape.insert(request.of_input("batch_axis", name) or 0, None)
        specs[name] = tf.TensorSpec(shape, "float32" if dtype is None else dtype)
    return specs


def _inference_arguments(build: Callable[..., Any]) -> dict[str, bool]:
    """slim.nets default to is_training=True."""
    try:
        parameters = list(inspect.signature(build).parameters)[1:]
    except (TypeError, ValueError):
        return {}
    return {name: False for name in parameters if name in ("is_training", "training")}


def _name_results(result: Any, source: Source) -> None:
    """A dict inside a tuple is slim's end_points: more names, but not what the function is for."""
    if isinstance(result, Mapping) or hasattr(result, "_fields"):
        items = list(result.items() if isinstance(result, Mapping) else zip(result._fields, result, strict=True))
    else:
        parts = result if isinstance(result, tuple | list) else [result]
        items = [(f"output_{index}", part) for index, part in enumerate(parts)]
    for key, value in items:
        if isinstance(value, Mapping):
            source.aliases.update({name: [end.name] for name, end in value.items() if tf.is_symbolic_tensor(end)})
        elif tf.is_symbolic_tensor(value):
            source.outputs[str(key)] = value.name
