"""Distributions over real numbers."""

from __future__ import annotations

import math
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.legacy.contrib.distributions.base import (
    NOT_REPARAMETERIZED,
    Parametrized,
    as_floats,
    broadcast_zeros,
    positive,
)
from graphrt.legacy.contrib.tensors import Tensor


class _ShiftedAndScaled(Parametrized):
    def __init__(self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True,
                 name: str | None = None) -> None:
        name = name or type(self).__name__
        arguments = dict(locals())
        self.loc, scale = as_floats(loc, scale)
        self.scale = positive(scale, "scale", validate_args)
        super().__init__(arguments, broadcast_zeros(self.loc, self.scale))

    def _standard(self, x: Tensor) -> Tensor:
        return (x - self.loc) / self.scale

    def _mode(self) -> Tensor:
        return self._spread(self.loc)


class Logistic(_ShiftedAndScaled):
    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        uniform = self._open_uniform(n, seed)
        return self.loc + self.scale * (tf.log(uniform) - tf.log1p(-uniform))

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._log_cdf(x) + self._log_survival_function(x) - tf.log(self.scale)

    def _log_cdf(self, x: Tensor) -> Tensor:
        return tf.log_sigmoid(self._standard(x))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return tf.log_sigmoid(-self._standard(x))

    def _entropy(self) -> Tensor:
        return self._spread(tf.log(self.scale) + 2)

    def _mean(self) -> Tensor:
        return self._mode()

    def _stddev(self) -> Tensor:
        return self._spread(self.scale * (math.pi / math.sqrt(3)))


class Cauchy(_ShiftedAndScaled):
    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self._quantile(tf.random_uniform(self._draws(n), dtype=self.dtype, seed=seed))

    def _quantile(self, p: Tensor) -> Tensor:
        return self.loc + self.scale * tf.tan((p - 0.5) * math.pi)

    def _log_prob(self, x: Tensor) -> Tensor:
        return -tf.log(math.pi * self.scale) - tf.log1p(self._standard(x) ** 2)

    def _cdf(self, x: Tensor) -> Tensor:
        return 0.5 + tf.atan(self._standard(x)) / math.pi

    def _entropy(self) -> Tensor:
        return self._spread(tf.log(4 * math.pi * self.scale))

    def _mean(self) -> Tensor:
        return self._defined_if(False, self.loc, "mean of a Cauchy distribution")

    def _stddev(self) -> Tensor:
        return self._defined_if(False, self.loc, "spread of a Cauchy distribution")


class HalfNormal(Parametrized):
    def __init__(self, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True,
                 name: str = "HalfNormal") -> None:
        arguments = dict(locals())
        self.scale = positive(as_floats(scale)[0], "scale", validate_args)
        super().__init__(arguments, self.scale)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self.scale * tf.abs(tf.random_normal(self._draws(n), dtype=self.dtype, seed=seed))

    def _log_prob(self, x: Tensor) -> Tensor:
        inside = 0.5 * (math.log(2 / math.pi) - (x / self.scale) ** 2) - tf.log(self.scale)
        return tf.where_v2(x < 0, -math.inf, inside)

    def _cdf(self, x: Tensor) -> Tensor:
        return tf.erf(tf.nn.relu(x) / (self.scale * math.sqrt(2)))

    def _quantile(self, p: Tensor) -> Tensor:
        return self.scale * math.sqrt(2) * tf.math.erfinv(p)

    def _entropy(self) -> Tensor:
        return tf.log(self.scale) + 0.5 * math.log(math.pi * math.e / 2)

    def _mean(self) -> Tensor:
        return self.scale * math.sqrt(2 / math.pi)

    def _mode(self) -> Tensor:
        return tf.zeros_like(self.scale)

    def _variance(self) -> Tensor:
        return self.scale**2 * (1 - 2 / math.pi)


class InverseGamma(Parametrized):
    def __init__(self, concentration: Any, rate: Any, validate_args: bool = False, allow_nan_stats: bool = True,
                 name: str = "InverseGamma") -> None:
        arguments = dict(locals())
        self._reciprocal = tf.distributions.Gamma(*as_floats(concentration, rate), validate_args=validate_args)
        self.concentration, self.rate = self._reciprocal.concentration, self._reciprocal.rate
        super().__init__(arguments, broadcast_zeros(self.concentration, self.rate),
                         reparameterization=NOT_REPARAMETERIZED)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return 1 / self._reciprocal.sample([n], seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._reciprocal.log_prob(1 / x) - 2 * tf.log(x)

    def _cdf(self, x: Tensor) -> Tensor:
        return tf.igammac(self.concentration, self.rate / x)

    def _entropy(self) -> Tensor:
        return self._reciprocal.entropy() + 2 * (tf.log(self.rate) - tf.digamma(self.concentration))

    def _mean(self) -> Tensor:
        return self._defined_if(self.concentration > 1, self.rate / (self.concentration - 1), "mean")

    def _variance(self) -> Tensor:
        shape = self.concentration
        return self._defined_if(shape > 2, (self.rate / (shape - 1)) ** 2 / (shape - 2), "variance")

    def _mode(self) -> Tensor:
        return self.rate / (self.concentration + 1)


class Chi2(tf.distributions.Gamma):
    def __init__(self, df: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Chi2") -> None:
        (self.df,) = as_floats(df)
        super().__init__(self.df / 2, tf.constant(0.5, self.df.dtype), validate_args, allow_nan_stats, name)
        self._parameters = {"df": df, "validate_args": validate_args, "allow_nan_stats": allow_nan_stats, "name": name}
