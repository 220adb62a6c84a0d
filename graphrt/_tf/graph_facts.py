"""Questions that the guard asks about ops, fetches and Sessions. None of them changes a graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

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
    return sum(len(op._node_def) for op in graph.get_operations())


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
