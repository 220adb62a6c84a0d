"""Stand-alone Keras's moving averages in batch norm, which are right from the first batch on."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tf_keras.src import backend


class DebiasedAverages:
    """tf.keras needs hundreds of batches to forget its starting values, so a short run would predict otherwise."""

    @tf.autograph.experimental.do_not_convert
    def call(self: Any, inputs: Any, training: Any = None) -> Any:
        if not hasattr(self, "_averages"):
            object.__setattr__(self, "_averages", {})
        with tf.init_scope():
            for moving in (self.moving_mean, self.moving_variance):
                biased = backend.zeros(moving.shape, moving.dtype.base_dtype, name="biased")
                self._averages[id(moving)] = biased, backend.zeros((), biased.dtype, name="local_step")
        samples = tf.cast(tf.size(inputs) // self.moving_mean.shape.num_elements(), self.moving_mean.dtype.base_dtype)
        object.__setattr__(self, "_variance_correction", samples / (samples - 1 - self.epsilon))
        return super().call(inputs, training=training)  # type: ignore[misc]

    def _assign_moving_average(self: Any, variable: Any, value: Any, momentum: Any, inputs_size: Any) -> Any:
        biased, step = self._averages[id(variable)]
        if variable is self.moving_variance:
            value *= self._variance_correction
        # With a momentum of 1, which tf-keras passes outside training, nothing moves.
        average = biased.assign_add((1 - momentum) * (tf.cast(value, biased.dtype) - biased))
        steps = step.assign_add(tf.cast(tf.less(momentum, 1.0), step.dtype))
        weight = 1 - tf.pow(tf.cast(self.momentum, step.dtype), steps)
        return variable.assign(tf.where_v2(weight > 0, average / weight, variable))
