"""What all engines share: fitting observations to the batch size that the graph was built for."""

from __future__ import annotations

import abc

import numpy as np

from graphrt.runtime.frozen_model import FrozenModel
from graphrt.runtime.noise import Noise


class Engine(abc.ABC):
    """Arguments are already checked. Results may share memory with anything: callers copy them."""

    def __init__(self, model: FrozenModel) -> None:
        self.model = model
        self._takes_one_row = model.rows in (None, 1) and model.input_has_batch_axis and model.output_has_batch_axis

    @abc.abstractmethod
    def run(self, value: np.ndarray, noise: Noise) -> np.ndarray:
        """The output tensor for this value of the input tensor."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def one(self, observation: np.ndarray, noise: Noise) -> np.ndarray:
        if self._takes_one_row:
            return self.run(observation[None], noise)[0, ...]
        return self._full_run(observation[None], noise)[0, ...]

    def batch(self, observations: np.ndarray, noise: Noise) -> np.ndarray:
        rows = self.model.rows
        if not len(observations):
            return self.model.output_spec.sample(0)[None][:0]
        if rows is None:
            return self.run(observations, noise)
        starts = range(0, len(observations), rows)
        return np.concatenate([self._full_run(observations[start:start + rows], noise).copy() for start in starts])

    def _full_run(self, observations: np.ndarray, noise: Noise) -> np.ndarray:
        model, count = self.model, len(observations)
        if model.rows is not None and count < model.rows:
            observations = observations[np.arange(model.rows) % count]
        result = self.run(observations if model.input_has_batch_axis else observations[0, ...], noise)
        return result[:count] if model.output_has_batch_axis else np.asarray(result)[None]
