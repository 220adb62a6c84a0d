"""Replaces the TensorArrays and TensorLists of a written-out loop by plain tensors."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from graphrt.freezing.nodes import Node, Nodes, control_inputs, type_attr
from graphrt.freezing.static_values import StaticValues

# By op: where the array's earlier contents come in, and where the index does.
_WRITES = {"TensorArrayWriteV3": (3, 1), "TensorListSetItem": (0, 1), "TensorArrayScatterV3": (3, 1)}
_READS = {"TensorArrayReadV3": 2, "TensorListGetItem": 0, "TensorArrayGatherV3": 2, "TensorListStack": 0}


class _Contents:
    """What an array holds at one point, found by following its writes back."""

    def __init__(self, nodes: Nodes, values: StaticValues, flow: str) -> None:
        self.items: dict[int, tuple[str, int | None]] = {}  # A tensor, or one of its rows.
        self.whole: str | None = None  # The tensor that a list was made from.
        self.size: int | None = None
        node = _source(nodes, flow)
        while node.op in _WRITES:
            earlier, where = _WRITES[node.op]
            indices = values.integers(node.input[where])
            if indices is None:
                return
            for row, index in enumerate(indices):
                self.items.setdefault(index, (node.input[2], row if "Scatter" in node.op else None))
            node = _source(nodes, node.input[earlier])
        if node.op == "TensorListFromTensor":
            self.whole = node.input[0]
        elif node.op in ("TensorArrayV3", "TensorListReserve"):
            size = values.scalar(node.input[node.op == "TensorListReserve"])
            self.size = None if size is None else max(int(size), max(self.items, default=-1) + 1)

    def item(self, index: int) -> tuple[str, int | None] | None:
        return self.items.get(index) or (None if self.whole is None else (self.whole, index))


def _source(nodes: Nodes, reference: str) -> Node:
    while nodes[reference].op == "Identity":
        reference = nodes[reference].input[0]
    return nodes[reference]


def resolve(nodes: Nodes, values: StaticValues, sketch: bool) -> None:
    """What cannot be resolved stays as it is, and still runs. A sketch's last step stands in for the later ones."""
    looped = nodes.in_loops()
    for node in nodes:
        if node.op == "TensorArraySizeV3" and node.name not in looped:
            size = _Contents(nodes, values, node.input[1]).size
            if size is not None:
                nodes.put_constant(node.name, np.asarray(size, np.int32))
    for node in nodes:
        if node.op in _READS and node.name not in looped:
            _resolve_read(nodes, values, node, sketch)


def _resolve_read(nodes: Nodes, values: StaticValues, node: Node, sketch: bool) -> None:
    contents = _Contents(nodes, values, node.input[_READS[node.op]])
    indices = list(range(contents.size or 0)) if node.op == "TensorListStack" else values.integers(node.input[1])
    last = contents.items[max(contents.items)] if sketch and contents.items else None
    items = [contents.item(index) or last for index in indices or ()]
    if not items or None in items:
        return
    dtype = node.attr["element_dtype" if "List" in node.op else "dtype"]
    tensors = [_row(nodes, node.name, *item, dtype) for item in items if item]
    if node.op in ("TensorArrayReadV3", "TensorListGetItem"):
        nodes.put(node.name, "Identity", tensors + control_inputs(node), T=dtype)
    else:
        count, axis = (tf.compat.v1.AttrValue(i=number) for number in (len(tensors), 0))
        nodes.put(node.name, "Pack", tensors + control_inputs(node), T=dtype, N=count, axis=axis)


def _row(nodes: Nodes, scope: str, tensor: str, row: int | None, dtype: tf.compat.v1.AttrValue) -> str:
    if row is None:
        return tensor
    int32, arguments = type_attr(tf.int32), [nodes.put_integers(f"{scope}/at_{row}", number) for number in (row, 0)]
    name = nodes.fresh_name(f"{scope}/row_{row}")
    leading = tf.compat.v1.AttrValue(i=0)
    return nodes.put(
        name, "GatherV2", [tensor, *arguments], Tparams=dtype, Tindices=int32, Taxis=int32, batch_dims=leading
    )
