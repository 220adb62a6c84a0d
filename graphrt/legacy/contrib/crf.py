"""A linear-chain conditional random field. Scores are [batch, time, tags]; transitions are [from, to]."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.legacy.contrib.tensors import Tensor, swap_batch_and_time, width_of


def _sum_until(values: Tensor, lengths: Tensor) -> Tensor:
    return tf.reduce_sum(values * tf.sequence_mask(lengths, tf.shape(values)[1], values.dtype), 1)


def crf_unary_score(tag_indices: Tensor, sequence_lengths: Tensor, inputs: Tensor) -> Tensor:
    return _sum_until(tf.gather(inputs, _real_tags(tag_indices, sequence_lengths), batch_dims=2), sequence_lengths)


def crf_binary_score(tag_indices: Tensor, sequence_lengths: Tensor, transition_params: Tensor) -> Tensor:
    tags = _real_tags(tag_indices, sequence_lengths)
    pairs = tags[:, :-1] * tf.shape(transition_params)[1] + tags[:, 1:]
    return _sum_until(tf.gather(tf.reshape(transition_params, [-1]), pairs), tf.convert_to_tensor(sequence_lengths) - 1)


def _real_tags(tags: Tensor, lengths: Tensor) -> Tensor:
    """Zeroes the padding, which may be out of range."""
    tags = tf.cast(tags, tf.int32)
    return tags * tf.sequence_mask(lengths, tf.shape(tags)[1], tf.int32)


def crf_sequence_score(inputs: Tensor, tag_indices: Tensor, sequence_lengths: Tensor,
                       transition_params: Tensor) -> Tensor:
    return (crf_unary_score(tag_indices, sequence_lengths, inputs)
            + crf_binary_score(tag_indices, sequence_lengths, transition_params))


def _forward(combine: Any, scores: Tensor, lengths: Tensor, transitions: Tensor) -> Tensor:
    """[time, batch, tags]: all paths that end in each tag, combined. A row stays the same after its sequence ends."""
    steps, lengths = swap_batch_and_time(tf.convert_to_tensor(scores)), tf.cast(lengths, tf.int32)

    def extend(paths: Tensor, now: tuple[Tensor, Tensor]) -> Tensor:
        time, emitted = now
        longer = combine(paths[:, :, None] + transitions, 1) + emitted
        return tf.where((time > 0) & (time < lengths), longer, paths)

    return tf.scan(extend, (tf.range(tf.shape(steps)[0]), steps), steps[0])


def crf_log_norm(inputs: Tensor, sequence_lengths: Tensor, transition_params: Tensor) -> Tensor:
    """The log of the summed exponentiated scores of all tag sequences; 0 for an empty sequence."""
    total = tf.reduce_logsumexp(_forward(tf.reduce_logsumexp, inputs, sequence_lengths, transition_params)[-1], 1)
    return tf.where(tf.greater(sequence_lengths, 0), total, tf.zeros_like(total))


def crf_multitag_sequence_score(inputs: Tensor, tag_bitmap: Tensor, sequence_lengths: Tensor,
                                transition_params: Tensor) -> Tensor:
    """The same over the tag sequences that `tag_bitmap` allows."""
    allowed = tf.where_v2(tf.cast(tag_bitmap, tf.bool), inputs, -np.inf)
    return crf_log_norm(allowed, sequence_lengths, transition_params)


def crf_log_likelihood(inputs: Tensor, tag_indices: Tensor, sequence_lengths: Tensor,
                       transition_params: Tensor = None) -> tuple[Tensor, Tensor]:
    inputs = tf.convert_to_tensor(inputs)
    if transition_params is None:
        transition_params = tf.get_variable("transitions", [width_of(inputs.shape)] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(potentials: Tensor, transition_params: Tensor, sequence_length: Tensor) -> tuple[Tensor, Tensor]:
    """The best tags [batch, time], 0 beyond each sequence's end, and their score."""
    potentials, lengths = tf.convert_to_tensor(potentials), tf.maximum(tf.cast(sequence_length, tf.int32), 1)
    best = _forward(tf.reduce_max, potentials, lengths, transition_params)
    into = tf.transpose(transition_params)

    def choose(following: Tensor, now: tuple[Tensor, Tensor]) -> Tensor:
        time, paths = now
        onward = tf.where(time + 1 < lengths, paths + tf.gather(into, following), paths)
        return tf.argmax(onward, 1, output_type=tf.int32)

    last = tf.argmax(best[-1], 1, output_type=tf.int32)
    tags = tf.scan(choose, (tf.range(tf.shape(best)[0]), best), last, reverse=True, back_prop=False)
    return tf.ensure_shape(_real_tags(tf.transpose(tags), lengths), potentials.shape[:2]), tf.reduce_max(best[-1], 1)


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[Any], Any]:
    """crf_decode for one sequence [time, tags], in NumPy."""
    score, transitions = np.asarray(score), np.asarray(transition_params)
    best = [score[0]]
    for emitted in score[1:]:
        best.append(emitted + (best[-1][:, None] + transitions).max(0))
    tags = [best[-1].argmax()]
    for paths in best[-2::-1]:
        tags.append((paths + transitions[:, tags[-1]]).argmax())
    return tags[::-1], best[-1].max()
