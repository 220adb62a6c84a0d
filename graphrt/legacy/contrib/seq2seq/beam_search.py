"""Beam search, with the length and coverage penalties of arXiv:1609.08144.

Between steps, tensors are [batch, beam, ...]. The cell sees them as [batch * beam, ...].
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.rnn.base import check_cell
from graphrt.legacy.contrib.seq2seq.attention_wrapper import AttentionWrapperState
from graphrt.legacy.contrib.seq2seq.decoding import Decoder
from graphrt.legacy.contrib.seq2seq.helpers import embedder
from graphrt.legacy.contrib.tensors import Nest, Tensor, size_of, with_rank


class BeamSearchDecoderState(NamedTuple):
    cell_state: Nest
    log_probs: Tensor
    finished: Tensor
    lengths: Tensor
    accumulated_attention_probs: Tensor


class BeamSearchDecoderOutput(NamedTuple):
    scores: Tensor
    predicted_ids: Tensor
    parent_ids: Tensor


class FinalBeamSearchDecoderOutput(NamedTuple):
    predicted_ids: Tensor
    beam_search_decoder_output: BeamSearchDecoderOutput


def _regroup(tensor: Tensor, old_axes: int, sizes: list[Any]) -> Tensor:
    """Replaces the first `old_axes` axes with `sizes`, and keeps what is known of the shape."""
    if tensor.shape.ndims is None or tensor.shape.ndims < old_axes:
        raise InputError(f"Beam search needs tensors of known rank with a batch axis, but found shape {tensor.shape}.")
    return tf.reshape(tensor, [*sizes, *(size_of(tensor, axis) for axis in range(old_axes, tensor.shape.ndims))])


def tile_batch(t: Nest, multiplier: int, name: str | None = None) -> Nest:
    """Repeats each entry of the batch: a, a, b, b."""

    def repeat(value: Any) -> Tensor:
        tensor = tf.convert_to_tensor(value)
        batch = size_of(tensor, 0)
        copies = tf.tile(_regroup(tensor, 1, [batch, 1]), [1, multiplier] + [1] * (tensor.shape.ndims - 1))
        return _regroup(copies, 2, [batch * multiplier])

    with tf.name_scope(name, "tile_batch"):
        return tf.nest.map_structure(repeat, t)


def _ancestors(parent_ids: Tensor, lengths: Tensor) -> Tensor:
    """For [time, batch, beam] parents: which beam each final beam was at each time. `lengths` is [batch]."""
    steps, batch, width = tf.unstack(tf.shape(parent_ids), 3)

    def one_back(later: tuple[Tensor, Tensor], now: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        (_, beams), (time, parents) = later, now
        live = (time < lengths)[:, None]
        return beams, tf.where_v2(live, tf.gather(parents, beams, batch_dims=1), beams)

    last = tf.broadcast_to(tf.range(width), [batch, width])
    last.set_shape([None, None])
    beams, _ = tf.scan(one_back, (tf.range(steps), parent_ids), (last, last), reverse=True, back_prop=False)
    return beams


def gather_tree(step_ids: Tensor, parent_ids: Tensor, max_sequence_lengths: Tensor, end_token: Tensor,
                name: str | None = None) -> Tensor:
    """The tokens of each final beam, [time, batch, beam], with end_token from its end on."""
    with tf.name_scope(name, "GatherTree"):
        step_ids, parent_ids = with_rank(step_ids, 3, "step_ids"), with_rank(parent_ids, 3, "parent_ids", tf.int32)
        lengths = with_rank(max_sequence_lengths, 1, "max_sequence_lengths", tf.int32)
        tokens = tf.gather(step_ids, _ancestors(parent_ids, lengths), batch_dims=2)
        ended = tf.cumsum(tf.cast(tf.equal(tokens, end_token), tf.int32)) > 0
        too_late = tf.range(tf.shape(tokens)[0])[:, None, None] >= lengths[:, None]
        return tf.ensure_shape(tf.where_v2(ended | too_late, end_token, tokens), step_ids.shape)


def _map_batched(function: Any, state: Nest, min_rank: int) -> Nest:
    """Leaves alone what has no row for each beam: counters and TensorArrays."""

    def apply(part: Any) -> Any:
        return part if isinstance(part, tf.TensorArray) or part.shape.ndims in range(min_rank) else function(part)

    return tf.nest.map_structure(apply, state)


def _attention_paid(cell_state: Nest) -> Tensor:
    levels = [cell_state, *cell_state] if isinstance(cell_state, tuple) else []
    attending = [level for level in levels if isinstance(level, AttentionWrapperState)]
    if not attending:
        raise InputError("coverage_penalty_weight needs attention, but the cell has no AttentionWrapper.")
    return tf.reduce_mean([tf.reduce_mean(tf.nest.flatten(level.alignments), 0) for level in attending], 0)


class BeamSearchDecoder(Decoder):
    """`initial_state`, and any attention memory, must have gone through tile_batch."""

    def __init__(self, cell: Any, embedding: Any, start_tokens: Tensor, end_token: Tensor, initial_state: Nest,
                 beam_width: int, output_layer: Any = None, length_penalty_weight: Any = 0.0,
                 coverage_penalty_weight: Any = 0.0, reorder_tensor_arrays: bool = True) -> None:
        self._cell, self._output_layer, self._embedding_fn = check_cell(cell), output_layer, embedder(embedding)
        self._beam_width, self._reorder_tensor_arrays = beam_width, reorder_tensor_arrays
        self._length_penalty_weight, self._coverage_penalty_weight = length_penalty_weight, coverage_penalty_weight
        self._covers = tf.is_tensor(coverage_penalty_weight) or coverage_penalty_weight != 0
        self._end_token = with_rank(end_token, 0, "end_token", tf.int32)
        start_tokens = with_rank(start_tokens, 1, "start_tokens", tf.int32)
        self._rows = size_of(start_tokens, 0)
        self._batch_size = tf.convert_to_tensor(self._rows)
        self._start_tokens = self._split(tile_batch(start_tokens, beam_width))
        self._start_inputs = self._embedding_fn(self._start_tokens)
        self._initial_cell_state = _map_batched(self._split, initial_state, 1)
        self._dtype = tf.nest.flatten(self._initial_cell_state)[0].dtype

    batch_size = property(lambda self: self._batch_size)
    tracks_own_finished = property(lambda self: True)
    output_size = property(lambda self: BeamSearchDecoderOutput(*[tf.TensorShape([self._beam_width])] * 3))
    output_dtype = property(lambda self: BeamSearchDecoderOutput(self._dtype, tf.int32, tf.int32))

    def _split(self, tensor: Tensor) -> Tensor:
        if isinstance(self._rows, int) and not tensor.shape[:1].is_compatible_with([self._rows * self._beam_width]):
            raise InputError(f"Expected {self._rows} x {self._beam_width} rows (batch x beam), but found shape "
                             f"{tensor.shape}. Pass the initial state through tf.contrib.seq2seq.tile_batch.")
        return _regroup(tensor, 1, [self._rows, self._beam_width])

    def _merge(self, tensor: Tensor) -> Tensor:
        return _regroup(tensor, 2, [self._rows * self._beam_width])

    def initialize(self, name: str | None = None) -> tuple[Tensor, Nest, Nest]:
        # All beams start alike, so all but the first are ruled out.
        spare = tf.zeros_like(self._start_tokens) < tf.range(self._beam_width)
        log_probs = tf.where_v2(spare, tf.constant(-math.inf, self._dtype), tf.constant(0, self._dtype))
        coverage = _attention_paid(self._initial_cell_state) if self._covers else ()
        state = BeamSearchDecoderState(self._initial_cell_state, log_probs, spare, tf.zeros_like(spare, tf.int64),
                                       coverage)
        return spare, self._start_inputs, state

    def _rank(self, log_probs: Tensor, lengths: Tensor, coverage: Tensor, finished: Tensor) -> Tensor:
        scores = log_probs / ((5 + tf.cast(lengths, self._dtype)) / 6) ** self._length_penalty_weight
        if not self._covers:
            return scores
        shortfall = tf.log(tf.where_v2(coverage > 0, tf.minimum(coverage, 1), 1))
        penalty = tf.reduce_sum(shortfall, 2) * tf.cast(finished, self._dtype) * self._coverage_penalty_weight
        return scores + penalty[..., None]

    def _choose(self, logits: Tensor, cell_state: Nest,
                state: BeamSearchDecoderState) -> tuple[BeamSearchDecoderOutput, BeamSearchDecoderState]:
        """Scores every token after every beam, and keeps the best."""
        vocabulary, done = size_of(logits, 2), state.finished[..., None]
        is_end = tf.equal(tf.range(vocabulary), self._end_token)
        only_end = tf.where_v2(is_end, tf.constant(0, self._dtype), self._dtype.min)
        log_probs = state.log_probs[..., None] + tf.where_v2(done, only_end, tf.nn.log_softmax(logits))
        coverage = state.accumulated_attention_probs
        if self._covers:
            coverage += _attention_paid(cell_state) * tf.cast(~done, self._dtype)
        lengths = state.lengths[..., None] + tf.cast(~(done | is_end), tf.int64)
        candidates = [self._rows, self._beam_width * vocabulary]
        scores, best = tf.nn.top_k(tf.reshape(self._rank(log_probs, lengths, coverage, state.finished), candidates),
                                   self._beam_width)
        parents, tokens = best // vocabulary, best % vocabulary

        def inherit(tensor: Tensor) -> Tensor:
            return tf.gather(tensor, parents, batch_dims=1)

        was_done = inherit(state.finished)
        return BeamSearchDecoderOutput(scores, tokens, parents), BeamSearchDecoderState(
            cell_state=_map_batched(inherit, cell_state, 2),
            log_probs=tf.gather(tf.reshape(log_probs, candidates), best, batch_dims=1),
            finished=was_done | tf.equal(tokens, self._end_token),
            lengths=inherit(state.lengths) + tf.cast(~was_done, tf.int64),
            accumulated_attention_probs=inherit(coverage) if self._covers else ())

    def step(self, time: Tensor, inputs: Nest, state: Nest, name: str | None = None) -> tuple[Nest, Nest, Nest, Tensor]:
        with tf.name_scope(name, "BeamSearchDecoderStep"):
            stepped = self._cell(*_map_batched(self._merge, (inputs, state.cell_state), 2))
            outputs, cell_state = _map_batched(self._split, stepped, 1)
            logits = outputs if self._output_layer is None else self._output_layer(outputs)
            chosen, following = self._choose(logits, cell_state, state)
            for old, new in zip(tf.nest.flatten(state), tf.nest.flatten(following), strict=True):
                if tf.is_tensor(new):
                    new.set_shape(old.shape)
            inputs = tf.cond(tf.reduce_all(following.finished), lambda: self._start_inputs,
                             lambda: self._embedding_fn(chosen.predicted_ids))
        return chosen, following, inputs, following.finished

    def finalize(self, outputs: Nest, final_state: Nest, sequence_lengths: Tensor) -> tuple[Nest, Nest]:
        lengths = tf.cast(final_state.lengths, tf.int32)
        longest = tf.reduce_max(lengths, 1)

        def in_beam_order(part: Any) -> Any:
            if not isinstance(part, tf.TensorArray) or not part.element_shape.ndims:
                return part
            shape = part.element_shape
            if isinstance(self._rows, int) and shape.ndims > 1 and shape[:2].is_fully_defined():
                # Programs of this kind go on to call stack(), so the array must stay one.
                tf.logging.warning("As in TensorFlow 1.15, a TensorArray in the state, such as alignment_history, "
                                   "is not put in beam order when its shape and the batch size are both fixed.")
                return part
            history, ancestors = part.stack(), _ancestors(outputs.parent_ids, longest)
            steps = tf.shape(ancestors)[0]
            beams = tf.where_v2(tf.range(steps)[:, None, None] < lengths, ancestors, tf.range(self._beam_width))
            by_beam = tf.reshape(history, [steps, self._rows, self._beam_width, -1])
            return tf.reshape(tf.gather(by_beam, beams, batch_dims=2), tf.shape(history))

        if self._reorder_tensor_arrays:
            final_state = final_state._replace(cell_state=tf.nest.map_structure(in_beam_order, final_state.cell_state))
        tokens = gather_tree(outputs.predicted_ids, outputs.parent_ids, longest, self._end_token)
        return FinalBeamSearchDecoderOutput(tokens, outputs), final_state
