"""Joins observations with their latents, and gives the space of the result."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from graphrt.envs import spaces
from graphrt.envs.memory import Memory
from graphrt.envs.options import Options
from graphrt.envs.parts import as_numbers
from graphrt.envs.wiring import Wiring
from graphrt.errors import InputError


class Merger:
    def __init__(self, space: Any, action_space: Any, wiring: Wiring, options: Options) -> None:
        self._options, self._inner, self._action_space = options, space, action_space
        library, composite = spaces.library_of(space).spaces, bool(spaces.members(space))
        self._mode = "replace" if options.mode == "swap" and not composite else options.mode
        if self._mode == "swap" and len(wiring.paths) != 1:
            raise InputError("mode='swap' replaces one member, but the encoder takes several. Use mode='replace'.")
        self._flat = self._mode == "append" and not composite
        self._path = next(iter(wiring.paths), ())
        latent = np.zeros(wiring.shape, wiring.dtype)
        self._latent_bounds = tuple(_within(limit, latent) for limit in wiring.bounds or _limits(latent.dtype))
        memory = self.new_memory()
        self.space = self._merged_space(library, *(memory.bounds if memory else self._latent_bounds))
        self._dtype = self.space.dtype
        self.joins_two_vectors = self._flat and spaces.kind_of(space) == "Box" and latent.ndim == len(space.shape) == 1

    def new_memory(self) -> Memory | None:
        low, high = self._latent_bounds
        return Memory(self._options, self._action_space, (low, high)) if self._options.remembers else None

    def _merged_space(self, library: Any, low: np.ndarray, high: np.ndarray) -> Any:
        space, latent_key = self._inner, self._options.latent_key
        if self._flat:
            own_low, own_high = spaces.flat_bounds(space)
            dtype = np.result_type(space.dtype, np.float32) if spaces.kind_of(space) == "Box" else np.dtype(np.float32)
            return library.Box(
                np.append(own_low, low).astype(dtype), np.append(own_high, high).astype(dtype), dtype=dtype
            )
        latent_space = library.Box(low, high, low.shape, low.dtype)
        if self._mode == "replace":
            return latent_space

        def rebuild(parts: Any) -> Any:  # A plain dict's keys would be sorted.
            return library.Dict(OrderedDict(parts)) if isinstance(parts, Mapping) else library.Tuple(parts)

        if self._mode == "swap":
            return _swapped(space, self._path, latent_space, lambda part: part.spaces, rebuild)
        if spaces.kind_of(space) == "Dict" and latent_key in space.spaces:
            raise InputError(f"The observation already has the key {latent_key!r}. Pass another latent_key=.")
        return rebuild(_with_member(space.spaces, latent_key, latent_space))

    def merge(self, observation: Any, latent: np.ndarray, batch: tuple[int, ...] = ()) -> Any:
        if self._flat:
            own = as_numbers(spaces.flat(self._inner, observation), "the observation")
            return np.concatenate((own.reshape(*batch, -1), latent.reshape(*batch, -1)), axis=-1, dtype=self._dtype)
        if self._mode == "replace":
            return latent
        if self._mode == "swap":
            return _swapped(observation, self._path, latent, lambda part: part, lambda parts: parts)
        return _with_member(observation, self._options.latent_key, latent)


def _with_member(parts: Any, key: Any, value: Any) -> Any:
    """A copy of a mapping with this key, or of a tuple with one more item."""
    if not isinstance(parts, Mapping):
        return (*parts, value)
    return (OrderedDict if isinstance(parts, OrderedDict) else dict)([*parts.items(), (key, value)])


def _swapped(
    whole: Any, path: tuple[Any, ...], value: Any, parts_of: Callable[[Any], Any], rebuild: Callable[[Any], Any]
) -> Any:
    if not path:
        return value
    parts, key = parts_of(whole), path[0]
    inner = _swapped(parts[key], path[1:], value, parts_of, rebuild)
    return rebuild(
        _with_member(parts, key, inner) if isinstance(parts, Mapping) else (*parts[:key], inner, *parts[key + 1 :])
    )


def _limits(dtype: np.dtype) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (0, 1) if dtype.kind == "b" else (-np.inf, np.inf)


def _within(limit: Any, latent: np.ndarray) -> np.ndarray:
    """A bound in the latent's shape and dtype. An integer has no infinity."""
    least, most = _limits(latent.dtype)
    limit = np.broadcast_to(limit, latent.shape)
    result = np.where(np.isfinite(limit), limit, 0).astype(latent.dtype)
    result[limit == -np.inf], result[limit == np.inf] = least, most
    return result
