"""Recognises a recurrent step whose state nobody carries, and suggests what to pass as state=."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import tensorflow as tf

from graphrt.errors import UndecidedError
from graphrt.freezing import axes, loops
from graphrt.freezing.nodes import SHAPE_READERS, Node, Nodes, data_inputs, node_name, tensor_name
from graphrt.freezing.static_values import StaticValues, shapes_in
from graphrt.loading import names

# By op: the inputs that can be a state, and the one that holds the weights.
_PRODUCTS = {
    **dict.fromkeys(("MatMul", "BatchMatMul", "BatchMatMulV2", "Conv2D", "Conv3D"), ((0,), 1)),
    "LSTMBlockCell": ((1, 2), 3),
    "GRUBlockCell": ((1,), 2),
}
_CELL_RESULTS = {"LSTMBlockCell": {1: 1, 2: 6}, "GRUBlockCell": {1: 3}}
_REARRANGES = {
    "Identity",
    "Reshape",
    "Squeeze",
    "ExpandDims",
    "Tile",
    "Slice",
    "StridedSlice",
    "Transpose",
    "Cast",
    "Unpack",
}
_GATES = {"Sigmoid", "Tanh"}


def loop_results(nodes: Nodes) -> dict[str, str]:
    """For each loop variable, by its Enter: the tensor that it ends as. Pruning may drop that."""
    return {one.enter.name: one.exit for loop in loops.find_loops(nodes) for one in loop.variables if one.exit}


def fixed_starts(nodes: Nodes, computed: set[str]) -> dict[str, list[str]]:
    """By loop: the Enter of each variable that starts from something fixed."""
    return {
        loop.name: [
            one.enter.name
            for one in loop.variables
            if loops.carries_values(nodes, one) and one.enter.name not in computed
        ]
        for loop in loops.find_loops(nodes)
    }


def computed_from(nodes: Nodes, tensors: Iterable[str]) -> set[str]:
    return nodes.descendants(map(node_name, tensors), stop_at=SHAPE_READERS)


def require_none(
    nodes: Nodes, fed: Sequence[str], told: set[str], in_loops: Mapping[str, str], in_sequences: set[str]
) -> None:
    """`told` has the constants that the user bound, `in_loops` the state of loops of one step, and `in_sequences` what
    longer loops start from.
    """
    computed = computed_from(nodes, fed)
    lost = {before: after for before, after in in_loops.items() if node_name(before) not in told}
    starts, is_reused = _starts_of_products(nodes, computed, told) if not lost else ([], False)
    if not (lost or is_reused):
        starts += [f"{node.name}:0" for node in nodes if node.name not in in_sequences and _could_be_state(nodes, node)]
    for before in dict.fromkeys(starts):
        after = next_value(nodes, before, computed)
        if after is not None or nodes[before].op != "PlaceholderWithDefault":
            lost[before] = after or "..."
    if lost:
        lost |= _cell_memories(nodes, lost, computed, told) if not in_loops else {}
        pairs = [(names.short(before), names.short(after)) for before, after in lost.items()]
        raise UndecidedError(
            f"The model takes one recurrent step from {', '.join(repr(before) for before, _ in pairs)}, and would "
            f"forget it at every call. To carry the state, pass state={pairs!r} (check the pairs against the model's "
            "code). To start afresh at every call, pass state=[].",
            state=pairs,
        )


def _could_be_state(nodes: Nodes, node: Node) -> bool:
    if node.op != "PlaceholderWithDefault" or not tf.as_dtype(node.attr["dtype"].type).is_floating:
        return False
    shape = node.attr["shape"].shape
    return (bool(shape.dim) or shape.unknown_rank) and not uniform_value(nodes, node.input[0])


def uniform_value(nodes: Nodes, reference: str) -> float | None:
    """The one value that all of a tensor's elements have, whatever the inputs."""
    node = nodes[reference]
    while node.op in _REARRANGES | {"PlaceholderWithDefault", "Fill", "Split", "Max", "Min", "Mean", "Enter"}:
        node = nodes[node.input[node.op in ("Fill", "Split")]]
    if node.op in ("ZerosLike", "OnesLike"):
        return float(node.op == "OnesLike")
    if node.op == "Sum":  # Keras makes its zeros by summing zeros.
        return 0.0 if uniform_value(nodes, node.input[0]) == 0 else None
    values = tf.make_ndarray(node.attr["value"].tensor) if node.op == "Const" else np.empty(0)
    return (
        float(values.flat[0]) if values.size and values.dtype.kind in "biuf" and values.min() == values.max() else None
    )


def _starts_of_products(nodes: Nodes, computed: set[str], told: set[str]) -> tuple[list[str], bool]:
    """Fixed values that alone meet some weights; and whether such weights also meet a later step's state."""
    starts: dict[str, list[str]] = {}
    live = set()
    for node in nodes:
        if node.op in _PRODUCTS and node_name(node.input[_PRODUCTS[node.op][1]]) not in computed:
            operands, weights = _PRODUCTS[node.op]
            found = [start for index in operands for start in _fixed_parts(nodes, node.input[index], computed)]
            root = _weights_behind(nodes, node.input[weights])
            if found:
                starts.setdefault(root, []).extend(start for start in found if node_name(start) not in told)
            else:
                live.add(root)
    return [start for root in starts if root not in live for start in starts[root]], bool(live & starts.keys())


def _weights_behind(nodes: Nodes, reference: str) -> str:
    while nodes[reference].op in _REARRANGES | {"Split", "Enter"}:
        reference = nodes[reference].input[nodes[reference].op == "Split"]
    return node_name(reference)


def _fixed_parts(nodes: Nodes, reference: str, computed: set[str], depth: int = 4) -> list[str]:
    node = nodes[reference]
    if node.name not in computed:
        start = reference
        while nodes[start].op in _REARRANGES | {"Split"}:
            start = nodes[start].input[nodes[start].op == "Split"]
        if nodes[start].op == "PlaceholderWithDefault":
            return [tensor_name(start)]
        if uniform_value(nodes, reference) != 0:
            return []
        return [tensor_name(start if nodes[start].op in ("Const", "Fill") else reference)]
    joins_features = node.op == "ConcatV2" and _is_last_axis(nodes, node)
    if not depth or not (joins_features or node.op in ("Identity", "Mul")):
        return []
    edges = data_inputs(node)[: -1 if joins_features else None]
    return [start for edge in edges for start in _fixed_parts(nodes, edge, computed, depth - 1)]


def _is_last_axis(nodes: Nodes, concat: Node) -> bool:
    edges = data_inputs(concat)
    if not any(
        uniform_value(nodes, edge) == 0 or nodes[edge].op in ("PlaceholderWithDefault", "Mul", "Split")
        for edge in edges[:-1]
    ):
        return False
    axis = StaticValues(nodes).scalar(edges[-1])
    return axis == -1 or (
        axis is not None and axis == len(shapes_in(nodes.tensors([concat.name]))(concat.name) or ()) - 1
    )


def _cell_memories(nodes: Nodes, lost: Mapping[str, str], computed: set[str], told: set[str]) -> dict[str, str]:
    """An LSTM's c meets no weights, only a gate."""
    after_gates = nodes.descendants(map(node_name, lost))
    found = {}
    for node in nodes:
        if node.op == "Mul" and node.name in after_gates:
            for start in _fixed_parts(nodes, node.name, computed, 1):
                if start not in lost and node_name(start) not in told and (after := next_value(nodes, start, computed)):
                    found[start] = after
    return found


def fed_state(nodes: Nodes, placeholders: Sequence[str], needed: set[str]) -> dict[str, str]:
    """Which of these placeholders look like a state, each with the tensor that looks like its next value."""
    pairs = {}
    for loop in loops.find_loops(nodes):
        for one in loop.variables:
            start = nodes.origin(one.enter.input[0])
            if start in placeholders and one.exit and loops.carries_values(nodes, one):
                pairs[start] = f"{one.exit}:0"
    for before in placeholders:
        name = node_name(before)
        twins = [
            re.sub(r"(?<![a-z])(in|prev|initial|init)(?![a-z])", word, name) for word in ("out", "next", "final", "new")
        ]
        after = next((f"{twin}:0" for twin in twins if twin != name and twin in nodes.descendants([name])), None)
        if before not in pairs and (after or re.search(r"state|hidden|(^|[/_])[ch]($|[/_\d])", name, re.IGNORECASE)):
            others = computed_from(nodes, [other for other in placeholders if other != before]) & needed
            if after := after or next_value(nodes, before, others):
                pairs[before] = after
    return pairs


def next_value(nodes: Nodes, before: str, computed: set[str]) -> str | None:
    """A guess: the first sum that a gated state goes into, or else the last value of its shape in its cell."""
    readers, name = nodes.consumers(), node_name(before)
    for reader in map(nodes.__getitem__, readers[name]):
        for place, result in _CELL_RESULTS.get(reader.op, {}).items():
            if tensor_name(reader.input[place]) == before:
                return f"{reader.name}:{result}"
    cell, products_left, pending = set(), {name: 1}, [name]
    while pending:
        current = pending.pop(0)
        for node in map(nodes.__getitem__, readers[current]):
            is_product = node.op in _PRODUCTS
            within = node.op in axes.ELEMENTWISE or node.op in ("BiasAdd", "ConcatV2", "Split", "StridedSlice", "Mean")
            if node.name not in products_left and (within or (is_product and products_left[current])):
                products_left[node.name] = products_left[current] - is_product
                cell.add(node.name)
                pending.append(node.name)
    order = [node for node in nodes.in_order(sorted(cell)) if node.name in cell & computed]
    shape_of = shapes_in(nodes.tensors([before, *(node.name for node in order)]))
    wanted = tf.TensorShape(shape_of(before))
    alike = [node for node in order if wanted.is_compatible_with(shape_of(node.name)) and node.op != "Split"]
    if not alike or wanted.rank == 0:
        return None
    direct = {name, *(reader for reader in readers[name] if nodes[reader].op in ("Mul", "Identity"))}
    sums = [node for node in alike if node.op in ("Add", "AddV2") and direct.intersection(map(node_name, node.input))]
    if sums:
        ends = [reader for reader in readers[sums[0].name] if nodes[reader].op == "Identity"]
        return f"{ends[0] if ends else sums[0].name}:0"
    gated = [node for node in alike if node.op == "Mul" and {nodes[edge].op for edge in data_inputs(node)} == _GATES]
    squashed = [node for node in alike if node.op == "Tanh"]
    return f"{(gated or squashed or alike)[-1].name}:0"
