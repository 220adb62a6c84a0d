"""Gradients with the ops that 1.15 used.

A number would not do for these. In a loop or a branch, each forward tensor that a gradient reads adds ops of its own,
and a second derivative is built from the ops of the first.
"""

from __future__ import annotations

import functools
import math
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.framework import ops
from tensorflow.python.ops import (
    array_grad,
    array_ops,
    control_flow_util,
    gen_array_ops,
    gen_math_ops,
    gen_nn_ops,
    math_grad,
    math_ops,
    nn_grad,  # noqa: F401 (registers its gradients)
)

from graphrt.legacy.seeds import ledger
from graphrt.legacy.seeds.ledger import Function

Tensor = Any
_MASKS = ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
_BY_OP_TYPE: dict[str, Function] = {}


def apply() -> None:
    entries = ops._gradient_registry._registry
    for op_type, old in _BY_OP_TYPE.items():
        entries[op_type]["type"] = _choose(old, entries[op_type]["type"])
    ledger.wrap_attribute(math_ops, "reduced_shape", ledger.when_seeded(_reduced_shape))


def _choose(old: Function, today: Function) -> Function:
    @functools.wraps(today)
    def gradient(op: Any, *grads: Tensor) -> Any:
        # A GradientTape passes a stand-in for the op.
        usable = isinstance(op, ops.Operation) and ledger.is_seeded() and not op.outputs[0].dtype.is_complex
        return old(today, op, *grads) if usable else today(op, *grads)

    return gradient


def _gradient_of(*op_types: str) -> Function:
    def register(function: Function) -> Function:
        _BY_OP_TYPE.update(dict.fromkeys(op_types, function))
        return function

    return register


def _static(tensor: Tensor) -> tuple[int, ...] | None:
    shape = tensor._shape_tuple() if isinstance(tensor, tf.Tensor) else None
    return None if shape is None or None in shape else shape


def _unbroadcast(operands: Any, partials: Any, shape_of: Function = array_ops.shape) -> list[Tensor]:
    """Sums each partial derivative down to its operand's shape, which is found at run time."""
    shapes = [shape_of(operand) for operand in operands]
    axes = gen_array_ops.broadcast_gradient_args(*shapes)
    return [gen_array_ops.reshape(gen_math_ops._sum(partial, over), shape)
            for partial, over, shape in zip(partials, axes, shapes, strict=True)]


def _unbroadcast_statically(op: Any, grad: Tensor, partials: Any) -> list[Tensor]:
    """The same, with constants where both shapes are known."""
    first, second = map(_static, op.inputs)
    if first is None or second is None or not isinstance(grad, tf.Tensor):
        exact = functools.partial(array_ops.shape_internal, optimize=not isinstance(grad, tf.Tensor))
        return _unbroadcast(op.inputs, partials, exact)
    if ledger.first_time("broadcast", first, second):
        ledger.add(3)
    rank = max(len(first), len(second))
    results = []
    for shape, partial in zip((first, second), partials, strict=True):
        if shape != grad._shape_tuple():
            axes = [axis for axis, size in enumerate((1,) * (rank - len(shape)) + shape) if size == 1]
            summed = gen_math_ops._sum(partial, tf.constant(axes, tf.int32))
            partial = gen_array_ops.reshape(summed, tf.constant(shape, tf.int32))
        results.append(partial)
    return results


def _all_alike(op: Any, grad: Tensor) -> bool:
    return _static(grad) is not None and _static(grad) == _static(op.inputs[0]) == _static(op.inputs[1])


@_gradient_of("Add", "AddV2", "Sub")
def _sum_or_difference(today: Function, op: Any, grad: Tensor) -> Any:
    partials = grad, -grad if op.type == "Sub" else grad
    return partials if _all_alike(op, grad) else _unbroadcast_statically(op, grad, partials)


@_gradient_of("Mul")
def _product(today: Function, op: Any, grad: Tensor) -> Any:
    x, y = op.inputs
    partials = gen_math_ops.mul(grad, y), gen_math_ops.mul(x, grad)
    if _all_alike(op, grad) and grad.dtype in (tf.float32, tf.int32):
        return partials
    return _unbroadcast_statically(op, grad, partials)


@_gradient_of("RealDiv", "Div", "DivNoNan")
def _quotient(today: Function, op: Any, grad: Tensor) -> Any:
    x, y = op.inputs
    divide = {"RealDiv": tf.realdiv, "Div": tf.divide, "DivNoNan": tf.div_no_nan}[op.type]
    return _unbroadcast((x, y), (divide(grad, y), grad * divide(divide(-x, y), y)))


@_gradient_of("SquaredDifference")
def _squared_difference(today: Function, op: Any, grad: Tensor) -> Any:
    x, y = op.inputs
    with ops.control_dependencies([grad]):
        slope = tf.scalar_mul(2.0, grad) * (x - y)
    for_x, for_y = (slope, slope) if _all_alike(op, grad) else _unbroadcast_statically(op, grad, (slope, slope))
    return for_x, -for_y


@_gradient_of("Pow")
def _power(today: Function, op: Any, grad: Tensor) -> Any:
    base, exponent = op.inputs
    positive = base > 0
    logarithm = tf.where(positive, tf.log(tf.where(positive, base, tf.ones_like(base))), tf.zeros_like(base))
    partials = grad * exponent * tf.pow(base, exponent - 1), grad * op.outputs[0] * logarithm
    return _unbroadcast_statically(op, grad, partials)


@_gradient_of("Maximum", "Minimum")
def _larger_or_smaller(today: Function, op: Any, grad: Tensor) -> Any:
    x, y = op.inputs
    nothing = array_ops.zeros(array_ops.shape(grad), grad.dtype)
    first_won = x >= y if op.type == "Maximum" else x <= y
    return _unbroadcast((x, y), (tf.where(first_won, grad, nothing), tf.where(first_won, nothing, grad)))


@_gradient_of("SelectV2")
def _selection(today: Function, op: Any, grad: Tensor) -> Any:
    condition, *choices = op.inputs
    if op.name.rpartition("/")[0].rpartition("/")[2].startswith("skip_nan"):  # The layer's own, in reduce_max.
        with ledger.counted_as(0):
            return None, tf.where_v2(condition, grad, tf.zeros([], grad.dtype)), None
    zero, whole = tf.zeros([], grad.dtype.base_dtype), array_ops.shape(op.outputs[0])
    results = []
    for choice, branches in zip(choices, ((grad, zero), (zero, grad)), strict=True):
        shape = array_ops.shape(choice)
        axes = gen_array_ops.broadcast_gradient_args(shape, whole)[0]
        results.append(tf.reshape(tf.reduce_sum(tf.where_v2(condition, *branches), axes, keepdims=True), shape))
    return None, *results


def _reduced_shape(today: Function, input_shape: Any, axes: Any) -> Tensor:
    """The shape with ones at `axes`, never folded into a constant."""
    input_shape, axes = tf.cast(input_shape, tf.int32), tf.cast(axes, tf.int32)
    known_axes, length = tf.get_static_value(axes), input_shape.shape.num_elements()
    if known_axes is not None and length and not _in_control_flow():
        with ledger.counted_as(10):  # The same result from fewer ops, which are quicker to build.
            places = [list(range(length)), known_axes % length]
            return tf.dynamic_stitch(places, [input_shape, known_axes * 0 + 1])
    rank = tf.size(input_shape)
    positions = (axes + rank) % rank
    return tf.dynamic_stitch([tf.range(rank), positions], [input_shape, tf.fill(tf.shape(positions), 1)])


def _in_control_flow() -> bool:
    return ops.get_default_graph()._get_control_flow_context() is not None


def _count_elements(tensor: Tensor) -> Tensor:
    if tensor.shape.rank and _static(tensor) is None and not _in_control_flow():
        with ledger.counted_as(3):
            return tf.size(tensor)
    return math_ops.reduce_prod(array_ops.shape(tensor))


def _divide_sizes(whole: Tensor, part: Tensor) -> Tensor:
    return whole // math_ops.maximum(part, 1)


@_gradient_of("Sum")
def _total(today: Function, op: Any, grad: Tensor) -> Any:
    x, axes = op.inputs
    known_axes, rank = tf.get_static_value(axes), x.shape.rank
    is_known = known_axes is not None and rank is not None
    if is_known and (_static(x) is not None or known_axes.tolist() == [*range(rank)]):
        return today(op, grad)
    shape = array_ops.shape(x)
    with ops.colocate_with(shape):
        kept = math_ops.reduced_shape(shape, axes)
        repeats = _divide_sizes(shape, kept)
    return tf.tile(tf.reshape(grad, kept), repeats), None


@_gradient_of("Mean")
def _mean(today: Function, op: Any, grad: Tensor) -> Any:
    spread = _total(math_grad._SumGrad, op, grad)[0]
    ends = op.inputs[0], op.outputs[0]
    before, after = map(_static, ends)
    if before is None or after is None:
        share = _divide_sizes(*map(_count_elements, ends))
    else:
        share = tf.constant(math.prod(before) // max(math.prod(after), 1), spread.dtype)
    return tf.truediv(spread, tf.cast(share, spread.dtype)), None


@_gradient_of("Max", "Min")
def _extreme(today: Function, op: Any, grad: Tensor) -> Any:
    x, axes = op.inputs
    kept = math_ops.reduced_shape(array_ops.shape(x), axes)
    winners = tf.cast(tf.equal(tf.reshape(op.outputs[0], kept), x), grad.dtype)
    return winners / tf.reshape(tf.reduce_sum(winners, axes), kept) * tf.reshape(grad, kept), None


@_gradient_of("Elu", "Selu")
def _exponential_unit(today: Function, op: Any, grad: Tensor) -> Tensor:
    return (gen_nn_ops.elu_grad if op.type == "Elu" else gen_nn_ops.selu_grad)(grad, op.outputs[0])


@_gradient_of("Softplus")
def _softplus(today: Function, op: Any, grad: Tensor) -> Tensor:
    return grad * tf.sigmoid(op.inputs[0])


@_gradient_of("Reshape")
def _reshape(today: Function, op: Any, grad: Tensor) -> Any:
    return tf.reshape(array_grad._IndexedSlicesToTensorNoWarning(grad), tf.shape(op.inputs[0])), None


@_gradient_of("StridedSlice")
def _slice(today: Function, op: Any, grad: Tensor) -> Any:
    whole, *bounds = op.inputs
    masks = {f"{kind}_mask": op.get_attr(f"{kind}_mask") for kind in _MASKS}
    shape = tf.shape(whole, out_type=bounds[0].dtype)
    return gen_array_ops.strided_slice_grad(shape, *bounds, grad, **masks), None, None, None


@_gradient_of("FusedBatchNormV3")
def _fused_batch_norm(today: Function, op: Any, *grads: Tensor) -> Any:
    """In training, the empty mean and variance got empty gradients, which an optimizer then waits for."""
    results = today(op, *grads)
    if op.get_attr("is_training") and _static(op.inputs[3]) == _static(op.inputs[4]) == (0,):
        return *results[:3], *results[1].op.outputs[3:]
    return results


# For the rest, a number is enough.
_MORE_OPS = {"SparseSoftmaxCrossEntropyWithLogits": 1, "LeakyReluGrad": 2, "Relu6Grad": 2, "ReluGrad": 2}


@_gradient_of(*_MORE_OPS)
def _always_more(today: Function, op: Any, *grads: Tensor) -> Any:
    ledger.add(_MORE_OPS[op.type])
    return today(op, *grads)


@_gradient_of("GatherV2")
def _gather(today: Function, op: Any, grad: Tensor) -> Any:
    casts_shape = ledger.RELEASE < (2, 19)
    ledger.add((1 if tf.get_static_value(op.inputs[2]) == 0 else -7) - casts_shape)
    return today(op, grad)


@_gradient_of("Prod")
def _product_of_elements(today: Function, op: Any, grad: Tensor) -> Any:
    ledger.add(14 if op.get_attr("keep_dims") else 3)
    return today(op, grad)


@_gradient_of("BatchMatMulV2")
def _batch_product(today: Function, op: Any, grad: Tensor) -> Any:
    """Batch axes were unbroadcast unless the whole shapes were the same."""
    x, y = (operand.shape for operand in op.inputs)
    same_batch = x[:-2].is_fully_defined() and x[:-2] == y[:-2]
    ledger.add(15 if same_batch and not (x.is_fully_defined() and x == y) else 0)
    return today(op, grad)


@_gradient_of("TensorArrayWriteV3", "TensorArrayScatterV3")
def _array_write(today: Function, op: Any, grad: Tensor) -> Any:
    """It now waits for the forward write, whose result a loop has to keep on a stack."""
    ledger.add(-8 if control_flow_util.IsInWhileLoop(op) else -2)
    return today(op, grad)
