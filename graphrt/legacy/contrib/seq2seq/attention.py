"""Attention mechanisms: each turns a query into weights over the steps of a memory."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor, size_of, width_of


class AttentionMechanism:
    @property
    def alignments_size(self) -> Any:
        raise NotImplementedError

    @property
    def state_size(self) -> Any:
        raise NotImplementedError


class MemoryAttention(AttentionMechanism):
    """Holds the memory, blanked beyond each sequence's end. Users' own mechanisms build on its private attributes."""

    def __init__(self, query_layer: Any, memory: Tensor, probability_fn: Any, memory_sequence_length: Tensor = None,
                 memory_layer: Any = None, check_inner_dims_defined: bool = True, score_mask_value: Any = None,
                 custom_key_value_fn: Any = None, name: str | None = None) -> None:
        self._query_layer, self._memory_layer, self._normalize_scores = query_layer, memory_layer, probability_fn
        self._mask_value = -math.inf if score_mask_value is None else score_mask_value
        self._name, self._present = name, None
        with tf.name_scope(name, "BaseAttentionMechanismInit"):
            values = tf.convert_to_tensor(memory, name="memory")
            if check_inner_dims_defined:
                width_of(values.shape)
            if memory_sequence_length is not None:
                why = "Every entry of memory_sequence_length must be at least 1, or there is nothing to attend to."
                with tf.control_dependencies([tf.assert_positive(memory_sequence_length, message=why)]):
                    self._present = tf.sequence_mask(memory_sequence_length, size_of(values, 1))
                inner_axes = (None,) * (values.shape.ndims - 2)
                values *= tf.cast(self._present, values.dtype)[(..., *inner_axes)]
            keys = values if memory_layer is None else memory_layer(values)
            self._keys, self._values = custom_key_value_fn(keys, values) if custom_key_value_fn else (keys, values)
            self._batch_size, self._alignments_size = size_of(self._keys, 0), size_of(self._keys, 1)
        self.dtype = values.dtype.base_dtype

    memory_layer = property(lambda self: self._memory_layer)
    query_layer = property(lambda self: self._query_layer)
    values = property(lambda self: self._values)
    keys = property(lambda self: self._keys)
    batch_size = property(lambda self: self._batch_size)
    alignments_size = state_size = property(lambda self: self._alignments_size)

    def _probability_fn(self, score: Tensor, previous: Tensor) -> Tensor:
        if self._present is not None:
            score = tf.where_v2(self._present, score, tf.cast(self._mask_value, score.dtype))
        return self._normalize_scores(score, previous)

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        return tf.zeros([batch_size, self._alignments_size], dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Tensor:
        return self.initial_alignments(batch_size, dtype)


def projection(name: str, units: int, dtype: Any) -> Any:
    return tf.layers.Dense(units, use_bias=False, name=name, dtype=dtype or tf.float32)


class _ScoringAttention(MemoryAttention):
    _SCOPE: str

    def _score(self, query: Tensor) -> Tensor:
        raise NotImplementedError

    def __call__(self, query: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        with tf.variable_scope(None, self._SCOPE):
            score = self._score(query)
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class LuongAttention(_ScoringAttention):
    """Scores by dot product (arXiv:1508.04025)."""

    _SCOPE = "luong_attention"

    def __init__(self, num_units: int, memory: Tensor, memory_sequence_length: Tensor = None, scale: bool = False,
                 probability_fn: Any = None, score_mask_value: Any = None, dtype: Any = None,
                 custom_key_value_fn: Any = None, name: str = "LuongAttention") -> None:
        super().__init__(None, memory, lambda score, _: (probability_fn or tf.nn.softmax)(score),
                         memory_sequence_length, projection("memory_layer", num_units, dtype), True, score_mask_value,
                         custom_key_value_fn, name)
        self._num_units, self._scale = num_units, scale

    def _score(self, query: Tensor) -> Tensor:
        if not query.shape[-1:].is_compatible_with(self._keys.shape[-1:]):
            raise InputError(f"The query has shape {query.shape} and the keys {self._keys.shape}. Their last axes must "
                             "agree: set the attention's num_units to the cell's output size.")
        score = tf.linalg.matvec(self._keys, query)
        return score * tf.get_variable("attention_g", [], query.dtype, tf.ones_initializer()) if self._scale else score


class BahdanauAttention(_ScoringAttention):
    """Scores with one hidden layer (arXiv:1409.0473), optionally with weight normalization."""

    _SCOPE = "bahdanau_attention"

    def __init__(self, num_units: int, memory: Tensor, memory_sequence_length: Tensor = None, normalize: bool = False,
                 probability_fn: Any = None, score_mask_value: Any = None, dtype: Any = None,
                 custom_key_value_fn: Any = None, name: str = "BahdanauAttention") -> None:
        super().__init__(
            projection("query_layer", num_units, dtype),
            memory,
            lambda score, _: (probability_fn or tf.nn.softmax)(score),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            True,
            score_mask_value,
            custom_key_value_fn,
            name,
        )
        self._num_units, self._normalize = num_units, normalize

    def _score(self, query: Tensor) -> Tensor:
        units, dtype = self._num_units, query.dtype
        hidden = self._keys + self._query_layer(query)[:, None]
        direction = tf.get_variable("attention_v", [units], dtype)
        if self._normalize:
            length = tf.get_variable("attention_g", [], dtype, tf.constant_initializer(units**-0.5))
            direction = direction * (length / tf.norm(direction))
            hidden += tf.get_variable("attention_b", [units], dtype, tf.zeros_initializer())
        return tf.reduce_sum(tf.tanh(hidden) * direction, 2)


class _Monotonic(_ScoringAttention):
    """Attention that only moves forward through the memory (arXiv:1704.00784)."""

    def _make_monotonic(self, noise: float, seed: int | None, first_bias: float, mode: str) -> None:
        self._score_bias_init = first_bias
        self._normalize_scores = functools.partial(_monotonic_weights, noise=noise, seed=seed, mode=mode)

    def _score(self, query: Tensor) -> Tensor:
        score = super()._score(query)
        return score + tf.get_variable("attention_score_bias", dtype=score.dtype, initializer=self._score_bias_init)

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        return tf.one_hot(tf.zeros([batch_size], tf.int32), self._alignments_size, dtype=dtype)


class LuongMonotonicAttention(_Monotonic, LuongAttention):
    _SCOPE = "luong_monotonic_attention"

    def __init__(self, num_units: int, memory: Tensor, memory_sequence_length: Tensor = None, scale: bool = False,
                 score_mask_value: Any = None, sigmoid_noise: float = 0.0, sigmoid_noise_seed: int | None = None,
                 score_bias_init: float = 0.0, mode: str = "parallel", dtype: Any = None,
                 name: str = "LuongMonotonicAttention") -> None:
        super().__init__(num_units, memory, memory_sequence_length, scale, None, score_mask_value, dtype, name=name)
        self._make_monotonic(sigmoid_noise, sigmoid_noise_seed, score_bias_init, mode)


class BahdanauMonotonicAttention(_Monotonic, BahdanauAttention):
    _SCOPE = "bahdanau_monotonic_attention"

    def __init__(self, num_units: int, memory: Tensor, memory_sequence_length: Tensor = None, normalize: bool = False,
                 score_mask_value: Any = None, sigmoid_noise: float = 0.0, sigmoid_noise_seed: int | None = None,
                 score_bias_init: float = 0.0, mode: str = "parallel", dtype: Any = None,
                 name: str = "BahdanauMonotonicAttention") -> None:
        super().__init__(num_units, memory, memory_sequence_length, normalize, None, score_mask_value, dtype, name=name)
        self._make_monotonic(sigmoid_noise, sigmoid_noise_seed, score_bias_init, mode)


def _monotonic_weights(score: Tensor, previous: Tensor, noise: float, seed: int | None, mode: str) -> Tensor:
    if noise > 0:
        score += tf.random_normal(tf.shape(score), stddev=noise, dtype=score.dtype, seed=seed)
    return monotonic_attention(tf.cast(score > 0, score.dtype) if mode == "hard" else tf.sigmoid(score), previous, mode)


def monotonic_attention(p_choose_i: Tensor, previous_attention: Tensor, mode: str) -> Tensor:
    """The chance of stopping at each step, when a scan starts where the last one stopped."""
    stop, start = tf.convert_to_tensor(p_choose_i), tf.convert_to_tensor(previous_attention)
    if mode == "hard":
        allowed = stop * tf.cumsum(start, 1)
        return allowed * tf.cumprod(1 - allowed, 1, exclusive=True)
    if mode == "parallel":
        survival = safe_cumprod(1 - stop, axis=1, exclusive=True)
        return stop * survival * tf.cumsum(start / tf.clip_by_value(survival, 1e-10, 1.0), 1)
    if mode != "recursive":
        raise InputError(f"mode must be 'parallel', 'recursive' or 'hard', not {mode!r}.")

    def visit(before: tuple[Tensor, Tensor], here: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        reached = before[1] + here[1]
        return reached * here[0], reached * (1 - here[0])

    nothing = tf.zeros_like(stop[:, 0] + start[:, 0])
    stopped, _ = tf.scan(visit, (tf.transpose(stop), tf.transpose(start)), (nothing, nothing))
    return tf.transpose(stopped)


def safe_cumprod(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """tf.cumprod for probabilities, by way of logarithms so that a zero gives no NaN gradient."""
    x = tf.convert_to_tensor(x)
    logs = tf.log(tf.clip_by_value(x, np.finfo(x.dtype.as_numpy_dtype).tiny, 1))
    return tf.exp(tf.cumsum(logs, *args, **kwargs))


def hardmax(logits: Tensor, name: str | None = None) -> Tensor:
    logits = tf.convert_to_tensor(logits)
    return tf.one_hot(tf.argmax(logits, -1), size_of(logits, -1), dtype=logits.dtype, name=name)
