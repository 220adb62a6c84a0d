"""Differentiable stand-ins for discrete choices: Gumbel-softmax, or Concrete (arXiv:1611.00712)."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.distributions.util import get_logits_and_probs

from graphrt.legacy.contrib.distributions.base import Parametrized, positive
from graphrt.legacy.contrib.distributions.bijectors import Exp, Sigmoid
from graphrt.legacy.contrib.distributions.continuous import Logistic
from graphrt.legacy.contrib.distributions.transformed import TransformedDistribution
from graphrt.legacy.contrib.tensors import Tensor


class ExpRelaxedOneHotCategorical(Parametrized):
    """The logarithm of a RelaxedOneHotCategorical, which does not underflow."""

    def __init__(self, temperature: Any, logits: Any = None, probs: Any = None, dtype: Any = None,
                 validate_args: bool = False, allow_nan_stats: bool = True,
                 name: str = "ExpRelaxedOneHotCategorical") -> None:
        arguments = dict(locals())
        self.logits, self.probs = get_logits_and_probs(logits, probs, True, validate_args)
        self.temperature = positive(tf.cast(temperature, self.logits.dtype), "temperature", validate_args)
        self.event_size = tf.shape(self.logits)[-1]
        super().__init__(arguments, self.logits, 1, dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        gumbel = -tf.log(-tf.log(self._open_uniform(n, seed)))
        return tf.nn.log_softmax((self.logits + gumbel) / self.temperature[..., None])

    def _log_prob(self, x: Tensor) -> Tensor:
        classes = tf.cast(self.event_size, self.dtype)
        shares = tf.nn.log_softmax(self.logits - self.temperature[..., None] * x)
        return tf.reduce_sum(shares, -1) + tf.lgamma(classes) + (classes - 1) * tf.log(self.temperature)


class RelaxedOneHotCategorical(TransformedDistribution):
    def __init__(self, temperature: Any, logits: Any = None, probs: Any = None, dtype: Any = None,
                 validate_args: bool = False, allow_nan_stats: bool = True,
                 name: str = "RelaxedOneHotCategorical") -> None:
        arguments = {key: value for key, value in locals().items() if key not in ("self", "__class__")}
        super().__init__(ExpRelaxedOneHotCategorical(**arguments), Exp(), name=name)
        self._parameters = arguments


class RelaxedBernoulli(TransformedDistribution):
    def __init__(self, temperature: Any, logits: Any = None, probs: Any = None, validate_args: bool = False,
                 allow_nan_stats: bool = True, name: str = "RelaxedBernoulli") -> None:
        arguments = {key: value for key, value in locals().items() if key not in ("self", "__class__")}
        self.logits, self.probs = get_logits_and_probs(logits, probs, validate_args=validate_args)
        self.temperature = tf.convert_to_tensor(temperature, self.logits.dtype)
        noisy_logit = Logistic(self.logits / self.temperature, 1 / self.temperature, validate_args, allow_nan_stats)
        super().__init__(noisy_logit, Sigmoid(), validate_args=validate_args, name=name)
        self._parameters = arguments
