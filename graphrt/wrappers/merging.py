"""Joins observations and latents, and gives the space of the result."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

import numpy as np

from graphrt.encoders.encoder import Encoder
from graphrt.errors import InputError
from graphrt.runtime.noise import Noise
from graphrt.wrappers import spaces
from graphrt.wrappers.selection import select


class Merger:
    """`library` is gym.spaces or gymnasium.spaces."""

    def __init__(self, library: Any, space: Any, encoder: Encoder, mode: str, key: Any, latent_key: str) -> None:
        if mode not in ("append", "replace"):
            raise InputError(f"Expected mode to be 'append' or 'replace', found {mode!r}.")
        self._encoder, self._latent_key, self._inner = encoder, latent_key, space
        self._selection = select(space, key, encoder.input_spec)
        self._kind = "replace" if mode == "replace" else spaces.kind_of(space)
        # Run once, so that a closed encoder, or a size that an open axis cannot take, fails here and not mid-episode.
        latent = encoder._encode(np.zeros(self._selection.shape, encoder.input_spec.dtype), Noise())
        self.space = self._merged_space(library, latent)
        self._dtype = self.space.dtype
        self._two_vectors = (self._kind == "Box" and latent.ndim == 1 and len(space.shape) == 1
                             and space.shape == encoder.input_spec.shape)

    def _merged_space(self, library: Any, latent: np.ndarray) -> Any:
        space = self._inner
        low, high = (np.full(latent.shape, limit, latent.dtype) for limit in _limits(latent.dtype))
        if self._kind in ("replace", "Dict", "Tuple"):
            latent_space = library.Box(low, high, latent.shape, latent.dtype)
            if self._kind == "replace":
                return latent_space
            if self._kind == "Tuple":
                return library.Tuple((*space.spaces, latent_space))
            if self._latent_key in space.spaces:
                raise InputError(f"The observation already has the key {self._latent_key!r}. Pass another latent_key=.")
            # A plain dict's keys would be sorted.
            return library.Dict(OrderedDict([*space.spaces.items(), (self._latent_key, latent_space)]))
        own_low, own_high = (np.zeros(space.n), np.ones(space.n)) if self._kind == "Discrete" else spaces.bounds(space)
        dtype = np.result_type(space.dtype, np.float32) if self._kind == "Box" else np.dtype(np.float32)
        return library.Box(np.append(own_low, low).astype(dtype), np.append(own_high, high).astype(dtype), dtype=dtype)

    def one(self, observation: Any, noise: Noise) -> Any:
        if self._two_vectors:
            return np.concatenate((observation, self._encoder._encode(observation, noise)), dtype=self._dtype)
        return self._merge(observation, self._encoder._encode(self._selection.take(observation), noise), ())

    def _merge(self, observation: Any, latent: np.ndarray, batch: tuple[int, ...]) -> Any:
        if self._kind == "replace":
            return latent.copy()
        if self._kind == "Dict":
            merged = OrderedDict(observation) if isinstance(observation, OrderedDict) else dict(observation)
            merged[self._latent_key] = latent.copy()
            return merged
        if self._kind == "Tuple":
            return (*observation, latent.copy())
        own = spaces.one_hot(self._inner, observation) if self._kind == "Discrete" else np.asarray(observation)
        return np.concatenate((own.reshape(*batch, -1), latent.reshape(*batch, -1)), axis=-1, dtype=self._dtype)


def _limits(dtype: np.dtype) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (0, 1) if dtype.kind == "b" else (-np.inf, np.inf)
