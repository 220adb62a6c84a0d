"""Which part of an observation the encoder gets, and in what form."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from graphrt.envs import spaces
from graphrt.errors import InputError
from graphrt.spec import Spec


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
            raise InputError(
                f"Expected an observation of shape {batch + space.shape}, as the env's space says; found "
                f"{np.shape(value)}. Correct the env's observation_space."
            )
        return spaces.flat(space, value) if self.one_hot else np.asarray(value)


def _leaves_under(space: Any, key: Any) -> dict[tuple[Any, ...], Any]:
    path = () if key is None else tuple(key) if isinstance(key, tuple | list) else (key,)
    for depth, step in enumerate(path):
        parts = spaces.members(space)
        if spaces.kind_of(space) == "Tuple" and isinstance(step, int) and step < 0:
            step += len(parts)
        if step not in parts:
            choices = f"Its keys are: {', '.join(map(repr, parts))}." if parts else "Leave key= out."
            raise InputError(f"key={key!r} isn't in the observation space: {space} has no {path[depth]!r}. {choices}")
        space, path = parts[step], (*path[:depth], step, *path[depth + 1 :])
    return spaces.leaves(space, path)


def box_to_preprocess(space: Any, key: Any) -> tuple[tuple[Any, ...], Any]:
    """Steps take their shape from the env, so no shape can pick the member: it is the one Box, or the one image."""
    boxes = {path: leaf for path, leaf in _leaves_under(space, key).items() if spaces.kind_of(leaf) == "Box"}
    chosen = boxes if len(boxes) == 1 else {path: box for path, box in boxes.items() if len(box.shape) > 1}
    if len(chosen) != 1:
        fix = f"Pass key= one of: {', '.join(map(_key_text, boxes))}." if boxes else "Leave the preprocessing out."
        raise InputError(f"Expected one Box to preprocess, found {len(boxes)} in {space}. {fix}")
    return next(iter(chosen.items()))


def select(space: Any, key: Any, wanted: Spec) -> Selection:
    leaves = _leaves_under(space, key)
    fitting = [found for inner, leaf in leaves.items() if (found := _fit({inner: leaf}, wanted))]
    whole = _fit(leaves, wanted) if len(leaves) > 1 else None
    if len(fitting) > 1:
        keys = ", ".join(_key_text(next(iter(found.leaves))) for found in fitting)
        raise InputError(f"Several parts of the observation fit the encoder's {wanted}. Pass key= one of: {keys}.")
    if fitting or whole:
        return fitting[0] if fitting else whole  # type: ignore[return-value]
    found_text = ", ".join(
        (f"{_key_text(inner)}: " if inner else "") + _describe(leaf) for inner, leaf in leaves.items()
    )
    raise InputError(
        f"The encoder expects observations of {wanted}, but the env gives {found_text}. Use the env that "
        "the encoder was trained on, with the same preprocessing."
    )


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
        shapes = [
            (int(leaf.n),) if hot and spaces.kind_of(leaf) == "Discrete" else leaf.shape for leaf in leaves.values()
        ]
        shape = shapes[0] if len(shapes) == 1 else (sum(map(math.prod, shapes)),)
        if (fitted := wanted._squeezed_fit(shape)) is not None:
            return Selection(leaves, fitted, hot)
    return None
