"""Which engine was asked for, which was chosen, and starting it."""

from __future__ import annotations

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphrt._devices import check_placement
from graphrt.errors import InputError
from graphrt.model.engines.base import Engine
from graphrt.model.model import Model
from graphrt.model.noise import Noise

ENGINES = {"session": "SessionEngine", "litert": "LiteRtEngine", "onnx": "OnnxEngine"}
TITLES = {"session": "the Session", "litert": "LiteRT", "onnx": "ONNX Runtime"}


@dataclass(frozen=True)
class Settings:
    engine: str = "session"
    device: str = "cpu"
    threads: int | None = None
    weights_change: bool = False  # Then the Session is fed all of them.

    def __post_init__(self) -> None:
        if self.engine not in (*ENGINES, "auto"):
            raise InputError(f"Expected engine to be 'session', 'litert', 'onnx' or 'auto', found {self.engine!r}.")
        check_placement(self.device, self.threads)
        if self.engine not in ("session", "auto") and self.device != "cpu":
            raise InputError(
                f"engine={self.engine!r} runs on the CPU, found device={self.device!r}. Leave one of them out."
            )


@dataclass(frozen=True)
class Choice:
    name: str
    reason: str
    for_batches: str | None = None  # If another engine is faster there.


def start_engine(name: str, model: Model, settings: Settings) -> Engine:
    return pkgutil.resolve_name(f"graphrt.model.engines.{name}:{ENGINES[name]}")(model, settings)


def start(model: Model, choice: Choice, settings: Settings) -> Engine:
    engine = start_engine(choice.name, model, settings)
    return Pair(engine, start_engine(choice.for_batches, model, settings)) if choice.for_batches else engine


class Pair(Engine):
    """One engine for single observations and another for batches."""

    def __init__(self, single: Engine, batches: Engine) -> None:
        super().__init__(single.model)
        self._single, self._batches = single, batches
        self.one = single.one  # type: ignore[method-assign]

    def run(self, values: tuple[np.ndarray, ...], noise: Noise) -> Sequence[np.ndarray]:
        return (self._single if len(values[0]) == 1 else self._batches).run(values, noise)

    def rows(self, values: Sequence[np.ndarray], noise: Noise) -> list[np.ndarray]:
        return (self._single if len(values[0]) == 1 else self._batches).rows(values, noise)

    def close(self) -> None:
        self._single.close()
        self._batches.close()
