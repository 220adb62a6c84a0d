"""What all engines share: fitting any number of rows to the batch size that the graph was built for."""

from __future__ import annotations

import abc
from collections.abc import Sequence

import numpy as np

from graphrt.model import arguments
from graphrt.model.model import Model
from graphrt.model.noise import Noise

# Larger batches are run in pieces, whose intermediate results stay in the cache and bound the memory.
_ELEMENTS_PER_RUN = 1 << 20
# Each piece reads all the weights again, so large observations still go several at a time.
_ROWS_PER_RUN, _MOST_ELEMENTS_PER_RUN = 16, 1 << 22


class Engine(abc.ABC):
    elements_per_run = _ELEMENTS_PER_RUN

    def __init__(self, model: Model) -> None:
        self.model = model
        self._port = next(iter(model.inputs.values()))
        self._shape, self._dtype = self._port.spec.shape, self._port.spec.dtype
        self._takes_one_row = model.rows in (None, 1)

    @abc.abstractmethod
    def run(self, values: tuple[np.ndarray, ...], noise: Noise) -> Sequence[np.ndarray]:
        """The model's fetches for these values of its feeds. They may share memory with anything."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def one(self, observation: object, noise: Noise) -> np.ndarray:
        """A plain model's result for one observation, as a new array."""
        if not (
            type(observation) is np.ndarray and observation.dtype is self._dtype and observation.shape == self._shape
        ):
            observation = arguments.checked(self.model, self._port, observation, "the observation", False)
        if self._takes_one_row:
            return self.run((observation[None],), noise)[0][0, ...].copy()
        return self.rows([observation[None]], noise)[0][0, ...]

    def batch(self, observations: object, noise: Noise) -> np.ndarray:
        """A plain model's results, as a new array."""
        if (
            type(observations) is np.ndarray
            and observations.dtype is self._dtype
            and observations.shape[1:] == self._shape
            and observations.ndim
            and 0 < observations.size <= self.elements_per_run
            and not self.model.rows
        ):
            return self.run((observations,), noise)[0].copy()
        return self.rows(arguments.rows_of(self.model, observations, True), noise)[0]

    def rows(self, values: Sequence[np.ndarray], noise: Noise) -> list[np.ndarray]:
        """As run(), for any number of rows, and as new arrays."""
        model, count = self.model, len(values[0])
        if not count:
            return [port.spec.sample(0)[None][:0] for port in model.outputs.values()] + model.first_state(0)
        width = sum([value.size for value in values]) // count or 1
        size = model.rows or max(1, self.elements_per_run // width, min(_ROWS_PER_RUN, _MOST_ELEMENTS_PER_RUN // width))
        if count == size or (count < size and not model.rows):
            return [result.copy() for result in self.run(tuple(values), noise)]
        results: list[np.ndarray] = []
        for start in range(0, count, size):
            taken = min(size, count - start)
            fill = np.arange(size) % taken if model.rows and taken < size else slice(None)
            pieces = self.run(tuple(value[start : start + taken][fill] for value in values), noise)
            results = results or [np.empty((count, *piece.shape[1:]), piece.dtype) for piece in pieces]
            for result, piece in zip(results, pieces, strict=True):
                result[start : start + taken] = piece[:taken]
        return results
