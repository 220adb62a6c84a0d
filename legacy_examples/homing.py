"""A tiny pixel env for the World Models example: steer a glowing spot to the middle of the picture."""

import gym
import numpy as np

EPISODE_STEPS = 20


def start(index, episode):
    return np.random.RandomState([index, episode]).uniform(-1, 1, 2)


def moved(place, action):
    return np.clip(place + 0.3 * np.clip(action, -1, 1).astype(float), -1, 1)


def frame(place):
    rows, columns = np.exp(-3 * (np.linspace(-1, 1, 16) - place[:, None]) ** 2)
    return (np.outer(rows, columns)[..., None] * [255, 160, 60]).astype(np.uint8)


class Homing(gym.Env):
    """In the old convention: reset() gives the observation, and step() four values."""

    observation_space = gym.spaces.Box(0, 255, (16, 16, 3), np.uint8)
    action_space = gym.spaces.Box(-1, 1, (2,), np.float32)

    def __init__(self, index=0):
        self.index, self.episode = index, -1

    def reset(self):
        self.episode, self.steps = self.episode + 1, 0
        self.place = start(self.index, self.episode)
        return frame(self.place)

    def step(self, action):
        self.place, self.steps = moved(self.place, action), self.steps + 1
        return frame(self.place), -float(np.linalg.norm(self.place)), self.steps == EPISODE_STEPS, {}
