"""What the cells are made of. Variable names and creation order are those of TensorFlow 1.15."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf_keras.src.layers.rnn.legacy_cells import LayerRNNCell

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Nest, Tensor, width_of

__all__ = ["LSTMStateTuple", "LayerRNNCell", "RNNCell"]

RNNCell = tf.nn.rnn_cell.RNNCell
LSTMStateTuple = tf.nn.rnn_cell.LSTMStateTuple


class PlainSizes:
    """For a cell whose state is its output."""

    _num_units: int

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units


class LSTMSizes:
    """For a cell whose state is (memory, output), with an optional projection of the output."""

    _num_units: int
    _num_proj: int | None = None

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self.output_size)

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units


def check_cell(cell: Any) -> Any:
    if not (callable(cell) and hasattr(cell, "state_size") and hasattr(cell, "output_size")):
        raise TypeError(f"Expected an RNN cell (callable, with state_size and output_size), but found {cell!r}.")
    return cell


def joined(parts: Nest) -> Tensor:
    """One or more [batch, n] tensors, side by side."""
    flat = tf.nest.flatten(parts)
    if not flat or any(part.shape.ndims != 2 for part in flat):
        raise InputError(f"Expected tensors of shape [batch, n], but found {[str(part.shape) for part in flat]}.")
    return flat[0] if len(flat) == 1 else tf.concat(flat, 1)


def blend(gate: Tensor, kept: Tensor, new: Tensor) -> Tensor:
    return gate * kept + (1 - gate) * new


class Linear:
    """A dense map whose `kernel` and `bias` live directly in the current variable scope."""

    def __init__(self, args: Nest, output_size: Any, build_bias: bool, bias_initializer: Any = None,
                 kernel_initializer: Any = None) -> None:
        parts = tf.nest.flatten(args)
        dtype = parts[0].dtype.base_dtype
        rows = sum(width_of(part.shape) for part in parts)
        self._weights = tf.get_variable("kernel", [rows, output_size], dtype, kernel_initializer)
        self._biases = None
        if build_bias:
            with tf.variable_scope(tf.get_variable_scope(), auxiliary_name_scope=False) as scope:
                scope.set_partitioner(None)
                self._biases = tf.get_variable("bias", [output_size], dtype, bias_initializer or tf.zeros_initializer())

    def __call__(self, args: Nest) -> Tensor:
        product = tf.matmul(joined(args), self._weights)
        return product if self._biases is None else tf.nn.bias_add(product, self._biases)


def linear(args: Nest, output_size: Any, bias: bool = True, bias_initializer: Any = None,
           kernel_initializer: Any = None) -> Tensor:
    return Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)


def normalized(values: Tensor, scope: str, gain: float, shift: float) -> Tensor:
    """Layer normalization of [batch, n], with `gamma` and `beta` under `scope`."""
    dtype, shape = values.dtype.base_dtype, [width_of(values.shape)]
    with tf.variable_scope(scope):
        gamma = tf.get_variable("gamma", shape, dtype, tf.constant_initializer(gain))
        beta = tf.get_variable("beta", shape, dtype, tf.constant_initializer(shift))
        mean, variance = tf.nn.moments(values, [1], keep_dims=True)
        return tf.nn.batch_normalization(values, mean, variance, beta, gamma, 1e-3 if dtype == tf.float16 else 1e-12)


def additive_read(memory: Tensor, keys: Tensor, query: Tensor, weights: Tensor) -> Tensor:
    """The mean of `memory` [batch, time, depth] over time, weighted by softmax(weights . tanh(keys + query))."""
    focus = tf.nn.softmax(tf.reduce_sum(weights * tf.tanh(keys + query[:, None, :]), 2))
    return tf.reduce_sum(focus[:, :, None] * memory, 1)


def attention_keys(memory: Tensor, kernel: Tensor) -> Tensor:
    """Checkpoints hold this projection as a 1x1 convolution kernel."""
    return tf.tensordot(memory, kernel[0, 0], 1)
