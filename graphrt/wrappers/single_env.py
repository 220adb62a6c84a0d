"""What the gym and gymnasium wrappers have in common."""

from __future__ import annotations

from typing import Any

from graphrt.encoders.encoder import Encoder
from graphrt.runtime.noise import Noise
from graphrt.wrappers import spaces
from graphrt.wrappers.merging import Merger

# Keeps the latents' noise apart from the env's own stream, which comes from the same seed.
_LATENT_STREAM = 0x6C6174


def noise_for(seed: Any) -> Noise:
    return Noise([int(seed), _LATENT_STREAM])


class LatentCore:
    """Passes on whatever reset() and step() give, with the observation changed, so any convention is kept."""

    env: Any

    def _set_up(self, library: Any, encoder: Encoder, mode: str, key: Any, latent_key: str) -> None:
        self.encoder = encoder
        self._inner_space = self.env.observation_space
        self._merger = Merger(library, self._inner_space, encoder, mode, key, latent_key)
        self._noise = encoder._noise.branch()
        self.observation_space = self._merger.space

    def observation(self, observation: Any) -> Any:
        return self._merger.one(observation, self._noise)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        result = self.env.reset(*args, **kwargs)
        if kwargs.get("seed") is not None:
            self._noise = noise_for(kwargs["seed"])
        if spaces.comes_with_info(result, self._inner_space):
            return self.observation(result[0]), result[1]
        return self.observation(result)

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return (self.observation(observation), *rest)
