"""Losses and metrics on which tf.keras 1.15 and today's disagree."""

from __future__ import annotations

import sys
from types import ModuleType

import tensorflow as tf
from tf_keras.src import losses, metrics
from tf_keras.src.utils import losses_utils

from graphrt._patching.patches import patch

_NEAREST = "1.15 took the threshold nearest to the target, not the best of those that reach it."


def restore(keras: ModuleType) -> None:
    patch(losses_utils, "apply_valid_mask", _mask_as_weights)
    patch(metrics.SensitivityAtSpecificity, "result", lambda metric: _at_nearest(metric, 1, 0), why=_NEAREST)
    patch(metrics.SpecificityAtSensitivity, "result", lambda metric: _at_nearest(metric, 0, 1), why=_NEAREST)
    why = "These names are the keys of a History, which callbacks monitor."
    for function in (losses.cosine_similarity, metrics.cosine_proximity):
        patch(function, "__name__", "cosine_proximity", why=why)
    for function, cls, name in (
        (losses.log_cosh, losses.LogCosh, "logcosh"),
        (losses.kl_divergence, losses.KLDivergence, "kullback_leibler_divergence"),
    ):
        patch(function, "__name__", name, why=why)
        patch(cls.__init__, "__defaults__", (*cls.__init__.__defaults__[:-1], name), why=why)
    for module in (losses, keras.losses, keras.metrics):
        for name in ("cosine", "cosine_proximity", *["cosine_similarity"] * (module is not keras.metrics)):
            patch(module, name, losses.cosine_similarity)


def _mask_as_weights(values: tf.Tensor, weights: tf.Tensor | None, mask: tf.Tensor | None, reduction: str) -> object:
    """Masked steps counted as zeros in the mean, and only a model applied the mask, not a loss called by hand."""
    if sys._getframe(1).f_code.co_name != "_prepare_total_loss":
        return weights
    return losses_utils.apply_mask(values, weights, mask)


def _at_nearest(metric: metrics.Metric, fixed: int, wanted: int) -> tf.Tensor:
    rates = [
        tf.math.divide_no_nan(hits, hits + misses) for hits, misses in
        ((metric.true_positives, metric.false_negatives), (metric.true_negatives, metric.false_positives))
    ]
    return rates[wanted][tf.argmin(tf.abs(rates[fixed] - metric.value))]
