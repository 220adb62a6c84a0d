"""gym.spaces.prng: up to gym 0.10, all spaces sampled from one stream."""

from __future__ import annotations

import functools

import gym
import numpy as np

from graphrt._patching.patches import patch

np_random = np.random.RandomState(0)


def seed(seed: int | None = None) -> None:
    # Only a script that calls this expects the shared stream.
    _share_the_stream()
    np_random.seed(seed)


@functools.cache
def _share_the_stream() -> None:
    shared = property(lambda space: np_random, lambda space, own: None)
    patch(gym.Space, "np_random", shared, why="The script has called gym.spaces.prng.seed().")
