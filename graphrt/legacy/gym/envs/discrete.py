"""gym.envs.toy_text.discrete: the base of every grid world in a textbook's exercises."""

from __future__ import annotations

from typing import Any

import gym
import numpy as np

from graphrt.legacy.gym.api import underscore
from graphrt.legacy.gym.envs import adapter
from graphrt.legacy.gym.envs.classic_control import resetting


def categorical_sample(prob_n: Any, np_random: Any) -> Any:
    return np.argmax(np_random.random_sample() < np.cumsum(prob_n))


def _start(env: Any) -> Any:
    env.s, env.lastaction = categorical_sample(env.isd, env.np_random), None
    return env.s


class DiscreteEnv(gym.Env):
    """P[state][action] lists (probability, next state, reward, done). isd gives each state's chance of being first."""

    s: Any

    def __init__(self, nS: int, nA: int, P: Any, isd: Any) -> None:
        self.nS, self.nA, self.P, self.isd = nS, nA, P, isd
        self.observation_space, self.action_space = gym.spaces.Discrete(nS), gym.spaces.Discrete(nA)
        self.seed()
        _start(self)

    seed = adapter.seed
    reset = resetting(_start)

    def step(self, a: Any) -> Any:
        outcomes = self.P[self.s][a]
        chance, self.s, reward, done = outcomes[categorical_sample([one[0] for one in outcomes], self.np_random)]
        self.lastaction = a
        return self.s, reward, done, {"prob": chance}


underscore.offer(DiscreteEnv)
