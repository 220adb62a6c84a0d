"""Where today's layers build other ops than 1.15's did. tf.layers and slim are made of these classes too."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf_keras.src.layers.convolutional import base_conv, conv2d_transpose
from tf_keras.src.layers.normalization import batch_normalization, layer_normalization
from tf_keras.src.layers.reshaping import flatten
from tf_keras.src.layers.rnn import time_distributed
from tf_keras.src.utils import control_flow_util, metrics_utils

from graphrt.legacy.tf1.builders import ledger, routing
from graphrt.legacy.tf1.builders.ledger import Function

Tensor = Any


def apply() -> None:
    for owner, name, rule in (
        (batch_normalization.BatchNormalizationBase, "_fused_batch_norm", _fused_batch_norm),
        (conv2d_transpose.Conv2DTranspose, "call", _transposed_convolution),
        (flatten.Flatten, "call", _flatten),
        (metrics_utils, "sparse_categorical_matches", _accuracy),
        (time_distributed.TimeDistributed, "call", -2),
    ):
        ledger.wrap_attribute(owner, name, ledger.more_ops(rule))
    routing.intercept("nn_impl:fused_batch_norm", _without_unused_averages)
    ledger.wrap_attribute(batch_normalization.BatchNormalizationBase, "build", _fused_only_for_images)
    ledger.wrap_attribute(layer_normalization.LayerNormalization, "_fused_can_be_used", _never_fused)
    ledger.wrap_attribute(base_conv.Conv, "build", ledger.in_old_graphs(_build_convolution))


def _known_sides(images: Tensor, data_format: str) -> int:
    sides = images.shape[2:] if data_format == "channels_first" else images.shape[1:3]
    return sum(side is not None for side in sides.as_list()) if images.shape.rank else 0


def _build_convolution(today: Function, layer: Any, input_shape: Any) -> None:
    """After the weights came a constant for the dilation rate, used or not."""
    today(layer, input_shape)
    ledger.add(int(set(layer.dilation_rate) == {1}))


def _fused_batch_norm(layer: Any, inputs: Tensor, mask: Any, training: Any) -> int:
    """The momentum was a constant outside training too. Stand-ins for gamma and beta were made only once."""
    is_training = control_flow_util.constant_value(training)
    stand_ins = (not layer.scale) + (not layer.center) if getattr(layer, "_was_called", False) else 0
    object.__setattr__(layer, "_was_called", True)
    return (is_training is not None and not is_training) - stand_ins


def _fused_only_for_images(today: Function) -> Function:
    """Volumes took the plain way, whose moving variance has no Bessel's correction."""

    def build(layer: Any, input_shape: Any) -> None:
        if tf.TensorShape(input_shape).rank == 5 and routing.for_old_code():
            layer.fused = False
        today(layer, input_shape)

    return build


def _never_fused(today: Function) -> Function:
    return lambda layer, rank: today(layer, rank) and not routing.for_old_code()


def _without_unused_averages(today: Function, *args: object, **kwargs: object) -> object:
    """In training, the layer now passes moving averages that the op does not use."""
    if kwargs.get("exponential_avg_factor", 1.0) is None:
        del kwargs["exponential_avg_factor"]
        kwargs.update(mean=None, variance=None)
    return today(*args, **kwargs)


def _transposed_convolution(layer: Any, inputs: Tensor) -> int:
    """Each side of the output was computed in the graph, even when it was known."""
    arithmetic = 10 if layer.output_padding is not None else 2 if layer.padding == "same" else 4
    return _known_sides(inputs, layer.data_format) * (3 + arithmetic)


def _accuracy(y_true: Tensor, y_pred: Tensor) -> int:
    return -2 if y_true.shape.rank is not None and y_true.shape.rank == y_pred.shape.rank else -1


def _flatten(layer: Any, inputs: Tensor) -> int:
    """The batch size was looked up in the graph, where -1 now stands."""
    shape = inputs.shape
    return 6 if shape.rank and tf.dimension_value(shape[0]) is None and shape[1:].is_fully_defined() else 0
