"""Facts about spaces that hold for gym and gymnasium alike."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphrt.errors import InputError

_KINDS = ("Box", "Discrete", "MultiDiscrete", "MultiBinary", "Dict", "Tuple")


def kind_of(space: Any) -> str | None:
    return next((parent.__name__ for parent in type(space).__mro__ if parent.__name__ in _KINDS), None)


def library_of(space: Any) -> Any:
    """gym or gymnasium."""
    for parent in type(space).__mro__:
        if (name := parent.__module__.partition(".")[0]) in ("gym", "gymnasium"):
            return sys.modules[name]
    raise InputError(f"Expected the env's observation_space to be a space of gym or gymnasium, found {space!r}.")


def row(batch: Any, index: int | np.ndarray, space: Any) -> Any:
    """One env's observation, or those of several, out of a vector env's."""
    parts = {key: row(batch[key], index, part) for key, part in members(space).items()}
    return parts if kind_of(space) == "Dict" else tuple(parts.values()) if parts else np.asarray(batch)[index]


def members(space: Any) -> dict[Any, Any]:
    """The parts of a Dict or Tuple, by key; nothing for any other space."""
    kind = kind_of(space)
    return dict(space.spaces) if kind == "Dict" else dict(enumerate(space.spaces)) if kind == "Tuple" else {}


def leaves(space: Any, path: tuple[Any, ...] = ()) -> dict[tuple[Any, ...], Any]:
    parts = members(space)
    if not parts:
        return {path: space}
    return {inner: leaf for key, part in parts.items() for inner, leaf in leaves(part, (*path, key)).items()}


def pick(observation: Any, path: tuple[Any, ...]) -> Any:
    try:
        for key in path:
            observation = observation[key]
    except (KeyError, IndexError, TypeError) as error:
        raise InputError(f"Expected the observation to have {path}, as its space says; found {error!r}.") from error
    return observation


def flat_bounds(space: Any) -> tuple[np.ndarray, np.ndarray]:
    """Those of flat(space, value), for a Box, Discrete, MultiDiscrete or MultiBinary."""
    kind = kind_of(space)
    if kind == "Box":
        return space.low, space.high
    if kind == "MultiDiscrete":
        start = np.zeros_like(space.nvec) + getattr(space, "start", 0)
        return start, start + space.nvec - 1
    shape = space.n if kind == "Discrete" else space.shape
    return np.zeros(shape), np.ones(shape)


def flat(space: Any, value: Any) -> np.ndarray:
    return one_hot(space, value) if kind_of(space) == "Discrete" else np.asarray(value)


def one_hot(space: Any, value: Any) -> np.ndarray:
    """Of a Discrete value, or of a batch of them."""
    start = getattr(space, "start", 0)
    hot = np.asarray(value)[..., None] == np.arange(start, start + space.n)
    if not hot.any(axis=-1).all():
        raise InputError(
            f"Expected a value in {space}, as the env says; found {value!r}. Correct the one or the other."
        )
    return hot


def comes_with_info(result: Any, space: Any) -> bool:
    """Whether reset() gave (observation, info). A Tuple observation that ends in a Dict can look the same."""
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        return False
    return kind_of(space) != "Tuple" or not _is_laid_out_as(result, space)


def _is_laid_out_as(value: Any, space: Any) -> bool:
    parts = members(space)
    if kind_of(space) == "Dict":
        return isinstance(value, Mapping) and value.keys() >= parts.keys()
    if kind_of(space) == "Tuple":
        return (
            isinstance(value, tuple | list)
            and len(value) == len(parts)
            and all(_is_laid_out_as(value[key], part) for key, part in parts.items())
        )
    return not any(isinstance(item, Mapping) for item in (value if isinstance(value, tuple) else [value]))
