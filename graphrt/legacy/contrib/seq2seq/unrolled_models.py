"""legacy_seq2seq's encoder-decoder pairs. The scope names are those in old checkpoints."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.rnn.wrappers import EmbeddingWrapper, OutputProjectionWrapper
from graphrt.legacy.contrib.seq2seq.unrolled_decoders import (
    Decoded,
    check_projection,
    embedding_attention_decoder,
    embedding_rnn_decoder,
    greedy_feedback,
    rnn_decoder,
)
from graphrt.legacy.contrib.tensors import Nest, Tensor


def _either_way(decode: Callable[..., Decoded], feed_previous: Any, update_in_graph: bool = False) -> Decoded:
    """Runs `decode`, or both of its forms under a switch if feed_previous is a tensor."""
    if isinstance(feed_previous, bool):
        return decode(feed_previous=feed_previous, update_embedding_for_previous=True)

    def branch(feeding: bool) -> Decoded:
        with tf.variable_scope(tf.get_variable_scope(), reuse=None if feeding else True):
            return decode(feed_previous=feeding, update_embedding_for_previous=update_in_graph)

    outputs, state = tf.cond(feed_previous, lambda: branch(True), lambda: branch(False), strict=True)
    return outputs, state


def _encode(cell: Any, ids: list[Tensor], symbols: int, embedding_size: int) -> Any:
    return tf.nn.static_rnn(EmbeddingWrapper(cell, symbols, embedding_size), ids, dtype=tf.get_variable_scope().dtype)


def _giving_logits(cell: Any, symbols: int, output_projection: Any) -> Any:
    return OutputProjectionWrapper(cell, symbols) if output_projection is None else cell


def basic_rnn_seq2seq(encoder_inputs: list[Tensor], decoder_inputs: list[Tensor], cell: Any, dtype: Any = tf.float32,
                      scope: Any = None) -> Decoded:
    with tf.variable_scope(scope or "basic_rnn_seq2seq"):
        return rnn_decoder(decoder_inputs, tf.nn.static_rnn(copy.deepcopy(cell), encoder_inputs, dtype=dtype)[1], cell)


def tied_rnn_seq2seq(encoder_inputs: list[Tensor], decoder_inputs: list[Tensor], cell: Any, loop_function: Any = None,
                     dtype: Any = tf.float32, scope: Any = None) -> Decoded:
    """Encoder and decoder share their variables."""
    shared = scope or "tied_rnn_seq2seq"
    with tf.variable_scope("combined_tied_rnn_seq2seq") as outer:
        summary = tf.nn.static_rnn(cell, encoder_inputs, dtype=dtype, scope=shared)[1]
        outer.reuse_variables()
        return rnn_decoder(decoder_inputs, summary, cell, loop_function, shared)


def embedding_rnn_seq2seq(encoder_inputs: list[Tensor], decoder_inputs: list[Tensor], cell: Any,
                          num_encoder_symbols: int, num_decoder_symbols: int, embedding_size: int,
                          output_projection: Any = None, feed_previous: Any = False, dtype: Any = None,
                          scope: Any = None) -> Decoded:
    with tf.variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        _, summary = _encode(copy.deepcopy(cell), encoder_inputs, num_encoder_symbols, embedding_size)
        return _either_way(
            functools.partial(
                embedding_rnn_decoder,
                decoder_inputs,
                summary,
                _giving_logits(cell, num_decoder_symbols, output_projection),
                num_decoder_symbols,
                embedding_size,
                output_projection,
            ),
            feed_previous,
        )


def embedding_tied_rnn_seq2seq(encoder_inputs: list[Tensor], decoder_inputs: list[Tensor], cell: Any, num_symbols: int,
                               embedding_size: int, num_decoder_symbols: int | None = None,
                               output_projection: Any = None, feed_previous: Any = False, dtype: Any = None,
                               scope: Any = None) -> Decoded:
    check_projection(output_projection, num_symbols)
    with tf.variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as variables:
        table = tf.get_variable("embedding", [num_symbols, embedding_size])
        read, written = ([tf.nn.embedding_lookup(table, step) for step in side]
                         for side in (encoder_inputs, decoder_inputs))
        cell = _giving_logits(cell, num_decoder_symbols or num_symbols, output_projection)

        def decode(feed_previous: bool, update_embedding_for_previous: bool) -> Decoded:
            feedback = greedy_feedback(table, output_projection, update_embedding_for_previous)
            return tied_rnn_seq2seq(read, written, cell, feedback if feed_previous else None, variables.dtype)

        return _either_way(decode, feed_previous)


def embedding_attention_seq2seq(encoder_inputs: list[Tensor], decoder_inputs: list[Tensor], cell: Any,
                                num_encoder_symbols: int, num_decoder_symbols: int, embedding_size: int,
                                num_heads: int = 1, output_projection: Any = None, feed_previous: Any = False,
                                dtype: Any = None, scope: Any = None, initial_state_attention: bool = False) -> Decoded:
    with tf.variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        memory, summary = _encode(copy.deepcopy(cell), encoder_inputs, num_encoder_symbols, embedding_size)
        return _either_way(functools.partial(
            embedding_attention_decoder, decoder_inputs, summary, tf.stack(memory, 1),
            _giving_logits(cell, num_decoder_symbols, output_projection), num_decoder_symbols, embedding_size,
            num_heads, output_projection=output_projection, initial_state_attention=initial_state_attention,
        ), feed_previous)


def one2many_rnn_seq2seq(encoder_inputs: list[Tensor], decoder_inputs_dict: dict[Any, list[Tensor]], enc_cell: Any,
                         dec_cells_dict: dict[Any, Any], num_encoder_symbols: int,
                         num_decoder_symbols_dict: dict[Any, int], embedding_size: int, feed_previous: Any = False,
                         dtype: Any = None, scope: Any = None) -> tuple[dict[Any, list[Tensor]], dict[Any, Nest]]:
    """One encoder for several named decoders."""
    if dec_cells_dict.keys() != decoder_inputs_dict.keys():
        raise InputError(f"There are cells for {list(dec_cells_dict)} but inputs for {list(decoder_inputs_dict)}.")
    outputs, states = {}, {}
    with tf.variable_scope(scope or "one2many_rnn_seq2seq", dtype=dtype):
        _, summary = _encode(enc_cell, encoder_inputs, num_encoder_symbols, embedding_size)
        for task, ids in decoder_inputs_dict.items():
            symbols = num_decoder_symbols_dict[task]
            with tf.variable_scope(f"one2many_decoder_{task}"):
                decode = functools.partial(
                    embedding_rnn_decoder,
                    ids,
                    summary,
                    OutputProjectionWrapper(dec_cells_dict[task], symbols),
                    symbols,
                    embedding_size,
                )
                outputs[task], states[task] = _either_way(decode, feed_previous, update_in_graph=True)
    return outputs, states
