"""Encodes a vector env's observations in one call, with the result that wrapping each env would give."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from graphrt.envs import spaces
from graphrt.envs.episodes import Episodes
from graphrt.envs.merging import Merger
from graphrt.envs.options import Options
from graphrt.envs.parts import Moment
from graphrt.envs.wiring import Wiring

_FINAL_KEYS = ("final_obs", "final_observation", "terminal_observation")


class VectorCore:
    """`resets` says when an ended env gives its first new observation: "SameStep", "NextStep" or "Disabled"."""

    def __init__(self, count: int, space: Any, action_space: Any, encoder: Any, options: Options, resets: str) -> None:
        self._count, self._space, self._resets = count, space, resets
        wiring = Wiring(space, action_space, encoder, options)
        self._merger, self._episodes = Merger(space, action_space, wiring, options), Episodes(wiring, count)
        self.space, self.decisions = self._merger.space, wiring.decisions
        self._memories = [memory for _ in range(count) if (memory := self._merger.new_memory())]
        self._reads_infos = bool(self._memories) or wiring.reads_infos
        self._ended = np.zeros(count, bool)
        self._last: np.ndarray | None = None

    def seed(self, seed: Any, mask: Any = None) -> None:
        """One number counts up from env to env, as the envs' own seeds do."""
        if seed is not None:
            for index, value in enumerate(seed + np.arange(self._count) if np.ndim(seed) == 0 else seed):
                if value is not None and (mask is None or mask[index]):
                    self._episodes.seed(index, value)

    def reset(self, observations: Any, infos: Any, mask: Any = None) -> Any:
        fresh = np.ones(self._count, bool) if mask is None or self._last is None else np.asarray(mask)
        self._ended = self._ended & ~fresh
        rows = np.flatnonzero(fresh)
        moment = Moment(spaces.row(observations, rows, self._space), fresh[rows], infos=self._infos(infos, rows))
        latents = self._advance(moment, rows)
        if not fresh.all() and self._last is not None:
            self._last[rows], latents = latents, self._last
        return self._merged(observations, latents)

    def step(self, result: tuple[Any, ...], actions: Any, reset_infos: Any = ()) -> tuple[Any, ...]:
        observations, rewards, *flags, infos = result
        ended = np.logical_or(flags[0], flags[-1])  # One flag before gym 0.26, and two since.
        each = self._infos(infos, range(self._count))
        if self._resets == "SameStep":
            infos, fresh = (
                self._with_final_observations(infos, ended, actions, rewards) if ended.any() else infos,
                ended,
            )
            for index in np.flatnonzero(ended) if each and not isinstance(infos, Mapping) else ():
                if "final_info" not in each[index]:  # Then this is the ended step's info, and not the new episode's.
                    each[index] = _info_of(reset_infos, index)
        else:
            fresh = self._ended if self._resets == "NextStep" else np.zeros(self._count, bool)
        self._ended = ended
        latents = self._advance(Moment(observations, fresh, actions, rewards, each), slice(None))
        return (self._merged(observations, latents), rewards, *flags, infos)

    def _infos(self, infos: Any, rows: Iterable[int]) -> list[Mapping[str, Any]]:
        return [_info_of(infos, index) for index in rows] if self._reads_infos else []

    def _advance(self, moment: Moment, rows: Any) -> np.ndarray:
        latents = self._episodes.encode(moment, rows)
        if not self._memories:
            return latents
        memories = [self._memories[index] for index in np.arange(self._count)[rows]]
        return np.stack(
            [
                memory.start(latents[row], moment.infos[row])
                if moment.fresh[row]
                else memory.advance(latents[row], _action_of(moment.actions, row), moment.infos[row])
                for row, memory in enumerate(memories)
            ]
        )

    def _merged(self, observations: Any, latents: np.ndarray) -> Any:
        self._last = latents.copy()  # For the envs that a reset with a mask leaves alone.
        return self._merger.merge(observations, latents, (self._count,))

    def _with_final_observations(self, infos: Any, ended: np.ndarray, actions: Any, rewards: Any) -> Any:
        """A copy of `infos`, which an env may keep."""
        columns = isinstance(infos, Mapping)
        copied = {**infos} if columns else type(infos)(dict(info) for info in infos)
        for key in infos.keys() & _FINAL_KEYS if columns else ():
            # ale-py gives one array for all envs, in the dtype of its frames.
            is_dense = infos[key].dtype != object and spaces.kind_of(self.space) == "Box"
            copied[key] = (
                np.zeros((self._count, *self.space.shape), self.space.dtype) if is_dense else np.full(self._count, None)
            )
        for index in np.flatnonzero(ended):
            info = _info_of(infos, index)
            last = (
                _info_of(infos["final_info"], index)
                if columns and "final_info" in infos
                else info.get("final_info", info)
            )
            merged = None
            for key in info.keys() & _FINAL_KEYS:
                if merged is None:
                    moment = Moment(
                        info[key], np.zeros(1, bool), [_action_of(actions, index)], rewards[index], [last], True
                    )
                    merged = self._merger.merge(info[key], self._advance(moment, np.array([index]))[0])
                holder, slot = (copied[key], index) if columns else (copied[index], key)
                holder[slot] = merged
        return copied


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
