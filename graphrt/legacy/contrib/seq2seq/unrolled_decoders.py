"""legacy_seq2seq's decoders. Inputs and outputs are lists with one tensor a step."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.rnn.base import additive_read, attention_keys, linear
from graphrt.legacy.contrib.tensors import Nest, Tensor, width_of

Decoded = tuple[list[Tensor], Nest]


def greedy_feedback(embedding: Tensor, output_projection: Any = None,
                    update_embedding: bool = True) -> Callable[[Tensor, int], Tensor]:
    """A loop function that embeds the likeliest token of the last output."""

    def feed_back(output: Tensor, _: int) -> Tensor:
        logits = output if output_projection is None else tf.nn.xw_plus_b(output, *output_projection)
        vector = tf.nn.embedding_lookup(embedding, tf.argmax(logits, 1))
        return vector if update_embedding else tf.stop_gradient(vector)

    return feed_back


def _unroll(step: Any, inputs: Iterable[Tensor], state: Nest, loop_function: Any) -> Decoded:
    outputs: list[Tensor] = []
    for given in inputs:
        if outputs:
            tf.get_variable_scope().reuse_variables()
            if loop_function is not None:
                with tf.variable_scope("loop_function"):
                    given = loop_function(outputs[-1], len(outputs))
        output, state = step(given, state)
        outputs.append(output)
    return outputs, state


def rnn_decoder(decoder_inputs: Iterable[Tensor], initial_state: Nest, cell: Any, loop_function: Any = None,
                scope: Any = None) -> Decoded:
    """With a loop_function(last output, step), only the first input is used."""
    with tf.variable_scope(scope or "rnn_decoder"):
        return _unroll(cell, decoder_inputs, initial_state, loop_function)


def attention_decoder(decoder_inputs: list[Tensor], initial_state: Nest, attention_states: Tensor, cell: Any,
                      output_size: int | None = None, num_heads: int = 1, loop_function: Any = None, dtype: Any = None,
                      scope: Any = None, initial_state_attention: bool = False) -> Decoded:
    """The decoder of arXiv:1412.7449: what the heads read goes into both the output and the next input."""
    if not decoder_inputs or num_heads < 1:
        raise InputError(f"Expected at least one input and one head, but found {len(decoder_inputs)} and {num_heads}.")
    memory, depth = attention_states, width_of(attention_states.shape)

    with tf.variable_scope(scope or "attention_decoder", dtype=dtype) as variables:
        heads = [(attention_keys(memory, tf.get_variable(f"AttnW_{head}", [1, 1, depth, depth])),
                  tf.get_variable(f"AttnV_{head}", [depth])) for head in range(num_heads)]

        def read(state: Nest) -> list[Tensor]:
            found = []
            for head, (keys, weights) in enumerate(heads):
                # The first step is the second reader if initial_state_attention is on.
                with tf.variable_scope(f"Attention_{head}", reuse=has_read or None):
                    found.append(additive_read(memory, keys, linear(state, depth), weights))
            return found

        def step(given: Tensor, carried: Nest) -> tuple[Tensor, Nest]:
            state, found = carried
            output, state = cell(linear([tf.cast(given, variables.dtype), found], width_of(given.shape)), state)
            found = read(state)
            with tf.variable_scope("AttnOutputProjection"):
                return linear([output, found], output_size or cell.output_size), (state, found)

        has_read = False
        nothing = tf.zeros([tf.shape(decoder_inputs[0])[0], depth], variables.dtype)
        first = read(initial_state) if initial_state_attention else [nothing] * num_heads
        has_read = initial_state_attention
        outputs, (state, _) = _unroll(step, decoder_inputs, (initial_state, first), loop_function)
    return outputs, state


def check_projection(output_projection: Any, num_symbols: int) -> None:
    if output_projection is not None:
        shapes = [tf.convert_to_tensor(part).shape for part in output_projection]
        if not all(shape[-1:].is_compatible_with([num_symbols]) for shape in shapes):
            raise InputError(f"output_projection must be (weights, biases) for {num_symbols} symbols, but its shapes "
                             f"are {shapes[0]} and {shapes[1]}.")


def _embedded(ids: Iterable[Tensor], shape: list[int], output_projection: Any, feed_previous: bool,
              update: bool) -> tuple[list[Tensor], Any]:
    """The embedded inputs and the loop function."""
    check_projection(output_projection, shape[0])
    table = tf.get_variable("embedding", shape)
    feedback = greedy_feedback(table, output_projection, update) if feed_previous else None
    return [tf.nn.embedding_lookup(table, step) for step in ids], feedback


def embedding_rnn_decoder(decoder_inputs: list[Tensor], initial_state: Nest, cell: Any, num_symbols: int,
                          embedding_size: int, output_projection: Any = None, feed_previous: bool = False,
                          update_embedding_for_previous: bool = True, scope: Any = None) -> Decoded:
    with tf.variable_scope(scope or "embedding_rnn_decoder"):
        vectors, feedback = _embedded(decoder_inputs, [num_symbols, embedding_size], output_projection, feed_previous,
                                      update_embedding_for_previous)
        return rnn_decoder(vectors, initial_state, cell, feedback)


def embedding_attention_decoder(decoder_inputs: list[Tensor], initial_state: Nest, attention_states: Tensor, cell: Any,
                                num_symbols: int, embedding_size: int, num_heads: int = 1,
                                output_size: int | None = None, output_projection: Any = None,
                                feed_previous: bool = False, update_embedding_for_previous: bool = True,
                                dtype: Any = None, scope: Any = None, initial_state_attention: bool = False) -> Decoded:
    with tf.variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        vectors, feedback = _embedded(decoder_inputs, [num_symbols, embedding_size], output_projection, feed_previous,
                                      update_embedding_for_previous)
        return attention_decoder(vectors, initial_state, attention_states, cell, output_size, num_heads, feedback,
                                 initial_state_attention=initial_state_attention)
