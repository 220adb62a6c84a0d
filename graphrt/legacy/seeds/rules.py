"""Where today's functions build other ops than 1.15's did. tests/legacy/inside/seeds/measure.py finds these.

Most rules only give a number. Where the gradient would differ too, the rule builds the function as 1.15 did.
"""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.legacy.seeds import ledger
from graphrt.legacy.seeds.ledger import Function, more_ops, when_seeded
from graphrt.legacy.tf1 import behaviour

Tensor = Any


def apply() -> None:
    for function, rule, *other_names in (
        ("ops.array_ops:boolean_mask", more_ops(_boolean_mask)),
        ("ops.array_ops:reshape", more_ops(_reshape)),
        ("ops.array_ops:split", more_ops(_split)),
        ("ops.clip_ops:clip_by_global_norm", when_seeded(_clip_by_global_norm)),
        ("ops.random_ops:random_gamma", more_ops(-2), "gamma"),
        ("ops.array_ops:ones_like_v2", when_seeded(_ones_like), "ones_like"),
        ("ops.linalg_ops:norm", when_seeded(_norm)),
        ("ops.math_ops:tensordot", when_seeded(_tensordot)),
        ("ops.nn_impl:fused_batch_norm", when_seeded(_fused_batch_norm)),
        ("ops.nn_impl:moments", when_seeded(_moments)),
        ("ops.random_ops:random_uniform", when_seeded(_random_uniform), "uniform"),
    ):
        ledger.wrap_everywhere(f"tensorflow.python.{function}", rule, *other_names)
    for owner, name, rule in (
        ("ops.array_ops", "_constant_if_small", more_ops(_size_from_tensors)),
        ("data.ops.dataset_ops:DatasetV1", "_make_initializable_iterator", more_ops(3)),
        ("training.gradient_descent:GradientDescentOptimizer",
         "_resource_apply_sparse_duplicate_indices", more_ops(_sparse_step)),
        ("ops.image_ops_impl", "_CheckAtLeast3DImage", more_ops(_image_checks)),
        ("ops.resource_variable_ops:BaseResourceVariable", "sparse_read", more_ops(1)),
        ("ops.math_ops", "_ReductionDims", when_seeded(_all_axes)),
        ("ops.tensor_array_ops:_GraphTensorArray", "size", when_seeded(_array_size)),
        ("ops.variable_scope:_VariableStore", "_get_single_variable", when_seeded(_regularized_once)),
    ):
        ledger.wrap_attribute(f"tensorflow.python.{owner}", name, rule)
    ledger.wrap_attribute(behaviour, "_without_nan", when_seeded(_without_nan))


def _is_static(value: Any) -> bool:
    return value.shape.is_fully_defined() if tf.is_tensor(value) else True


def _boolean_mask(tensor: Any, *_: Any, **__: Any) -> int:
    return 19 if _is_static(tensor) and ledger.RELEASE >= (2, 22) else 0


def _reshape(tensor: Any, shape: Any, *_: Any, **__: Any) -> int:
    """An empty shape is now converted twice."""
    return -int(isinstance(shape, list | tuple) and not shape)


def _split(value: Any, num_or_size_splits: Any, *_: Any, **__: Any) -> int:
    return int(isinstance(num_or_size_splits, numbers.Integral | tf.Dimension))


def _clip_by_global_norm(today: Function, t_list: Any, clip_norm: Any, *args: Any, **kwargs: Any) -> Any:
    ledger.add(1 if np.isscalar(clip_norm) or ledger.RELEASE < (2, 22) else -8)
    clipped, norm = today(t_list, clip_norm, *args, **kwargs)
    for before, after in zip(t_list, clipped, strict=True):
        if isinstance(before, tf.Tensor):
            after.set_shape(before.shape)  # Some releases lose it to a limit of unknown shape.
    return clipped, norm


def _size_from_tensors(value: Any, shape: Any, *_: Any, **__: Any) -> int:
    """zeros([batch, 4]) multiplied the sizes and compared the product with a limit, before it found it a tensor."""
    is_tensor = [tf.is_tensor(size) for size in shape] if isinstance(shape, list | tuple) else []
    if not any(is_tensor):
        return 0
    first = is_tensor.index(True)
    product = 2 * bool(first) + sum(1 if later else 2 for later in is_tensor[first + 1:])
    try:
        tf.TensorShape(shape)
    except (TypeError, ValueError):
        return product + 2
    return product + 2 + is_tensor.count(False)  # Sizes that can be worked out now make a single constant.


def _sparse_step(optimizer: Any, *_: Any) -> int:
    """A plain learning rate became a constant again for each variable."""
    return int(isinstance(optimizer._learning_rate, numbers.Real))


def _image_checks(image: Tensor, *_: Any, **__: Any) -> int:
    if not image.shape[-3:].is_fully_defined():
        return -4
    return 0 if _is_static(image) else 22


def _ones_like(today: Function, input: Any, dtype: Any = None, name: str | None = None, layout: Any = None) -> Tensor:
    """Keras's layers now call TensorFlow 2's, through which gradients flow."""
    return tf.ones_like(input, dtype, name)


def _norm(today: Function, tensor: Any, ord: Any = "euclidean", axis: Any = None, keepdims: Any = None,
          name: str | None = None, keep_dims: Any = None) -> Tensor:
    is_length = ord in ("euclidean", 2) and isinstance(axis, int | None)
    if not (is_length and isinstance(tensor, tf.Tensor) and tensor.dtype.is_floating):
        return today(tensor, ord, axis, keepdims, name, keep_dims)
    axes = None if axis is None else [axis]
    with tf.name_scope(name, "norm", [tensor]):
        length = tf.sqrt(tf.reduce_sum(tensor * tensor, axes, keepdims=True))
        return length if keepdims or keep_dims else tf.squeeze(length, axes)


def _tensordot(today: Function, a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Puts back the transposes and reshapes that change nothing. TensorFlow removes them again before it runs."""

    def padded(operand: Tensor, summed: Any, summed_first: bool) -> Tensor:
        if not _is_static(operand):
            return operand
        sizes = operand.shape.as_list()
        summed = [int(axis) % len(sizes) for axis in np.ravel(summed)]
        free = [axis for axis in range(len(sizes)) if axis not in summed]
        order = summed + free if summed_first else free + summed
        if order == sorted(order):
            operand = tf.transpose(operand, order)
        return tf.reshape(operand, sizes) if len(summed) == len(free) == 1 else operand

    if tf.is_tensor(axes) or any(tf.is_tensor(x) and x.shape.rank is None for x in (a, b)):
        return today(a, b, axes, name)
    with tf.name_scope(name, "Tensordot", [a, b]) as scope:
        a, b = tf.convert_to_tensor(a, name="a"), tf.convert_to_tensor(b, name="b")
        of_a, of_b = (range(-axes, 0), range(axes)) if isinstance(axes, numbers.Integral) else axes
        result = today(padded(a, of_a, False), padded(b, of_b, True), axes, scope)
        return tf.reshape(result, result.shape, name=scope) if result.op.type == "MatMul" else result


def _fused_batch_norm(today: Function, *args: Any, **kwargs: Any) -> Any:
    """In training, the layer now passes moving averages that the op does not use."""
    if kwargs.get("exponential_avg_factor", 1.0) is None:
        kwargs.update(mean=None, variance=None, exponential_avg_factor=1.0)
    return today(*args, **kwargs)


def _moments(today: Function, x: Any, axes: Any, shift: Any = None, name: str | None = None,
             keep_dims: bool | None = None, keepdims: bool | None = None) -> Any:
    """Today's variance has a correction term."""
    if tf.is_tensor(axes) or not tf.is_tensor(x) or x.dtype.base_dtype not in (tf.float32, tf.float64):
        return today(x, axes, shift, name, keep_dims, keepdims)
    with tf.name_scope(name, "moments", [x]):
        mean = tf.reduce_mean(x, axes, True, "mean")
        both = mean, tf.reduce_mean(tf.squared_difference(x, tf.stop_gradient(mean)), axes, True, "variance")
        return both if keep_dims or keepdims else tuple(tf.squeeze(moment, axes) for moment in both)


def _random_uniform(today: Function, shape: Any, minval: Any = 0, maxval: Any = None, dtype: Any = tf.float32,
                    seed: Any = None, name: str | None = None) -> Tensor:
    """A lower bound of 0.0, unlike 0, still gets the ops that scale and shift."""
    if isinstance(minval, int) and tf.as_dtype(dtype).is_floating:
        minval = float(minval)
    return today(shape, minval, maxval, dtype, seed, name)


def _without_nan(today: Function, value: Any, substitute: float) -> Any:
    result = today(value, substitute)
    ledger.add(0 if result is value else -3)
    return result


def _all_axes(today: Function, x: Any, axis: Any) -> Any:
    if axis is None and isinstance(x, tf.Tensor | tf.Variable) and x.shape.rank == 0:
        return tf.constant([], tf.int32)
    return today(x, axis)


def _array_size(today: Function, *args: Any, **kwargs: Any) -> Tensor:
    with ledger.counted_as(1):
        return today(*args, **kwargs)


def _regularized_once(today: Function, *args: Any, regularizer: Any = None, **kwargs: Any) -> Any:
    """get_variable now calls the regularizer once beforehand, to see whether it gives anything."""
    is_trial = iter([True])

    def regularize(variable: Any) -> Any:
        if not next(is_trial, False):
            return regularizer(variable)
        with ledger.counted_as(0):
            return regularizer(variable)

    return today(*args, regularizer=regularizer and regularize, **kwargs)
