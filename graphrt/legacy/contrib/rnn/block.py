"""The block cells, and the cells that read checkpoints trained with cuDNN."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import rnn_grad  # noqa: F401  Registers the gradient of BlockLSTM.

from graphrt.errors import InputError
from graphrt.legacy.contrib.rnn.base import LayerRNNCell, LSTMSizes, LSTMStateTuple, PlainSizes, blend, joined
from graphrt.legacy.contrib.tensors import Nest, Tensor, size_of, width_of


class _BlockLSTM(tf.layers.Layer):
    """The variables of TensorFlow's BlockLSTM kernel, and one run of it."""

    def _configure(self, num_units: int, forget_bias: float, cell_clip: float | None, use_peephole: bool) -> None:
        self._num_units, self._forget_bias = num_units, forget_bias
        self._cell_clip, self._use_peephole = -1 if cell_clip is None else cell_clip, use_peephole

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [width_of(inputs_shape) + units, 4 * units])
        self._bias = self.add_weight("bias", [4 * units], initializer=tf.zeros_initializer())
        self._peepholes = [self.add_weight(f"w_{gate}_diag", [units]) for gate in "ifo" if self._use_peephole]
        self.built = True

    def _run(self, sequence: Tensor, steps: Tensor, state: Nest) -> Nest:
        """The state after every step of a time-major sequence."""
        memory, previous = state
        write, keep, read = self._peepholes or [tf.zeros([self._num_units], sequence.dtype)] * 3
        result = tf.raw_ops.BlockLSTM(
            seq_len_max=tf.cast(steps, tf.int64), x=sequence, cs_prev=memory, h_prev=previous, w=self._kernel,
            b=self._bias, wci=write, wcf=keep, wco=read, forget_bias=self._forget_bias, cell_clip=self._cell_clip,
            use_peephole=self._use_peephole)
        return LSTMStateTuple(result.cs, result.h)


class LSTMBlockCell(LSTMSizes, _BlockLSTM, LayerRNNCell):
    """One step as a sequence of length one: TensorFlow no longer has a gradient for its single-step kernel."""

    def __init__(self, num_units: int, forget_bias: float = 1.0, cell_clip: float | None = None,
                 use_peephole: bool = False, dtype: Any = None, reuse: Any = None, name: str = "lstm_cell") -> None:
        super().__init__(_reuse=reuse, dtype=dtype, name=name)
        self._configure(num_units, forget_bias, cell_clip, use_peephole)

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        state = LSTMStateTuple(*(tf.squeeze(part, 0) for part in self._run(tf.expand_dims(inputs, 0), 1, state)))
        return state.h, state


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, forget_bias=0.0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class LSTMBlockFusedCell(_BlockLSTM):
    """A whole time-major sequence in one op."""

    def __init__(self, num_units: int, forget_bias: float = 1.0, cell_clip: float | None = None,
                 use_peephole: bool = False, reuse: Any = None, dtype: Any = None,
                 name: str = "lstm_fused_cell") -> None:
        super().__init__(_reuse=reuse, dtype=dtype, name=name)
        self._configure(num_units, forget_bias, cell_clip, use_peephole)

    @property
    def num_units(self) -> int:
        return self._num_units

    def call(self, inputs: Tensor, initial_state: Nest = None, dtype: Any = None,
             sequence_length: Tensor = None) -> tuple[Tensor, Nest]:
        if inputs.shape.ndims != 3:
            raise InputError(f"Expected inputs of shape [time, batch, features], but found {inputs.shape}.")
        steps, batch = size_of(inputs, 0), size_of(inputs, 1)
        if initial_state is None:
            initial_state = [tf.zeros([batch, self._num_units], dtype or inputs.dtype)] * 2
        if sequence_length is None:
            history = self._run(inputs, steps, initial_state)
            return history.h, LSTMStateTuple(history.c[-1], history.h[-1])
        lengths = tf.cast(sequence_length, tf.int32)
        history = self._run(inputs, tf.reduce_max(lengths), initial_state)
        ends = tf.stack([lengths, tf.range(batch)], 1)
        final = (tf.gather_nd(tf.concat([[first], rest], 0), ends)
                 for first, rest in zip(initial_state, history, strict=True))
        live = tf.cast(tf.range(steps)[:, None, None] < lengths[:, None], inputs.dtype)
        return history.h * live, LSTMStateTuple(*final)


class GRUBlockCell(PlainSizes, LayerRNNCell):
    """A GRU from ordinary ops, since TensorFlow no longer has a gradient for its GRU kernel."""

    _GATES, _CANDIDATE = ("w_ru", "b_ru"), ("w_c", "b_c")

    def __init__(self, num_units: int | None = None, cell_size: int | None = None, reuse: Any = None,
                 name: str = "gru_cell") -> None:
        super().__init__(_reuse=reuse, name=name)
        units = num_units or cell_size
        if not units or (num_units and cell_size):
            raise InputError("Give the number of units once, as num_units (or its older name, cell_size).")
        self._num_units = units

    def build(self, inputs_shape: Any) -> None:
        shape = width_of(inputs_shape) + self._num_units, self._num_units
        self._gate_weights = _add_dense(self, self._GATES, shape[0], 2 * shape[1], first_bias=1.0)
        self._candidate_weights = _add_dense(self, self._CANDIDATE, *shape)
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        reset, keep = tf.split(tf.sigmoid(tf.nn.xw_plus_b(joined([inputs, state]), *self._gate_weights)), 2, 1)
        state = blend(keep, state, tf.tanh(tf.nn.xw_plus_b(joined([inputs, reset * state]), *self._candidate_weights)))
        return state, state


class GRUBlockCellV2(GRUBlockCell):
    """The same with GRUCell's variable names."""

    _GATES, _CANDIDATE = ("gates/kernel", "gates/bias"), ("candidate/kernel", "candidate/bias")


class CudnnCompatibleGRUCell(PlainSizes, LayerRNNCell):
    """cuDNN's GRU, which resets the state after multiplying it."""

    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._kernel_initializer = num_units, kernel_initializer

    def build(self, inputs_shape: Any) -> None:
        features, units, initializer = width_of(inputs_shape), self._num_units, self._kernel_initializer
        self._gate_weights = _add_dense(self, ("gates/kernel", "gates/bias"), features + units, 2 * units, 1.0,
                                        initializer)
        scopes = {"candidate/input_projection": features, "candidate/hidden_projection": units}
        self._kernels = [self.add_weight(f"{scope}/kernel", [rows, units], initializer=initializer)
                         for scope, rows in scopes.items()]
        self._biases = [self.add_weight(f"{scope}/bias", [units], initializer=tf.zeros_initializer())
                        for scope in scopes]
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        reset, keep = tf.split(tf.sigmoid(tf.nn.xw_plus_b(joined([inputs, state]), *self._gate_weights)), 2, 1)
        from_input, from_state = map(tf.nn.xw_plus_b, (inputs, state), self._kernels, self._biases)
        state = blend(keep, state, tf.tanh(from_input + reset * from_state))
        return state, state


def _add_dense(layer: Any, names: tuple[str, str], rows: int, columns: int, first_bias: float = 0.0,
               initializer: Any = None) -> list[Tensor]:
    return [layer.add_weight(names[0], [rows, columns], initializer=initializer),
            layer.add_weight(names[1], [columns], initializer=tf.constant_initializer(first_bias))]
