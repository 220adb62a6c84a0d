"""Presents a gym env of any calling convention as a gymnasium env."""

from __future__ import annotations

import inspect
from collections import OrderedDict
from typing import Any

import gymnasium
import numpy as np

from graphrt.envs import spaces
from graphrt.envs.gym_env import repair_gym
from graphrt.errors import InputError


def _converted(space: Any) -> Any:
    kind, new = spaces.kind_of(space), gymnasium.spaces
    parts = OrderedDict((key, _converted(part)) for key, part in spaces.members(space).items())
    if kind in ("Dict", "Tuple"):
        return new.Dict(parts) if kind == "Dict" else new.Tuple(parts.values())
    if kind == "Box":
        return new.Box(space.low, space.high, space.shape, getattr(space, "dtype", np.float32))
    if kind == "Discrete":
        return new.Discrete(space.n, start=getattr(space, "start", 0))
    if kind is None:
        raise InputError(
            f"gymnasium has no space like {space}. Wrap the env so that it uses Box, Discrete, Dict or Tuple."
        )
    return new.MultiDiscrete(space.nvec) if kind == "MultiDiscrete" else new.MultiBinary(space.n)


def _in_space(value: Any, space: Any) -> Any:
    """Old envs give float64 for a float32 Box, which gymnasium doesn't count as inside it."""
    parts = {key: _in_space(value[key], part) for key, part in spaces.members(space).items()}
    kind = spaces.kind_of(space)
    if kind in ("Dict", "Tuple"):
        return parts if kind == "Dict" else tuple(parts.values())
    is_rounding = kind == "Box" and (space.dtype.kind == "f" or np.asarray(value).dtype.kind != "f")
    return np.asarray(value, space.dtype) if is_rounding else value


class AsGymnasium(gymnasium.Env):
    def __init__(self, env: Any) -> None:
        repair_gym()
        self.gym_env = env
        self.observation_space, self.action_space = _converted(env.observation_space), _converted(env.action_space)
        metadata, core = getattr(env, "metadata", {}), getattr(env, "unwrapped", env)
        modes = metadata.get("render_modes", metadata.get("render.modes", []))
        self.metadata = {
            "render_modes": list(modes),
            "render_fps": metadata.get("render_fps", metadata.get("video.frames_per_second")),
        }
        self._takes_seed = "seed" in inspect.signature(core.reset).parameters
        self._takes_mode = hasattr(core, "render") and "mode" in inspect.signature(core.render).parameters
        self.render_mode = getattr(env, "render_mode", None) or (
            "rgb_array" if self._takes_mode and "rgb_array" in modes else None
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        arguments: dict[str, Any] = {"options": options} if options else {}
        if seed is not None and self._takes_seed:
            arguments["seed"] = seed
        elif seed is not None and hasattr(self.gym_env, "seed"):
            self.gym_env.seed(seed)
        result = self.gym_env.reset(**arguments)
        observation, info = result if spaces.comes_with_info(result, self.observation_space) else (result, {})
        return _in_space(observation, self.observation_space), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, *ended, info = self.gym_env.step(action)
        if len(ended) == 1:
            is_cut_off = ended[0] and info.get("TimeLimit.truncated", False)
            ended = [ended[0] and not is_cut_off, is_cut_off]
        return _in_space(observation, self.observation_space), reward, bool(ended[0]), bool(ended[1]), info

    def render(self) -> Any:
        return self.gym_env.render(mode=self.render_mode) if self._takes_mode else self.gym_env.render()

    def close(self) -> None:
        if hasattr(self.gym_env, "close"):
            self.gym_env.close()
