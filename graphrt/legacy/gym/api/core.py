"""gym.Env, gym.Wrapper and their kin."""

from __future__ import annotations

from typing import Any

import gym

from graphrt.legacy.gym import convention
from graphrt.legacy.gym.api import underscore
from graphrt.legacy.gym.api.seeding import env_random
from graphrt.legacy.gym.api.steps import in_convention
from graphrt.legacy.gym.patching import Fallback, graft


class GoalEnv(gym.Env):
    """An env whose observations hold the goal and how far it is reached, as hindsight replay needs."""

    def reset(self) -> Any:
        keys = self.observation_space.spaces if isinstance(self.observation_space, gym.spaces.Dict) else ()
        missing = [key for key in ("observation", "achieved_goal", "desired_goal") if key not in keys]
        if missing:
            raise gym.error.Error(f"The observation space of a GoalEnv must be a spaces.Dict with the keys {missing}.")

    def compute_reward(self, achieved_goal: Any, desired_goal: Any, info: Any) -> Any:
        raise NotImplementedError


def restore() -> None:
    _restore_wrappers()
    if convention.is_classic():
        _restore_classic()
    else:
        _restore_0_25()


def _restore_wrappers() -> None:
    build = gym.Wrapper.__init__

    @graft(gym.Wrapper)
    class Wrapper:
        # Old wrappers often skip super().__init__.
        _action_space = _observation_space = _reward_range = _metadata = None
        new_step_api = False

        def __init__(self, env: Any, new_step_api: bool = False) -> None:
            build(self, env)
            self.new_step_api = new_step_api

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or name == "env":
                hint = " Private attributes are not passed on; look at .env or .unwrapped." if name != "env" else ""
                raise AttributeError(f"{type(self).__name__!r} wrapper has no attribute {name!r}.{hint}")
            return getattr(self.env, name)

        def seed(self, seed: Any = None) -> Any:
            return self.env.seed(seed)

    @graft(gym.ObservationWrapper)
    class ObservationWrapper:
        def reset(self: Any, **kwargs: Any) -> Any:
            result = self.env.reset(**kwargs)
            return (self.observation(result[0]), result[1]) if kwargs.get("return_info") else self.observation(result)

        def step(self: Any, action: Any) -> Any:
            observation, *rest = self.env.step(action)
            return self.observation(observation), *rest

    @graft(gym.RewardWrapper)
    class RewardWrapper:
        def step(self: Any, action: Any) -> Any:
            observation, reward, *rest = self.env.step(action)
            return observation, self.reward(reward), *rest


def _default_stream(env: Any) -> Any:
    if "_default_stream" not in vars(env):
        env._default_stream, _ = env_random()
    return env._default_stream


def _restore_classic() -> None:
    del gym.Wrapper._np_random

    @graft(gym.Env)
    class Env:
        metadata: dict[str, Any] = {"render.modes": []}
        action_space = observation_space = None
        np_random: Any = Fallback(_default_stream)

        def reset(self, *, seed: Any = None, return_info: bool = False, options: Any = None) -> None:
            if seed is not None:
                self.np_random, _ = env_random(seed)

        def seed(self, seed: Any = None) -> None:
            # As ever, this leaves alone a stream that the env made for itself.
            if "np_random" not in vars(self) and seed is not None and isinstance(type(self).np_random, Fallback):
                self._default_stream, _ = env_random(abs(int(seed)))

        def render(self, mode: str = "human", close: bool = False) -> Any:
            if not close:
                raise NotImplementedError(f"{type(self).__name__} has no render method.")

    @graft(gym.Wrapper)
    class Wrapper:
        # A wrapper that seeds a stream of its own must not replace the env's.
        np_random = Fallback(lambda wrapper: wrapper.env.np_random)
        render_mode = Fallback(lambda wrapper: wrapper.env.render_mode)

        def render(self: Any, mode: str = "human", *args: Any, **kwargs: Any) -> Any:
            return self.env.render(mode, *args, **kwargs)

        def _render(self: Any, mode: str = "human", close: bool = False) -> Any:
            return self.env.render(mode, close=True) if close else self.env.render(mode)

        def compute_reward(self: Any, achieved_goal: Any, desired_goal: Any, info: Any) -> Any:
            return self.env.compute_reward(achieved_goal, desired_goal, info)

    for cls in (gym.Env, gym.Wrapper, gym.ObservationWrapper, gym.RewardWrapper, gym.ActionWrapper):
        underscore.offer(cls)
    del gym.Env._seed, gym.Env._step  # Nothing to inherit, and later envs use these names for numbers.


def _restore_0_25() -> None:
    @graft(gym.Env)
    class Env:
        def reset(self, *, seed: Any = None, return_info: bool = False, options: Any = None) -> None:
            if seed is not None:
                self._np_random, _ = env_random(seed)

        def seed(self, seed: Any = None) -> list[int]:
            self._np_random, seed = env_random(seed)
            return [seed]

        def render(self, mode: str = "human") -> Any:
            raise NotImplementedError(f"{type(self).__name__} has no render method.")

    @graft(gym.Wrapper)
    class Wrapper:
        def step(self: Any, action: Any) -> Any:
            return in_convention(self.env.step(action), self.new_step_api, getattr(self.env, "is_vector_env", False))
