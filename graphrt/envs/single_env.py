"""What the gym and gymnasium latent wrappers have in common."""

from __future__ import annotations

from typing import Any

from graphrt.envs import spaces
from graphrt.envs.merging import Merger
from graphrt.envs.options import Options
from graphrt.model.noise import Noise
from graphrt.preprocessing.fronted import Fronted

# Keeps the latents' noise apart from the env's own stream, which comes from the same seed.
_LATENT_STREAM = 0x6C6174


def noise_for(seed: Any) -> Noise:
    return Noise([int(seed), _LATENT_STREAM])


class LatentCore:
    """Passes on whatever reset() and step() give, with the observation changed, so any convention is kept."""

    env: Any

    def _set_up(self, encoder: Fronted, options: Options) -> None:
        self.encoder = encoder
        self._inner_space = self.env.observation_space
        self._merger = Merger(self._inner_space, getattr(self.env, "action_space", None), encoder, options)
        self._memory = self._merger.new_memory()
        self._noise = encoder._noise.branch()
        self.observation_space = self._merger.space

    def observation(self, observation: Any) -> Any:
        if self._memory is None:
            return self._merger.one(observation, self._noise)
        return self._merger.merge(observation, self._memory.current(self._merger.latent(observation, self._noise)))

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        result = self.env.reset(*args, **kwargs)
        if kwargs.get("seed") is not None:
            self._noise = noise_for(kwargs["seed"])
        observation, *info = result if spaces.comes_with_info(result, self._inner_space) else [result]
        if self._memory is None:
            observation = self.observation(observation)
        else:
            latent = self._merger.latent(observation, self._noise)
            observation = self._merger.merge(observation, self._memory.start(latent, info[0] if info else {}))
        return (observation, *info) if info else observation

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        if self._memory is None:
            return (self.observation(observation), *rest)
        latent = self._merger.latent(observation, self._noise)
        return (self._merger.merge(observation, self._memory.advance(latent, action, rest[-1])), *rest)
