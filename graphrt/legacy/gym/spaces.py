"""Spaces made, subclassed or pickled in the ways of other releases. Each is an error in 0.15.7."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

import numpy as np
from gym import spaces
from gym.utils import seeding
from numpy.typing import ArrayLike, DTypeLike

from graphrt._patching.patches import patch


class Ranges(spaces.MultiDiscrete):
    """Up to gym 0.9.5, MultiDiscrete took one [lowest, highest] pair for each choice."""

    def __init__(self, pairs: ArrayLike) -> None:
        self.low, self.high = np.array(pairs).T
        self.num_discrete_space = len(self.low)
        super().__init__(self.high - self.low + 1)

    def sample(self) -> list[int]:
        return list(map(int, super().sample() + self.low))

    def contains(self, x: ArrayLike) -> bool:
        return np.shape(x) == self.shape and bool(super().contains(np.asarray(x) - self.low))


class _FirstStream:
    """Until gym 0.10 a space of the user's own had no need to call super().__init__."""

    def __get__(self, space: spaces.Space | None, owner: type) -> object:
        return self if space is None else vars(space).setdefault("np_random", seeding.np_random()[0])


def restore(gym: ModuleType) -> None:
    patch(spaces.Space, "np_random", _FirstStream(), why=str(_FirstStream.__doc__))
    patch(spaces.Space, "__setstate__", _from_any_release)
    patch(spaces.Box, "__init__", wrap=_with_any_bounds)
    patch(spaces.MultiDiscrete, "__init__", wrap=_with_pairs)
    for name in ("__iter__", "__setitem__", "items", "keys", "values"):
        patch(spaces.Dict, name, _of_the_parts(name), why="Dict became a mapping by gym 0.21.")


def _from_any_release(space: spaces.Space, state: dict[str, object]) -> None:
    """Saved agents hold the spaces of the release that trained them."""
    found = vars(space)
    found.update(state)
    for name in ("shape", "np_random"):
        if (value := found.pop(f"_{name}", None)) is not None:
            found[name] = value
    if "_shape" in state:
        found.setdefault("shape", None)
    if not isinstance(found.get("np_random"), np.random.RandomState):
        found.pop("np_random", None)
    if isinstance(space, spaces.Box) and "bounded_below" not in found:
        found.update(bounded_below=space.low > -np.inf, bounded_above=space.high < np.inf)
        found.setdefault("shape", space.low.shape)
        found.setdefault("dtype", space.low.dtype)
    if isinstance(space, spaces.Discrete):
        if found.get("start"):
            raise ValueError(f"This Discrete starts at {found['start']}, which needs `graphrt run --gym 0.25`.")
        found.setdefault("shape", ())
        found.setdefault("dtype", np.dtype(np.int64))


def _with_any_bounds(build: Callable[..., None]) -> Callable[..., None]:
    """Other releases took a bare number for the shape, no dtype, or one bound as a number and one as an array."""

    def __init__(
        box: spaces.Box, low: ArrayLike, high: ArrayLike, shape: ArrayLike | None = None, dtype: DTypeLike = np.float32
    ) -> None:
        if dtype is None:
            dtype = np.uint8 if np.all(np.equal(high, 255)) else np.float32
        if shape is not None and np.ndim(shape) == 0:
            shape = (shape,)  # type: ignore[assignment]
        if np.ndim(low) or np.ndim(high):
            whole: tuple = (np.shape(low) or np.shape(high)) if shape is None else tuple(shape)  # type: ignore[arg-type]
            low, high = (np.asarray(bound) if np.ndim(bound) else np.full(whole, bound) for bound in (low, high))
            assert np.shape(low) == whole, f"The bounds have the shape {np.shape(low)}, not {whole}."
            shape = None
        build(box, low, high, shape, dtype)

    return __init__


def _with_pairs(build: Callable[..., None]) -> Callable[..., None]:
    """Counts are positive, so a table of pairs with a zero in it can only be gym 0.9's form."""

    def __init__(space: spaces.MultiDiscrete, nvec: ArrayLike) -> None:
        if np.shape(nvec)[1:] == (2,) and np.min(nvec) <= 0 and type(space) is spaces.MultiDiscrete:
            space.__class__ = Ranges
            Ranges.__init__(space, nvec)
        else:
            build(space, nvec)

    return __init__


def _of_the_parts(name: str) -> Callable[..., object]:
    return lambda space, *args: getattr(space.spaces, name)(*args)


def flatten_space(space: spaces.Space) -> spaces.Box:
    """The Box that holds what flatten() gives."""
    if isinstance(space, spaces.Box):
        return spaces.Box(space.low.ravel(), space.high.ravel())
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = [*map(flatten_space, space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces)]
        return spaces.Box(np.concatenate([part.low for part in parts]), np.concatenate([part.high for part in parts]))
    high = space.nvec.ravel() if isinstance(space, spaces.MultiDiscrete) else np.ones(spaces.flatdim(space))
    return spaces.Box(np.zeros(high.shape, np.float32), high.astype(np.float32))
