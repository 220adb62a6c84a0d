"""The cell that reads a memory through attention mechanisms after every step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.framework import with_same_shape
from graphrt.legacy.contrib.rnn.base import RNNCell, check_cell
from graphrt.legacy.contrib.seq2seq.attention import AttentionMechanism, projection
from graphrt.legacy.contrib.tensors import Nest, Tensor, size_of, width_of


class AttentionWrapperState(NamedTuple):
    cell_state: Nest
    attention: Tensor
    time: Tensor
    alignments: Nest
    alignment_history: Nest
    attention_state: Nest

    def clone(self, **fields: Nest) -> AttentionWrapperState:
        """A copy with some fields replaced by values of the same shape."""

        def checked(old: Any, new: Any) -> Any:
            return with_same_shape(old, new) if old is not new and tf.is_tensor(old) and tf.is_tensor(new) else new

        return tf.nest.map_structure(checked, self, self._replace(**fields))


def attend(attention_mechanism: Any, cell_output: Tensor, attention_state: Nest,
           attention_layer: Any) -> tuple[Tensor, Tensor, Nest]:
    """(what was read, the weights that it was read with, the mechanism's next state)"""
    weights, state = attention_mechanism(cell_output, state=attention_state)
    read = tf.linalg.matvec(attention_mechanism.values, weights, transpose_a=True)
    return read if attention_layer is None else attention_layer(tf.concat([cell_output, read], 1)), weights, state


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


class AttentionWrapper(RNNCell):
    """Given a list of mechanisms, the state holds a tuple wherever it would hold one mechanism's value."""

    def __init__(self, cell: Any, attention_mechanism: Any, attention_layer_size: Any = None,
                 alignment_history: bool = False, cell_input_fn: Any = None, output_attention: bool = True,
                 initial_cell_state: Nest = None, name: str | None = None, attention_layer: Any = None,
                 attention_fn: Any = None, dtype: Any = None) -> None:
        super().__init__(name=name, dtype=dtype)
        mechanisms = _listed(attention_mechanism)
        if not all(isinstance(mechanism, AttentionMechanism) for mechanism in mechanisms):
            raise TypeError(f"Expected an AttentionMechanism or a list of them, but found {attention_mechanism!r}.")
        self._cell, self._attention_mechanisms = check_cell(cell), mechanisms
        self._is_multi = isinstance(attention_mechanism, list | tuple)
        self._attention_layers = self._make_layers(attention_layer_size, attention_layer)
        self._attention_layer_size = sum(map(self._width_read, mechanisms, self._layers_or_none))
        self._cell_input_fn = cell_input_fn or (lambda inputs, attention: tf.concat([inputs, attention], -1))
        self._attention_fn, self._output_attention = attention_fn or attend, output_attention
        self._alignment_history = alignment_history
        # Past Keras's __setattr__, which would swap the state's tuples for its own kind.
        object.__setattr__(self, "_initial_cell_state", initial_cell_state)

    def _make_layers(self, sizes: Any, layers: Any) -> list[Any] | None:
        if sizes is None and layers is None:
            return None
        if sizes is not None and layers is not None:
            raise InputError("Give attention_layer_size or attention_layer, not both.")
        given, mechanisms = _listed(layers if sizes is None else sizes), self._attention_mechanisms
        if len(given) != len(mechanisms):
            raise InputError(f"There are {len(mechanisms)} attention mechanisms but {len(given)} attention layers.")
        if sizes is None:
            return given
        return [projection("attention_layer", size, each.dtype) for size, each in zip(given, mechanisms, strict=True)]

    @property
    def _layers_or_none(self) -> list[Any]:
        return self._attention_layers or [None] * len(self._attention_mechanisms)

    def _width_read(self, mechanism: Any, layer: Any) -> int:
        depth = width_of(mechanism.values.shape)
        return depth if layer is None else width_of(layer.compute_output_shape([None, self._cell.output_size + depth]))

    def _item_or_tuple(self, values: Iterable[Any]) -> Any:
        return tuple(values) if self._is_multi else next(iter(values))

    def _same_batch_as_memory(self, tensors: Nest, batch_size: Any) -> Nest:
        why = ("AttentionWrapper's batch size differs from its memory's. For beam search, pass the memory, its lengths "
               "and the initial state through seq2seq.tile_batch, and batch_size * beam_width to zero_state.")
        checks = [tf.assert_equal(batch_size, each.batch_size, message=why) for each in self._attention_mechanisms]
        with tf.control_dependencies(checks):
            return tf.nest.map_structure(tf.identity, tensors)

    def _state(
        self, cell_state: Nest, attention: Any, time: Any, per_mechanism: Iterable[Any]
    ) -> AttentionWrapperState:
        """`per_mechanism` gives (alignments, history, state) for each."""
        fields = map(self._item_or_tuple, zip(*per_mechanism, strict=True))
        return AttentionWrapperState(cell_state, attention, time, *fields)

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        sizes = [(each.alignments_size, each.alignments_size if self._alignment_history else (), each.state_size)
                 for each in self._attention_mechanisms]
        return self._state(self._cell.state_size, self._attention_layer_size, tf.TensorShape([]), sizes)

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        def start(mechanism: Any) -> tuple[Tensor, Any, Nest]:
            weights = mechanism.initial_alignments(batch_size, dtype)
            history = self._alignment_history and tf.TensorArray(dtype, 0, True, element_shape=weights.shape)
            return weights, history or (), mechanism.initial_state(batch_size, dtype)

        with tf.name_scope(f"{type(self).__name__}ZeroState"):
            inner = self._initial_cell_state
            if inner is None:
                inner = self._cell.get_initial_state(batch_size=batch_size, dtype=dtype)
            return self._state(self._same_batch_as_memory(inner, batch_size),
                               tf.zeros([batch_size, self._attention_layer_size], dtype), tf.constant(0),
                               map(start, self._attention_mechanisms))

    def call(self, inputs: Nest, state: AttentionWrapperState) -> tuple[Tensor, AttentionWrapperState]:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(f"The state must be an AttentionWrapperState, but is a {type(state).__name__}. "
                            "Use cell.zero_state(batch_size, dtype).clone(cell_state=encoder_state).")
        output, inner = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        query = self._same_batch_as_memory(output, size_of(output, 0))
        carried = state.alignment_history, state.attention_state
        reads, per_mechanism = [], []
        for index, mechanism in enumerate(self._attention_mechanisms):
            history, previous = (field[index] if self._is_multi else field for field in carried)
            read, weights, following = self._attention_fn(mechanism, query, previous, self._layers_or_none[index])
            reads.append(read)
            per_mechanism.append((weights, history.write(state.time, weights) if self._alignment_history else (),
                                  following))
        state = self._state(inner, tf.concat(reads, 1), state.time + 1, per_mechanism)
        return state.attention if self._output_attention else query, state
