"""Losses and metrics on which tf.keras 1.15 and today's disagree."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType

import tensorflow as tf
from tf_keras.src import backend, losses, metrics
from tf_keras.src.utils import losses_utils

from graphrt._patching.patches import patch, patch_everywhere

Loss = Callable[..., tf.Tensor]

_NEAREST = "1.15 took the threshold nearest to the target, not the best of those that reach it."


def restore(keras: ModuleType) -> None:
    patch(backend, "_get_logits", _logits_of_the_matching_activation)
    patch_everywhere(backend.categorical_crossentropy, _broadcasting_the_target, within="tf_keras")
    patch_everywhere(losses.categorical_crossentropy, _smoothing_by_the_second_axis, within="tf_keras")
    patch(losses_utils, "apply_valid_mask", _mask_as_weights)
    patch(metrics.SensitivityAtSpecificity, "result", lambda metric: _at_nearest(metric, 1, 0), why=_NEAREST)
    patch(metrics.SpecificityAtSensitivity, "result", lambda metric: _at_nearest(metric, 0, 1), why=_NEAREST)
    why = "These names are the keys of a History, which callbacks monitor."
    for function in (cosine_similarity, metrics.cosine_proximity):
        patch(function, "__name__", "cosine_proximity", why=why)
    for function, cls, name in (
        (losses.log_cosh, losses.LogCosh, "logcosh"),
        (losses.kl_divergence, losses.KLDivergence, "kullback_leibler_divergence"),
    ):
        patch(function, "__name__", name, why=why)
        patch(cls.__init__, "__defaults__", (*cls.__init__.__defaults__[:-1], name), why=why)
    for module in (losses, keras.losses, keras.metrics):
        for name in ("cosine", "cosine_proximity", *["cosine_similarity"] * (module is not keras.metrics)):
            patch(module, name, cosine_similarity)


def cosine_similarity(y_true: tf.Tensor, y_pred: tf.Tensor, axis: int = -1) -> tf.Tensor:
    """It grew as the vectors agreed, even as a loss."""
    return tf.reduce_sum(tf.nn.l2_normalize(y_true, axis) * tf.nn.l2_normalize(y_pred, axis), axis)


def _logits_of_the_matching_activation(
    output: tf.Tensor, from_logits: bool, op_type: str, function_name: str
) -> tuple[tf.Tensor, bool]:
    """A cross-entropy looked behind its own kind of activation only. Today's takes the logits of either kind."""
    is_built = not isinstance(output, tf.compat.v2.__internal__.EagerTensor | tf.Variable)
    if not from_logits and is_built and output.op.type == op_type:
        return output.op.inputs[0], True
    return output, from_logits


def _broadcasting_the_target(today: Loss) -> Loss:
    """The target of a cross-entropy did not need the whole shape of the output."""

    def cross_entropy(target: tf.Tensor, output: tf.Tensor, *args: object, **kwargs: object) -> tf.Tensor:
        if tf.is_tensor(target) and tf.is_tensor(output) and not target.shape.is_compatible_with(output.shape):
            target = target * tf.ones_like(output)
        return today(target, output, *args, **kwargs)

    return cross_entropy


def _smoothing_by_the_second_axis(today: Loss) -> Loss:
    """Label smoothing took the second axis for the number of classes, even in a batch of sequences or pictures."""

    def cross_entropy(
        y_true: tf.Tensor, y_pred: tf.Tensor, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
    ) -> tf.Tensor:
        if axis == -1 and (tf.is_tensor(label_smoothing) or label_smoothing):
            y_pred = tf.convert_to_tensor(y_pred)
            if y_pred.shape.rank != 2:
                y_true, share = tf.cast(y_true, y_pred.dtype), tf.cast(label_smoothing, y_pred.dtype)
                y_true = y_true * (1 - share) + share / tf.cast(tf.shape(y_true)[1], y_pred.dtype)
                label_smoothing = 0.0
        return today(y_true, y_pred, from_logits, label_smoothing, axis)

    return cross_entropy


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
