"""The wrapper for a gymnasium env."""

from __future__ import annotations

from typing import Any

import gymnasium

from graphrt.encoders.encoder import Encoder
from graphrt.wrappers.single_env import LatentCore


class LatentObservation(LatentCore, gymnasium.ObservationWrapper, gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: Any, encoder: Encoder, mode: str, key: Any, latent_key: str) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, encoder=encoder, mode=mode, key=key, latent_key=latent_key, _disable_deepcopy=True
        )
        gymnasium.ObservationWrapper.__init__(self, env)
        self._set_up(gymnasium.spaces, encoder, mode, key, latent_key)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return super().reset(seed=seed, options=options)
