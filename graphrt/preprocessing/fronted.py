"""A frozen model behind optional preprocessing: what an Encoder and a Preprocessor have in common."""

from __future__ import annotations

import abc
from typing import Any

from graphrt.errors import InputError
from graphrt.model.engines.base import Engine
from graphrt.model.model import FrozenModel
from graphrt.model.runner import FrozenFunction
from graphrt.preprocessing.front import Front
from graphrt.preprocessing.signal import Signal
from graphrt.spec import Spec


class Fronted(FrozenFunction, abc.ABC):
    _front: Front | None

    @abc.abstractmethod
    def _assemble(self, front: Front, signal: Signal) -> tuple[Front, FrozenModel]:
        """The built steps, and the whole model."""

    @property
    def _awaits_signal(self) -> bool:
        return self._front is not None and self._front.signal is None

    def _accept(self, signal: Signal) -> None:
        """Build the steps for these observations; or, if they are built, check that they suit them."""
        with self._changing:
            self._require_open()
            if self._front is not None and self._awaits_signal:
                front, model = self._assemble(self._front, signal)
                self._replace_model(model)
                self._front = front
            elif self._front is not None and self._front.signal and self._front.signal.shape == signal.shape:
                self._front.check_fits(signal)

    def _start_for(self, observation: Any, batched: bool = False) -> Engine:
        with self._changing:
            if self._front is not None and self._awaits_signal:
                if batched and not len(observation):
                    raise InputError("The first batch fixes the observations' shape, so it cannot be empty.")
                example = observation[0] if batched else observation
                signal = Signal.of_example(example)
                self._front.check_example(example)
                self._accept(signal)
            return self._start()

    def _require_model(self) -> FrozenModel:
        if self._awaits_signal:
            raise InputError(
                "The preprocessing doesn't know the shape of its observations yet. Call it or wrap an env "
                "first, or use Preprocessor(steps, env.observation_space)."
            )
        return super()._require_model()

    @property
    def input_spec(self) -> Spec:
        """The shape and dtype of one observation."""
        return self._require_model().input_spec
