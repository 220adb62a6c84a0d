"""Invertible maps for TransformedDistribution, on TensorFlow's own Bijector class."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.distributions.bijector import Bijector
from tensorflow.python.ops.distributions.util import softplus_inverse

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor


class _Elementwise(Bijector):
    def __init__(self, validate_args: bool = False, name: str | None = None, **options: Any) -> None:
        super().__init__(forward_min_event_ndims=0, validate_args=validate_args, name=name, **options)


class Exp(_Elementwise):
    def _forward(self, x: Tensor) -> Tensor:
        return tf.exp(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return tf.log(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return tf.identity(x)


class Sigmoid(_Elementwise):
    def _forward(self, x: Tensor) -> Tensor:
        return tf.sigmoid(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return tf.log(y) - tf.log1p(-y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return tf.log_sigmoid(x) + tf.log_sigmoid(-x)


class Softplus(_Elementwise):
    def __init__(self, hinge_softness: Any = None, validate_args: bool = False, name: str = "softplus") -> None:
        super().__init__(validate_args, name)
        self.hinge_softness, self._softness = hinge_softness, 1.0 if hinge_softness is None else hinge_softness

    def _forward(self, x: Tensor) -> Tensor:
        return self._softness * tf.nn.softplus(x / self._softness)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._softness * softplus_inverse(y / self._softness)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return tf.log_sigmoid(x / self._softness)


class AffineScalar(_Elementwise):
    def __init__(self, shift: Any = None, scale: Any = None, validate_args: bool = False,
                 name: str = "affine_scalar") -> None:
        super().__init__(validate_args, name, is_constant_jacobian=True)
        self.shift, self.scale = shift, scale
        self._shift, self._scale = 0.0 if shift is None else shift, 1.0 if scale is None else scale

    def _forward(self, x: Tensor) -> Tensor:
        return x * self._scale + self._shift

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self._shift) / self._scale

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return tf.log(tf.abs(tf.convert_to_tensor(self._scale, x.dtype)))


class Permute(Bijector):
    def __init__(self, permutation: Any, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(forward_min_event_ndims=1, is_constant_jacobian=True, validate_args=validate_args, name=name)
        self.permutation = tf.convert_to_tensor(permutation)
        known = tf.get_static_value(self.permutation)
        if known is not None and sorted(known) != list(range(len(known))):
            raise InputError(f"{known.tolist()} is not a permutation of 0 to {len(known) - 1}.")

    def _forward(self, x: Tensor) -> Tensor:
        return tf.gather(x, self.permutation, axis=-1)

    def _inverse(self, y: Tensor) -> Tensor:
        return tf.gather(y, tf.invert_permutation(self.permutation), axis=-1)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return tf.zeros([], x.dtype)


class Inline(Bijector):
    """A bijector made of functions."""

    def __init__(self, forward_fn: Any = None, inverse_fn: Any = None, inverse_log_det_jacobian_fn: Any = None,
                 forward_log_det_jacobian_fn: Any = None, forward_event_shape_fn: Any = None,
                 forward_event_shape_tensor_fn: Any = None, inverse_event_shape_fn: Any = None,
                 inverse_event_shape_tensor_fn: Any = None, is_constant_jacobian: bool = False,
                 validate_args: bool = False, forward_min_event_ndims: int | None = None,
                 inverse_min_event_ndims: int | None = None, name: str = "inline") -> None:
        given = {key: value for key, value in locals().items() if key.endswith("_fn") and value is not None}
        super().__init__(None, is_constant_jacobian, validate_args, None, forward_min_event_ndims,
                         inverse_min_event_ndims, name)
        for key, function in given.items():
            setattr(self, "_" + key.removesuffix("_fn"), function)


class Invert(Inline):
    def __init__(self, bijector: Any, validate_args: bool = False, name: str | None = None) -> None:
        self.bijector = bijector
        ranks = bijector.inverse_min_event_ndims, bijector.forward_min_event_ndims
        super().__init__(
            bijector.inverse, bijector.forward, lambda y: bijector.forward_log_det_jacobian(y, ranks[1]),
            lambda x: bijector.inverse_log_det_jacobian(x, ranks[0]), bijector.inverse_event_shape,
            bijector.inverse_event_shape_tensor, bijector.forward_event_shape, bijector.forward_event_shape_tensor,
            bijector.is_constant_jacobian, validate_args, *ranks, name or f"invert_{bijector.name}")


class Chain(Bijector):
    """Applies the last bijector first. Each must keep the rank of its input."""

    def __init__(self, bijectors: Any = None, validate_args: bool = False, name: str | None = None) -> None:
        self.bijectors = list(bijectors or ())
        if any(each.forward_min_event_ndims != each.inverse_min_event_ndims for each in self.bijectors):
            raise InputError("graphrt's Chain takes only bijectors that keep the rank. Use TensorFlow Probability.")
        super().__init__(
            forward_min_event_ndims=max((each.forward_min_event_ndims for each in self.bijectors), default=0),
            is_constant_jacobian=all(each.is_constant_jacobian for each in self.bijectors),
            validate_args=validate_args,
            name=name,
        )

    def _through(self, method: str, value: Any) -> Any:
        for each in reversed(self.bijectors) if method.startswith("forward") else self.bijectors:
            value = getattr(each, method)(value)
        return value

    def _forward(self, x: Tensor) -> Tensor:
        return self._through("forward", x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._through("inverse", y)

    def _forward_event_shape(self, input_shape: Any) -> Any:
        return self._through("forward_event_shape", input_shape)

    def _forward_event_shape_tensor(self, input_shape: Tensor) -> Tensor:
        return self._through("forward_event_shape_tensor", input_shape)

    def _inverse_event_shape(self, output_shape: Any) -> Any:
        return self._through("inverse_event_shape", output_shape)

    def _inverse_event_shape_tensor(self, output_shape: Tensor) -> Tensor:
        return self._through("inverse_event_shape_tensor", output_shape)

    def _inverse_log_det_jacobian(self, y: Tensor) -> Tensor:
        total = tf.zeros([], y.dtype)
        for each in self.bijectors:
            total += each.inverse_log_det_jacobian(y, self.inverse_min_event_ndims)
            y = each.inverse(y)
        return total
