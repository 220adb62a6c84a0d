"""From a seed to a random stream. Up to gym 0.21, a SHA-512 digest of the seed keyed a RandomState."""

from __future__ import annotations

import hashlib
import numbers
import os
from typing import Any

import gym
import numpy as np

from graphrt.legacy.gym import convention


def create_seed(a: Any = None, max_bytes: int = 8) -> int:
    if a is None:
        return int.from_bytes(os.urandom(max_bytes), "little")
    if isinstance(a, str):
        text = a.encode()
        return int.from_bytes((text + hashlib.sha512(text).digest())[:max_bytes], "little")
    if isinstance(a, numbers.Integral):
        return int(a) % 256**max_bytes
    raise gym.error.Error(f"A seed must be an integer, a string or None, not {a!r}.")


def hash_seed(seed: Any = None, max_bytes: int = 8) -> int:
    text = str(create_seed(max_bytes=max_bytes) if seed is None else seed)
    return int.from_bytes(hashlib.sha512(text.encode()).digest()[:max_bytes], "little")


def words_of(number: int) -> list[int]:
    """32-bit words, the lowest first."""
    if number < 0:
        raise gym.error.Error(f"A seed cannot be negative: {number}.")
    return [(number >> shift) & 0xFFFFFFFF for shift in range(0, max(number.bit_length(), 1), 32)]


def np_random(seed: Any = None) -> tuple[np.random.RandomState, int]:
    if seed is not None and (not isinstance(seed, numbers.Integral) or seed < 0):
        raise gym.error.Error(f"A seed must be None or an integer of 0 or more, not {seed!r}.")
    seed = create_seed(seed)
    return np.random.RandomState(words_of(hash_seed(seed))), seed


class EnvRandomState(np.random.RandomState):
    """For gym's own envs and wrappers, whose code now draws with Generator's name for randint."""

    integers = np.random.RandomState.randint

    def __reduce__(self) -> Any:
        return type(self), (0,), self.get_state(legacy=False)


def env_random(seed: Any = None) -> tuple[Any, int]:
    """The stream of gym.utils.seeding.np_random, in an object that both old and new code can draw from."""
    stream, seed = gym.utils.seeding.np_random(seed)
    if type(stream) is np.random.RandomState:
        state = stream.get_state(legacy=False)
        stream = EnvRandomState(0)
        stream.set_state(state)
    return stream, seed


class RandomNumberGenerator(np.random.Generator):
    """gym 0.22 to 0.25 drew from a Generator that still answered to RandomState's method names."""

    def rand(self, *size: int) -> Any:
        return self.random(size or None)

    def randn(self, *size: int) -> Any:
        return self.standard_normal(size or None)

    def get_state(self) -> Any:
        return self.bit_generator.state

    def set_state(self, state: Any) -> None:
        self.bit_generator.state = state

    def seed(self, seed: Any = None) -> None:
        self.set_state(type(self.bit_generator)(seed).state)

    def __reduce__(self) -> Any:
        return type(self), (self.bit_generator,)

    randint = random_integers = np.random.Generator.integers
    random_sample = np.random.Generator.random


def restore() -> None:
    module = gym.utils.seeding
    if convention.is_classic():
        module.np_random = np_random
    else:
        module.RNG = module.RandomNumberGenerator = RandomNumberGenerator
