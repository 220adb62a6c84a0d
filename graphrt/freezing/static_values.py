"""The values of small tensors that follow from constants and static shapes: axes, sizes, counters and switches."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.freezing.nodes import Node, Nodes, data_inputs, node_name, port, tensor_name
from graphrt.spec import Shape

_MOST_ELEMENTS = 1 << 14
_PASSES_ON = {"Identity", "Enter", "Switch", "StopGradient", "LoopCond", "ReadVariableOp", "Snapshot"}
_READS_SHAPE = {"Shape", "ShapeN", "Size", "Rank"}


def _test(function: Callable[..., Any]) -> Callable[..., np.ndarray]:
    return lambda *values: np.where(np.isnan(sum(values)), np.nan, function(*values))


def _reduction(function: Callable[..., Any]) -> Callable[..., np.ndarray]:
    return lambda value, axes: function(value, tuple(_whole(axes).ravel()))


def _whole(value: np.ndarray) -> np.ndarray:
    if np.isnan(value).any():
        raise ValueError("unknown")
    return value.clip(-(2**62), 2**62).astype(np.int64)


def _range(*limits: np.ndarray) -> np.ndarray:
    steps = range(*(int(_whole(limit)) for limit in limits))
    return np.array(steps if len(steps) <= _MOST_ELEMENTS else _whole(np.array(np.nan)))


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "LogicalNot": _test(np.logical_not),
    "LogicalAnd": _test(np.logical_and),
    "LogicalOr": _test(np.logical_or),
    "Equal": _test(np.equal),
    "NotEqual": _test(np.not_equal),
    "Less": _test(np.less),
    "LessEqual": _test(np.less_equal),
    "Greater": _test(np.greater),
    "GreaterEqual": _test(np.greater_equal),
    "Select": lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test, yes, no)),
    "SelectV2": lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test, yes, no)),
    "Add": np.add,
    "AddV2": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Sqrt": np.sqrt,
    "RealDiv": np.divide,
    "FloorDiv": np.floor_divide,
    "FloorMod": np.mod,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Max": _reduction(np.max),
    "Min": _reduction(np.min),
    "Prod": _reduction(np.prod),
    "Range": _range,
    "Squeeze": np.squeeze,
    "Reshape": lambda value, shape: value.reshape(_whole(shape)),
    "ExpandDims": lambda value, axis: np.expand_dims(value, _whole(axis).item()),
    "ConcatV2": lambda *values: np.concatenate(values[:-1], _whole(values[-1]).item()),
    "GatherV2": lambda value, indices, axis: value.take(_whole(indices), _whole(axis).item()),
}
_EVALUATED = {*_ARITHMETIC, "Cast", "Pack", "Unpack", "StridedSlice"}


class StaticValues:
    """Values are float64, with NaN for an element that isn't known, such as the size of an open axis."""

    def __init__(
        self,
        nodes: Nodes,
        assumed: Mapping[str, Any] | None = None,
        shape_of: Callable[[str], Shape | None] = lambda tensor: None,
        is_dead: Callable[[str], bool] = lambda reference: False,
    ) -> None:
        self._nodes, self._shape_of, self._is_dead = nodes, shape_of, is_dead
        self._found: dict[str, np.ndarray | None] = {
            tensor_name(name): np.asarray(value, float) for name, value in (assumed or {}).items()
        }

    def scalar(self, reference: str) -> float | None:
        value = self.whole(reference)
        return None if value is None or value.size != 1 else value.item()

    def integers(self, reference: str) -> list[int] | None:
        value = self.whole(reference)
        return None if value is None else _whole(value).ravel().tolist()

    def whole(self, reference: str) -> np.ndarray | None:
        value = self.partial(reference)
        return None if value is None or np.isnan(value).any() else value

    def partial(self, reference: str) -> np.ndarray | None:
        found, pending = self._found, [(tensor_name(reference), False)]
        while pending:
            tensor, is_ready = pending.pop()
            if is_ready:
                found[tensor] = self._evaluate(tensor, [found[argument] for argument in self._arguments(tensor)])
            elif tensor not in found:
                found[tensor] = None
                pending += [(tensor, True), *((argument, False) for argument in self._arguments(tensor))]
        return found[tensor_name(reference)]

    def _arguments(self, tensor: str) -> list[str]:
        node = self._nodes[tensor]
        edges = data_inputs(node)
        if node.op == "Merge":
            edges = [edge for edge in edges if not self._is_dead(edge)]
            edges = edges if len(edges) == 1 and not port(tensor) else []
        elif node.op not in _EVALUATED:
            edges = edges[:1] if node.op in _PASSES_ON else []
        return list(map(tensor_name, edges))

    def _evaluate(self, tensor: str, arguments: list[Any]) -> np.ndarray | None:
        node = self._nodes[tensor]
        if node.op == "Const":
            return _constant(node)
        if node.op in _READS_SHAPE:
            shape = self._shape_of(tensor_name(node.input[port(tensor)]))
            if shape is None:
                return None
            sizes = np.array(shape, float)
            return np.array({"Size": sizes.prod(), "Rank": len(shape)}.get(node.op, sizes), float)
        if not arguments or any(argument is None for argument in arguments):
            return None
        try:
            with np.errstate(all="ignore"):
                return np.asarray(_apply(node, port(tensor), arguments), float)
        except (ValueError, IndexError, TypeError):
            return None


def _constant(node: Node) -> np.ndarray | None:
    tensor, dtype = node.attr["value"].tensor, tf.as_dtype(node.attr["dtype"].type)
    is_small = math.prod(axis.size for axis in tensor.tensor_shape.dim) <= _MOST_ELEMENTS
    is_number = dtype.is_floating or dtype.is_integer or dtype.is_bool
    return tf.make_ndarray(tensor).astype(float) if is_small and is_number else None


def _apply(node: Node, result: int, arguments: list[np.ndarray]) -> Any:
    value = arguments[0]
    if node.op == "Cast":
        dtype = tf.as_dtype(node.attr["DstT"].type)
        return (
            _test(lambda number: number != 0)(value)
            if dtype.is_bool
            else np.trunc(value)
            if dtype.is_integer
            else value
        )
    if node.op == "Pack":
        return np.stack(arguments, node.attr["axis"].i)
    if node.op == "Unpack":
        return value.take(result, node.attr["axis"].i)
    if node.op == "StridedSlice":
        return value[slice_index(node, *(_whole(limits).tolist() for limits in arguments[1:]))]
    return _ARITHMETIC[node.op](*arguments) if node.op in _ARITHMETIC else value


def slice_index(node: Node, begins: list[Any], ends: list[Any], strides: list[Any]) -> tuple[Any, ...]:
    """A StridedSlice's arguments as the index that was written in Python."""
    index: list[Any] = []
    for place, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=True)):
        masks = {
            mask
            for mask in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
            if node.attr[f"{mask}_mask"].i >> place & 1
        }
        if masks & {"ellipsis", "new_axis", "shrink_axis"}:
            index.append(... if "ellipsis" in masks else None if "new_axis" in masks else begin)
        else:
            index.append(slice(None if "begin" in masks else begin, None if "end" in masks else end, stride))
    return tuple(index)


def shapes_in(graph: tf.Graph, nodes: Nodes | None = None) -> Callable[[str], Shape | None]:
    """Static shapes in a scratch graph; with `nodes`, also what their file recorded and inference cannot see."""

    def shape_of(tensor: str) -> Shape | None:
        shape = tf.TensorShape(graph.get_operation_by_name(node_name(tensor)).outputs[port(tensor)].shape)
        recorded = nodes.recorded_shapes.get(tensor_name(tensor)) if nodes else None
        if recorded is not None and shape.is_compatible_with(recorded):
            shape = shape.merge_with(recorded)
        return None if shape.rank is None else tuple(shape.as_list())

    return shape_of
