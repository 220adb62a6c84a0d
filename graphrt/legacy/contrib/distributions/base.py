"""What the distributions here share: named parameters, and shapes that follow from them."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.legacy.contrib.tensors import Tensor

REPARAMETERIZED = tf.distributions.FULLY_REPARAMETERIZED
NOT_REPARAMETERIZED = tf.distributions.NOT_REPARAMETERIZED


def as_floats(*values: Any) -> list[Tensor]:
    """Tensors of one dtype: that of the first value that has one."""
    dtype = next((tf.as_dtype(value.dtype).base_dtype for value in values if hasattr(value, "dtype")), tf.float32)
    return [tf.convert_to_tensor(value, dtype) for value in values]


def positive(tensor: Tensor, name: str, validate_args: bool) -> Tensor:
    with tf.control_dependencies([tf.assert_positive(tensor, message=name)] if validate_args else []):
        return tf.identity(tensor, name=name)


class Parametrized(tf.distributions.Distribution):
    """A distribution with `event_rank` event axes at the end of `like`, a tensor with the shape of one sample."""

    def __init__(self, arguments: dict[str, Any], like: Tensor, event_rank: int = 0, dtype: Any = None,
                 reparameterization: Any = REPARAMETERIZED) -> None:
        """`arguments` is the subclass's locals() on entry, which copy() needs."""
        parameters = {name: value for name, value in arguments.items() if name not in ("self", "__class__")}
        super().__init__(dtype or like.dtype.base_dtype, reparameterization, parameters["validate_args"],
                         parameters["allow_nan_stats"], parameters, name=parameters["name"])
        self._like, self._split = like, -event_rank or None

    def _batch_shape(self) -> Any:
        return self._like.shape[:self._split]

    def _batch_shape_tensor(self) -> Tensor:
        return tf.shape(self._like)[:self._split]

    def _event_shape(self) -> Any:
        return self._like.shape[self._split:] if self._split else tf.TensorShape([])

    def _event_shape_tensor(self) -> Tensor:
        return tf.shape(self._like)[self._split:] if self._split else tf.zeros([0], tf.int32)

    def _draws(self, n: Tensor) -> Tensor:
        """The shape of n samples."""
        return tf.concat([[n], tf.shape(self._like)], 0)

    def _open_uniform(self, n: Tensor, seed: int | None) -> Tensor:
        """Never zero, so that its logarithm is finite."""
        dtype = self._like.dtype.base_dtype
        tiny = np.finfo(dtype.as_numpy_dtype).tiny
        return tf.random_uniform(self._draws(n), tiny, 1, dtype, seed)

    def _spread(self, value: Tensor) -> Tensor:
        return value + tf.zeros_like(self._like)

    def _defined_if(self, condition: Tensor, value: Tensor, what: str) -> Tensor:
        if self.allow_nan_stats:
            return tf.where_v2(condition, self._spread(value), float("nan"))
        with tf.control_dependencies([tf.Assert(tf.reduce_all(condition), [f"The {what} is undefined."])]):
            return self._spread(value)


def broadcast_zeros(*tensors: Tensor) -> Tensor:
    return functools.reduce(tf.add, map(tf.zeros_like, tensors))
