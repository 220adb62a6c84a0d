"""Spaces with gym 0.15's leniency, streams and flattening."""

from __future__ import annotations

from typing import Any

import gym
import numpy as np
from gym import spaces

from graphrt.legacy.gym.api import prng
from graphrt.legacy.gym.patching import graft


class Ranges(spaces.MultiDiscrete):
    """Up to gym 0.9.5, MultiDiscrete took one [lowest, highest] pair for each choice."""

    def __init__(self, pairs: Any) -> None:
        self.low, self.high = np.array(pairs).T
        self.nvec = self.high - self.low + 1
        self.num_discrete_space = len(self.nvec)
        spaces.Space.__init__(self, self.nvec.shape, np.int64)

    def sample(self) -> list[int]:
        return (super().sample() + self.low).tolist()

    def contains(self, x: Any) -> bool:
        return len(x) == len(self.low) and super().contains(np.asarray(x) - self.low)


def restore() -> None:
    _restore_base()
    _restore_box()
    _restore_discrete()
    _restore_flattening()


def _set_shape(space: Any, shape: Any) -> None:
    space._shape = shape


def _restore_base() -> None:
    for cls in (spaces.Space, spaces.Box, spaces.MultiBinary, spaces.MultiDiscrete):
        cls.shape = property(cls.shape.fget, _set_shape)

    @graft(spaces.Space)
    class Space:
        # Users' spaces often skip super().__init__.
        _shape = dtype = None
        _np_random: Any = None

        @property
        def np_random(self) -> Any:
            if self._np_random is None:
                if prng.in_use:
                    return prng.np_random
                self._np_random, _ = gym.utils.seeding.np_random()
            return self._np_random

        @np_random.setter
        def np_random(self, stream: Any) -> None:
            self._np_random = stream

        def seed(self, seed: Any = None) -> list[Any]:
            if isinstance(seed, np.random.RandomState):  # Vector envs hand a space's stream to its batch.
                self._np_random = seed
                return []
            self._np_random, seed = gym.utils.seeding.np_random(seed)
            return [seed]

    def seed_parts(self: Any, seed: Any = None) -> None:
        parts = self.spaces if isinstance(self.spaces, dict) else dict(enumerate(self.spaces))
        for key, part in parts.items():
            part.seed(seed[key] if isinstance(seed, (dict, list)) else seed)

    spaces.Tuple.seed = spaces.Dict.seed = seed_parts


def _bound(value: Any, shape: Any, dtype: np.dtype[Any]) -> Any:
    """Cast as NumPy 1 did: silently, and wrapping what does not fit."""
    array = np.asarray(value) if shape is None or np.ndim(value) else np.full(shape, value)
    if dtype.kind == "i" and np.isinf(array).any():
        return array  # gym picks the widest integers for these.
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(dtype)


def _restore_box() -> None:
    build = spaces.Box.__init__
    set_state = spaces.Box.__setstate__

    @graft(spaces.Box)
    class Box:
        def __init__(self, low: Any, high: Any, shape: Any = None, dtype: Any = np.float32, seed: Any = None) -> None:
            if dtype is None:  # gym 0.10 guessed.
                dtype = np.uint8 if np.all(np.equal(high, 255)) else np.float32
            if shape is None:
                shape = np.shape(low) or np.shape(high)
            shape, dtype = tuple(map(int, np.atleast_1d(shape))), np.dtype(dtype)
            build(self, _bound(low, shape, dtype), _bound(high, shape, dtype), shape, dtype, seed)

        def contains(self: Any, x: Any) -> bool:
            x = np.asarray(x)  # The dtype is not checked: float64 observations sat in float32 boxes.
            return x.shape == self.shape and bool(np.all((self.low <= x) & (x <= self.high)))

        def __repr__(self: Any) -> str:
            return f"Box{self.shape}"

        def __setstate__(self: Any, state: Any) -> None:
            set_state(self, state)
            # Models saved with gym 0.13 or earlier hold boxes without these.
            vars(self).setdefault("bounded_below", self.low > -np.inf)
            vars(self).setdefault("bounded_above", self.high < np.inf)


def _restore_discrete() -> None:
    build_many = spaces.MultiDiscrete.__init__

    @graft(spaces.Discrete)
    class Discrete:
        start = 0

        def __init__(self, n: Any, seed: Any = None, start: int = 0) -> None:
            assert n >= 0, f"Discrete needs a count of 0 or more, not {n}."
            self.n, self.start = n, start
            spaces.Space.__init__(self, (), np.int64, seed)

        def sample(self: Any) -> int:
            return int(self.start + self.np_random.randint(self.n))

    @graft(spaces.MultiBinary)
    class MultiBinary:
        def sample(self: Any) -> Any:
            return self.np_random.randint(2, size=self.n, dtype=self.dtype)

        def contains(self, x: Any) -> bool:
            return bool(np.isin(x, (0, 1)).all())

    @graft(spaces.MultiDiscrete)
    class MultiDiscrete:
        def __init__(self: Any, nvec: Any, dtype: Any = np.int64, seed: Any = None) -> None:
            # Counts are positive, so a table of pairs with a zero in it can only be the older form.
            if np.shape(nvec)[1:] == (2,) and np.min(nvec) <= 0 and type(self) is spaces.MultiDiscrete:
                self.__class__ = Ranges
                Ranges.__init__(self, nvec)
            else:
                build_many(self, nvec, dtype, seed)

        def __getitem__(self: Any, index: Any) -> Any:
            counts = self.nvec[index]
            return spaces.MultiDiscrete(counts, self.dtype) if counts.ndim else spaces.Discrete(int(counts))


def _one_hot(space: Any, x: Any) -> Any:
    vector = np.zeros(space.n, np.float32)
    vector[x - space.start if space.start else x] = 1  # A bool, as in Blackjack, sets all or nothing, as it did.
    return vector


def _restore_flattening() -> None:
    """Boxes and one-hot vectors were float32, and a MultiDiscrete kept its numbers instead of becoming one-hot."""
    many = spaces.MultiDiscrete
    spaces.flatten.register(spaces.Box, lambda space, x: np.array(x, dtype=np.float32).ravel())
    spaces.flatten.register(spaces.Discrete, _one_hot)
    spaces.flatten.register(many, lambda space, x: np.array(x).ravel())
    spaces.flatdim.register(many, lambda space: space.nvec.size)
    spaces.unflatten.register(many, lambda space, x: np.reshape(x, space.shape))
    spaces.flatten_space.register(many, lambda space: spaces.Box(0, space.nvec.ravel(), dtype=space.dtype))
