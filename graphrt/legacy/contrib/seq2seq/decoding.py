"""The decoding loop, and the decoder that follows one path."""

from __future__ import annotations

import abc
import contextlib
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import control_flow_util

from graphrt.legacy.contrib.rnn.base import check_cell
from graphrt.legacy.contrib.seq2seq.helpers import Helper
from graphrt.legacy.contrib.tensors import Nest, Tensor, swap_batch_and_time, with_rank


class Decoder(abc.ABC):
    @property
    def batch_size(self) -> Tensor:
        raise NotImplementedError

    @property
    def output_size(self) -> Nest:
        raise NotImplementedError

    @property
    def output_dtype(self) -> Nest:
        raise NotImplementedError

    @property
    def tracks_own_finished(self) -> bool:
        """True if step() may revive a sequence, as reordering beams does."""
        return False

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Tensor, Nest, Nest]:
        """(finished, first inputs, first state)"""

    @abc.abstractmethod
    def step(self, time: Tensor, inputs: Nest, state: Nest, name: str | None = None) -> tuple[Nest, Nest, Nest, Tensor]:
        """(outputs, next state, next inputs, finished)"""

    def finalize(self, outputs: Nest, final_state: Nest, sequence_lengths: Tensor) -> tuple[Nest, Nest]:
        raise NotImplementedError


class BasicDecoderOutput(NamedTuple):
    rnn_output: Nest
    sample_id: Tensor


class BasicDecoder(Decoder):
    def __init__(self, cell: Any, helper: Helper, initial_state: Nest, output_layer: Any = None) -> None:
        if not isinstance(helper, Helper):
            raise TypeError(f"helper must be a tf.contrib.seq2seq.Helper, but is {helper!r}.")
        if output_layer is not None and not hasattr(output_layer, "compute_output_shape"):
            raise TypeError(f"output_layer must be a layer, such as tf.layers.Dense(n), but is {output_layer!r}.")
        self._cell, self._helper = check_cell(cell), helper
        self._initial_state, self._output_layer = initial_state, output_layer

    @property
    def batch_size(self) -> Tensor:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Nest:
        if self._output_layer is None:
            return self._cell.output_size
        batched = tf.nest.map_structure(tf.TensorShape([None]).concatenate, self._cell.output_size)
        return tf.nest.map_structure(lambda shape: shape[1:], self._output_layer.compute_output_shape(batched))

    @property
    def output_size(self) -> Nest:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> Nest:
        like_state = tf.nest.flatten(self._initial_state)[0].dtype
        return BasicDecoderOutput(tf.nest.map_structure(lambda _: like_state, self._rnn_output_size()),
                                  self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Tensor, Nest, Nest]:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Tensor, inputs: Nest, state: Nest, name: str | None = None) -> tuple[Nest, Nest, Nest, Tensor]:
        with tf.name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            seen = {"time": time, "state": state,
                    "outputs": outputs if self._output_layer is None else self._output_layer(outputs)}
            ids = self._helper.sample(**seen)
            finished, inputs, state = self._helper.next_inputs(sample_ids=ids, **seen)
        return BasicDecoderOutput(seen["outputs"], ids), state, inputs, finished


class _Progress(NamedTuple):
    time: Tensor
    finished: Tensor
    inputs: Nest
    state: Nest
    lengths: Tensor
    history: Nest


def _blank(finished: Tensor, output: Tensor) -> Tensor:
    output.set_shape(finished.shape[:1].concatenate(output.shape[1:]))
    return tf.where(finished, tf.zeros_like(output), output)


def _hold(finished: Tensor, old: Any, new: Any) -> Any:
    """The old state for finished sequences. What has no batch axis moves on."""
    if isinstance(new, tf.TensorArray):
        return new
    new.set_shape(old.shape)
    return new if new.shape.ndims == 0 else tf.where(finished, old, new)


def _empty_history(decoder: Decoder) -> Nest:
    batch = tf.TensorShape([tf.get_static_value(tf.convert_to_tensor(decoder.batch_size))])

    def array(size: Any, dtype: Any) -> Any:
        known = isinstance(size, tf.TensorShape) and size.ndims
        return tf.TensorArray(dtype, 0, dynamic_size=True, element_shape=batch.concatenate(size) if known else None)

    return tf.nest.map_structure(array, decoder.output_size, decoder.output_dtype)


def dynamic_decode(decoder: Decoder, output_time_major: bool = False, impute_finished: bool = False,
                   maximum_iterations: Tensor = None, parallel_iterations: int = 32, swap_memory: bool = False,
                   scope: Any = None) -> tuple[Nest, Nest, Tensor]:
    """Steps the decoder until every sequence has finished. Returns (outputs, final state, lengths)."""
    if not isinstance(decoder, Decoder):
        raise TypeError(f"decoder must be a tf.contrib.seq2seq.Decoder, but is {decoder!r}.")

    def advance(*fields: Nest) -> _Progress:
        now = _Progress(*fields)
        outputs, state, inputs, finished = decoder.step(now.time, now.inputs, now.state)
        if impute_finished:
            outputs = tf.nest.map_structure(lambda out: _blank(now.finished, out), outputs)
            state = tf.nest.map_structure(lambda old, new: _hold(now.finished, old, new), now.state, state)
        return _Progress(
            time=now.time + 1, inputs=inputs, state=state,
            finished=finished if decoder.tracks_own_finished else tf.logical_or(now.finished, finished),
            lengths=tf.where_v2(now.finished, now.lengths, now.time + 1),
            history=tf.nest.map_structure(lambda array, out: array.write(now.time, out), now.history, outputs))

    with tf.variable_scope(scope, "decoder") as variables:
        in_loop = control_flow_util.GetContainingWhileContext(tf.get_default_graph()._get_control_flow_context())
        if variables.caching_device is None and not (in_loop or tf.executing_eagerly()):
            variables.set_caching_device(lambda op: op.device)  # Reads each variable once, not once a step.
        if maximum_iterations is not None:
            maximum_iterations = with_rank(maximum_iterations, 0, "maximum_iterations", tf.int32)
        finished, inputs, state = decoder.initialize()
        start = _Progress(tf.constant(0), finished, inputs, state, tf.zeros_like(finished, tf.int32),
                          _empty_history(decoder))
        end = _Progress(*tf.while_loop(
            lambda _, finished, *rest: ~tf.reduce_all(finished), lambda *fields: list(advance(*fields)), list(start),
            parallel_iterations=parallel_iterations, maximum_iterations=maximum_iterations, swap_memory=swap_memory))
        outputs, state = tf.nest.map_structure(lambda array: array.stack(), end.history), end.state
        with contextlib.suppress(NotImplementedError):
            outputs, state = decoder.finalize(outputs, state, end.lengths)
        if not output_time_major:
            outputs = tf.nest.map_structure(swap_batch_and_time, outputs)
    return outputs, state, end.lengths
