"""Cells from single papers, each with the variables that TensorFlow 1.15 gave it."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.rnn.base import LayerRNNCell, LSTMSizes, LSTMStateTuple, PlainSizes, RNNCell, blend, linear
from graphrt.legacy.contrib.tensors import Nest, Tensor, width_of


class UGRNNCell(PlainSizes, RNNCell):
    """A plain RNN with one update gate (arXiv:1611.09913)."""

    def __init__(self, num_units: int, initializer: Any = None, forget_bias: float = 1.0, activation: Any = tf.tanh,
                 reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._initializer = num_units, initializer
        self._forget_bias, self._activation = forget_bias, activation

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        both = linear([inputs, state], 2 * self._num_units, kernel_initializer=self._initializer)
        keep, content = tf.split(both, 2, 1)
        state = blend(tf.sigmoid(keep + self._forget_bias), state, self._activation(content))
        return state, state


class IntersectionRNNCell(PlainSizes, RNNCell):
    """One gate through time and one through depth (arXiv:1611.09913)."""

    def __init__(self, num_units: int, num_in_proj: int | None = None, initializer: Any = None,
                 forget_bias: float = 1.0, y_activation: Any = tf.nn.relu, reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._num_input_proj, self._initializer = num_units, num_in_proj, initializer
        self._forget_bias, self._y_activation = forget_bias, y_activation

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        units = self._num_units
        if width_of(inputs.shape) != units:
            if not self._num_input_proj:
                raise InputError(f"The input has {width_of(inputs.shape)} features and the cell {units} units. "
                                 f"They must be equal, or pass num_in_proj={units}.")
            with tf.variable_scope("in_projection"):
                inputs = linear(inputs, units, kernel_initializer=self._initializer)
        parts = tf.split(linear([inputs, state], 4 * units, kernel_initializer=self._initializer), 4, 1)
        keep_state, keep_input = (tf.sigmoid(gate + self._forget_bias) for gate in parts[::2])
        return blend(keep_input, inputs, self._y_activation(parts[3])), blend(keep_state, state, tf.tanh(parts[1]))


class NASCell(LSTMSizes, LayerRNNCell):
    """The cell found by neural architecture search (arXiv:1611.01578, figure 8): a tree over eight leaves."""

    _LEAVES = (
        (tf.add, tf.sigmoid), (tf.add, tf.nn.relu), (tf.add, tf.sigmoid), (tf.multiply, tf.nn.relu),
        (tf.add, tf.tanh), (tf.add, tf.sigmoid), (tf.add, tf.tanh), (tf.add, tf.sigmoid),
    )

    def __init__(self, num_units: int, num_proj: int | None = None, use_bias: bool = False, reuse: Any = None,
                 **kwargs: Any) -> None:
        super().__init__(_reuse=reuse, **kwargs)
        self._num_units, self._num_proj, self._use_bias = num_units, num_proj, use_bias

    def build(self, inputs_shape: Any) -> None:
        columns = 8 * self._num_units
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [self.output_size, columns])
        self.kernel = self.add_weight("kernel", [width_of(inputs_shape), columns])
        if self._use_bias:
            self.bias = self.add_weight("bias", [columns], initializer=tf.zeros_initializer())
        if self._num_proj:
            self.projection_weights = self.add_weight("projection_weights", [self._num_units, self._num_proj])
        self.built = True

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        memory, previous = state
        recurrent = tf.matmul(previous, self.recurrent_kernel) + (self.bias if self._use_bias else 0)
        pairs = zip(
            self._LEAVES, tf.split(tf.matmul(inputs, self.kernel), 8, 1), tf.split(recurrent, 8, 1), strict=True
        )
        a, b, c, d, e, f, g, h = (squash(combine(new, old)) for (combine, squash), new, old in pairs)
        memory = tf.tanh(tf.tanh(a * b) + memory) * tf.tanh(c + d)
        output = tf.tanh(memory * tf.tanh(tf.tanh(e * f) + tf.sigmoid(g + h)))
        if self._num_proj:
            output = tf.matmul(output, self.projection_weights)
        return output, LSTMStateTuple(memory, output)


class SRUCell(PlainSizes, LayerRNNCell):
    """The simple recurrent unit (arXiv:1709.02755): no matrix acts on the state."""

    def __init__(self, num_units: int, activation: Any = None, reuse: Any = None, name: str | None = None,
                 **kwargs: Any) -> None:
        super().__init__(_reuse=reuse, name=name, **kwargs)
        self._num_units, self._activation = num_units, activation or tf.tanh

    def build(self, inputs_shape: Any) -> None:
        self._kernel = self.add_weight("kernel", [width_of(inputs_shape), 4 * self._num_units])
        self._bias = self.add_weight("bias", [2 * self._num_units], initializer=tf.zeros_initializer())
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        units = self._num_units
        content, gates, bypass = tf.split(tf.matmul(inputs, self._kernel), [units, 2 * units, units], 1)
        keep, read = tf.split(tf.sigmoid(gates + self._bias), 2, 1)
        state = blend(keep, state, content)
        return blend(read, self._activation(state), bypass), state


class _IndependentCell(LayerRNNCell):
    """Each unit sees only its own past (arXiv:1803.04831), so the recurrent weights are one row."""

    def __init__(self, num_units: int, activation: Any = None, reuse: Any = None, kernel_initializer: Any = None,
                 bias_initializer: Any = None, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units, self._activation = num_units, activation or tf.tanh
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _add_gates(self, count: int, inputs_shape: Any, prefix: str = "", kernel: str = "kernel_w",
                   first_bias: float = 0.0) -> list[Tensor]:
        columns = count * self._num_units
        return [
            self.add_weight(prefix + kernel, [width_of(inputs_shape), columns], initializer=self._kernel_initializer),
            self.add_weight(prefix + "kernel_u", [1, columns], initializer=tf.random_uniform_initializer(-1, 1)),
            self.add_weight(prefix + "bias", [columns],
                            initializer=self._bias_initializer or tf.constant_initializer(first_bias)),
        ]

    def _gates(self, weights: list[Tensor], inputs: Tensor, state: Tensor) -> list[Tensor]:
        kernel, diagonal, bias = weights
        count = width_of(bias.shape) // self._num_units
        return list(tf.split(tf.matmul(inputs, kernel) + tf.tile(state, [1, count]) * diagonal + bias, count, 1))


class IndRNNCell(PlainSizes, _IndependentCell):
    def __init__(self, num_units: int, activation: Any = None, reuse: Any = None, name: str | None = None,
                 dtype: Any = None) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype)

    def build(self, inputs_shape: Any) -> None:
        self._content = self._add_gates(1, inputs_shape)
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        state = self._activation(*self._gates(self._content, inputs, state))
        return state, state


class IndyGRUCell(PlainSizes, _IndependentCell):
    def build(self, inputs_shape: Any) -> None:
        self._switches = self._add_gates(2, inputs_shape, "gates/", first_bias=1.0)
        self._content = self._add_gates(1, inputs_shape, "candidate/", kernel="kernel")
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        reset, keep = map(tf.sigmoid, self._gates(self._switches, inputs, state))
        state = blend(keep, state, self._activation(*self._gates(self._content, inputs, reset * state)))
        return state, state


class IndyLSTMCell(LSTMSizes, _IndependentCell):
    def __init__(self, num_units: int, forget_bias: float = 1.0, activation: Any = None, reuse: Any = None,
                 kernel_initializer: Any = None, bias_initializer: Any = None, name: str | None = None,
                 dtype: Any = None) -> None:
        super().__init__(num_units, activation, reuse, kernel_initializer, bias_initializer, name, dtype)
        self._forget_bias = forget_bias

    def build(self, inputs_shape: Any) -> None:
        self._all_gates = self._add_gates(4, inputs_shape)
        self.built = True

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        memory, previous = state
        write, content, keep, read = self._gates(self._all_gates, inputs, previous)
        memory = tf.sigmoid(keep + self._forget_bias) * memory + tf.sigmoid(write) * self._activation(content)
        output = tf.sigmoid(read) * self._activation(memory)
        return output, LSTMStateTuple(memory, output)
