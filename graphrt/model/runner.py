"""A frozen model on its engine: calls, copies, forks and closing."""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from typing import Any, TypeVar

import numpy as np

from graphrt.errors import ClosedError, ModelError
from graphrt.model import engines
from graphrt.model.engines.base import Engine
from graphrt.model.model import FrozenModel
from graphrt.model.noise import Noise
from graphrt.spec import Spec

Self = TypeVar("Self", bound="FrozenFunction")
_functions: weakref.WeakSet[FrozenFunction] = weakref.WeakSet()
_PER_PROCESS = ("_engine", "_reference", "_changing")


class FrozenFunction:
    """Safe to share between threads."""

    def __init__(self, settings: engines.Settings) -> None:
        self._settings = settings
        self._model: FrozenModel | None = None
        self._choice = engines.Choice(
            settings.engine, "It is chosen once the shape of the observations is known.", final=False
        )
        self._noise = Noise()
        self._closed = False
        self._forget_engine()

    def _forget_engine(self) -> None:
        self._engine: Engine | None = None
        self._reference: Any = None
        self._changing = threading.RLock()
        _functions.add(self)

    def _replace_model(self, model: FrozenModel) -> None:
        choice, engine = engines.choose(model, self._settings)
        with self._changing:
            self._require_open()
            # The old engine ends with the last call that is still using it.
            self._model, self._choice, self._engine, self._reference = model, choice, engine, None

    def _start(self) -> Engine:
        """Copies start at their first call: wrappers deep-copy their arguments, and most such copies never run."""
        with self._changing:
            if self._engine is None:
                self._engine = engines.start(self._require_model(), self._choice, self._settings)
            return self._engine

    def _start_for(self, observation: Any, batched: bool = False) -> Engine:
        return self._start()

    def _require_open(self) -> None:
        if self._closed:
            raise ClosedError(f"Cannot use this {type(self).__name__} after close(). Make it again, or close it later.")

    def _require_model(self) -> FrozenModel:
        self._require_open()
        assert self._model is not None
        return self._model

    @property
    def output_spec(self) -> Spec:
        """The shape and dtype of one result."""
        return (self._model or self._require_model()).output_spec

    @property
    def sampled(self) -> bool:
        """Whether the same observation gives different results."""
        return self._model is not None and self._model.sampled

    @property
    def engine(self) -> str:
        """The engine in use: "session" or "litert"."""
        return self._choice.name

    @property
    def engine_reason(self) -> str:
        """Why that engine is in use."""
        return self._choice.reason

    @property
    def graph(self) -> Any:
        """The finalized tf.Graph. Under another engine, that of the Session which it was checked against."""
        with self._changing:
            self._require_open()
            if self._choice.name == "session" and self._choice.final:
                return self._start().graph  # type: ignore[attr-defined]
            if self._reference is None:
                self._reference = engines.start_session(self._model or self._require_model(), self._settings)
            return self._reference.graph

    def __call__(self, observation: Any) -> np.ndarray:
        """The result for one observation, as a new array."""
        return (self._engine or self._start_for(observation)).one(observation, self._noise)

    def batch(self, observations: Any) -> np.ndarray:
        """The results for any number of observations, stacked along the first axis, as a new array."""
        return (self._engine or self._start_for(observations, batched=True)).batch(observations, self._noise)

    def seed(self, seed: int | None) -> None:
        """Restart the noise of a sampled output. Wrapped envs have their own, which reset(seed=) restarts."""
        if seed is not None and self._model is not None and not self._model.seedable:
            raise ModelError(
                "This model draws random numbers inside a loop, or with an op that has no stateless "
                "form, so it cannot be seeded. Choose an output before the sampling, such as the mean."
            )
        self._noise = Noise(seed)

    def close(self) -> None:
        with self._changing:
            running, self._engine, self._reference, self._closed = (self._engine, self._reference), None, None, True
        for engine in filter(None, running):
            engine.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        with self._changing:
            self._require_open()
            return {key: value for key, value in vars(self).items() if key not in _PER_PROCESS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget_engine()


def _restart_in_child() -> None:
    for function in list(_functions):
        # Freeing an engine here would wait for the parent's threads.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(function._engine))
        function._forget_engine()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_in_child)
