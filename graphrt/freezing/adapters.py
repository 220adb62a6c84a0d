"""Gives a graph's inputs and outputs a leading batch axis, however the graph itself lays out its batches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue

from graphrt.freezing.nodes import Nodes, node_name, type_attr
from graphrt.spec import Shape


class Layout(NamedTuple):
    """Of one tensor."""

    axis: int | None  # None if the whole tensor belongs to one observation.
    size: int | None  # The batch size that the graph was built for.
    singly: bool  # A run takes one observation, which fills that batch.

    @property
    def rows(self) -> int | None:
        return 1 if self.singly else self.size

    def row_shape(self, shape: Shape) -> Shape:
        return tuple(size for axis, size in enumerate(shape) if axis != self.axis)


def adapt_input(nodes: Nodes, tensor: str, shape: Shape, layout: Layout) -> str:
    """`tensor` is a placeholder. Gives the one to feed instead, which may be the same."""
    name, dtype = node_name(tensor), nodes[tensor].attr["dtype"]
    row = layout.row_shape(shape)
    fills = layout.singly and layout.axis is not None and layout.size not in (None, 1)
    if layout.axis == 0 and not fills:
        return nodes.put_placeholder(name, tf.as_dtype(dtype.type), (layout.rows, *row)) + ":0"
    fed = value = nodes.put_placeholder(nodes.fresh_name(f"{name}_rows"), tf.as_dtype(dtype.type), (layout.rows, *row))
    if fills:
        copies = nodes.put_integers(f"{fed}/copies", [layout.size] + [1] * len(row))
        value = nodes.put(f"{fed}/filled", "Tile", [fed, copies], T=dtype, Tmultiples=type_attr(np.int32))
    if layout.axis is None:
        nodes.put(name, "Squeeze", [value], T=dtype, squeeze_dims=AttrValue(list={"i": [0]}))
    else:
        transpose(nodes, name, value, dtype, [*range(1, layout.axis + 1), 0, *range(layout.axis + 1, len(shape))])
    return f"{fed}:0"


def adapt_output(nodes: Nodes, tensor: str, dtype: AttrValue, shape: Shape, layout: Layout, per_row: int = 1) -> str:
    """`per_row` is above 1 if the graph has folded another axis into the batch axis."""

    def name(step: str) -> str:
        return nodes.fresh_name(f"{node_name(tensor)}_{step}")

    int32, value = type_attr(np.int32), tensor
    if layout.axis is None:
        return (
            nodes.put(name("row"), "ExpandDims", [value, nodes.put_integers(name("axis"), 0)], T=dtype, Tdim=int32)
            + ":0"
        )
    if layout.axis:
        value = transpose(nodes, name("rows"), value, dtype, [layout.axis, *layout.row_shape(tuple(range(len(shape))))])
    if per_row > 1:
        value = reshape(nodes, name("unfolded"), value, dtype, (-1, per_row, *layout.row_shape(shape)))
    if layout.singly and layout.size not in (None, 1):
        arguments = [value, nodes.put_integers(name("first"), [0]), nodes.put_integers(name("axis"), 0)]
        value = nodes.put(name("row"), "GatherV2", arguments, Tparams=dtype, Tindices=int32, Taxis=int32)
    return value if ":" in value else f"{value}:0"


def reshape(nodes: Nodes, name: str, tensor: str, dtype: AttrValue, shape: Sequence[int | None]) -> str:
    sizes = nodes.put_integers(f"{name}/shape", shape)
    return nodes.put(name, "Reshape", [tensor, sizes], T=dtype, Tshape=type_attr(np.int32))


def transpose(nodes: Nodes, name: str, tensor: str, dtype: AttrValue, order: Sequence[int | None]) -> str:
    axes = nodes.put_integers(f"{name}/order", order)
    return nodes.put(name, "Transpose", [tensor, axes], T=dtype, Tperm=type_attr(np.int32))
