"""Losses and metrics on which tf.keras 1.15 and today disagree."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tf_keras.src import losses, metrics


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    """tf.keras 1.15's, which grows as the vectors agree, even as a loss."""
    return tf.reduce_sum(tf.nn.l2_normalize(y_true, axis) * tf.nn.l2_normalize(y_pred, axis), axis)


def restore(keras: Any) -> None:
    # These names are the keys of a History, which callbacks monitor.
    cosine_similarity.__name__ = metrics.cosine_proximity.__name__ = "cosine_proximity"
    losses.log_cosh.__name__ = "logcosh"
    losses.kl_divergence.__name__ = "kullback_leibler_divergence"
    for module in (losses, keras.losses, keras.metrics):
        module.cosine = module.cosine_proximity = cosine_similarity
    losses.cosine_similarity = keras.losses.cosine_similarity = cosine_similarity
