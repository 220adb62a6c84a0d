"""What each kind of op does with the axes of its inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from graphrt.freezing.nodes import Node, data_inputs
from graphrt.freezing.static_values import StaticValues, slice_index

# Where an input's axis goes: to this axis of the result, slice by slice; or what the op does along it instead.
Fate = int | str
REDUCED, NORMALISED, WALKED, PICKED, JOINED, MIXED = "reduced", "normalised", "walked", "picked", "joined", "mixed"
# For each input, the fate of each axis. None for an input that only says a shape, an axis or a seed.
Fates = list[Sequence[Fate] | None]
Sizes = tuple[int, ...]

ELEMENTWISE = frozenset(
    """Abs Acos Acosh Add AddN AddV2 ApproximateEqual Asin Asinh Atan Atan2 Atanh BitwiseAnd BitwiseOr BitwiseXor Cast
    Ceil CheckNumerics ClipByValue Complex ComplexAbs Cos Cosh Digamma Div DivNoNan Elu EnsureShape Equal Erf Erfc Exp
    Expm1 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Floor FloorDiv FloorMod Greater GreaterEqual Identity Imag Inv
    Invert IsFinite IsInf IsNan LeakyRelu LeftShift Less LessEqual Lgamma Log Log1p LogicalAnd LogicalNot LogicalOr
    Maximum Merge Minimum Mod Mul MulNoNan Neg NotEqual OnesLike PlaceholderWithDefault Pow PreventGradient Real RealDiv
    Reciprocal Relu Relu6 RightShift Rint Round Rsqrt SelectV2 Selu Sigmoid Sign Sin Sinh Snapshot Softplus Softsign
    Sqrt Square SquaredDifference StopGradient Sub Switch Tan Tanh TruncateDiv TruncateMod Xdivy Xlog1py Xlogy
    ZerosLike""".split()
)
RESHAPES = frozenset({"Reshape", "Squeeze", "ExpandDims"})
_REDUCTIONS = frozenset("All Any ArgMax ArgMin EuclideanNorm Max Mean Min Prod Sum".split())
_ON_IMAGES = frozenset(
    """AvgPool AvgPool3D Conv2D Conv3D DepthToSpace DepthwiseConv2dNative Dilation2D ExtractImagePatches LRN MaxPool
    MaxPool3D MaxPoolV2 ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ScaleAndTranslate
    SpaceToDepth""".split()
)
# By op: how many of the last axes it works across.
_ON_LAST_AXES = {
    **dict.fromkeys("AdjustHue AdjustSaturation HSVToRGB LogSoftmax Multinomial RGBToHSV Softmax".split(), 1),
    **dict.fromkeys("StatelessMultinomial TopKV2".split(), 1),
    "AdjustContrastv2": 3,
}
# By op: the inputs that have a row for each observation.
_CELLS = {"LSTMBlockCell": (0, 1, 2), "GRUBlockCell": (0, 1)}


class Call(NamedTuple):
    node: Node
    shapes: list[Sizes]
    result: Sizes
    port: int
    values: StaticValues
    size_is_fixed: bool

    def integers(self, index: int) -> list[int]:
        found = self.values.integers(data_inputs(self.node)[index])
        if found is None:
            raise LookupError
        return found

    def axes(self, index: int, rank: int) -> list[int]:
        return [axis % max(rank, 1) for axis in self.integers(index)]

    def kept(self, index: int = 0, but: Iterable[int] = (), fate: str = MIXED, drop: bool = False) -> list[Fate]:
        """Each axis stays, except those that meet `fate`. With `drop`, these leave the result."""
        lost = set(but)
        return [
            fate if axis in lost else axis - drop * sum(other < axis for other in lost)
            for axis in range(len(self.shapes[index]))
        ]

    def only_first(self, fates: Sequence[Fate]) -> Fates:
        return [fates, *[None] * (len(self.shapes) - 1)]

    def mixed(self, index: int) -> list[Fate]:
        return [MIXED] * len(self.shapes[index])


def fates(call: Call) -> Fates | None:
    """None for an op whose way with axes isn't known."""
    op = call.node.op
    rule = _RULES.get(op) or next((rule for ops, rule in _FAMILIES if op in ops), None)
    try:
        return rule(call) if rule else None
    except LookupError:
        return None


def _broadcast(call: Call) -> Fates:
    return [range(len(call.result) - len(shape), len(call.result)) for shape in call.shapes]


def _select(call: Call) -> Fates:
    return [range(len(call.shapes[0])), *_broadcast(call)[1:]]


def _channel_axis(call: Call) -> int:
    return 1 if call.node.attr["data_format"].s.startswith(b"NC") else len(call.shapes[0]) - 1


def _bias_add(call: Call) -> Fates:
    return [call.kept(), [_channel_axis(call)]]


def _reduce(call: Call) -> Fates:
    drop = len(call.result) < len(call.shapes[0])
    return call.only_first(call.kept(0, call.axes(1, len(call.shapes[0])), REDUCED, drop))


def _on_images(call: Call) -> Fates:
    rest = [call.mixed(index) for index in range(1, len(call.shapes))]
    return [call.kept(0, range(1, len(call.shapes[0])), WALKED), *rest]


def _transposed_convolution(call: Call) -> Fates:
    return [None, call.mixed(1), call.kept(2, range(1, len(call.shapes[2])), WALKED)]


def _on_last_axes(call: Call) -> Fates:
    rank = len(call.shapes[0])
    fate = NORMALISED if "Softmax" in call.node.op else MIXED
    rest = [None if "Multinomial" in call.node.op else call.mixed(index) for index in range(1, len(call.shapes))]
    return [call.kept(0, range(rank - _ON_LAST_AXES[call.node.op], rank), fate), *rest]


def _batch_norm(call: Call) -> Fates:
    channel, is_training = _channel_axis(call), call.node.attr["is_training"].b
    others = [axis for axis in range(len(call.shapes[0])) if axis != channel]
    if call.port:
        return [[0 if axis == channel else REDUCED for axis in range(len(call.shapes[0]))], None, None, None, None]
    averages = None if is_training else [channel]
    return [call.kept(0, others if is_training else (), NORMALISED), [channel], [channel], averages, averages]


def _matmul(call: Call) -> Fates:
    rank, attributes = len(call.result), call.node.attr
    flags = ("transpose_a", "transpose_b") if call.node.op == "MatMul" else ("adj_x", "adj_y")
    last: list[list[Fate]] = [[rank - 2, MIXED], [MIXED, rank - 1]]
    return [
        [*range(rank - len(shape), rank - 2), *(pair[::-1] if attributes[flag].b else pair)]
        for shape, pair, flag in zip(call.shapes, last, flags, strict=True)
    ]


def _einsum(call: Call) -> Fates:
    operands, _, result = call.node.attr["equation"].s.decode().partition("->")
    spread = "".join(map(chr, range(0x100, 0x100 + len(call.result) - len(result.replace("...", "")))))

    def letters(term: str, rank: int) -> str:
        return term.replace("...", spread[len(spread) - (rank - len(term) + 3) :])

    result = letters(result, len(call.result))
    terms = [letters(term, len(shape)) for term, shape in zip(operands.split(","), call.shapes, strict=True)]
    return [[result.index(one) if one in result and term.count(one) == 1 else MIXED for one in term] for term in terms]


def _transpose(call: Call) -> Fates:
    return call.only_first(np.argsort(call.axes(1, len(call.result))).tolist())


def _concat(call: Call) -> Fates:
    count, axis_is_last = len(call.shapes) - 1, call.node.op == "ConcatV2"
    parts = [call.kept(int(not axis_is_last), call.axes(-axis_is_last, len(call.result)), JOINED)] * count
    return [*parts, None] if axis_is_last else [None, *parts]


def _with_new_axis(call: Call) -> list[Fate]:
    new = call.node.attr["axis"].i % len(call.result)
    return [axis + (axis >= new) for axis in range(len(call.shapes[0]))]


def _unpack(call: Call) -> Fates:
    return [call.kept(0, [call.node.attr["axis"].i % len(call.shapes[0])], PICKED, drop=True)]


def _split(call: Call) -> Fates:
    value, axis = (1, 0) if call.node.op == "Split" else (0, 2)
    cut = call.axes(axis, len(call.result)) if call.node.attr["num_split"].i > 1 else ()
    found = call.kept(value, cut, PICKED if all(call.result[one] == 1 for one in cut) else WALKED)
    return [found if index == value else None for index in range(len(call.shapes))]


def _resized(call: Call) -> Fates:
    """Slice and padding: an axis is left alone if its size stays."""
    changed = [axis for axis, size in enumerate(call.result) if size != call.shapes[0][axis]]
    is_pick = call.node.op == "Slice" and all(call.result[axis] == 1 for axis in changed)
    found = call.kept(0, changed, PICKED if is_pick else WALKED)
    if call.node.op == "Slice":
        call.integers(1)  # A start that depends on the data or the batch size could be anywhere.
    return [found, None, []] if call.node.op == "PadV2" else call.only_first(found)


def _tile(call: Call) -> Fates:
    sizes = zip(call.shapes[0], call.result, strict=True)
    return call.only_first(call.kept(0, [axis for axis, (old, new) in enumerate(sizes) if 1 != old != new], JOINED))


def _strided_slice(call: Call) -> Fates:
    ends, shape = call.values.partial(call.node.input[2]), call.shapes[0]
    if ends is None:
        raise LookupError
    index = slice_index(call.node, call.integers(1), [None if np.isnan(end) else end for end in ends], call.integers(3))
    named = sum(part is not None and part is not ... for part in index)
    parts = [one for part in index for one in ([slice(None)] * (len(shape) - named) if part is ... else [part])]
    found: list[Fate] = []
    made = 0
    for part in parts + [slice(None)] * (0 if ... in index else len(shape) - named):
        if isinstance(part, slice):
            reaches_any_end = part.stop is None or part.stop >= 2**31 - 1 or call.size_is_fixed
            is_whole = call.result[made] == shape[len(found)] and (part.step or 1) > 0 and reaches_any_end
            found.append(made if is_whole else PICKED if call.result[made] == 1 else WALKED)
        elif part is not None:
            found.append(PICKED)
        made += part is None or isinstance(part, slice)
    return call.only_first(found)


def _along_axes(call: Call) -> Fates:
    return call.only_first(call.kept(0, call.axes(1, len(call.result)), WALKED))


def _reverse_sequence(call: Call) -> Fates:
    attributes = call.node.attr
    return [call.kept(0, [attributes["seq_dim"].i], WALKED), [attributes["batch_dim"].i]]


def _gather(call: Call) -> Fates:
    table, indices = (len(shape) for shape in call.shapes[:2])
    is_v2 = call.node.op == "GatherV2"
    axis, shared = (call.axes(2, table)[0], call.node.attr["batch_dims"].i) if is_v2 else (0, 0)
    shared += indices if shared < 0 else 0
    fate = PICKED if call.shapes[1] in ((), (1,)) else MIXED
    of_table = [one if one < axis else fate if one == axis else one + indices - shared - 1 for one in range(table)]
    of_indices = [one if one < shared else one + axis - shared for one in range(indices)]
    found: Fates = [of_table, of_indices, None]
    return found[: len(call.shapes)]


def _cell(call: Call) -> Fates:
    return [[0, MIXED] if index in _CELLS[call.node.op] else call.mixed(index) for index in range(len(call.shapes))]


def _block_lstm(call: Call) -> Fates:
    return [[], [WALKED, 1, MIXED], [1, MIXED], [1, MIXED], *map(call.mixed, range(4, len(call.shapes)))]


Rule = Callable[[Call], Fates]
_FAMILIES: list[tuple[Iterable[str], Rule]] = [
    (ELEMENTWISE, _broadcast),
    (_REDUCTIONS, _reduce),
    (_ON_IMAGES, _on_images),
    (_ON_LAST_AXES, _on_last_axes),
    (_CELLS, _cell),
    ({"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}, _batch_norm),
    ({"MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"}, _matmul),
    ({"Conv2DBackpropInput", "Conv3DBackpropInputV2"}, _transposed_convolution),
    ({"Concat", "ConcatV2"}, _concat),
    ({"Split", "SplitV"}, _split),
    ({"Slice", "Pad", "PadV2", "MirrorPad"}, _resized),
    ({"Cumsum", "Cumprod", "CumulativeLogsumexp", "ReverseV2"}, _along_axes),
    ({"Gather", "GatherV2"}, _gather),
    ({"BlockLSTM", "BlockLSTMV2"}, _block_lstm),
]
_RULES: dict[str, Rule] = {
    "BiasAdd": _bias_add,
    "BroadcastTo": lambda call: call.only_first(range(len(call.result) - len(call.shapes[0]), len(call.result))),
    "Einsum": _einsum,
    "Fill": lambda call: [None, []],
    "OneHot": lambda call: [_with_new_axis(call), [], [], []],
    "Pack": lambda call: [_with_new_axis(call)] * len(call.shapes),
    "ReverseSequence": _reverse_sequence,
    "Select": _select,
    "StridedSlice": _strided_slice,
    "Tile": _tile,
    "Transpose": _transpose,
    "Unpack": _unpack,
}
