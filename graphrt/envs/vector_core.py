"""Encodes a vector env's observations in one call, with the result that wrapping each env would give."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphrt.envs import spaces
from graphrt.envs.merging import Merger
from graphrt.envs.options import Options
from graphrt.envs.single_env import noise_for
from graphrt.preprocessing.fronted import Fronted

_FINAL_KEYS = ("final_obs", "final_observation", "terminal_observation")


class VectorCore:
    """`resets` says when an ended env gives its first new observation: "SameStep", "NextStep" or "Disabled"."""

    def __init__(
        self, count: int, space: Any, action_space: Any, encoder: Fronted, options: Options, resets: str
    ) -> None:
        self._count, self._space, self._encoder, self._resets = count, space, encoder, resets
        self._merger = Merger(space, action_space, encoder, options)
        self.space = self._merger.space
        self._memories = [memory for _ in range(count) if (memory := self._merger.new_memory())]
        self._noises = [encoder._noise.branch() for _ in range(count)]
        self._seeded = False
        self._ended = np.zeros(count, bool)
        self._last: np.ndarray | None = None

    def seed(self, seed: Any, mask: Any = None) -> None:
        """One number counts up from env to env, as the envs' own seeds do."""
        if seed is not None:
            for index, value in enumerate(seed + np.arange(self._count) if np.ndim(seed) == 0 else seed):
                if value is not None and (mask is None or mask[index]):
                    self._noises[index], self._seeded = noise_for(value), True

    def reset(self, observations: Any, infos: Any, mask: Any = None) -> Any:
        fresh = np.ones(self._count, bool) if mask is None or self._last is None else np.asarray(mask)
        latents = self._latents(observations, fresh)
        self._ended = self._ended & ~fresh
        if self._memories:
            latents = np.stack(
                [
                    memory.start(latents[index], _info_of(infos, index)) if fresh[index] else memory.current()
                    for index, memory in enumerate(self._memories)
                ]
            )
        return self._merger.merge(observations, latents, (self._count,))

    def step(self, result: tuple[Any, ...], actions: Any, reset_infos: Any = ()) -> tuple[Any, ...]:
        observations, rewards, *flags, infos = result
        ended = np.logical_or.reduce(flags)
        if self._resets == "SameStep":
            infos = self._with_final_observations(infos, ended, actions) if ended.any() else infos
            fresh = ended
        else:
            fresh = self._ended if self._resets == "NextStep" else np.zeros(self._count, bool)
        self._ended = ended
        latents = self._latents(observations)
        if self._memories:
            starts = infos if isinstance(infos, Mapping) else reset_infos  # A list holds the ended steps' infos.
            latents = np.stack(
                [
                    memory.start(latents[index], _info_of(starts, index))
                    if fresh[index]
                    else memory.advance(latents[index], _action_of(actions, index), _info_of(infos, index))
                    for index, memory in enumerate(self._memories)
                ]
            )
        return (self._merger.merge(observations, latents, (self._count,)), rewards, *flags, infos)

    def _latents(self, observations: Any, changed: np.ndarray | None = None) -> np.ndarray:
        if not self._encoder.sampled:
            self._last = self._merger.latents(observations, self._count, self._noises[0])
            return self._last
        if self._seeded or (changed is not None and not changed.all()):
            # Each env has a stream of its own, and one run takes one seed.
            latents = np.stack(
                [
                    self._merger.latent(spaces.row(observations, index, self._space), noise)
                    if changed is None or changed[index] or self._last is None
                    else self._last[index]
                    for index, noise in enumerate(self._noises)
                ]
            )
        else:
            latents = self._merger.latents(observations, self._count, self._noises[0])
        self._last = latents.copy()
        return latents

    def _with_final_observations(self, infos: Any, ended: np.ndarray, actions: Any) -> Any:
        """A copy of `infos`, which an env may keep."""
        columns = isinstance(infos, Mapping)
        infos = (
            {key: value.copy() if key in _FINAL_KEYS else value for key, value in infos.items()}
            if columns
            else (type(infos)(dict(info) for info in infos))
        )
        for index in np.flatnonzero(ended):
            info = _info_of(infos, index)
            for key in info.keys() & _FINAL_KEYS:
                latent = self._merger.latent(info[key], self._noises[index])
                if self._memories:
                    last_info = _info_of(infos["final_info"], index) if columns and "final_info" in infos else info
                    latent = self._memories[index].advance(latent, _action_of(actions, index), last_info)
                holder, slot = (infos[key], index) if columns else (infos[index], key)
                holder[slot] = self._merger.merge(info[key], latent)
        return infos


def _info_of(infos: Any, index: int) -> Mapping[str, Any]:
    """From a list of dicts, or a dict of arrays in which `_key` says which envs gave `key`."""
    if not isinstance(infos, Mapping):
        return infos[index] if len(infos) else {}
    return {
        key: values[index]
        for key, values in infos.items()
        if isinstance(values, np.ndarray) and infos.get(f"_{key}", np.ones(index + 1))[index]
    }


def _action_of(actions: Any, index: int) -> Any:
    """Dict and Tuple actions are never remembered."""
    return actions[index] if isinstance(actions, np.ndarray | list | tuple) and index < len(actions) else None
