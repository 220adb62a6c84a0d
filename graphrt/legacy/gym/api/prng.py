"""gym.spaces.prng: up to gym 0.10, all spaces sampled from one stream."""

from __future__ import annotations

import numpy as np

np_random = np.random.RandomState(0)
# Only a script that calls seed() expects the shared stream. Later spaces each had their own.
in_use = False


def seed(seed: int | None = None) -> None:
    global in_use
    in_use = True
    np_random.seed(seed)
