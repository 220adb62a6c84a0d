"""cuDNN's recurrent ops for a machine with no GPU, from ordinary ops.

The flat parameters are laid out as cuDNN 7 did: the matrices of every layer and direction, then their biases. Within
one, the gates' matrices for the input come before those for the state.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from graphrt._patching.missing import unsupported
from graphrt._patching.patches import patch
from graphrt.errors import InputError

_GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}


class _Layout(NamedTuple):
    layers: int
    units: int
    input_size: int
    gates: int
    directions: int
    projected: int

    def matrices(self) -> list[tuple[int, int]]:
        state = self.projected or self.units
        return [
            shape
            for width in [self.input_size, *[state * self.directions] * (self.layers - 1)]
            for _ in range(self.directions)
            for shape in [(self.units, width)] * self.gates + [(self.units, state)] * self.gates
            + [(self.projected, self.units)] * bool(self.projected)
        ]

    def sizes(self) -> list[int]:
        biases = 2 * self.gates * self.layers * self.directions
        return [rows * columns for rows, columns in self.matrices()] + [self.units] * biases

    def split(self, params: tf.Tensor) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        parts, matrices = tf.split(tf.reshape(params, [sum(self.sizes())]), self.sizes()), self.matrices()
        return list(map(tf.reshape, parts, matrices)), parts[len(matrices):]


def _layout(
    num_layers: Any, num_units: Any, input_size: Any, rnn_mode: str = "lstm", input_mode: str = "linear_input",
    direction: str = "unidirectional", num_proj: int | None = 0, **_: object,
) -> _Layout:
    sizes = [tf.get_static_value(tf.dimension_value(size)) for size in (num_layers, num_units, input_size)]
    if any(size is None for size in sizes):
        raise InputError("With no GPU, a cuDNN RNN needs static sizes for its input's last axis and for its state.")
    layers, units, width = map(int, sizes)
    if input_mode == "skip_input" or (input_mode == "auto_select" and units == width):
        raise unsupported(f"A cuDNN RNN with input_mode={input_mode!r} and no GPU", "Use input_mode='linear_input'.")
    return _Layout(layers, units, width, _GATES[rnn_mode], 2 if direction == "bidirectional" else 1, num_proj or 0)


def _params_size(S: tf.DType, name: str | None = None, **settings: Any) -> tf.Tensor:
    return tf.constant([sum(_layout(**settings).sizes())], S, name=name)


def _to_canonical(params: tf.Tensor, **settings: Any) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
    return _layout(**settings).split(params)


def _to_params(weights: Sequence[tf.Tensor], biases: Sequence[tf.Tensor], **_: object) -> tf.Tensor:
    return tf.concat([tf.reshape(part, [-1]) for part in (*weights, *biases)], 0)


def run(
    input: tf.Tensor, input_h: tf.Tensor, input_c: tf.Tensor, params: tf.Tensor, *, rnn_mode: str = "lstm",
    direction: str = "unidirectional", is_training: bool = True, dropout: float = 0.0, seed2: int | None = 0,
    sequence_lengths: tf.Tensor | None = None, time_major: bool = True, **settings: Any,
) -> tuple[tf.Tensor, ...]:
    """The op CudnnRNN: the outputs, the last h, the last c, and a reserve space that is empty here."""
    arrange = tf.convert_to_tensor if time_major else functools.partial(tf.transpose, perm=[1, 0, 2])
    sequence, all_h = arrange(input), tf.unstack(arrange(input_h))
    all_c = tf.unstack(arrange(input_c)) if rnn_mode == "lstm" else all_h
    directions = 2 if direction == "bidirectional" else 1
    layout = _layout(
        len(all_h) // directions, all_c[0].shape[-1], sequence.shape[-1], rnn_mode, direction=direction, **settings
    )
    matrices, biases = layout.split(params)
    steps, batch = tf.unstack(tf.shape(sequence)[:2])
    lengths = tf.fill([batch], steps) if sequence_lengths is None else tf.cast(sequence_lengths, tf.int32)
    backwards = functools.partial(tf.reverse_sequence, seq_lengths=lengths, seq_axis=0, batch_axis=1)
    for layer in range(layout.layers):
        if layer and is_training and dropout:
            sequence = tf.nn.dropout(sequence, rate=dropout, seed=layer + seed2 if seed2 else None)
        outputs = []
        for index, order in enumerate((tf.identity, backwards)[:directions], layer * directions):
            own = [parts[index * len(parts) // len(all_h):][:len(parts) // len(all_h)] for parts in (matrices, biases)]
            output, h, c = _one_way(rnn_mode, order(sequence), all_h[index], all_c[index], lengths, *own)
            all_h[index], all_c[index] = h, c if rnn_mode == "lstm" else h
            outputs.append(order(output))
        sequence = tf.concat(outputs, 2)
    empty = tf.zeros([0], sequence.dtype)
    return arrange(sequence), arrange(tf.stack(all_h)), arrange(tf.stack(all_c)) if rnn_mode == "lstm" else empty, empty


def _one_way(
    mode: str, sequence: tf.Tensor, h: tf.Tensor, c: tf.Tensor, lengths: tf.Tensor, matrices: list[tf.Tensor],
    biases: list[tf.Tensor],
) -> tuple[tf.Tensor, ...]:
    gates = _GATES[mode]
    for_input, for_state = (tf.transpose(tf.concat(matrices[start:start + gates], 0)) for start in (0, gates))
    input_bias, state_bias = (tf.concat(biases[start:start + gates], 0) for start in (0, gates))

    def step(state: tuple[tf.Tensor, ...], now: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, ...]:
        (h, c), (from_input, is_live) = state, now
        from_state, new_c = tf.matmul(h, for_state) + state_bias, c
        if mode == "lstm":
            admit, keep, candidate, emit = tf.split(from_input + from_state, 4, 1)
            new_c = tf.sigmoid(keep) * c + tf.sigmoid(admit) * tf.tanh(candidate)
            new_h = tf.sigmoid(emit) * tf.tanh(new_c)
            if len(matrices) > 2 * gates:
                new_h = tf.matmul(new_h, matrices[-1], transpose_b=True)
        elif mode == "gru":
            reset, keep, _ = tf.split(tf.sigmoid(from_input + from_state), 3, 1)
            candidate = tf.tanh(tf.split(from_input, 3, 1)[2] + reset * tf.split(from_state, 3, 1)[2])
            new_h = keep * h + (1 - keep) * candidate
        else:
            new_h = (tf.tanh if mode == "rnn_tanh" else tf.nn.relu)(from_input + from_state)
        return tuple(tf.ensure_shape(tf.where(is_live, new, old), old.shape) for new, old in ((new_h, h), (new_c, c)))

    is_live = tf.range(tf.shape(sequence)[0])[:, None] < lengths
    every_h, every_c = tf.scan(step, (tf.tensordot(sequence, for_input, 1) + input_bias, is_live), (h, c))
    return every_h * tf.cast(is_live[..., None], every_h.dtype), every_h[-1], every_c[-1]


def _run_v2(**arguments: Any) -> tuple[tf.Tensor, ...]:
    *results, empty = run(**arguments)
    return *results, empty, empty


def _on_any_device(function: Callable[..., object]) -> Callable[..., object]:
    def call(**arguments: object) -> object:
        with tf.device(None):  # The caller asks for /gpu:0.
            return function(**arguments)

    return call


def use_on_cpu(cudnn_rnn_ops: ModuleType) -> None:
    if tf.config.list_physical_devices("GPU"):
        return
    stand_ins: dict[str, Callable[..., object]] = {
        "cudnn_rnn": run, "cudnn_rnnv2": _run_v2, "cudnn_rnnv3": _run_v2, "cudnn_rnn_params_size": _params_size,
        "cudnn_rnn_params_to_canonical": _to_canonical, "cudnn_rnn_params_to_canonical_v2": _to_canonical,
        "cudnn_rnn_canonical_to_params": _to_params, "cudnn_rnn_canonical_to_params_v2": _to_params,
    }
    ops = SimpleNamespace(**{name: _on_any_device(function) for name, function in stand_ins.items()})
    patch(cudnn_rnn_ops, "gen_cudnn_rnn_ops", ops, why="cuDNN's kernels need a GPU, and this machine has none.")
