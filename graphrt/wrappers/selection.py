"""Which part of an observation the encoder gets, and in what form."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from graphrt.errors import InputError
from graphrt.runtime.spec import Spec
from graphrt.wrappers import spaces


class Selection(NamedTuple):
    """One leaf of the observation, or several flattened and joined, shaped as the encoder's input."""

    leaves: dict[tuple[Any, ...], Any]
    shape: tuple[int, ...]
    one_hot: bool = False

    def take(self, observation: Any, batch: tuple[int, ...] = ()) -> np.ndarray:
        parts = [self._part(spaces.pick(observation, path), leaf, batch) for path, leaf in self.leaves.items()]
        joined = parts[0] if len(parts) == 1 else np.concatenate([part.reshape(*batch, -1) for part in parts], -1)
        return joined.reshape(batch + self.shape)

    def _part(self, value: Any, space: Any, batch: tuple[int, ...]) -> np.ndarray:
        if np.shape(value) != batch + space.shape:
            raise InputError(f"Expected an observation of shape {batch + space.shape}, as the env's space says; found "
                             f"{np.shape(value)}. Correct the env's observation_space.")
        return spaces.one_hot(space, value) if self.one_hot and spaces.kind_of(space) == "Discrete" else np.asarray(value)


def select(space: Any, key: Any, wanted: Spec) -> Selection:
    path = () if key is None else tuple(key) if isinstance(key, tuple | list) else (key,)
    for depth, step in enumerate(path):
        parts = spaces.members(space)
        if spaces.kind_of(space) == "Tuple" and isinstance(step, int) and step < 0:
            step += len(parts)
        if step not in parts:
            choices = f"Its keys are: {', '.join(map(repr, parts))}." if parts else "Leave key= out."
            raise InputError(f"key={key!r} isn't in the observation space: {space} has no {path[depth]!r}. {choices}")
        space = parts[step]
    leaves = spaces.leaves(space, path)
    fitting = [found for inner, leaf in leaves.items() if (found := _fit({inner: leaf}, wanted))]
    whole = _fit(leaves, wanted) if len(leaves) > 1 else None
    if len(fitting) > 1:
        keys = ", ".join(_key_text(next(iter(found.leaves))) for found in fitting)
        raise InputError(f"Several parts of the observation fit the encoder's {wanted}. Pass key= one of: {keys}.")
    if fitting or whole:
        return fitting[0] if fitting else whole  # type: ignore[return-value]
    found_text = ", ".join((f"{_key_text(inner)}: " if inner else "") + _describe(leaf) for inner, leaf in leaves.items())
    raise InputError(f"The encoder expects observations of {wanted}, but the env gives {found_text}. Use the env that "
                     "the encoder was trained on, with the same preprocessing.")


def _key_text(path: tuple[Any, ...]) -> str:
    return repr(path[0] if len(path) == 1 else path)


def _describe(space: Any) -> str:
    return f"{space.dtype} {space.shape}" if spaces.kind_of(space) == "Box" else str(space)


def _fit(leaves: dict[tuple[Any, ...], Any], wanted: Spec) -> Selection | None:
    if any(spaces.kind_of(leaf) in (None, "Dict", "Tuple") for leaf in leaves.values()):
        return None
    if wanted.dtype.kind != "f" and any(np.dtype(leaf.dtype).kind == "f" for leaf in leaves.values()):
        return None
    for hot in (False, True):
        shapes = [(int(leaf.n),) if hot and spaces.kind_of(leaf) == "Discrete" else leaf.shape for leaf in leaves.values()]
        shape = shapes[0] if len(shapes) == 1 else (sum(map(math.prod, shapes)),)
        # Axes of size one carry nothing, so (84, 84) fits (84, 84, 1).
        core = [size for size in shape if size != 1]
        if wanted.fits(shape):
            return Selection(leaves, shape, hot)
        if Spec([size for size in wanted.shape if size != 1]).fits(core):
            sizes = iter(core)
            return Selection(leaves, tuple(1 if size == 1 else next(sizes) for size in wanted.shape), hot)
    return None
