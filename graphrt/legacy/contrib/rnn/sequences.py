"""Runs cells over whole sequences: bidirectional stacks and the "fused" interface."""

from __future__ import annotations

import abc
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Nest, Tensor


def _stack(run_level: Callable[..., Any], inputs: Nest, scope: Any, cells_fw: Sequence[Any], cells_bw: Sequence[Any],
           *initial_states: Sequence[Nest] | None) -> tuple[Nest, Nest, Nest]:
    columns = [cells_fw, cells_bw, *([None] * len(cells_fw) if given is None else given for given in initial_states)]
    lengths = [len(column) for column in columns]
    if len(set(lengths)) > 1 or not cells_fw:
        raise InputError("cells_fw, cells_bw and the initial states need one entry for each level, and at least one "
                         f"level, but their lengths are {lengths}.")
    finals = []
    with tf.variable_scope(scope or "stack_bidirectional_rnn"):
        for depth, level in enumerate(zip(*columns, strict=True)):
            with tf.variable_scope(f"cell_{depth}"):
                inputs, *states = run_level(inputs, *level)
            finals.append(states)
    forward, backward = zip(*finals, strict=True)
    return inputs, forward, backward


def stack_bidirectional_rnn(cells_fw: Any, cells_bw: Any, inputs: Any, initial_states_fw: Any = None,
                            initial_states_bw: Any = None, dtype: Any = None, sequence_length: Tensor = None,
                            scope: Any = None) -> tuple[Nest, Nest, Nest]:
    """Each level reads both directions of the level below. `inputs` is a list with one tensor a step."""

    def run_level(below: Any, forward: Any, backward: Any, *states: Nest) -> Any:
        return tf.nn.static_bidirectional_rnn(forward, backward, below, *states, dtype=dtype,
                                              sequence_length=sequence_length, scope=tf.get_variable_scope())

    return _stack(run_level, inputs, scope, cells_fw, cells_bw, initial_states_fw, initial_states_bw)


def stack_bidirectional_dynamic_rnn(cells_fw: Any, cells_bw: Any, inputs: Tensor, initial_states_fw: Any = None,
                                    initial_states_bw: Any = None, dtype: Any = None, sequence_length: Tensor = None,
                                    parallel_iterations: int | None = None, time_major: bool = False,
                                    scope: Any = None, swap_memory: bool = False) -> tuple[Nest, Nest, Nest]:
    """The same for one tensor of shape [batch, time, features]."""

    def run_level(below: Tensor, forward: Any, backward: Any, *states: Nest) -> Any:
        outputs, finals = tf.nn.bidirectional_dynamic_rnn(
            forward, backward, below, sequence_length, *states, dtype=dtype, parallel_iterations=parallel_iterations,
            swap_memory=swap_memory, time_major=time_major)
        return tf.concat(outputs, 2), *finals

    return _stack(run_level, inputs, scope, cells_fw, cells_bw, initial_states_fw, initial_states_bw)


class FusedRNNCell(abc.ABC):
    """Maps a time-major sequence (a tensor, or a list of steps) to its outputs and the final state."""

    @abc.abstractmethod
    def __call__(self, inputs: Any, initial_state: Nest = None, dtype: Any = None, sequence_length: Tensor = None,
                 scope: Any = None) -> tuple[Any, Nest]: ...


class FusedRNNCellAdaptor(FusedRNNCell):
    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell, self._use_dynamic_rnn = cell, use_dynamic_rnn

    def __call__(self, inputs: Any, initial_state: Nest = None, dtype: Any = None, sequence_length: Tensor = None,
                 scope: Any = None) -> tuple[Any, Nest]:
        options = {"initial_state": initial_state, "dtype": dtype, "sequence_length": sequence_length, "scope": scope}
        sequence = tf.convert_to_tensor(inputs)
        if self._use_dynamic_rnn:
            outputs, state = tf.nn.dynamic_rnn(self._cell, sequence, time_major=True, **options)
        else:
            outputs, state = tf.nn.static_rnn(self._cell, tf.unstack(sequence), **options)
        outputs = tf.convert_to_tensor(outputs)
        return tf.unstack(outputs, len(inputs)) if isinstance(inputs, list) else outputs, state


class TimeReversedFusedRNN(FusedRNNCell):
    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def __call__(self, inputs: Any, initial_state: Nest = None, dtype: Any = None, sequence_length: Tensor = None,
                 scope: Any = None) -> tuple[Any, Nest]:
        def flip(sequence: Any) -> Any:
            if sequence_length is None or isinstance(sequence, list):
                return sequence[::-1]
            return tf.reverse_sequence(sequence, sequence_length, seq_axis=0, batch_axis=1)

        outputs, state = self._cell(flip(inputs), initial_state=initial_state, dtype=dtype,
                                    sequence_length=sequence_length, scope=scope)
        return flip(outputs), state
