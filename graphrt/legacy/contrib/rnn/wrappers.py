"""Cells that add something before or after another cell."""

from __future__ import annotations

import math
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.rnn.base import RNNCell, additive_read, attention_keys, check_cell, joined, linear
from graphrt.legacy.contrib.tensors import Nest, Tensor, width_of


class _Wrapper(RNNCell):
    def __init__(self, cell: Any, reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)
        self._cell = check_cell(cell)

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Nest:
        with tf.name_scope(f"{type(self).__name__}ZeroState"):
            return self._cell.zero_state(batch_size, dtype)


def _positive(name: str, value: int) -> int:
    if value < 1:
        raise InputError(f"{name} must be at least 1, but is {value}.")
    return value


class EmbeddingWrapper(_Wrapper):
    """Takes ids as its input."""

    def __init__(self, cell: Any, embedding_classes: int, embedding_size: int, initializer: Any = None,
                 reuse: Any = None) -> None:
        super().__init__(cell, reuse)
        self._embedding_classes = _positive("embedding_classes", embedding_classes)
        self._embedding_size, self._initializer = _positive("embedding_size", embedding_size), initializer

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        unit_variance = tf.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        with tf.device("/cpu:0"):
            table = tf.get_variable("embedding", [self._embedding_classes, self._embedding_size],
                                    tf.nest.flatten(state)[0].dtype,
                                    self._initializer or tf.get_variable_scope().initializer or unit_variance)
            vectors = tf.nn.embedding_lookup(table, tf.reshape(inputs, [-1]))
        return self._cell(vectors, state)


class InputProjectionWrapper(_Wrapper):
    def __init__(self, cell: Any, num_proj: int, activation: Any = None, input_size: Any = None,
                 reuse: Any = None) -> None:
        super().__init__(cell, reuse)  # input_size had no effect in 1.15 either.
        self._num_proj, self._activation = _positive("num_proj", num_proj), activation or tf.identity

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        return self._cell(self._activation(linear(inputs, self._num_proj)), state)


class OutputProjectionWrapper(_Wrapper):
    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(cell, reuse)
        self._output_size, self._activation = _positive("output_size", output_size), activation or tf.identity

    @property
    def output_size(self) -> Any:
        return self._output_size

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        output, state = self._cell(inputs, state)
        return self._activation(linear(output, self._output_size)), state


class HighwayWrapper(_Wrapper):
    """Gates between the cell's input and output (arXiv:1505.00387). It opens no variable scope of its own."""

    def __init__(self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0) -> None:
        super().__init__(cell)
        self._coupled, self._carry_bias_init = couple_carry_transform_gates, carry_bias_init

    def _mix(self, before: Tensor, after: Tensor) -> Tensor:
        before.shape.assert_is_compatible_with(after.shape)
        width = width_of(before.shape)

        def gate(name: str, first_bias: float) -> Tensor:
            kernel = tf.get_variable(f"{name}_w", [width, width])
            bias = tf.get_variable(f"{name}_b", [width], initializer=tf.constant_initializer(first_bias))
            return tf.sigmoid(tf.nn.xw_plus_b(before, kernel, bias))

        carry = gate("carry", self._carry_bias_init)
        return carry * before + (1 - carry if self._coupled else gate("transform", -self._carry_bias_init)) * after

    def __call__(self, inputs: Nest, state: Nest, scope: Any = None) -> tuple[Nest, Nest]:
        outputs, state = self._cell(inputs, state, scope=scope)
        return tf.nest.map_structure(self._mix, inputs, outputs), state


class AttentionCellWrapper(RNNCell):
    """Attends to its own last `attn_length` outputs. The state is (the cell's, the last read, those outputs)."""

    def __init__(self, cell: Any, attn_length: int, attn_size: int | None = None, attn_vec_size: int | None = None,
                 input_size: int | None = None, state_is_tuple: bool = True, reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)
        if not state_is_tuple and tf.nest.is_nested(check_cell(cell).state_size):
            raise InputError("The inner cell's state is a tuple, so state_is_tuple must be True.")
        self._cell, self._attn_length = check_cell(cell), _positive("attn_length", attn_length)
        self._attn_size = attn_size or cell.output_size
        self._attn_vec_size = attn_vec_size or self._attn_size
        self._input_size, self._state_is_tuple = input_size, state_is_tuple

    @property
    def _part_sizes(self) -> tuple[Any, int, int]:
        return self._cell.state_size, self._attn_size, self._attn_length * self._attn_size

    @property
    def state_size(self) -> Any:
        return self._part_sizes if self._state_is_tuple else sum(self._part_sizes)

    @property
    def output_size(self) -> Any:
        return self._attn_size

    def _read(self, window: Tensor, query: Nest) -> Tensor:
        memory = tf.reshape(window, [-1, self._attn_length, self._attn_size])
        with tf.variable_scope("attention"):
            kernel = tf.get_variable("attn_w", [1, 1, self._attn_size, self._attn_vec_size])
            weights = tf.get_variable("attn_v", [self._attn_vec_size])
            return additive_read(memory, attention_keys(memory, kernel), linear(query, self._attn_vec_size), weights)

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        inner, read, window = state if self._state_is_tuple else tf.split(state, list(self._part_sizes), 1)
        output, inner = self._cell(linear([inputs, read], self._input_size or width_of(inputs.shape)), inner)
        read = self._read(window, inner)
        with tf.variable_scope("attn_output_projection"):
            output = linear([output, read], self._attn_size)
        state = inner, read, joined([window[:, self._attn_size:], output])
        return output, state if self._state_is_tuple else joined(state)
