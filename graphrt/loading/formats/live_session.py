"""Tensors in the user's own Session. Their graph gains no op, and their weights are copied, not touched."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt._tf.callables import without_hooks
from graphrt._tf.session import summary
from graphrt.errors import InputError, ModelError
from graphrt.freezing.nodes import Nodes
from graphrt.loading.request import Request
from graphrt.loading.source import Source


def read(source: Any, request: Request) -> Source:
    request.refuse("a live Session", "weights", "tags")
    is_tensor = isinstance(source, tf.Tensor)
    session = (request.session or tf.compat.v1.get_default_session()) if is_tensor else source
    if session is None:
        raise InputError("A tensor's weights live in a Session, and none is the default one. Pass session=.")
    for tensor in tf.nest.flatten(
        [source, request.output, request.input, _pairs(request.state), list(request.constants)]
    ):
        if isinstance(tensor, tf.Tensor) and not (tf.is_symbolic_tensor(tensor) and tensor.graph is session.graph):
            raise InputError(f"{tensor!r} isn't in the graph of this Session. Pass the Session that trained it.")
    outputs = {source.name: source.name} if is_tensor else {}
    return Source(graph_nodes(session.graph), lambda names: variable_values(session, names), outputs=outputs)


def _pairs(state: Any) -> Any:
    return list(state.items()) if isinstance(state, Mapping) else state


def graph_nodes(graph: tf.Graph) -> Nodes:
    return Nodes(graph.as_graph_def(add_shapes=True))


def variable_values(session: Any, names: list[str]) -> dict[str, np.ndarray]:
    session = without_hooks(session)
    try:
        values = session.run({name: _existing_read(session.graph.get_operation_by_name(name)) for name in names})
    except (tf.errors.FailedPreconditionError, tf.errors.NotFoundError) as error:
        raise ModelError(
            f"The Session has no value for a variable that the output needs: {summary(error)}\n"
            "Pass the Session in which the model was trained or restored."
        ) from error
    except RuntimeError as error:
        raise ModelError(f"Cannot read the weights: {error} Load the encoder while the Session is open.") from error
    return {name: np.array(value) for name, value in values.items()}


def _existing_read(variable: tf.Operation) -> tf.Tensor:
    handle = variable.outputs[0]
    if variable.type != "VarHandleOp":
        return handle
    # Every resource variable makes one such read for itself, before any other.
    reads = [op for op in handle.consumers() if op.type == "ReadVariableOp" and not op.control_inputs]
    return min(reads, key=lambda op: not op.name.endswith("Read/ReadVariableOp")).outputs[0]
