"""Small programs that run both on real TensorFlow 1.15 (Python 3.7) and under graphrt. See probe.py."""

from . import distributions, estimators, kernels, layers, rnn, seq2seq, training, utilities  # noqa: F401
from .probe import CASES, observe

__all__ = ["CASES", "observe"]
