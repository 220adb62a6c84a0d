"""Helpers decide what a decoder emits at each step and what it reads next."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.legacy.contrib.tensors import Nest, Tensor, swap_batch_and_time, with_rank

Step = tuple[Tensor, Nest, Nest]  # Which sequences have finished, the next inputs, the next state.


def embedder(embedding: Any) -> Callable[[Tensor], Tensor]:
    return embedding if callable(embedding) else lambda ids: tf.nn.embedding_lookup(embedding, ids)


def _draw_ids(logits: Tensor, seed: int | None) -> Tensor:
    return tf.multinomial(logits, 1, seed=seed, output_dtype=tf.int32)[:, 0]


def _toss(probability: Tensor, count: Tensor, seed: int | None) -> Tensor:
    return tf.random_uniform([count], seed=seed, dtype=probability.dtype) < probability


def _replace_rows(rows: Tensor, chosen: Tensor, make_rows: Callable[[Tensor], Tensor]) -> Tensor:
    """`rows`, with make_rows(positions) at the chosen positions. make_rows sees no others."""
    positions = tf.where(chosen)
    return tf.where(
        chosen, tf.scatter_nd(positions, make_rows(positions[:, 0]), tf.shape(rows, out_type=tf.int64)), rows
    )


class Helper(abc.ABC):
    @property
    @abc.abstractmethod
    def batch_size(self) -> Tensor: ...

    @property
    @abc.abstractmethod
    def sample_ids_shape(self) -> Any: ...

    @property
    @abc.abstractmethod
    def sample_ids_dtype(self) -> Any: ...

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Tensor, Nest]:
        """Which sequences are finished from the start, and the first inputs."""

    @abc.abstractmethod
    def sample(self, time: Tensor, outputs: Nest, state: Nest, name: str | None = None) -> Tensor: ...

    @abc.abstractmethod
    def next_inputs(self, time: Tensor, outputs: Nest, state: Nest, sample_ids: Tensor,
                    name: str | None = None) -> Step: ...


class _StoredSizes(Helper):
    _batch_size: Tensor = None
    _sample_shape: Any = ()
    _sample_dtype: Any = tf.int32

    @property
    def batch_size(self) -> Tensor:
        if self._batch_size is None:
            raise ValueError("The helper learns its batch size in initialize(), which has not been called yet.")
        return self._batch_size

    @property
    def sample_ids_shape(self) -> Any:
        return tf.TensorShape(self._sample_shape)

    @property
    def sample_ids_dtype(self) -> Any:
        return self._sample_dtype


class CustomHelper(_StoredSizes):
    """A helper made of three functions."""

    def __init__(self, initialize_fn: Any, sample_fn: Any, next_inputs_fn: Any, sample_ids_shape: Any = None,
                 sample_ids_dtype: Any = None) -> None:
        self._initialize_fn, self._sample_fn, self._next_inputs_fn = initialize_fn, sample_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = sample_ids_shape or (), sample_ids_dtype or tf.int32

    def initialize(self, name: str | None = None) -> tuple[Tensor, Nest]:
        finished, inputs = self._initialize_fn()
        self._batch_size = tf.size(finished)
        return finished, inputs

    def sample(self, time: Tensor, outputs: Nest, state: Nest, name: str | None = None) -> Tensor:
        return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(self, time: Tensor, outputs: Nest, state: Nest, sample_ids: Tensor,
                    name: str | None = None) -> Any:
        return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class TrainingHelper(_StoredSizes):
    """Feeds the true sequence, whatever the decoder emits."""

    def __init__(self, inputs: Tensor, sequence_length: Tensor, time_major: bool = False,
                 name: str | None = None) -> None:
        with tf.name_scope(name, "TrainingHelper"):
            self._inputs = tf.convert_to_tensor(inputs, name="inputs")
            self._sequence_length = with_rank(sequence_length, 1, "sequence_length")
            self._batch_size = tf.size(self._sequence_length)
            steps = self._inputs if time_major else swap_batch_and_time(self._inputs)
            self._zero_inputs = tf.zeros_like(steps[0])
            # Slicing instead would make the gradient's cost quadratic in the length.
            self._input_tas = tf.TensorArray(steps.dtype, tf.shape(steps)[0], element_shape=steps.shape[1:],
                                             clear_after_read=False).unstack(steps)

    @property
    def inputs(self) -> Tensor:
        return self._inputs

    @property
    def sequence_length(self) -> Tensor:
        return self._sequence_length

    def _read(self, time: Tensor) -> tuple[Tensor, Tensor]:
        finished = self._sequence_length <= tf.cast(time, self._sequence_length.dtype)
        return finished, tf.cond(tf.reduce_all(finished), lambda: self._zero_inputs, lambda: self._input_tas.read(time))

    def initialize(self, name: str | None = None) -> tuple[Tensor, Nest]:
        return self._read(0)

    def sample(self, time: Tensor, outputs: Nest, state: Nest = None, name: str | None = None) -> Tensor:
        return tf.argmax(outputs, -1, output_type=tf.int32)

    def next_inputs(self, time: Tensor, outputs: Nest, state: Nest, sample_ids: Tensor = None,
                    name: str | None = None) -> Step:
        return *self._read(time + 1), state


class _ScheduledHelper(TrainingHelper):
    """Sometimes feeds the decoder its own output (scheduled sampling, arXiv:1506.03099)."""

    @abc.abstractmethod
    def _mix_in(self, truth: Tensor, outputs: Tensor, sample_ids: Tensor) -> Tensor: ...

    def next_inputs(self, time: Tensor, outputs: Nest, state: Nest, sample_ids: Tensor = None,
                    name: str | None = None) -> Step:
        finished, truth = self._read(time + 1)
        inputs = tf.cond(tf.reduce_all(finished), lambda: truth, lambda: self._mix_in(truth, outputs, sample_ids))
        inputs.set_shape(truth.shape)
        return finished, inputs, state


class ScheduledEmbeddingTrainingHelper(_ScheduledHelper):
    """A sample id is -1 where the true input is fed."""

    def __init__(self, inputs: Tensor, sequence_length: Tensor, embedding: Any, sampling_probability: Tensor,
                 time_major: bool = False, seed: int | None = None, scheduling_seed: int | None = None,
                 name: str | None = None) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._embedding_fn, self._seed, self._scheduling_seed = embedder(embedding), seed, scheduling_seed
        self._sampling_probability = tf.convert_to_tensor(sampling_probability)

    def sample(self, time: Tensor, outputs: Nest, state: Nest = None, name: str | None = None) -> Tensor:
        ids = _draw_ids(outputs, self._seed)
        return tf.where_v2(_toss(self._sampling_probability, self.batch_size, self._scheduling_seed), ids, -1)

    def _mix_in(self, truth: Tensor, outputs: Tensor, sample_ids: Tensor) -> Tensor:
        return _replace_rows(truth, sample_ids >= 0, lambda rows: self._embedding_fn(tf.gather(sample_ids, rows)))


class ScheduledOutputTrainingHelper(_ScheduledHelper):
    """A sample id is 1 where the output is fed back, and 0 elsewhere."""

    def __init__(self, inputs: Tensor, sequence_length: Tensor, sampling_probability: Tensor, time_major: bool = False,
                 seed: int | None = None, next_inputs_fn: Any = None, auxiliary_inputs: Tensor = None,
                 name: str | None = None) -> None:
        inputs = tf.convert_to_tensor(inputs)
        self._auxiliary_start = None if auxiliary_inputs is None else tf.shape(inputs)[-1]
        if auxiliary_inputs is not None:
            inputs = tf.concat([inputs, auxiliary_inputs], -1)
        super().__init__(inputs, sequence_length, time_major, name)
        self._seed, self._next_inputs_fn = seed, next_inputs_fn or tf.identity
        self._sampling_probability = tf.convert_to_tensor(sampling_probability)

    def sample(self, time: Tensor, outputs: Nest, state: Nest = None, name: str | None = None) -> Tensor:
        return tf.cast(_toss(self._sampling_probability, self.batch_size, self._seed), tf.int32)

    def _mix_in(self, truth: Tensor, outputs: Tensor, sample_ids: Tensor) -> Tensor:
        def fed_back(rows: Tensor) -> Tensor:
            own = self._next_inputs_fn(tf.gather(outputs, rows))
            if self._auxiliary_start is None:
                return own
            return tf.concat([own, tf.gather(truth, rows)[..., self._auxiliary_start:]], -1)

        chosen = sample_ids > 0
        return tf.cond(tf.reduce_any(chosen), lambda: _replace_rows(truth, chosen, fed_back), lambda: truth)


class InferenceHelper(_StoredSizes):
    """Feeds each sample back, until end_fn says that it ends its sequence."""

    def __init__(self, sample_fn: Any, sample_shape: Any, sample_dtype: Any, start_inputs: Tensor, end_fn: Any,
                 next_inputs_fn: Any = None) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn or tf.identity
        self._sample_shape, self._sample_dtype = sample_shape, sample_dtype
        self._start_inputs = tf.convert_to_tensor(start_inputs)
        self._batch_size = tf.shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> tuple[Tensor, Nest]:
        return tf.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Tensor, outputs: Nest, state: Nest, name: str | None = None) -> Tensor:
        return self._sample_fn(outputs)

    def next_inputs(self, time: Tensor, outputs: Nest, state: Nest, sample_ids: Tensor,
                    name: str | None = None) -> Step:
        return self._end_fn(sample_ids), self._next_inputs_fn(sample_ids), state


class GreedyEmbeddingHelper(_StoredSizes):
    """Feeds back the embedding of the likeliest token."""

    def __init__(self, embedding: Any, start_tokens: Tensor, end_token: Tensor) -> None:
        self._embedding_fn = embedder(embedding)
        self._start_tokens = with_rank(start_tokens, 1, "start_tokens", tf.int32)
        self._end_token = with_rank(end_token, 0, "end_token", tf.int32)
        self._start_inputs, self._batch_size = self._embedding_fn(self._start_tokens), tf.size(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[Tensor, Nest]:
        return tf.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Tensor, outputs: Nest, state: Nest, name: str | None = None) -> Tensor:
        return tf.argmax(outputs, -1, output_type=tf.int32)

    def next_inputs(self, time: Tensor, outputs: Nest, state: Nest, sample_ids: Tensor,
                    name: str | None = None) -> Step:
        ended = tf.equal(sample_ids, self._end_token)
        # The end token may lie outside the embedding.
        inputs = tf.cond(tf.reduce_all(ended), lambda: self._start_inputs, lambda: self._embedding_fn(sample_ids))
        return ended, inputs, state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Feeds back the embedding of a token drawn from the output."""

    def __init__(self, embedding: Any, start_tokens: Tensor, end_token: Tensor, softmax_temperature: Tensor = None,
                 seed: int | None = None) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def sample(self, time: Tensor, outputs: Nest, state: Nest, name: str | None = None) -> Tensor:
        temperature = self._softmax_temperature
        return _draw_ids(outputs if temperature is None else outputs / temperature, self._seed)
