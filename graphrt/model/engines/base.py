"""What all engines share: checking observations, and fitting them to the batch size that the graph was built for."""

from __future__ import annotations

import abc
from typing import Any

import numpy as np

from graphrt.errors import InputError
from graphrt.model.model import FrozenModel
from graphrt.model.noise import Noise
from graphrt.spec import Spec

# Larger batches are run in pieces, whose intermediate results stay in the cache and bound the memory.
_ELEMENTS_PER_RUN = 1 << 20


class Engine(abc.ABC):
    def __init__(self, model: FrozenModel) -> None:
        self.model = model
        self._shape, self._dtype = model.input_spec.shape, model.input_spec.dtype
        self._batch_spec = Spec((None, *self._shape), self._dtype)
        self._takes_one_row = model.rows in (None, 1) and model.input_has_batch_axis and model.output_has_batch_axis

    @abc.abstractmethod
    def run(self, value: np.ndarray, noise: Noise) -> np.ndarray:
        """The output tensor for this value of the input tensor. It may share memory with anything."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def one(self, observation: Any, noise: Noise) -> np.ndarray:
        """A new array."""
        if not (
            type(observation) is np.ndarray and observation.dtype is self._dtype and observation.shape == self._shape
        ):
            observation = self._checked(observation, self.model.input_spec, "the observation")
        if self._takes_one_row:
            return self.run(observation[None], noise)[0, ...].copy()
        return self._full_run(observation[None], noise)[0, ...].copy()

    def batch(self, observations: Any, noise: Noise) -> np.ndarray:
        """A new array."""
        if not (
            type(observations) is np.ndarray
            and observations.dtype is self._dtype
            and observations.shape[1:] == self._shape
            and observations.ndim
        ):
            observations = self._checked(observations, self._batch_spec, "the batch of observations")
        count = len(observations)
        if not count:
            return self.model.output_spec.sample(0)[None][:0]
        rows = self.model.rows or max(1, _ELEMENTS_PER_RUN * count // max(observations.size, 1))
        first = self._full_run(observations[:rows], noise)
        if count <= rows:
            return first.copy()
        results = np.empty((count, *first.shape[1:]), first.dtype)
        results[:rows] = first
        for start in range(rows, count, rows):
            results[start : start + rows] = self._full_run(observations[start : start + rows], noise)
        return results

    def _checked(self, value: Any, spec: Spec, name: str) -> np.ndarray:
        array = spec.convert(value, name)
        if self.model.dtype_sets_range and isinstance(value, np.ndarray):
            same_scale = value.dtype.name == spec.dtype.name or value.dtype.kind == spec.dtype.kind == "f"
            if not same_scale:
                raise InputError(
                    f"The preprocessing was built for {spec.dtype} observations, found {value.dtype}, whose "
                    "values may be on another scale. Convert them, or make a second encoder for them."
                )
        return array

    def _full_run(self, observations: np.ndarray, noise: Noise) -> np.ndarray:
        model, count = self.model, len(observations)
        if model.rows is not None and count < model.rows:
            observations = observations[np.arange(model.rows) % count]
        result = self.run(observations if model.input_has_batch_axis else observations[0, ...], noise)
        return result[:count] if model.output_has_batch_axis else np.asarray(result)[None]
