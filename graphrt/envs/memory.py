"""One env's recent latents and actions, and chosen values from its info, as one vector."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphrt.envs import spaces
from graphrt.envs.options import Options
from graphrt.errors import InputError


class Memory:
    """The order is latents, actions, info, each from the oldest to the newest."""

    def __init__(self, options: Options, action_space: Any, latent_bounds: tuple[np.ndarray, np.ndarray]) -> None:
        self._keys, self._action_space = options.info, action_space
        self._dtype = np.result_type(latent_bounds[0].dtype, np.float32)
        if options.actions and spaces.kind_of(action_space) in (None, "Dict", "Tuple"):
            raise InputError(f"actions= needs a Box or a discrete action space, found {action_space}. Leave it out.")
        # Zeros stand for actions before the first, and policies do step outside their Box.
        width = spaces.flat_bounds(action_space)[0].size if options.actions else 0
        action_bounds = (0, 1) if spaces.kind_of(action_space) == "Discrete" else (-np.inf, np.inf)
        self.bounds = tuple(
            np.concatenate(
                [
                    np.tile(latent.ravel(), options.stack),
                    np.full(width * options.actions, action),
                    np.full(len(self._keys), value),
                ]
            ).astype(self._dtype)
            for latent, action, value in zip(latent_bounds, action_bounds, (-np.inf, np.inf), strict=True)
        )
        self._latents = np.zeros((options.stack, latent_bounds[0].size), self._dtype)
        self._actions = np.zeros((options.actions, width), self._dtype)
        self._values = np.zeros(len(self._keys), self._dtype)

    def start(self, latent: np.ndarray, info: Mapping[str, Any]) -> np.ndarray:
        """Many envs report nothing at reset, so a missing value is 0 here."""
        self._latents[:], self._actions[:] = latent.ravel(), 0
        self._values[:] = [_number(key, info.get(key, 0)) for key in self._keys]
        return self.current()

    def advance(self, latent: np.ndarray, action: Any, info: Mapping[str, Any]) -> np.ndarray:
        missing = [key for key in self._keys if key not in info]
        if missing:
            raise InputError(
                f"info= names {missing[0]!r}, but this step's info has only {list(info)}. "
                "Choose values that the env reports at every step."
            )
        self._values[:] = [_number(key, info[key]) for key in self._keys]
        self._latents[:-1], self._latents[-1] = self._latents[1:], latent.ravel()
        if len(self._actions):
            self._actions[:-1], self._actions[-1] = self._actions[1:], spaces.flat(self._action_space, action).ravel()
        return self.current()

    def current(self, newest_latent: np.ndarray | None = None) -> np.ndarray:
        newest = self._latents[-1] if newest_latent is None else newest_latent
        return np.concatenate([self._latents[:-1], newest, self._actions, self._values], axis=None, dtype=self._dtype)


def _number(key: str, value: Any) -> float:
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise InputError(f"Expected info[{key!r}] to be one number, found {value!r}. Leave it out of info=.")
    return array.item()
