"""wrap(): an env whose observations carry their latents."""

from __future__ import annotations

import sys
from typing import Any

from graphrt.encoders.encoder import Encoder
from graphrt.errors import InputError


def wrap(env: Any, encoder: Encoder, mode: str = "append", *, key: Any = None, latent_key: str = "latent") -> Any:
    """An ObservationWrapper of the env's own library, with the env's own calling convention.

    mode: "append" adds the latent to each observation, "replace" gives the latent alone.
    key: the member of a Dict or Tuple observation to encode; a tuple of keys reaches a nested one.
    latent_key: the key under which a Dict observation gets the latent.

    Closing the env leaves the encoder open, so one encoder can serve many envs.
    """
    if not isinstance(encoder, Encoder):
        raise InputError(f"Expected an Encoder, found {type(encoder).__name__}. Make one with graphrt.load_encoder().")
    if not all(hasattr(env, name) for name in ("observation_space", "reset", "step")):
        raise InputError(f"Expected an env, such as gym.make('CartPole-v1'), found {env!r}.")
    if "gymnasium" in sys.modules and isinstance(env, sys.modules["gymnasium"].Env):
        from graphrt.wrappers.gymnasium_env import LatentObservation
    else:
        from graphrt.wrappers.gym_env import LatentObservation  # type: ignore[assignment]
    return LatentObservation(env, encoder, mode, key, latent_key)
