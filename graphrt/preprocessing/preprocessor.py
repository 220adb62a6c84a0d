"""Preprocessing steps on their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from graphrt.model.engines.starting import Settings
from graphrt.model.model import SOLE_INPUT
from graphrt.preprocessing.function import Function
from graphrt.preprocessing.signal import Signal
from graphrt.preprocessing.stage import Stage
from graphrt.preprocessing.staged_runner import StagedRunner


class Preprocessor(Function):
    """Steps on one finalized graph. Call it on an observation, use batch(), or give it to graphrt.wrap().

    space: a Box or a Spec for one observation. Without it, the first call or the first wrapped env decides.
    """

    def __init__(
        self, steps: Sequence[Any], space: Any = None, *, engine: str = "session", threads: int | None = None
    ) -> None:
        super().__init__(StagedRunner(None, {SOLE_INPUT: Stage.of(steps)}, Settings(engine, threads=threads)))
        if space is not None:
            self._runner.fit({SOLE_INPUT: Signal.of_space(space)})

    def __repr__(self) -> str:
        return f"<Preprocessor {list(self._runner.stages[SOLE_INPUT].steps)}>"
