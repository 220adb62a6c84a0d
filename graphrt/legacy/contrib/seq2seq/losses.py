"""Weighted cross-entropy over sequences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor, with_rank


def sequence_loss(logits: Tensor, targets: Tensor, weights: Tensor, average_across_timesteps: bool = True,
                  average_across_batch: bool = True, sum_over_timesteps: bool = False, sum_over_batch: bool = False,
                  softmax_loss_function: Any = None, name: str | None = None) -> Tensor:
    """For [batch, time, classes] logits. "average" divides by the sum of the weights, "sum" by how many are not 0."""
    if (average_across_timesteps and sum_over_timesteps) or (average_across_batch and sum_over_batch):
        raise InputError("An axis cannot be both averaged and summed: with sum_over_timesteps=True pass "
                         "average_across_timesteps=False, and likewise for the batch.")
    averaged = [axis for axis, wanted in enumerate((average_across_batch, average_across_timesteps)) if wanted]
    summed = [axis for axis, wanted in enumerate((sum_over_batch, sum_over_timesteps)) if wanted]
    with tf.name_scope(name, "sequence_loss"):
        logits, targets = with_rank(logits, 3, "logits"), with_rank(targets, 2, "targets")
        weights = with_rank(weights, 2, "weights")
        losses = (softmax_loss_function or tf.nn.sparse_softmax_cross_entropy_with_logits)(
            labels=tf.reshape(targets, [-1]), logits=tf.reshape(logits, [-1, tf.shape(logits)[2]]))
        losses *= tf.reshape(weights, [-1])
        if len(averaged) == 2:
            return tf.div_no_nan(tf.reduce_sum(losses), tf.reduce_sum(weights))
        losses = tf.reshape(losses, tf.shape(logits)[:2])
        axes = averaged or summed  # As in 1.15, a sum is dropped when the other axis is averaged.
        if not axes:
            return losses
        shares = weights if averaged else tf.cast(tf.not_equal(weights, 0), losses.dtype)
        return tf.div_no_nan(tf.reduce_sum(losses, axes), tf.reduce_sum(shares, axes))


def _cross_entropy(labels: Tensor, logits: Tensor) -> Tensor:
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=tf.reshape(labels, [-1]), logits=logits)


def sequence_loss_by_example(logits: Sequence[Tensor], targets: Sequence[Tensor], weights: Sequence[Tensor],
                             average_across_timesteps: bool = True, softmax_loss_function: Any = None,
                             name: str | None = None) -> Tensor:
    """The log-perplexity of each sequence in the batch, from lists with one tensor a step."""
    if not len(logits) == len(targets) == len(weights):
        raise InputError("logits, targets and weights need one entry for each step, but have "
                         f"{len(logits)}, {len(targets)} and {len(weights)}.")
    loss = softmax_loss_function or _cross_entropy
    with tf.name_scope(name, "sequence_loss_by_example"):
        total = tf.add_n([loss(labels=targets[t], logits=logits[t]) * weights[t] for t in range(len(logits))])
        return total / (tf.add_n(list(weights)) + 1e-12) if average_across_timesteps else total


def sequence_loss_of_lists(logits: Sequence[Tensor], targets: Sequence[Tensor], weights: Sequence[Tensor],
                           average_across_timesteps: bool = True, average_across_batch: bool = True,
                           softmax_loss_function: Any = None, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "sequence_loss"):
        each = sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
        total = tf.reduce_sum(each)
        return total / tf.cast(tf.shape(targets[0])[0], total.dtype) if average_across_batch else total


def model_with_buckets(encoder_inputs: list[Tensor], decoder_inputs: list[Tensor], targets: list[Tensor],
                       weights: list[Tensor], buckets: Sequence[tuple[int, int]], seq2seq: Callable[..., Any],
                       softmax_loss_function: Any = None, per_example_loss: bool = False,
                       name: str | None = None) -> tuple[list[Any], list[Tensor]]:
    """Builds the model once for each (input length, output length), all on the same variables."""
    longest_in, longest_out = buckets[-1]
    if len(encoder_inputs) < longest_in or min(len(targets), len(weights)) < longest_out:
        raise InputError(f"The last bucket needs {longest_in} encoder inputs and {longest_out} targets and weights, "
                         f"but there are {len(encoder_inputs)}, {len(targets)} and {len(weights)}.")
    loss: Any = sequence_loss_by_example if per_example_loss else sequence_loss_of_lists
    outputs: list[Any] = []
    losses = []
    with tf.name_scope(name, "model_with_buckets"):
        for reads, writes in buckets:
            with tf.variable_scope(tf.get_variable_scope(), reuse=bool(outputs) or None):
                logits, _ = seq2seq(encoder_inputs[:reads], decoder_inputs[:writes])
                losses.append(loss(logits, targets[:writes], weights[:writes],
                                   softmax_loss_function=softmax_loss_function))
            outputs.append(logits)
    return outputs, losses
