"""Converts between the four values of an old step() and the five of a new one."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphrt.legacy.gym import convention

TRUNCATED = "TimeLimit.truncated"


def five_values(result: Any, is_vector_env: bool = False) -> Any:
    if len(result) == 5:
        return result
    observation, reward, done, info = result
    if is_vector_env:
        flags = info.get(TRUNCATED, False) if isinstance(info, dict) else [one.get(TRUNCATED, False) for one in info]
        cut_short = np.logical_and(done, flags)
        return observation, reward, np.logical_and(done, ~cut_short), cut_short, info
    truncated = isinstance(info, dict) and bool(info.get(TRUNCATED))
    return observation, reward, False if truncated else done, truncated, info


def four_values(result: Any, is_vector_env: bool = False) -> Any:
    if len(result) == 4:
        return result
    observation, reward, terminated, truncated, info = result
    if is_vector_env:
        if isinstance(info, dict) and np.any(truncated):
            info[TRUNCATED] = np.logical_and(truncated, np.logical_not(terminated))
        return observation, reward, np.logical_or(terminated, truncated), info
    # Before 0.25, the key was there only when the time limit had been reached.
    if truncated or (not convention.is_classic() and terminated):
        info[TRUNCATED] = bool(truncated and not terminated)
    return observation, reward, terminated or truncated, info


def in_convention(result: Any, new_step_api: bool, is_vector_env: bool = False) -> Any:
    return (five_values if new_step_api else four_values)(result, is_vector_env)


class NewStyleView:
    """An old-style env as gym 0.26's own code expects to see it."""

    def __init__(self, env: Any) -> None:
        vars(self)["_env"] = env

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._env, name, value)

    def reset(self, **kwargs: Any) -> Any:
        result = self._env.reset(**kwargs)
        return result if kwargs.get("return_info") else (result, {})

    def step(self, action: Any) -> Any:
        return five_values(self._env.step(action), getattr(self._env, "is_vector_env", False))
