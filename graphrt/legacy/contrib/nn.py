"""tf.contrib.nn and tf.contrib.sparsemax."""

from __future__ import annotations

import numbers
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor

_SELU_FLOOR = -1.7580993408473766


def alpha_dropout(x: Tensor, keep_prob: Any, noise_shape: Any = None, seed: int | None = None,
                  name: str | None = None) -> Tensor:
    """Dropout that keeps mean 0 and variance 1, for SELU networks (arXiv:1706.02515)."""
    if isinstance(keep_prob, numbers.Real) and not 0 < float(keep_prob) <= 1:
        raise InputError(f"keep_prob must be above 0 and at most 1, but is {keep_prob}.")
    with tf.name_scope(name, "alpha_dropout"):
        x = tf.convert_to_tensor(x)
        keep = tf.convert_to_tensor(keep_prob, x.dtype)
        draws = tf.random_uniform(tf.shape(x) if noise_shape is None else noise_shape, dtype=x.dtype, seed=seed)
        dropped = tf.where_v2(draws < 1 - keep, _SELU_FLOOR, x)
        mean, variance = (1 - keep) * _SELU_FLOOR, keep * (1 + (1 - keep) * _SELU_FLOOR**2)
        return (dropped - mean) * tf.rsqrt(variance)


def scaled_softplus(x: Tensor, alpha: Any, clip: Any = None, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "scaled_softplus"):
        smooth = alpha * tf.nn.softplus(tf.convert_to_tensor(x) / alpha)
        return smooth if clip is None else tf.minimum(smooth, clip)


def deprecated_flipped_sigmoid_cross_entropy_with_logits(logits: Tensor, targets: Tensor,
                                                         name: str | None = None) -> Tensor:
    return tf.nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name=name)


def deprecated_flipped_softmax_cross_entropy_with_logits(logits: Tensor, labels: Tensor, dim: int = -1,
                                                         name: str | None = None) -> Tensor:
    return tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, dim=dim, name=name)


def deprecated_flipped_sparse_softmax_cross_entropy_with_logits(logits: Tensor, labels: Tensor,
                                                                name: str | None = None) -> Tensor:
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name=name)


def sparsemax(logits: Tensor, name: str | None = None) -> Tensor:
    """Each row's nearest point on the probability simplex (arXiv:1602.02068)."""
    with tf.name_scope(name, "sparsemax"):
        logits = tf.convert_to_tensor(logits)
        descending, _ = tf.nn.top_k(logits, tf.shape(logits)[-1])
        # The k largest alone would need this threshold, and the true one is the highest of them.
        thresholds = (tf.cumsum(descending, -1) - 1) / tf.cumsum(tf.ones_like(descending), -1)
        return tf.nn.relu(logits - tf.reduce_max(thresholds, -1, keepdims=True))


def sparsemax_loss(logits: Tensor, sparsemax: Tensor, labels: Tensor, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "sparsemax_loss"):
        logits, labels = tf.convert_to_tensor(logits), tf.convert_to_tensor(labels)

        def fit(probabilities: Tensor) -> Tensor:
            return tf.reduce_sum(tf.math.multiply_no_nan(logits - probabilities / 2, probabilities), -1)

        return fit(tf.convert_to_tensor(sparsemax)) - fit(labels)
