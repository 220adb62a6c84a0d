"""Distributions over counts, one-hot vectors and single points."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.distributions.util import get_logits_and_probs

from graphrt.errors import InputError
from graphrt.legacy.contrib.distributions.base import NOT_REPARAMETERIZED, Parametrized, as_floats, positive
from graphrt.legacy.contrib.tensors import Tensor, size_of


class OneHotCategorical(Parametrized):
    def __init__(self, logits: Any = None, probs: Any = None, dtype: Any = tf.int32, validate_args: bool = False,
                 allow_nan_stats: bool = True, name: str = "OneHotCategorical") -> None:
        arguments = dict(locals())
        self._index = tf.distributions.Categorical(logits, probs, validate_args=validate_args)
        self.logits, self.probs, self.event_size = self._index.logits, self._index.probs, self._index.event_size
        super().__init__(arguments, self.logits, 1, dtype, NOT_REPARAMETERIZED)

    def _one_hot(self, index: Tensor) -> Tensor:
        return tf.one_hot(index, size_of(self.logits, -1), dtype=self.dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self._one_hot(self._index.sample([n], seed))

    def _log_prob(self, x: Tensor) -> Tensor:
        chosen = tf.stop_gradient(tf.cast(x, self.logits.dtype))
        return tf.reduce_sum(tf.math.multiply_no_nan(tf.nn.log_softmax(self.logits), chosen), -1)

    def _entropy(self) -> Tensor:
        return self._index.entropy()

    def _mean(self) -> Tensor:
        return self.probs

    def _mode(self) -> Tensor:
        return self._one_hot(self._index.mode())

    def _variance(self) -> Tensor:
        return self.probs - self.probs**2

    def _covariance(self) -> Tensor:
        return tf.matrix_diag(self.probs) - self.probs[..., None] * self.probs[..., None, :]


@tf.distributions.RegisterKL(OneHotCategorical, OneHotCategorical)
def _one_hot_divergence(a: OneHotCategorical, b: OneHotCategorical, name: str | None = None) -> Tensor:
    return a._index.kl_divergence(b._index)


class Poisson(Parametrized):
    def __init__(self, rate: Any = None, log_rate: Any = None, validate_args: bool = False,
                 allow_nan_stats: bool = True, name: str = "Poisson") -> None:
        arguments = dict(locals())
        if (rate is None) == (log_rate is None):
            raise InputError("Give either rate or log_rate.")
        self.rate = tf.exp(log_rate) if rate is None else positive(as_floats(rate)[0], "rate", validate_args)
        self.log_rate = tf.log(self.rate) if log_rate is None else tf.convert_to_tensor(log_rate)
        super().__init__(arguments, self.rate, reparameterization=NOT_REPARAMETERIZED)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return tf.random_poisson(self.rate, [n], self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return x * self.log_rate - self.rate - tf.lgamma(x + 1)

    def _cdf(self, x: Tensor) -> Tensor:
        return tf.igammac(x + 1, self.rate)

    def _mean(self) -> Tensor:
        return tf.identity(self.rate)

    _variance = _mean

    def _mode(self) -> Tensor:
        return tf.floor(self.rate)


class Geometric(Parametrized):
    """The number of failures before the first success."""

    def __init__(self, logits: Any = None, probs: Any = None, validate_args: bool = False,
                 allow_nan_stats: bool = True, name: str = "Geometric") -> None:
        arguments = dict(locals())
        self.logits, self.probs = get_logits_and_probs(logits, probs, validate_args=validate_args)
        super().__init__(arguments, self.probs, reparameterization=NOT_REPARAMETERIZED)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return tf.floor(tf.log(self._open_uniform(n, seed)) / tf.log1p(-self.probs))

    def _log_prob(self, x: Tensor) -> Tensor:
        return tf.math.xlog1py(tf.floor(x), -self.probs) + tf.log(self.probs)

    def _cdf(self, x: Tensor) -> Tensor:
        return -tf.expm1(tf.math.xlog1py(tf.nn.relu(tf.floor(x) + 1), -self.probs))

    def _entropy(self) -> Tensor:
        return -self._mean() * tf.log1p(-self.probs) - tf.log(self.probs)

    def _mean(self) -> Tensor:
        return tf.exp(-self.logits)

    def _variance(self) -> Tensor:
        return self._mean() / self.probs

    def _mode(self) -> Tensor:
        return tf.zeros_like(self.probs)


class Deterministic(Parametrized):
    """Always `loc`. Values within atol + rtol * |loc| of it count as equal."""

    def __init__(self, loc: Any, atol: Any = None, rtol: Any = None, validate_args: bool = False,
                 allow_nan_stats: bool = True, name: str = "Deterministic") -> None:
        arguments = dict(locals())
        self.loc = tf.convert_to_tensor(loc)
        self.atol, self.rtol = (tf.convert_to_tensor(0 if given is None else given, self.loc.dtype)
                                for given in (atol, rtol))
        self._slack = self.atol + self.rtol * tf.abs(self.loc)
        super().__init__(arguments, self.loc, reparameterization=NOT_REPARAMETERIZED)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return tf.broadcast_to(self.loc, self._draws(n))

    def _prob(self, x: Tensor) -> Tensor:
        return tf.cast(tf.abs(x - self.loc) <= self._slack, self.dtype)

    def _cdf(self, x: Tensor) -> Tensor:
        return tf.cast(x >= self.loc - self._slack, self.dtype)

    def _mean(self) -> Tensor:
        return tf.identity(self.loc)

    def _variance(self) -> Tensor:
        return tf.zeros_like(self.loc)

    _mode, _entropy = _mean, _variance
