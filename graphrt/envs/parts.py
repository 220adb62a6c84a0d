"""The pieces that an input is made of, and reading each for a batch of envs."""

from __future__ import annotations

import abc
import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphrt.envs import spaces
from graphrt.errors import InputError
from graphrt.spec import Spec


@dataclass
class Moment:
    """One step of some envs. Where `fresh` is set, an episode begins, and there is no action or reward."""

    observations: Any  # Batched as a vector env does it; or one env's as it is, if `is_single`.
    fresh: np.ndarray
    actions: Any = None
    rewards: Any = None
    infos: Sequence[Mapping[str, Any]] = ()
    is_single: bool = False
    results: list[list[np.ndarray]] = field(default_factory=list)  # Of the encoders that have run.
    earlier: list[np.ndarray] = field(default_factory=list)  # What each Previous remembers.


class Part(abc.ABC):
    """`space` is set where the values are a space's, which may be Discrete."""

    def __init__(self, title: str, spec: Spec, space: Any = None) -> None:
        self.title, self.spec, self.space = title, spec, space
        self.is_discrete = spaces.kind_of(space) == "Discrete"

    @abc.abstractmethod
    def read(self, moment: Moment) -> np.ndarray:
        """A row for each env."""

    def shape(self, one_hot: bool) -> tuple[Any, ...]:
        return (int(self.space.n),) if one_hot and self.is_discrete else self.spec.shape

    def rows(self, moment: Moment, one_hot: bool) -> np.ndarray:
        return spaces.one_hot(self.space, self.read(moment)) if one_hot and self.is_discrete else self.read(moment)


class Member(Part):
    def __init__(self, path: tuple[Any, ...], space: Any) -> None:
        title = "the observation" + "".join(f"[{key!r}]" for key in path)
        if spaces.kind_of(space) in (None, "Dict", "Tuple"):
            raise InputError(f"Expected {title} to be a Box or a discrete space, found {space}. Choose another member.")
        super().__init__(title, Spec(space.shape, space.dtype), space)
        self.path = path

    def read(self, moment: Moment) -> np.ndarray:
        value = as_numbers(spaces.pick(moment.observations, self.path), self.title)
        value = value[None] if moment.is_single else value
        if value.shape != (len(moment.fresh), *self.spec.shape):
            raise InputError(
                f"Expected an observation of shape {self.spec.shape}, as the env's space says; found "
                f"{value.shape[1:]}. Correct the env's observation_space."
            )
        return value


def as_numbers(value: Any, title: str) -> np.ndarray:
    with contextlib.suppress(ValueError):  # Ragged, which is explained below.
        if (array := np.asarray(value)).dtype.kind in "biuf":
            return array
    return Spec((), float)._as_array(value, title)


class Action(Part):
    def __init__(self, space: Any) -> None:
        if spaces.kind_of(space) in (None, "Dict", "Tuple"):
            raise InputError(f"LastAction() needs a Box or a discrete action space, found {space}.")
        super().__init__("the last action", Spec(space.shape, space.dtype), space)

    def read(self, moment: Moment) -> np.ndarray:
        return self.rows(moment, False)

    def rows(self, moment: Moment, one_hot: bool) -> np.ndarray:
        taken, count = ~moment.fresh, len(moment.fresh)
        rows = np.zeros((count, *self.shape(one_hot)), self.spec.dtype)
        if taken.any():
            given = np.asarray(moment.actions)
            if given.size != count * math.prod(self.shape(False)):
                raise InputError(f"Expected actions in {self.space}, found an array of shape {given.shape}.")
            given = given.reshape(count, *self.shape(False))[taken]
            rows[taken] = spaces.one_hot(self.space, given) if one_hot and self.is_discrete else given
        return rows


class Reward(Part):
    def __init__(self) -> None:
        super().__init__("the last reward", Spec((), np.float64))

    def read(self, moment: Moment) -> np.ndarray:
        return np.where(moment.fresh, 0.0, 0.0 if moment.rewards is None else np.ravel(moment.rewards))


class InfoValue(Part):
    def __init__(self, key: str, shape: tuple[int, ...], dtype: np.dtype) -> None:
        super().__init__(f"info[{key!r}]", Spec(shape, dtype))
        self._key = key

    def read(self, moment: Moment) -> np.ndarray:
        rows = np.zeros((len(moment.fresh), *self.shape(False)), self.spec.dtype)
        for row, info in enumerate(moment.infos):
            if self._key in info:
                value = self.spec._as_array(info[self._key], self.title)
                if value.size != rows[row].size:
                    raise InputError(
                        f"Expected {self.title} to have shape {self.spec.shape}, found "
                        f"{value.shape}. Pass Info(key, shape)."
                    )
                rows[row] = value.reshape(rows.shape[1:])
            elif not moment.fresh[row]:
                raise InputError(
                    f"inputs= takes {self.title}, but this step's info has only {list(info)}. "
                    "Choose values that the env reports at every step."
                )
        return rows


class Result(Part):
    def __init__(self, title: str, spec: Spec, call: int, output: int) -> None:
        super().__init__(title, spec)
        self.call, self.output = call, output

    def read(self, moment: Moment) -> np.ndarray:
        return moment.results[self.call][self.output]


class Earlier(Part):
    """The rows of a Discrete source are kept one-hot, so that none is set before the first."""

    def __init__(self, source: Part, slot: int) -> None:
        super().__init__(f"{source.title} one step ago", source.spec, source.space)
        self.source, self._slot = source, slot

    def read(self, moment: Moment) -> np.ndarray:
        return self.rows(moment, False)

    def rows(self, moment: Moment, one_hot: bool) -> np.ndarray:
        kept = moment.earlier[self._slot]
        return kept.argmax(-1) + getattr(self.space, "start", 0) if self.is_discrete and not one_hot else kept


@dataclass
class Feed:
    """One input: a part, or several flattened and joined, in the input's shape."""

    parts: Sequence[Part]
    shape: tuple[int, ...]
    one_hot: bool

    @classmethod
    def fitting(cls, parts: Sequence[Part], wanted: Spec) -> Feed | None:
        if wanted.dtype.kind != "f" and any(part.spec.dtype.kind == "f" for part in parts):
            return None
        for one_hot in (False, True):
            shapes = [part.shape(one_hot) for part in parts]
            shape = shapes[0] if len(shapes) == 1 else (sum(map(math.prod, shapes)),)
            if (fitted := wanted._squeezed_fit(shape)) is not None:
                return cls(parts, fitted, one_hot)
        return None

    def read(self, moment: Moment) -> np.ndarray:
        count, values = len(moment.fresh), [part.rows(moment, self.one_hot) for part in self.parts]
        joined = values[0] if len(values) == 1 else np.concatenate([value.reshape(count, -1) for value in values], 1)
        return joined.reshape(count, *self.shape)

    def __str__(self) -> str:
        return ", then ".join(part.title + " (one-hot)" * (self.one_hot and part.is_discrete) for part in self.parts)
