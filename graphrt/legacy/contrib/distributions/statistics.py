"""Statistics of samples."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor

# Applied to a position counted from the largest value, which decides ties for "nearest" as in TensorFlow 1.15.
_ROUNDINGS = {"lower": tf.ceil, "higher": tf.floor, "nearest": tf.round}


def percentile(x: Tensor, q: Any, axis: Any = None, interpolation: str | None = None, keep_dims: bool = False,
               validate_args: bool = False, name: str | None = None) -> Tensor:
    rounding = _ROUNDINGS.get(interpolation or "nearest")
    if rounding is None:
        raise InputError(f"interpolation must be one of {sorted(_ROUNDINGS)}, not {interpolation!r}.")
    with tf.name_scope(name, "percentile"):
        x, q = tf.convert_to_tensor(x), tf.cast(q, tf.float64)
        q.shape.assert_has_rank(0)
        if axis is None:
            rows = tf.reshape(x, [-1])
        else:
            axes = [int(each) % len(x.shape) for each in np.ravel(tf.get_static_value(tf.convert_to_tensor(axis)))]
            kept = [each for each in range(len(x.shape)) if each not in axes]
            sizes = tf.unstack(tf.shape(x))
            rows = tf.reshape(tf.transpose(x, kept + axes), [*(sizes[each] for each in kept), -1])
        count = tf.shape(rows)[-1]
        checks = [tf.assert_less_equal(tf.abs(q - 50), np.float64(50), message="q")] if validate_args else []
        with tf.control_dependencies(checks):
            position = tf.cast(rounding(tf.cast(count - 1, tf.float64) * (1 - q / 100)), tf.int32)
        found = tf.nn.top_k(rows, count).values[..., tf.clip_by_value(position, 0, count - 1)]
        return tf.reshape(found, tf.shape(tf.reduce_max(x, axis, keepdims=True))) if keep_dims else found
