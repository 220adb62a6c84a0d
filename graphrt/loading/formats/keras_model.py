"""A Keras model in memory: tf-keras or Keras 3, eager or in a v1 graph."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt._tf.graph_defs import eager_mode
from graphrt._tf.legacy_layers import keras_own_sessions
from graphrt._tf.session import summary
from graphrt.errors import InputError, ModelError
from graphrt.freezing.nodes import Nodes, type_attr, writes_variable
from graphrt.loading.formats import keras_tracing, keras_weights, live_session
from graphrt.loading.request import Request
from graphrt.loading.source import Source


def read(model: Any, request: Request) -> Source:
    request.refuse("a Keras model in memory", "custom_objects")
    tensors = [*(getattr(model, "inputs", None) or ()), *(_backing(weight).handle for weight in _resources(model))]
    if any(tf.is_symbolic_tensor(tensor) for tensor in tensors):
        return _read_graph_model(model, request)
    request.refuse("an eager Keras model", "session")
    return read_eager_model(model, request)


def _backing(weight: Any) -> tf.Variable:
    return weight if isinstance(weight, tf.Variable) else weight.value


def _resources(model: Any) -> list[Any]:
    weights = model.weights if model.built else []
    if not all(isinstance(_backing(weight), tf.Variable) for weight in weights):
        raise InputError("This Keras model runs on another backend than TensorFlow. Save it as .keras and load that.")
    return [weight for weight in weights if hasattr(_backing(weight), "handle")]


def read_eager_model(model: Any, request: Request) -> Source:
    if not model.built and request.weights is None:
        raise ModelError("This Keras model has never been called, so it has no trained weights. Pass weights=.")
    specs = keras_tracing.input_specs(model, request)
    with eager_mode():
        function, trace = _trace(model, specs)
        captured = {inner.op.name: outer for outer, inner in function.graph.captures}
        with _other_weights(model, request.weights) as replaced:
            values = {id(variable.handle): variable.numpy() for variable in function.graph.variables}
        if replaced is not None:
            for weight in model.weights:
                values.pop(id(_backing(weight).handle), None)
            values |= {id(_backing(weight).handle): array for weight, array in replaced}
        variables = {id(variable.handle): variable for variable in function.graph.variables}
        graph_def = function.graph.as_graph_def()
        for node in graph_def.node:
            if node.name in captured:
                _declare(node, captured[node.name], variables)
    by_node = {name: values[id(handle)] for name, handle in captured.items() if id(handle) in values}
    nodes = Nodes(graph_def)
    handles = {id(_backing(variable).handle) for variable in keras_tracing.state_variables(model)}
    source = trace.source(nodes, lambda names: by_node, [name for name, one in captured.items() if id(one) in handles])
    source.updates = {node.name for node in nodes if writes_variable(node)}
    return source


def _trace(model: Any, specs: dict[str, tf.TensorSpec]) -> tuple[Any, keras_tracing.Trace]:
    traces = []

    def forward(*inputs: tf.Tensor) -> None:
        traces.append(keras_tracing.call_model(model, dict(zip(specs, inputs, strict=True))))

    try:
        function = tf.function(forward, autograph=False).get_concrete_function(*specs.values())
    except tf.errors.OperatorNotAllowedInGraphError:  # A layer has a Python `if` or `for` over tensors.
        function = tf.function(forward).get_concrete_function(*specs.values())
    return function, traces[-1]


def _declare(node: Any, captured: Any, variables: dict[int, tf.Variable]) -> None:
    """Turn the placeholder of a captured variable or tensor into a node that says what it is."""
    if id(captured) in variables:
        node.op = "VarHandleOp"
        node.attr["dtype"].CopyFrom(type_attr(variables[id(captured)].dtype))
        node.attr["shape"].shape.CopyFrom(variables[id(captured)].shape.as_proto())
    elif node.op == "Placeholder" and captured.dtype != tf.resource:
        node.op = "Const"
        del node.attr["shape"]
        node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(captured.numpy()))


def given_weights(model: Any, weights: Any) -> keras_weights.Assignments:
    if keras_weights.is_keras_2_file(weights):
        return keras_weights.from_h5(model, weights, same_file=False)
    if isinstance(weights, Path):
        raise ModelError(
            f"Expected weights= to be an .h5 file from Keras 2's save_weights, found "
            f"{'another kind of file' if weights.exists() else 'nothing'} at {weights}."
        )
    return keras_weights.from_list(model, weights)


@contextlib.contextmanager
def _other_weights(model: Any, weights: Any) -> Iterator[keras_weights.Assignments | None]:
    """Newer formats can only be read by loading them into the model, which gets its own weights back afterwards."""
    if weights is None or not isinstance(weights, Path) or keras_weights.is_keras_2_file(weights):
        yield None if weights is None else given_weights(model, weights)
        return
    own = model.get_weights()
    try:
        try:
            status = model.load_weights(str(weights))
            if hasattr(status, "assert_existing_objects_matched"):
                status.expect_partial().assert_existing_objects_matched()
        except (OSError, ValueError, AssertionError, tf.errors.OpError) as error:
            raise ModelError(
                f"Cannot load {weights} into this model: {summary(error)}\nUse the file that was saved from it."
            ) from error
        yield None
    finally:
        model.set_weights(own)


def _read_graph_model(model: Any, request: Request) -> Source:
    if not getattr(model, "outputs", None) or not tf.is_symbolic_tensor(model.outputs[0]):
        raise InputError(
            "This Keras model lives in a v1 graph but has no output tensors there. Pass the tensor that "
            "it gave, with session=; for Keras 3, build the model with eager execution on."
        )
    graph = model.outputs[0].graph
    trace = keras_tracing.Trace(
        dict(zip(model.input_names, [tensor.name for tensor in model.inputs], strict=True)),
        dict(zip(keras_tracing.output_names(model, model.outputs), [out.name for out in model.outputs], strict=True)),
    )
    nodes = live_session.graph_nodes(graph)
    # A layer has one set of results for each time it was called; ours is the one that the model's outputs use.
    used = nodes.ancestors(trace.outputs.values())
    for layer in keras_tracing.all_layers(model):
        results = [
            tensor
            for index in range(len(layer._inbound_nodes))
            for tensor in tf.nest.flatten(layer.get_output_at(index))
        ]
        trace.layers[layer.name] = list(dict.fromkeys(tensor.name for tensor in results if tensor.op.name in used))
    state = [variable.op.name for variable in keras_tracing.state_variables(model)]
    for layer in keras_tracing.stateful_layers(model):
        # Keras 2.2 keeps an update as a pair, and makes its op only when it compiles a function.
        for variable, value in (update for update in layer.updates if isinstance(update, tuple)):
            op, dtype = ("AssignVariableOp", "dtype") if variable.op.type == "VarHandleOp" else ("Assign", "T")
            name = nodes.fresh_name(f"{variable.op.name}/graphrt_update")
            nodes.put(name, op, [variable.op.name, value.name], **{dtype: type_attr(value.dtype)})
    if request.weights is not None:
        values = {weight.op.name: array for weight, array in given_weights(model, request.weights)}
        return trace.source(nodes, lambda names: values, state)
    return trace.source(nodes, lambda names: _trained_values(graph, request.session, names), state)


def _trained_values(graph: tf.Graph, session: Any, names: list[str]) -> dict[str, np.ndarray]:
    """Keras trains in its own Session unless there is a default one, and a second Session holds random weights."""
    if session is not None:
        return live_session.variable_values(session, names)
    found = []
    for candidate in dict.fromkeys([*keras_own_sessions(), tf.compat.v1.get_default_session()]):
        if candidate is not None and candidate.graph is graph:
            with contextlib.suppress(ModelError):
                found.append(live_session.variable_values(candidate, names))
    if not found:
        raise ModelError(
            "No open Session holds weights for this Keras model. Train it or call load_weights() first, "
            "or pass session= the Session that holds them."
        )
    if not all(np.array_equal(found[0][name], found[-1][name]) for name in names):
        raise ModelError(
            "Keras's own Session and the default Session hold different weights for this model, and one of them is "
            "likely untrained. Pass session= the one that it was trained or loaded in; for Keras's own, that is what "
            "keras.backend.get_session() gives while no Session is the default."
        )
    return found[0]
