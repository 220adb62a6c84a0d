"""Losses and metrics on which stand-alone Keras, tf.keras 1.15 and today disagree."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import tensorflow as tf
from tf_keras.src import losses, metrics

__all__ = [
    "cosine", "cosine_proximity", "get", "hinge", "sparse_top_k_categorical_accuracy", "squared_hinge",
    "top_k_categorical_accuracy",
]


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    """tf.keras 1.15's, which grows as the vectors agree, even as a loss."""
    return tf.reduce_sum(tf.nn.l2_normalize(y_true, axis) * tf.nn.l2_normalize(y_pred, axis), axis)


def cosine_proximity(y_true: Any, y_pred: Any) -> Any:
    """Stand-alone Keras's."""
    return -cosine_similarity(y_true, y_pred)


def hinge(y_true: Any, y_pred: Any) -> Any:
    """Labels of 0 stay 0. tf.keras turns them into -1."""
    return tf.reduce_mean(tf.nn.relu(1 - y_true * y_pred), -1)


def squared_hinge(y_true: Any, y_pred: Any) -> Any:
    return tf.reduce_mean(tf.square(tf.nn.relu(1 - y_true * y_pred)), -1)


def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    return tf.reduce_mean(metrics.top_k_categorical_accuracy(y_true, y_pred, k), -1)


def sparse_top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    return tf.reduce_mean(metrics.sparse_top_k_categorical_accuracy(y_true, y_pred, k), -1)


cosine = cosine_proximity
STANDALONE = {"cosine": cosine, "cosine_proximity": cosine_proximity, "hinge": hinge, "squared_hinge": squared_hinge}


def restore(keras: Any) -> None:
    # These names are the keys of a History, which callbacks monitor.
    cosine_similarity.__name__ = metrics.cosine_proximity.__name__ = "cosine_proximity"
    losses.log_cosh.__name__ = "logcosh"
    losses.kl_divergence.__name__ = "kullback_leibler_divergence"
    for module in (losses, keras.losses, keras.metrics):
        module.cosine = module.cosine_proximity = cosine_similarity
    losses.cosine_similarity = keras.losses.cosine_similarity = cosine_similarity


def with_standalone_functions(identifiers: Any) -> Any:
    return tf.nest.map_structure(
        lambda name: STANDALONE.get(name, name) if isinstance(name, str) else name, identifiers
    )


def weighted_by_batch_size(metric: Any) -> Any:
    """One number for a whole batch counted once for each sample, which matters in a short last batch."""
    if not inspect.isfunction(metric):
        return metric

    @functools.wraps(metric)
    def for_each_sample(y_true: Any, y_pred: Any) -> Any:
        value = tf.convert_to_tensor(metric(y_true, y_pred))
        return tf.fill(tf.shape(y_pred)[:1], value) if value.shape.ndims == 0 else value

    return for_each_sample


def get(identifier: Any) -> Any:
    identifier = with_standalone_functions(identifier)
    is_metric = isinstance(identifier, str) and not hasattr(losses, identifier)
    return (metrics if is_metric else losses).get(identifier)
