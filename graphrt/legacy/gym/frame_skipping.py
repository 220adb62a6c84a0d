"""gym 0.9's SkipWrapper."""

from __future__ import annotations

import functools
from collections.abc import Callable

import gym


class _Skipping(gym.Wrapper):
    def __init__(self, env: gym.Env, repeat_count: int) -> None:
        super().__init__(env)
        self.repeat_count, self.stepcount = repeat_count, 0

    def reset(self, **kwargs: object) -> object:
        self.stepcount = 0
        return self.env.reset(**kwargs)

    def step(self, action: object) -> tuple[object, float, bool, dict[str, object]]:
        rewards = []
        for _ in range(self.repeat_count + 1):
            observation, reward, done, info = self.env.step(action)
            rewards.append(reward)
            if done:
                break
        self.stepcount += len(rewards)
        return observation, sum(rewards), done, {**info, "skip.stepcount": self.stepcount}


def SkipWrapper(repeat_count: int) -> Callable[[gym.Env], gym.Env]:
    """SkipWrapper(n)(env) takes each action n + 1 times."""
    return functools.partial(_Skipping, repeat_count=repeat_count)
