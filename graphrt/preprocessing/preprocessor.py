"""Preprocessing steps on their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from graphrt.model.engines import Settings
from graphrt.model.model import FrozenModel
from graphrt.preprocessing.front import Front
from graphrt.preprocessing.fronted import Fronted
from graphrt.preprocessing.signal import Signal


class Preprocessor(Fronted):
    """Steps on one finalized graph. Call it on an observation, use batch(), or give it to graphrt.wrap().

    space: a Box or a Spec for one observation. Without it, the first call or the first wrapped env decides.
    """

    def __init__(
        self, steps: Sequence[Any], space: Any = None, *, engine: str = "session", threads: int | None = None
    ) -> None:
        self._front = Front.of(steps)
        super().__init__(Settings(engine, threads=threads))
        if space is not None:
            self._accept(Signal.of_space(space))

    def _assemble(self, front: Front, signal: Signal) -> tuple[Front, FrozenModel]:
        front = front.built_for(signal, exact_bounds=True)
        assert front.model is not None
        return front, front.model

    def __repr__(self) -> str:
        return f"<Preprocessor {self._front and list(self._front.steps)}>"
