"""Small tools for shapes and arguments that the contrib modules share."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.autograph.core import config as autograph_config

from graphrt.errors import InputError

Tensor = Any
Nest = Any  # A tensor, or tuples, lists and dicts of tensors.

# Keras hands every subclassed layer's call() to AutoGraph, which costs about a second each.
# Old contrib was exempt as a part of TensorFlow.
autograph_config.CONVERSION_RULES = (
    autograph_config.DoNotConvert("graphrt.legacy.contrib"),
    autograph_config.DoNotConvert("tf_slim"),
    *autograph_config.CONVERSION_RULES,
)


def size_of(tensor: Tensor, axis: int) -> Any:
    """The length of an axis: an int where it is known while building, else a scalar tensor."""
    known = tf.dimension_value(tensor.shape[axis])
    return tf.shape(tensor)[axis] if known is None else known


def width_of(shape: Any) -> int:
    """The last axis of an input, which decides the shape of a variable."""
    width = tf.dimension_value(tf.TensorShape(shape)[-1])
    if width is None:
        raise InputError(f"The last axis of the input must have a known size, but its shape is {shape}. "
                         "Give the size in the placeholder, or call set_shape().")
    return int(width)


def with_rank(value: Any, rank: int, name: str, dtype: Any = None) -> Tensor:
    tensor = tf.convert_to_tensor(value, dtype=dtype, name=name)
    if tensor.shape.ndims not in (rank, None):
        raise InputError(f"{name} must have rank {rank}, but its shape is {tensor.shape}.")
    return tensor


def swap_batch_and_time(x: Tensor) -> Tensor:
    rank = x.shape.ndims
    if rank is None:
        return tf.transpose(x, tf.concat([[1, 0], tf.range(2, tf.rank(x))], 0))
    return x if rank < 2 else tf.transpose(x, [1, 0, *range(2, rank)])
