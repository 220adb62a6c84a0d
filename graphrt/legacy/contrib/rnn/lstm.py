"""Variants of the LSTM."""

from __future__ import annotations

import math
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.rnn.base import LSTMSizes, LSTMStateTuple, RNNCell, blend, joined, linear, normalized
from graphrt.legacy.contrib.tensors import Nest, Tensor, width_of


class LayerNormBasicLSTMCell(LSTMSizes, RNNCell):
    """An LSTM with layer normalization (arXiv:1607.06450) and dropout on the new content (arXiv:1603.05118)."""

    def __init__(self, num_units: int, forget_bias: float = 1.0, input_size: Any = None, activation: Any = tf.tanh,
                 layer_norm: bool = True, norm_gain: float = 1.0, norm_shift: float = 0.0,
                 dropout_keep_prob: Any = 1.0, dropout_prob_seed: int | None = None, reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)  # input_size had no effect in 1.15 either.
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def _norm(self, values: Tensor, scope: str) -> Tensor:
        return normalized(values, scope, self._norm_gain, self._norm_shift) if self._layer_norm else values

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        memory, previous = state
        features = joined([inputs, previous])
        dtype, columns = features.dtype, 4 * self._num_units
        gates = tf.matmul(features, tf.get_variable("kernel", [width_of(features.shape), columns], dtype))
        if not self._layer_norm:
            gates += tf.get_variable("bias", [columns], dtype)  # Random at first, unlike other cells' biases.
        write, content, keep, read = map(self._norm, tf.split(gates, 4, 1), ("input", "transform", "forget", "output"))
        content = self._activation(content)
        if not (isinstance(self._keep_prob, float) and self._keep_prob >= 1):
            content = tf.nn.dropout(content, self._keep_prob, seed=self._seed)
        memory = self._norm(tf.sigmoid(keep + self._forget_bias) * memory + tf.sigmoid(write) * content, "state")
        output = tf.sigmoid(read) * self._activation(memory)
        return output, LSTMStateTuple(memory, output)


def _sharded_matrix(name: str, rows: int, columns: int, shards: int, dtype: Any) -> Tensor:
    if not 0 < shards <= rows:
        raise InputError(f"{name} has {rows} rows, which cannot be split into {shards} shards.")
    heights = [len(range(shard, rows, shards)) for shard in range(shards)]
    return tf.concat([tf.get_variable(f"{name}_{n}", [height, columns], dtype) for n, height in enumerate(heights)], 0)


class CoupledInputForgetGateLSTMCell(LSTMSizes, RNNCell):
    """An LSTM that writes exactly as much as it forgets (arXiv:1503.04069)."""

    def __init__(self, num_units: int, use_peepholes: bool = False, initializer: Any = None,
                 num_proj: int | None = None, proj_clip: float | None = None, num_unit_shards: int = 1,
                 num_proj_shards: int = 1, forget_bias: float = 1.0, state_is_tuple: bool = True,
                 activation: Any = tf.tanh, reuse: Any = None, layer_norm: bool = False, norm_gain: float = 1.0,
                 norm_shift: float = 0.0) -> None:
        super().__init__(_reuse=reuse)  # 1.15 took `initializer` and used the variable scope's instead.
        self._num_units, self._num_proj, self._proj_clip = num_units, num_proj, proj_clip
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._use_peepholes, self._forget_bias, self._activation = use_peepholes, forget_bias, activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._state_is_tuple = state_is_tuple

    @property
    def state_size(self) -> Any:
        sizes = super().state_size
        return sizes if self._state_is_tuple else sum(sizes)

    def _norm(self, values: Tensor, scope: str) -> Tensor:
        return normalized(values, scope, self._norm_gain, self._norm_shift) if self._layer_norm else values

    def _peep(self, gate: Tensor, name: str, memory: Tensor) -> Tensor:
        return gate + memory * tf.get_variable(name, [self._num_units], gate.dtype) if self._use_peepholes else gate

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        units, dtype = self._num_units, inputs.dtype.base_dtype
        memory, previous = state if self._state_is_tuple else tf.split(state, [units, self.output_size], 1)
        features = joined([inputs, previous])
        kernel = _sharded_matrix("W", width_of(features.shape), 3 * units, self._num_unit_shards, dtype)
        bias = tf.get_variable("B", [3 * units], dtype, tf.zeros_initializer())  # In checkpoints even when unused.
        gates = features @ kernel if self._layer_norm else features @ kernel + bias
        content, keep, read = map(self._norm, tf.split(gates, 3, 1), ("transform", "forget", "output"))
        keep = tf.sigmoid(self._peep(keep + self._forget_bias, "W_F_diag", memory))
        memory = self._norm(blend(keep, memory, self._activation(content)), "state")
        output = tf.sigmoid(self._peep(read, "W_O_diag", memory)) * self._activation(memory)
        if self._num_proj:
            output = output @ _sharded_matrix("W_P", units, self._num_proj, self._num_proj_shards, dtype)
            if self._proj_clip is not None:
                output = tf.clip_by_value(output, -self._proj_clip, self._proj_clip)
        return output, LSTMStateTuple(memory, output) if self._state_is_tuple else joined([memory, output])


class PhasedLSTMCell(LSTMSizes, RNNCell):
    """An LSTM for inputs (time, features) whose units open periodically (arXiv:1610.09513)."""

    def __init__(self, num_units: int, use_peepholes: bool = False, leak: float = 0.001, ratio_on: float = 0.1,
                 trainable_ratio_on: bool = True, period_init_min: float = 1.0, period_init_max: float = 1000.0,
                 reuse: Any = None) -> None:
        super().__init__(_reuse=reuse, autocast=False)  # Times may be float64 beside float32 features.
        self._num_units, self._use_peepholes, self._leak = num_units, use_peepholes, leak
        self._ratio_on, self._trainable_ratio_on = ratio_on, trainable_ratio_on
        self._shortest, self._longest = period_init_min, period_init_max

    def _log_uniform_periods(self, shape: Any, dtype: Any = tf.float32, partition_info: Any = None) -> Tensor:
        return tf.exp(tf.random_uniform(shape, math.log(self._shortest), math.log(self._longest), dtype))

    def _openness(self, time: Tensor) -> Tensor:
        shape = [self._num_units]
        period = tf.get_variable("period", shape, initializer=self._log_uniform_periods)
        phase = tf.get_variable("phase", shape, initializer=tf.random_uniform_initializer(0.0, period.initial_value))
        open_share = tf.get_variable("ratio_on", shape, initializer=tf.constant_initializer(self._ratio_on),
                                     trainable=self._trainable_ratio_on)
        elapsed, length = time - tf.cast(phase, time.dtype), tf.cast(period, time.dtype)
        whole_cycles = tf.stop_gradient(elapsed - elapsed % length)
        position = tf.cast((elapsed - whole_cycles) / length, tf.float32)
        triangle = 1 - tf.abs(2 * position / open_share - 1)
        return tf.where(position < open_share, triangle, self._leak * position)

    def call(self, inputs: Nest, state: Nest) -> tuple[Tensor, Nest]:
        (time, features), (old_memory, old_output) = inputs, state

        def gate(scope: str, count: int, peeped: Tensor = None) -> Tensor:
            extra = [peeped] if self._use_peepholes and peeped is not None else []
            with tf.variable_scope(scope):
                return linear([features, old_output, *extra], count * self._num_units)

        write, keep = tf.split(tf.sigmoid(gate("mask_gates", 2, old_memory)), 2, 1)
        memory = keep * old_memory + write * tf.tanh(gate("new_input", 1))
        output = tf.sigmoid(gate("output_gate", 1, memory)) * tf.tanh(memory)
        openness = self._openness(time)
        state = LSTMStateTuple(blend(openness, memory, old_memory), blend(openness, output, old_output))
        return state.h, state


class ConvLSTMCell(RNNCell):
    """An LSTM whose gates are convolutions over 1, 2 or 3 axes (arXiv:1506.04214)."""

    def __init__(self, conv_ndims: int, input_shape: Any, output_channels: int, kernel_shape: Any,
                 use_bias: bool = True, skip_connection: bool = False, forget_bias: float = 1.0,
                 initializers: Any = None, name: str = "conv_lstm_cell") -> None:
        super().__init__(name=name)  # `initializers` had no effect in 1.15 either.
        if len(input_shape) != conv_ndims + 1:
            raise InputError(f"input_shape needs {conv_ndims} spatial sizes and the channels, but is {input_shape}.")
        self._input_shape, self._kernel_shape = tuple(input_shape), tuple(kernel_shape)
        self._output_channels, self._use_bias = output_channels, use_bias
        self._skip_connection, self._forget_bias = skip_connection, forget_bias

    @property
    def state_size(self) -> Any:
        shape = tf.TensorShape([*self._input_shape[:-1], self._output_channels])
        return LSTMStateTuple(shape, shape)

    @property
    def output_size(self) -> Any:
        *space, skipped = self._input_shape
        return tf.TensorShape([*space, self._output_channels + (skipped if self._skip_connection else 0)])

    def call(self, inputs: Tensor, state: Nest, scope: Any = None) -> tuple[Tensor, Nest]:
        memory, previous = state
        features = tf.concat([inputs, previous], -1)
        dtype, channels = features.dtype, 4 * self._output_channels
        kernel = tf.get_variable("kernel", [*self._kernel_shape, width_of(features.shape), channels], dtype)
        gates = tf.nn.convolution(features, kernel, "SAME")
        if self._use_bias:
            gates += tf.get_variable("biases", [channels], dtype, tf.zeros_initializer())
        write, content, keep, read = tf.split(gates, 4, -1)
        memory = tf.sigmoid(keep + self._forget_bias) * memory + tf.sigmoid(write) * tf.tanh(content)
        output = tf.sigmoid(read) * tf.tanh(memory)
        if self._skip_connection:
            output = tf.concat([output, inputs], -1)
        return output, LSTMStateTuple(memory, output)


class Conv1DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(3, name=name, **kwargs)
