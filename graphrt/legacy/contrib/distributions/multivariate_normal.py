"""Normal distributions over vectors: loc + scale @ noise, where `scale` is a LinearOperator."""

from __future__ import annotations

import math
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.distributions.base import Parametrized, as_floats
from graphrt.legacy.contrib.tensors import Tensor


def _present_as_floats(*values: Any) -> list[Tensor]:
    present = iter(as_floats(*(value for value in values if value is not None)))
    return [None if value is None else next(present) for value in values]


class _MultivariateNormal(Parametrized):
    """Takes either the diagonal of the scale or its lower triangle."""

    def __init__(self, arguments: dict[str, Any], loc: Tensor, diagonal: Tensor = None, lower: Tensor = None) -> None:
        if lower is not None:
            self.scale = tf.linalg.LinearOperatorLowerTriangular(lower, is_non_singular=True)
        elif diagonal is not None or loc is not None:
            self.scale = tf.linalg.LinearOperatorDiag(tf.ones_like(loc) if diagonal is None else diagonal,
                                                      is_non_singular=True)
        else:
            raise InputError("Give loc or a scale, so that the size of the vectors is known.")
        self.loc, self._diagonal, self._is_diagonal = loc, self.scale.diag_part(), lower is None
        if arguments["validate_args"]:
            with tf.control_dependencies([self.scale.assert_non_singular()]):
                self._diagonal = tf.identity(self._diagonal)
        self._center = tf.zeros_like(self._diagonal) + (0 if loc is None else loc)
        super().__init__(arguments, self._center, 1)

    def _whiten(self, x: Tensor) -> Tensor:
        offset = x - self._center
        return offset / self._diagonal if self._is_diagonal else self.scale.solvevec(offset)

    def _log_volume(self) -> Tensor:
        return tf.reduce_sum(self._spread(tf.log(tf.abs(self._diagonal))), -1)

    def _size(self) -> Tensor:
        return tf.cast(tf.shape(self._center)[-1], self.dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        noise = tf.random_normal(self._draws(n), dtype=self.dtype, seed=seed)
        return self._center + (noise * self._diagonal if self._is_diagonal else self.scale.matvec(noise))

    def _log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * tf.reduce_sum(self._whiten(x) ** 2 + math.log(2 * math.pi), -1) - self._log_volume()

    def _entropy(self) -> Tensor:
        return self._log_volume() + 0.5 * math.log(2 * math.pi * math.e) * self._size()

    def _mean(self) -> Tensor:
        return tf.identity(self._center)

    _mode = _mean

    def _variance(self) -> Tensor:
        return self._spread(self._diagonal**2 if self._is_diagonal else tf.reduce_sum(self.scale.to_dense() ** 2, -1))

    def _stddev(self) -> Tensor:
        return self._spread(tf.abs(self._diagonal)) if self._is_diagonal else tf.sqrt(self._variance())

    def _covariance(self) -> Tensor:
        root = self.scale.to_dense()
        return tf.matmul(root, root, transpose_b=True)


@tf.distributions.RegisterKL(_MultivariateNormal, _MultivariateNormal)
def _divergence(a: _MultivariateNormal, b: _MultivariateNormal, name: str | None = None) -> Tensor:
    if a._is_diagonal and b._is_diagonal:
        relative_variance = (a._diagonal / b._diagonal) ** 2
    else:
        relative_variance = tf.reduce_sum(b.scale.solve(a.scale.to_dense()) ** 2, -1)
    mismatch = tf.reduce_sum(relative_variance + b._whiten(a._center) ** 2 - 1, -1)
    return b._log_volume() - a._log_volume() + mismatch / 2


class MultivariateNormalDiag(_MultivariateNormal):
    """The scale's diagonal is scale_diag + scale_identity_multiplier."""

    def __init__(self, loc: Any = None, scale_diag: Any = None, scale_identity_multiplier: Any = None,
                 validate_args: bool = False, allow_nan_stats: bool = True,
                 name: str = "MultivariateNormalDiag") -> None:
        arguments = dict(locals())
        loc, diagonal, multiplier = _present_as_floats(loc, scale_diag, scale_identity_multiplier)
        if multiplier is not None and (loc is not None or diagonal is not None):
            diagonal = multiplier[..., None] + (tf.zeros_like(loc) if diagonal is None else diagonal)
        super().__init__(arguments, loc, diagonal)


class MultivariateNormalDiagWithSoftplusScale(MultivariateNormalDiag):
    def __init__(self, loc: Any, scale_diag: Any, validate_args: bool = False, allow_nan_stats: bool = True,
                 name: str = "MultivariateNormalDiagWithSoftplusScale") -> None:
        arguments = dict(locals())
        loc, diagonal = _present_as_floats(loc, scale_diag)
        _MultivariateNormal.__init__(self, arguments, loc, tf.nn.softplus(diagonal))


class MultivariateNormalTriL(_MultivariateNormal):
    def __init__(self, loc: Any = None, scale_tril: Any = None, validate_args: bool = False,
                 allow_nan_stats: bool = True, name: str = "MultivariateNormalTriL") -> None:
        arguments = dict(locals())
        loc, lower = _present_as_floats(loc, scale_tril)
        super().__init__(arguments, loc, lower=lower)


class MultivariateNormalFullCovariance(MultivariateNormalTriL):
    def __init__(self, loc: Any = None, covariance_matrix: Any = None, validate_args: bool = False,
                 allow_nan_stats: bool = True, name: str = "MultivariateNormalFullCovariance") -> None:
        arguments = dict(locals())
        loc, covariance = _present_as_floats(loc, covariance_matrix)
        _MultivariateNormal.__init__(
            self, arguments, loc, lower=None if covariance is None else tf.cholesky(covariance)
        )
