"""The distribution of bijector.forward(x)."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.distributions.identity_bijector import Identity

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor


class TransformedDistribution(tf.distributions.Distribution):
    """batch_shape and event_shape make independent copies of a distribution over one number."""

    def __init__(self, distribution: Any, bijector: Any = None, batch_shape: Any = None, event_shape: Any = None,
                 validate_args: bool = False, name: str | None = None) -> None:
        arguments = {key: value for key, value in locals().items() if key not in ("self", "__class__")}
        self.distribution, self.bijector = distribution, bijector or Identity()
        self._extra_batch, self._extra_event = (tf.convert_to_tensor([] if shape is None else shape, tf.int32)
                                                for shape in (batch_shape, event_shape))
        self._copied_axes = int(self._extra_event.shape[0])
        if self._copied_axes and (distribution.event_shape.ndims or distribution.batch_shape.ndims != 0):
            raise InputError("graphrt supports event_shape= only for a distribution with scalar parameters. "
                             "Broadcast the parameters yourself and use Independent.")
        if batch_shape is not None and distribution.batch_shape.ndims != 0:
            raise InputError(f"batch_shape= needs a distribution without a batch, not {distribution.batch_shape}.")
        super().__init__(distribution.dtype, distribution.reparameterization_type, validate_args,
                         distribution.allow_nan_stats, arguments, name=name or self.bijector.name + distribution.name)

    def _batch_shape(self) -> Any:
        return _static(self._extra_batch).concatenate(self.distribution.batch_shape)

    def _batch_shape_tensor(self) -> Tensor:
        return tf.concat([self._extra_batch, self.distribution.batch_shape_tensor()], 0)

    def _event_shape(self) -> Any:
        return self.bijector.forward_event_shape(_static(self._extra_event).concatenate(self.distribution.event_shape))

    def _event_shape_tensor(self) -> Tensor:
        inner = tf.concat([self._extra_event, self.distribution.event_shape_tensor()], 0)
        return self.bijector.forward_event_shape_tensor(inner)

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: str = "sample") -> Tensor:
        # The bijector comes last, so that it recognises its own output and log_prob need not invert it.
        with self._name_scope(name):
            count = tf.reshape(tf.convert_to_tensor(sample_shape, tf.int32), [-1])
            inner = self.distribution.sample(tf.concat([count, self._extra_batch, self._extra_event], 0), seed)
            return self._set_sample_static_shape(self.bijector.forward(inner), count)

    def _log_prob(self, y: Tensor) -> Tensor:
        inner = self.distribution.log_prob(self.bijector.inverse(y))
        rank = self.event_shape.ndims
        stretch = self.bijector.inverse_log_det_jacobian(
            y, tf.size(self.event_shape_tensor()) if rank is None else rank
        )
        return self._over_copies(inner) + tf.cast(stretch, inner.dtype)

    def _over_copies(self, values: Tensor) -> Tensor:
        return tf.reduce_sum(values, list(range(-self._copied_axes, 0))) if self._copied_axes else values

    def _single(self) -> Any:
        if self._copied_axes:
            raise NotImplementedError("The CDF is not defined with event_shape=.")
        return self.distribution

    def _cdf(self, y: Tensor) -> Tensor:
        return self._single().cdf(self.bijector.inverse(y))

    def _log_cdf(self, y: Tensor) -> Tensor:
        return self._single().log_cdf(self.bijector.inverse(y))

    def _survival_function(self, y: Tensor) -> Tensor:
        return self._single().survival_function(self.bijector.inverse(y))

    def _log_survival_function(self, y: Tensor) -> Tensor:
        return self._single().log_survival_function(self.bijector.inverse(y))

    def _quantile(self, value: Tensor) -> Tensor:
        return self.bijector.forward(self._single().quantile(value))

    def _entropy(self) -> Tensor:
        if not self.bijector.is_constant_jacobian:
            raise NotImplementedError("The entropy is known only for a bijector with a constant Jacobian.")
        anywhere = tf.zeros(tf.concat([self.batch_shape_tensor(), self.event_shape_tensor()], 0), self.dtype)
        copies = tf.cast(tf.reduce_prod(self._extra_event), self.dtype)
        stretch = self.bijector.inverse_log_det_jacobian(anywhere, self.event_shape.ndims)
        return tf.broadcast_to(copies * self.distribution.entropy() - stretch, self.batch_shape_tensor())


def _static(shape: Tensor) -> Any:
    known = tf.get_static_value(shape, partial=True)
    return tf.TensorShape([None] * int(shape.shape[0]) if known is None else list(known))
