"""Questions that the guard asks about ops, fetches and Sessions. None of them changes a graph."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from graphrt._tf.listener import housekeeping

_ASSIGNMENTS = frozenset({"Assign", "AssignVariableOp"})
_PREPARATIONS = frozenset({
    "IsVariableInitialized", "VarIsInitializedOp", "MakeIterator", "IteratorToStringHandle", "CreateSummaryFileWriter",
    "InitializeTable", "InitializeTableV2", "InitializeTableFromTextFileV2", "LookupTableImportV2",
})
_GIVEN_VALUES = frozenset({
    "Const", "Placeholder", "PlaceholderWithDefault", "Identity", "ReadVariableOp", "VariableV2", "RestoreV2",
})


def position(op: Any) -> int:
    """Rises with each op of a graph."""
    return op._id


def input_positions(op: Any) -> list[int]:
    positions = [tensor.op._id for tensor in op.inputs] + [other._id for other in op.control_inputs]
    op._inputs_val = None  # Control flow may still rewire the inputs of an op this new.
    return positions


def value_bytes(constant: Any) -> int:
    """What a Const op's value adds to the serialized graph, which protobuf limits to 2 GB."""
    return constant.get_attr("value").ByteSize()


def graph_bytes(graph: Any) -> int:
    """Without deferred ops, since listing those would keep them."""
    from graphrt._tf.direct_run import real_operations

    return sum(len(op._node_def) for op in real_operations(graph))


def variable_count(graph: Any) -> int:
    return len(graph._collections.get("variables", ()))


def are_kept(ops: list[Any]) -> bool:
    """Whether the program still holds each of these ops, or a tensor of it. None stands for an op that was freed."""
    if None in ops or any(tensor.consumers() for op in ops for tensor in op.outputs):
        return False
    return all(hasattr(op, "blueprint") or _references(op) > _references_by_graph() for op in ops)


def _references(op: Any) -> int:
    return sys.getrefcount(op) + sum(sys.getrefcount(tensor) - _own_references() for tensor in op.outputs)


def _new_op(op_type: str) -> Any:
    import tensorflow.compat.v1 as tf

    with housekeeping(), tf.Graph().as_default():
        return tf.raw_ops.NoOp() if op_type == "NoOp" else tf.raw_ops.Timestamp().op


@functools.cache
def _own_references() -> int:
    """What a tensor that nobody holds counts, plus one for its own hold on its op."""
    return sum(sys.getrefcount(tensor) + 1 for tensor in _new_op("Timestamp").outputs)


@functools.cache
def _references_by_graph() -> int:
    return max(_references(op) for op in [_new_op("NoOp")])


def is_closed(session: Any) -> bool:
    return session._closed


def only_prepares(graph: Any, fetches: Any) -> bool:
    """Whether a run with these fetches only initializes things or sets variables to given values."""
    try:
        return all(_prepares(getattr(element, "op", element)) for element in _elements(graph, fetches))
    except (AttributeError, TypeError, ValueError, KeyError, RecursionError):
        return False  # A sparse tensor, or a wrong fetch that Session.run is about to explain.


def _elements(graph: Any, fetches: Any) -> Iterator[Any]:
    if isinstance(fetches, (list, tuple, Mapping)):
        for fetch in fetches.values() if isinstance(fetches, Mapping) else fetches:
            yield from _elements(graph, fetch)
    else:
        yield graph.as_graph_element(fetches)


def _prepares(op: Any) -> bool:
    if op.type in _PREPARATIONS or "report_uninitialized" in op.name:
        return True
    if op.type in _ASSIGNMENTS:
        variable, value = (tensor.op for tensor in op.inputs)
        return value.type in _GIVEN_VALUES or op.name == f"{variable.name}/Assign"
    if op.type == "NoOp" or (op.type == "ReadVariableOp" and op.control_inputs):
        return all(map(_prepares, op.control_inputs))
    return op.type == "Identity" and _prepares(op.inputs[0].op)
