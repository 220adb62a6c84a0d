"""What tf.keras.backend did otherwise in 1.15."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tf_keras.src import backend


def softmax(x: Any, axis: int = -1) -> Any:
    """A vector is allowed."""
    return tf.nn.softmax(x, axis)


def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    """Every axis before the last two is a batch axis, which capsule networks rely on. Later only the first was."""
    x_rank, y_rank = backend.ndim(x), backend.ndim(y)
    if axes is None:
        axes = (x_rank - 1, y_rank - 2)
    x_axis, y_axis = (axes, axes) if isinstance(axes, int) else axes
    rank = max(x_rank, y_rank)
    if rank == 2:
        same = x_axis == y_axis
        return tf.reduce_sum(x * y if same else tf.transpose(x, [1, 0]) * y, y_axis)[:, None]
    x, y = x[(..., *[None] * (rank - x_rank))], y[(..., *[None] * (rank - y_rank))]
    product = tf.matmul(x, y, adjoint_a=x_axis != rank - 1, adjoint_b=y_axis == rank - 1)
    if x_rank != y_rank:
        first = x_rank + y_rank - 3 if x_rank > y_rank else x_rank - 1
        product = tf.squeeze(product, list(range(first, first + abs(x_rank - y_rank))))
    return product[:, None] if backend.ndim(product) == 1 else product
