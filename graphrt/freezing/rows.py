"""Proves from a graph's structure that each row of a batch gives what it would give alone, or says what stops that.

The batch axis is followed from the inputs through every op, on static shapes. No data is run.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import tensorflow as tf

from graphrt.freezing import axes, loops
from graphrt.freezing.axes import Call, Fates, Sizes
from graphrt.freezing.nodes import Node, Nodes, data_inputs, node_name, port, tensor_name
from graphrt.freezing.sampling import is_random
from graphrt.freezing.static_values import StaticValues, shapes_in
from graphrt.spec import Shape

# From the gravest: what the graph does across rows.
Kind = Literal["statistics", "sequence", "pooled", "coupled", "noise", "unknown"]
_GRAVITY = ("statistics", "sequence", "pooled", "coupled", "noise", "unknown")
_PRIMES = (5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53)


class Doubt(NamedTuple):
    kind: Kind
    text: str


class Place(NamedTuple):
    """Where an output has its rows: along `axis`, `per_row` slices for each."""

    axis: int
    per_row: int
    shape: Shape


class Trace(NamedTuple):
    doubts: list[Doubt]
    places: list[Place | None]
    squeezed: dict[str, list[int]]  # The axes that each Squeeze drops from a batch of several.

    @property
    def doubt(self) -> Doubt | None:
        return min(self.doubts, key=lambda doubt: _GRAVITY.index(doubt.kind), default=None)


class _Label(NamedTuple):
    """same: free of the inputs. size: follows from the batch size. rows: a slice of `axis` for each row.

    row: made from one row. noise: one draw for all rows. statistic: of all rows. lost: none of these is proved.
    """

    kind: Literal["same", "size", "rows", "row", "noise", "statistic", "lost"]
    axis: int = 0
    outer: int = 1  # The axis runs through all rows this many times.
    even: frozenset[int] = frozenset()  # Of "same": the axes along which it doesn't change.
    source: str = ""  # Of "row" and "statistic": the op that made it.


def trace(
    nodes: Nodes, inputs: Mapping[str, tuple[Shape, int | None]], outputs: Sequence[str], size: int | None = None
) -> Trace:
    """`inputs` has each placeholder's shape and batch axis. `size` is the batch size, if the graph fixes it.

    Raises ValueError if the graph doesn't take batches of that kind.
    """
    if size is not None:
        return _Tracer(nodes, inputs, outputs, size, is_fixed=True).result()
    # Sizes that divide no other, so that an axis which grows with the batch cannot be taken for another.
    given = {
        tensor: tuple(None if axis == batch else length for axis, length in enumerate(shape))
        for tensor, (shape, batch) in inputs.items()
    }
    graph = nodes.tensors(outputs, given)
    known = {
        length
        for op in graph.get_operations()
        for one in op.outputs
        if one.shape.rank
        for length in one.shape.as_list()
    }
    free = [prime for prime in _PRIMES if not any(length and length % prime == 0 for length in known)]
    first, second = (_Tracer(nodes, inputs, outputs, count, is_fixed=False) for count in [*free, 59, 61][:2])
    found = first.result()
    if not found.doubts and first.outline() != second.outline():
        found.doubts.append(Doubt("unknown", "has shapes that change with the batch size along another axis"))
    return found


class _Tracer:
    def __init__(
        self,
        nodes: Nodes,
        inputs: Mapping[str, tuple[Shape, int | None]],
        outputs: Sequence[str],
        size: int,
        is_fixed: bool,
    ) -> None:
        self._size, self._is_fixed, self._outputs = size, is_fixed, list(map(tensor_name, outputs))
        fed = {
            tensor: tuple(size if axis == batch else length for axis, length in enumerate(shape))
            for tensor, (shape, batch) in inputs.items()
        }
        self._steps: list[int] = []
        if any(node.op == "Enter" for node in nodes):
            nodes = nodes.copy()
            self._steps = [steps for _, steps in loops.unroll(nodes, self._outputs, fed, sketch=True)]
        variables = [variable for loop in loops.find_loops(nodes) for variable in loop.variables]
        self._has_recurrence = any(loops.carries_values(nodes, variable) for variable in variables)
        self._nodes, self._graph = nodes, nodes.tensors(outputs, fed)
        self._shapes: dict[str, Shape | None] = {}
        self._static_shape = shapes_in(self._graph)
        self._values = StaticValues(nodes, shape_of=self._shape_without_rows)
        self._doubts: list[Doubt] = []
        self._labels = {
            tensor_name(tensor): _Label("lost") if batch is None else _Label("rows", batch)
            for tensor, (_, batch) in inputs.items()
        }
        order = nodes.in_order(outputs)
        read = {*self._outputs, *(tensor_name(edge) for node in order for edge in data_inputs(node))}
        ports = {name: list(group) for name, group in itertools.groupby(sorted(read, key=node_name), node_name)}
        for node in order:
            for tensor in sorted(ports.get(node.name, ())):
                if tensor not in self._labels:
                    self._labels[tensor] = self._label(node, tensor)

    def result(self) -> Trace:
        places: list[Place | None] = []
        doubts = list(self._doubts)
        for tensor in self._outputs:
            label, shape = self._labels[tensor], self._shape(tensor)
            if label.kind == "rows" and label.outer == 1 and shape:
                others = tuple(None if axis == label.axis else length for axis, length in enumerate(shape))
                places.append(Place(label.axis, (shape[label.axis] or 0) // self._size, others))
            else:
                places.append(None)
                doubts.append(Doubt("unknown", f"has no row for each observation in {tensor}"))
        squeezed = {}
        for node in self._nodes:
            if node.op == "Squeeze" and not node.attr["squeeze_dims"].list.i and f"{node.name}:0" in self._labels:
                shape = self._shape(node.input[0]) or ()
                squeezed[node.name] = [axis for axis, length in enumerate(shape) if length == 1]
        return Trace(doubts, places, squeezed)

    def outline(self) -> object:
        """What must not change with the batch size."""
        shapes = {tensor: self._shape_without_rows(tensor) for tensor in self._labels}
        return self._doubts, self._steps, self._labels, shapes, self.result().places

    def _shape(self, tensor: str) -> Shape | None:
        if tensor not in self._shapes:
            self._shapes[tensor] = self._static_shape(tensor)
        return self._shapes[tensor]

    def _shape_without_rows(self, tensor: str) -> Shape | None:
        shape, label = self._shape(tensor), self._labels.get(tensor, _Label("lost"))
        if shape is None or self._is_fixed:
            return shape
        if label.kind == "rows":
            return tuple(None if axis == label.axis else length for axis, length in enumerate(shape))
        return shape if label.kind in ("same", "size", "noise") else (None,) * len(shape)

    def _doubt(self, kind: Kind, node: Node, does: str) -> None:
        self._doubts.append(Doubt(kind, f"{does} in {node.name.partition('/step_')[0]} ({node.op})"))

    def _label(self, node: Node, tensor: str) -> _Label:
        edges = list(map(tensor_name, data_inputs(node)))
        labels = [self._labels.get(edge, _Label("lost")) for edge in edges]
        kinds = {label.kind for label in labels}
        if node.op in ("Shape", "ShapeN", "Size", "Rank") or ("size" in kinds and kinds <= {"size", "same"}):
            if self._is_fixed or self._values.whole(tensor) is not None:
                return _Label("same")
            if node.op not in ("Fill", "Tile", "BroadcastTo") and not _draws(node):
                return _Label("size")
        if node.op == "Const":
            return _Label("same", even=self._even_axes(node))
        shapes, result = [self._shape(edge) for edge in edges], self._shape(tensor)
        if any(shape is None or None in shape for shape in [*shapes, result]) or node.op == "Enter":
            return self._unproved(node, labels, result)
        call = Call(node, shapes, result, port(tensor), self._values, self._is_fixed)  # type: ignore[arg-type]
        if _draws(node) and "Multinomial" not in node.op:
            return self._noise(call, labels)
        if node.op in axes.RESHAPES or node.op in ("SpaceToBatchND", "BatchToSpaceND"):
            return self._reshaped(call, labels[0])
        fates = axes.fates(call)
        if fates is None:
            return self._unproved(node, labels, result)
        settings = {label.kind for label, fate in zip(labels, fates, strict=True) if fate is None}
        if settings - {"same", "size"} and "Stateless" not in node.op and not node.op.startswith("FusedBatchNorm"):
            self._doubt("unknown", node, "takes a shape or an axis from the data")
        label = self._combined(call, labels, fates)
        return _Label("noise") if label.kind == "same" and _draws(node) else label

    def _unproved(self, node: Node, labels: list[_Label], result: Shape | None) -> _Label:
        if all(label.kind == "same" for label in labels):
            return _Label("noise" if _draws(node) else "same")
        if all(label.kind in ("same", "row") for label in labels):
            return next(label for label in labels if label.kind == "row")
        is_unstacked = node.op in ("TensorArrayScatterV3", "TensorListFromTensor") and _Label("rows") in labels
        if is_unstacked and self._has_recurrence:
            self._doubt("sequence", node, "steps along the batch axis")
        self._doubt("unknown", node, "does something whose effect on the batch axis isn't known")
        # Going on along the likely axis lets later ops still show a graver doubt.
        rows = [
            label for label in labels if label.kind == "rows" and result and result[label.axis :][:1] == (self._size,)
        ]
        return rows[0] if rows else _Label("lost")

    def _even_axes(self, constant: Node) -> frozenset[int]:
        proto = constant.attr["value"].tensor
        suspects = [
            axis for axis, dim in enumerate(proto.tensor_shape.dim) if self._is_fixed and dim.size % self._size == 0
        ]
        value = tf.make_ndarray(proto) if suspects else np.empty(0)
        return frozenset(axis for axis in suspects if value.size and (value == value.take([0], axis)).all())

    def _axis_of_batch_size(self, shape: Sizes) -> int | None:
        fits = (length == self._size or (not self._is_fixed and length % self._size == 0) for length in shape)
        return next((axis for axis, fit in enumerate(fits) if fit and shape[axis]), None)

    def _noise(self, call: Call, labels: list[_Label]) -> _Label:
        axis = self._axis_of_batch_size(call.result)
        is_fresh = is_random(call.node) or any(label.kind == "noise" for label in labels)
        is_seed = "Int" in call.node.op and call.result == (2,)
        draws_each_element = any(kind in call.node.op for kind in ("Normal", "Uniform"))
        if not draws_each_element or not all(label.kind in ("same", "size", "noise") for label in labels):
            return self._unproved(call.node, labels, None)
        return _Label("rows", axis) if axis is not None and is_fresh and not is_seed else _Label("noise")

    def _reshaped(self, call: Call, label: _Label) -> _Label:
        before, after, op = call.shapes[0], call.result, call.node.op
        if label.kind == "same":
            is_even = all(axis in label.even or length == 1 for axis, length in enumerate(before))
            keeps_first = 0 in label.even and before[:1] == after[:1]
            even = range(len(after)) if is_even else [0] * keeps_first
            return _Label("same", even=frozenset(even if op in axes.RESHAPES else ()))
        if label.kind != "rows":
            return label
        if op not in axes.RESHAPES:
            outer, rest = divmod(label.outer * after[0], before[0])
            if label.axis == 0 and not rest:
                return label._replace(outer=outer)
            return self._unproved(call.node, [label], None)
        ahead = math.prod(before[: label.axis]) * label.outer
        for axis, length in enumerate(after):
            outer, rest = divmod(ahead, math.prod(after[:axis]) or 1)
            if outer and not rest and length % (outer * self._size) == 0 and (self._size > 1 or length == 1):
                return _Label("rows", axis, outer)
        if self._size > 1:
            self._doubt("unknown", call.node, "spreads the batch over several axes")
        return _Label("lost")

    def _combined(self, call: Call, labels: list[_Label], fates: Fates) -> _Label:
        node = call.node
        operands = [
            (label, shape, fate)
            for label, shape, fate in zip(labels, call.shapes, fates, strict=True)
            if fate is not None
        ]
        kinds = {label.kind for label, _, _ in operands}
        if "rows" not in kinds:
            return self._without_rows(call, labels, operands)
        places = set()
        for label, shape, fate in operands:
            if label.kind == "rows":
                if isinstance(goes_to := fate[label.axis], str):
                    return self._across_rows(call, label, shape, fate)
                places.add((goes_to, label.outer, shape[label.axis]))
        axis, outer, length = min(places)
        if len(places) > 1 or call.result[axis : axis + 1] != (length,):
            self._doubt("coupled", node, "sets rows against other rows")
        for label, shape, fate in operands:
            varies = any(to == axis and shape[one] > 1 and one not in label.even for one, to in enumerate(fate))
            if label.kind == "statistic":
                self._doubts.append(Doubt("statistics", f"uses statistics of the batch from {label.source}"))
            elif label.kind == "noise":
                self._doubt("noise", node, "gives all rows the same draw of noise")
            elif label.kind == "same" and varies:
                self._doubt("coupled", node, "treats each row by its place in the batch")
            elif label.kind not in ("same", "rows"):
                self._doubt("coupled", node, "gives each row something of the whole batch")
        return _Label("rows", axis, outer) if axis < len(call.result) else _Label("lost")

    def _across_rows(self, call: Call, label: _Label, shape: Sizes, fate: Sequence[axes.Fate]) -> _Label:
        node, how = call.node, fate[label.axis]
        if how in (axes.REDUCED, axes.NORMALISED):
            # Over everything, a batch of one gives that observation's own maximum, norm or mean, as it should.
            together = math.prod(length for length, one in zip(shape, fate, strict=True) if one == how)
            is_trivial = together == self._size > 1 and (node.op == "Mean" or how == axes.NORMALISED)
            if together == math.prod(shape) and not is_trivial and not node.op.startswith("FusedBatchNorm"):
                self._doubt("coupled", node, "reduces over the whole batch")
            elif how == axes.NORMALISED:
                self._doubt("statistics", node, "uses statistics of the batch")
            else:
                self._doubt("pooled", node, "reduces over the batch axis")
                return _Label("statistic", source=f"{node.name} ({node.op})")
        elif how == axes.PICKED:
            self._doubt("coupled", node, "picks one row")
            return _Label(
                "row", source=f"{call.port} {[self._values.integers(edge) for edge in data_inputs(node)[1:2]]}"
            )
        else:
            self._doubt("sequence" if how == axes.WALKED else "coupled", node, "works along the batch axis")
        return label if call.result == shape else _Label("lost")

    def _without_rows(
        self, call: Call, labels: list[_Label], operands: list[tuple[_Label, Sizes, Sequence[axes.Fate]]]
    ) -> _Label:
        picked = {label.source for label, _, _ in operands if label.kind == "row"}
        if len(picked) > 1:
            if call.node.op == "Pack" or (call.node.op.startswith("Concat") and len(picked) > 2):
                axis = self._axis_of_batch_size(call.result)
                return _Label("lost") if axis is None else _Label("rows", axis)
            self._doubt("sequence", call.node, "carries a value from row to row")
        for kind in ("lost", "statistic", "row", "noise", "size"):
            if found := next((label for label, _, _ in operands if label.kind == kind), None):
                return found
        even = frozenset(
            axis
            for axis in range(len(call.result))
            if (call.node.op in ("Fill", "BroadcastTo") or any(axis in fate for _, _, fate in operands))
            and all(
                shape[one] == 1 or one in label.even
                for label, shape, fate in operands
                for one, to in enumerate(fate)
                if to == axis
            )
        )
        if any(label.kind == "size" for label in labels):  # A constant, repeated for each row.
            axis = self._axis_of_batch_size(call.result)
            if axis is not None:
                return _Label("rows", axis) if axis in even else self._unproved(call.node, labels, None)
        return _Label("same", even=even)


def _draws(node: Node) -> bool:
    is_stateless_draw = node.op.startswith("Stateless") and "GetKey" not in node.op and "GetAlg" not in node.op
    return is_random(node) or is_stateless_draw
