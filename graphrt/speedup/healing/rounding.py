"""Decides whether constants can be fed without changing a single bit of a result.

TensorFlow's optimizer does arithmetic differently around a constant: it computes whatever depends only on constants
beforehand, multiplies by a reciprocal instead of dividing, and regroups sums and products. A fed value gets none of
that. Where the difference can be made up for, this says how; in any doubt it refuses.
"""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import tensorflow.compat.v1 as tf

from graphrt._tf import callables
from graphrt._tf.deferred.blueprint import facts_of
from graphrt._tf.deferred.shapes import SHAPE_OPS, VALUE_BLIND
from graphrt.speedup.healing.structure import PRODUCTS, SUMS, Structure

_CONVOLUTIONS = frozenset({"Conv2D", "Conv3D", "DepthwiseConv2dNative"})
_ARITHMETIC = SUMS | PRODUCTS
_REWRITTEN_AROUND_CONSTANTS = ("Pow", "AddN", "AccumulateN", "Xdivy", "FusedBatchNorm", "Enter", "Merge")
_CHOICES = frozenset({"Switch", "RefSwitch", "Select", "SelectV2"})
# The optimizer may remove these, so that the ops on either side meet.
_REMOVABLE = _CHOICES | frozenset({
    "Identity", "IdentityN", "StopGradient", "PreventGradient", "Snapshot", "PlaceholderWithDefault", "Reshape",
    "Squeeze", "ExpandDims", "Cast", "Neg", "Transpose", "BroadcastTo", "Tile", "Slice", "StridedSlice", "ReverseV2",
    "Pad", "Split", "Pack", "ConcatV2", "Merge", "Sum", "Mean", "Max", "Min", "Prod", "Pow", "Reciprocal",
})
# Their results don't depend on how the work is shared out among threads.
_SAME_AT_ANY_SIZE = _ARITHMETIC | frozenset({
    "Identity", "Reshape", "Squeeze", "ExpandDims", "Cast", "Neg", "Abs", "Square", "Transpose", "Slice",
    "StridedSlice", "ReverseV2", "Pad", "Pack", "ConcatV2", "GatherV2", "Maximum", "Minimum", "Relu", "ArgMax",
    "ArgMin", "Max", "Min", "Greater", "Less", "Equal",
})
_ONEDNN_KERNELS = ("MatMul", "Conv", "Pool", "Softmax", "Einsum", "LRN", "elu", "Tanh")
_ONE_THREAD_ELEMENTS = 4096
_MOST_FOLDED_BYTES = 100 * 1024  # A result that is larger than this and than its inputs is not computed beforehand.


class _Is(enum.Enum):
    VARIABLE = enum.auto()  # To the optimizer, in the fresh ops and in the template alike.
    CONSTANT = enum.auto()  # In both.
    EITHER = enum.auto()  # The same in both, but which is unknown: it comes from a shape.
    FED = enum.auto()  # A constant of the fresh ops.
    FOLDED = enum.auto()  # Computed beforehand from such a one.
    UNSURE = enum.auto()  # Perhaps computed beforehand.


_DIFFERS = (_Is.FED, _Is.FOLDED, _Is.UNSURE)


class _Inexact(Exception):
    pass


@dataclass
class Feeding:
    """By position in the structure."""

    fed: set[int]
    any_shape: set[int]
    shielded: set[int] = field(default_factory=set)  # To be computed as written, out of the optimizer's reach.
    by_reciprocal: set[int] = field(default_factory=set)


def plan(structure: Structure, varying: Iterable[int], any_shape: Iterable[int]) -> Feeding | None:
    fed = set(varying)
    while True:
        judge = _Judge(structure, Feeding(set(fed), set(any_shape)))
        try:
            judge.all_nodes()
        except (_Inexact, RecursionError):
            return None
        if judge.also_fed <= fed:
            return judge.feeding
        fed |= judge.also_fed


def _is_float(tensor: tf.Tensor) -> bool:
    return tensor.dtype.is_floating or tensor.dtype.is_complex


def _size(tensors: Iterable[tf.Tensor]) -> float:
    sizes = [(tensor.shape.num_elements(), tensor.dtype.size) for tensor in tensors]
    return sum(float("inf") if count is None else count * width for count, width in sizes)


def _require(condition: object) -> None:
    if not condition:
        raise _Inexact


class _Judge:
    def __init__(self, structure: Structure, feeding: Feeding) -> None:
        self._structure, self.feeding = structure, feeding
        self.also_fed: set[int] = set()
        self._found: dict[tf.Operation, _Is] = {}
        self._shapeless: set[tf.Operation] = set()  # The optimizer knows their shapes only in the fresh ops.
        self._run_feeds = set(map(id, structure.fed_tensors))
        self._readers: dict[tf.Operation, list[tf.Operation]] = defaultdict(list)
        for node in structure.nodes:
            for position, _ in node.inputs:
                self._readers[structure.op_at(position)].append(node.op)

    def all_nodes(self) -> None:
        has_loop = any(node.type == "Enter" for node in self._structure.nodes)
        for position, node in enumerate(self._structure.nodes):
            if position in self.feeding.fed:
                dtype = node.op.outputs[0].dtype
                _require(dtype.is_numpy_compatible and not dtype.is_quantized and not (has_loop and node.controls))
                self._found[node.op] = _Is.FED
                if position in self.feeding.any_shape:
                    self._shapeless.add(node.op)
            elif node.type != "Placeholder":
                self._found[node.op] = self._judge(position, node.op)

    def _merged(self, op: tf.Operation) -> tf.Operation:
        position = self._structure.position_of(op)
        return op if position is None else self._structure.op_at(position)

    def _kind(self, tensor: tf.Tensor) -> _Is:
        op = self._merged(tensor.op)
        if id(tensor) in self._run_feeds:
            return _Is.VARIABLE
        if op not in self._found:
            self._found[op] = _Is.VARIABLE  # Also the answer along a loop's back edge.
            self._found[op] = self._alike(op)
        return self._found[op]

    def _alike(self, op: tf.Operation) -> _Is:
        """For an op that the optimizer treats in the same way in both."""
        if op.type in SHAPE_OPS or op.type in ("ZerosLike", "OnesLike"):
            return _Is.EITHER
        facts = facts_of(op.type)
        if facts is None or facts.is_stateful or op.type in ("Placeholder", "NextIteration"):
            return _Is.VARIABLE
        if op.type in _CHOICES or op.type == "Merge":
            is_variable = all(self._kind(tensor) is _Is.VARIABLE for tensor in op.inputs[:1] if "Select" not in op.type)
            is_variable &= any(self._kind(tensor) is _Is.VARIABLE for tensor in op.inputs)
            is_variable |= op.type.endswith("Switch") and self._kind(op.inputs[1]) is _Is.VARIABLE
            return _Is.VARIABLE if is_variable else _Is.EITHER
        if any(self._kind(tensor) is _Is.VARIABLE for tensor in reversed(op.inputs)):
            return _Is.VARIABLE
        is_sure = all(self._kind(tensor) is _Is.CONSTANT for tensor in op.inputs)
        return _Is.CONSTANT if is_sure and (not op.inputs or self._is_folded(op)) else _Is.EITHER

    def _is_folded(self, op: tf.Operation) -> bool:
        size = _size(op.outputs)
        return size < _MOST_FOLDED_BYTES // 2 or size <= _size(op.inputs) < float("inf")

    def _judge(self, position: int, op: tf.Operation) -> _Is:
        kinds = [self._kind(tensor) for tensor in op.inputs if tensor.op.type != "NextIteration"]
        differing = [tensor for tensor, kind in zip(op.inputs, kinds, strict=False) if kind in _DIFFERS]
        is_shapeless = any(self._merged(tensor.op) in self._shapeless for tensor in op.inputs) or (
            op.type not in VALUE_BLIND and any(op.type == "Range" or not _is_float(tensor) for tensor in differing)
        )
        has_floats = any(map(_is_float, (*op.inputs, *op.outputs)))
        if is_shapeless:
            self._shapeless.add(op)
            if op.type in SHAPE_OPS or op.type in ("ZerosLike", "OnesLike"):
                return _Is.UNSURE
            _require(not (has_floats and op.type in _ARITHMETIC and (op.type == "AddN" or self._is_in_chain(op))))
        if not differing or op.type in SHAPE_OPS:
            return self._alike(op)
        if op.type in _CHOICES:
            _require(kinds[1 if op.type.endswith("Switch") else 0] is _Is.VARIABLE)
            return _Is.VARIABLE
        facts = facts_of(op.type)
        if _Is.VARIABLE in kinds or op.type == "Merge" or (facts and facts.is_stateful):
            if has_floats:
                self._judge_meeting(position, op, kinds)
            return _Is.VARIABLE
        if op.type == "Identity":
            return kinds[0]
        is_sure = not is_shapeless and _Is.EITHER not in kinds and _Is.UNSURE not in kinds
        if is_sure and not self._is_folded(op) and _size(op.outputs) > max(_size(op.inputs), _MOST_FOLDED_BYTES):
            self._judge_meeting(position, op, kinds)
            return _Is.VARIABLE
        is_sure &= self._is_folded(op)
        if has_floats:
            self._judge_folding(position, op, kinds, is_sure)
        return _Is.FOLDED if is_sure else _Is.UNSURE

    def _judge_folding(self, position: int, op: tf.Operation, kinds: list[_Is], is_sure: bool) -> None:
        """In the fresh ops this one is computed beforehand, by its plain kernel."""
        is_small = is_sure and _size(op.inputs) <= 4 * _ONE_THREAD_ELEMENTS
        has_other_kernel = callables.uses_onednn() and any(part in op.type for part in _ONEDNN_KERNELS)
        _require((op.type in _SAME_AT_ANY_SIZE or is_small) and not has_other_kernel and op.type != "Enter")
        if op.type in _ARITHMETIC or op.type.startswith(_REWRITTEN_AROUND_CONSTANTS) or "MatMul" in op.type:
            _require(is_sure)
            for tensor, kind in zip(op.inputs, kinds, strict=True):
                if kind is _Is.CONSTANT:
                    source = self._structure.position_of(tensor.op)
                    _require(source in self._structure.constants)
                    self.also_fed.add(source or 0)
        if is_sure:
            self.feeding.shielded.add(position)

    def _judge_meeting(self, position: int, op: tf.Operation, kinds: list[_Is]) -> None:
        """This op is computed in the run, from what is a constant in the fresh ops only."""
        if op.type == "Merge":
            _require(all(t.op.control_inputs for t, kind in zip(op.inputs, kinds, strict=False) if kind in _DIFFERS))
            return
        _require(not op.type.startswith(_REWRITTEN_AROUND_CONSTANTS))
        if op.type in _CONVOLUTIONS or "MatMul" in op.type:
            _require(kinds[1] not in _DIFFERS or not callables.uses_onednn())
            _require(op.type not in _CONVOLUTIONS or not any(other.type in PRODUCTS for other in self._later(op)))
        if op.type in _ARITHMETIC:
            # A computed value may happen to be all zeros or ones, for which the optimizer drops the op.
            _require(_Is.FOLDED not in kinds and _Is.UNSURE not in kinds and not self._is_in_chain(op))
            _require(not any(self._is_neutral(tensor) for tensor in op.inputs) and not self._may_be_factored(op))
            if op.type in ("Div", "RealDiv") and kinds[1] is _Is.FED:
                self.feeding.by_reciprocal.add(position)

    def _is_neutral(self, tensor: tf.Tensor) -> bool:
        op = tensor.op
        while op.type == "Identity":
            op = op.inputs[0].op
        position = self._structure.position_of(op)
        if position is not None and position in self._structure.constants:
            return self._structure.trait(position)[1] is not None
        return self._kind(tensor) in (_Is.CONSTANT, _Is.EITHER) and (op.type != "Const" or _is_zeros_or_ones(op))

    def _may_go(self, op: tf.Operation) -> bool:
        return op.type in _REMOVABLE or (op.type in _ARITHMETIC and any(map(self._is_neutral, op.inputs)))

    def _is_surely_gone(self, op: tf.Operation) -> bool:
        """As the `* 1.0` and `+ 0.0` of tf.random_normal are."""
        neutral = 1.0 if op.type == "Mul" else 0.0 if op.type in ("Add", "AddV2") else None
        positions = [self._structure.position_of(tensor.op) for tensor in op.inputs]
        return neutral is not None and any(
            position in self._structure.constants and position not in self.feeding.fed
            and self._structure.trait(position or 0) == (0, neutral) for position in positions
        ) and not any(op in self._shapeless or self._is_from_feed(tensor) for tensor in op.inputs)

    def _is_from_feed(self, tensor: tf.Tensor) -> bool:
        """The optimizer trusts no shape that a feed has a say in, and without shapes it drops nothing."""
        pending, seen = [tensor], set()
        while pending:
            tensor = pending.pop()
            if id(tensor) in self._run_feeds or not tensor.shape.is_fully_defined():
                return True
            if tensor.op not in seen:
                seen.add(tensor.op)
                pending += tensor.op.inputs
        return False

    def _neighbours(self, op: tf.Operation, earlier: bool) -> Iterator[tf.Operation]:
        pending, seen = [op], {op}
        while pending:
            last = pending.pop()
            inputs = [t.op for t in last.inputs if _is_float(t) and self._kind(t) in (_Is.VARIABLE, _Is.EITHER)]
            for other in inputs if earlier else self._readers[last]:
                if other not in seen:
                    seen.add(other)
                    if not self._is_surely_gone(other):
                        yield other
                    if self._may_go(other):
                        pending.append(other)

    def _later(self, op: tf.Operation) -> Iterator[tf.Operation]:
        return self._neighbours(op, earlier=False)

    def _is_in_chain(self, op: tf.Operation) -> bool:
        family = SUMS | {"Log", "Exp"} if op.type in SUMS else PRODUCTS | _CONVOLUTIONS | {"Maximum"}
        return any(other.type in family for other in (*self._neighbours(op, earlier=True), *self._later(op)))

    def _may_be_factored(self, op: tf.Operation) -> bool:
        """As a * x + b * x, or with a product whose constants were not compared with this one's."""
        own = {self._merged(tensor.op) for tensor in op.inputs}
        for total in (other for other in self._later(op) if other.type in SUMS and op.type in PRODUCTS):
            for term in self._neighbours(total, earlier=True):
                if term is not op and term.type in PRODUCTS:
                    is_new = (self._structure.position_of(term) or -1) >= 0
                    if not is_new or own & {self._merged(tensor.op) for tensor in term.inputs}:
                        return True
        return False


def _is_zeros_or_ones(constant: tf.Operation) -> bool:
    value = tf.make_ndarray(constant.get_attr("value"))
    return bool((value == 0).all() or (value == 1).all())
