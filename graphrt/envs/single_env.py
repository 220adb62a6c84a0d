"""What the gym and gymnasium latent wrappers have in common."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from graphrt.envs import spaces
from graphrt.envs.episodes import Episodes
from graphrt.envs.merging import Merger
from graphrt.envs.options import Options
from graphrt.envs.parts import Moment
from graphrt.envs.wiring import Wiring

_FRESH, _UNDER_WAY = np.ones(1, bool), np.zeros(1, bool)


class LatentCore:
    """Passes on whatever reset() and step() give, with the observation changed, so any convention is kept."""

    env: Any

    def _set_up(self, encoder: Any, options: Options) -> None:
        self.encoder = encoder
        self._inner_space, action_space = self.env.observation_space, getattr(self.env, "action_space", None)
        wiring = Wiring(self._inner_space, action_space, encoder, options)
        self._merger, self._episodes = Merger(self._inner_space, action_space, wiring, options), Episodes(wiring, 1)
        self._memory = self._merger.new_memory()
        self._plain = None if self._memory else wiring.plain_runner
        self._last = Moment(None, _FRESH, is_single=True)
        self.observation_space, self.decisions = self._merger.space, wiring.decisions
        self._joined_dtype = self.observation_space.dtype if self._merger.joins_two_vectors else None

    def observation(self, observation: Any) -> Any:
        """What the env would give for this observation, with the last action. Its state stays where it is."""
        runner = self._plain
        if runner is None:
            latent = self._episodes.encode(replace(self._last, observations=observation, results=[]), keeps=False)[
                0, ...
            ]
            return self._merger.merge(observation, self._memory.current(latent) if self._memory else latent)
        latent = (runner.engine or runner.start()).one(observation, self._episodes.noises[0])
        if self._joined_dtype is not None:
            try:
                return np.concatenate((observation, latent), dtype=self._joined_dtype)
            except TypeError:  # Numbers in an array of objects.
                pass
        return self._merger.merge(observation, latent)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        result = self.env.reset(*args, **kwargs)
        if kwargs.get("seed") is not None:
            self._episodes.seed(0, kwargs["seed"])
        observation, *rest = result if spaces.comes_with_info(result, self._inner_space) else [result]
        if self._plain:
            observation = self.observation(observation)
        else:
            info = rest[0] if rest else {}
            latent = self._advance(Moment(observation, _FRESH, None, None, [info], True))
            observation = self._merger.merge(observation, self._memory.start(latent, info) if self._memory else latent)
        return (observation, *rest) if rest else observation

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        if self._plain:
            return (self.observation(observation), *rest)
        latent = self._advance(Moment(observation, _UNDER_WAY, [action], rest[0], rest[-1:], True))
        latent = self._memory.advance(latent, action, rest[-1]) if self._memory else latent
        return (self._merger.merge(observation, latent), *rest)

    def _advance(self, moment: Moment) -> np.ndarray:
        self._last = moment
        return self._episodes.encode(moment)[0, ...]
