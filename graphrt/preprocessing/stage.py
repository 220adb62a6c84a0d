"""The steps in front of one input. They become a graph once the observations' shape and range are known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphrt.errors import InputError
from graphrt.model.model import Model
from graphrt.preprocessing.signal import Signal, Step
from graphrt.preprocessing.value_steps import Apply, Cast, Normalize, Scale


@dataclass(frozen=True)
class Stage:
    steps: tuple[Step, ...]
    signal: Signal | None = None
    model: Model | None = None
    sets_range: bool = False  # The user has said what range the model takes.

    @classmethod
    def of(cls, steps: Any) -> Stage:
        if isinstance(steps, Sequence) and all(
            isinstance(step, Step) or (callable(step) and not isinstance(step, type)) for step in steps
        ):
            return cls(tuple(step if isinstance(step, Step) else Apply(step) for step in steps))
        raise InputError(f"Expected a list of steps, such as [Grey(), Scale(0, 1)], or of functions; found {steps!r}.")

    def built_for(self, signal: Signal, exact_bounds: bool = False) -> Stage:
        from graphrt.preprocessing.composing import freeze_steps

        model = freeze_steps(self.steps, signal, exact_bounds)
        sets_range = any(isinstance(step, Scale | Normalize | Cast | Apply) for step in self.steps)
        return Stage(self.steps, signal, model, sets_range or self.sets_range)

    def check_example(self, example: np.ndarray) -> None:
        """Floats don't say their range, but fractions between 0 and 1 suggest that they were scaled already."""
        is_picture = example.dtype.kind == "f" and example.ndim > 1
        if is_picture and example.min() >= 0 and example.max() <= 1 and (example % 1).any():
            self.built_for(Signal.of(example.shape, example.dtype, 0, 1))

    def check_fits(self, signal: Signal) -> None:
        """For a second env, once the steps are fixed."""
        assert self.signal is not None
        inside = (signal.low >= self.signal.low).all() and (signal.high <= self.signal.high).all()
        same_range = not self.signal.bounded or signal.range == self.signal.range
        if not (inside and same_range and signal.dtype.kind == self.signal.dtype.kind):
            raise InputError(
                f"The preprocessing was built for {self.signal}, but this env gives {signal}. "
                "Load a second encoder, or make a second Preprocessor, for it."
            )
        if not self.signal.bounded:
            self.built_for(signal)

    def __reduce__(self) -> tuple[Any, ...]:
        # Once built, the graph is all that a copy needs, and the user's functions may not pickle.
        portable = self.model is None or not any(isinstance(step, Apply) for step in self.steps)
        return Stage, (self.steps if portable else (), self.signal, self.model, self.sets_range)
