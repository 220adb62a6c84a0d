"""Makes a seeded training run repeat."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

import tensorflow as tf

from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import ledger

GetGradients = Callable[[object, tf.Tensor, list[tf.Variable]], list[tf.Tensor]]


def restore(keras: ModuleType) -> None:
    patch(keras.optimizers.Optimizer, "get_gradients", wrap=_all_at_once)


def _all_at_once(get_gradients: GetGradients) -> GetGradients:
    """No weight changes until the loss and every gradient have read it. Keras left that order to the threads."""

    def get_gated_gradients(optimizer: object, loss: tf.Tensor, params: list[tf.Variable]) -> list[tf.Tensor]:
        gradients = get_gradients(optimizer, loss, params)
        if not gradients:
            return gradients
        with ledger.counted_as(0):
            return list(tf.tuple(gradients, control_inputs=[loss]))

    return get_gated_gradients
