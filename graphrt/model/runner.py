"""A model on its engine, through copies, forks, reloads and closing."""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from collections.abc import Mapping

import numpy as np

from graphrt._process import collector_paused
from graphrt.errors import ClosedError, InputError
from graphrt.model import arguments
from graphrt.model.engines import choosing, starting
from graphrt.model.engines.base import Engine
from graphrt.model.model import Model
from graphrt.model.noise import Noise

Result = np.ndarray | dict[str, np.ndarray]

_runners: weakref.WeakSet[Runner] = weakref.WeakSet()
_PER_PROCESS = ("engine", "caller", "_reference", "lock")


class Runner:
    """Safe to share between threads."""

    def __init__(self, settings: starting.Settings) -> None:
        self.settings = settings
        self.choice = starting.Choice(settings.engine, "It is chosen once the shape of the observations is known.")
        self.noise = Noise()
        self.state: list[np.ndarray] | None = None  # Of direct calls. A wrapped env has its own.
        self._model: Model | None = None
        self._closed = False
        self._forget_engine()

    def _forget_engine(self) -> None:
        self.engine: Engine | None = None
        self.caller: Engine | NamedCaller | None = None
        self._reference: Engine | None = None
        self.lock = threading.RLock()
        _runners.add(self)

    def replace_model(self, model: Model) -> None:
        with collector_paused():
            choice, engine = choosing.choose(model, self.settings)
        self._use(engine.model, choice, engine)

    def _use(self, model: Model, choice: starting.Choice, engine: Engine | None) -> None:
        with self.lock:
            self.require_open()
            # The old engine ends with the last call that is still using it.
            self._model, self.choice, self.engine, self.caller, self._reference = model, choice, engine, None, None

    def require_open(self) -> None:
        if self._closed:
            raise ClosedError("Cannot use the encoder after close(). Make it again, or close it later.")

    @property
    def model(self) -> Model:
        assert self._model is not None
        return self._model

    def start(self) -> Engine:
        """Copies start at their first call: wrappers deep-copy their arguments, and most such copies never run."""
        with self.lock:
            self.require_open()
            if self.engine is None:
                self.engine = starting.start(self.model, self.choice, self.settings)
            return self.engine

    def caller_for(self, observation: object, batched: bool) -> Engine | NamedCaller:
        with self.lock:
            engine = self.start()
            caller = self.caller = engine if engine.model.is_plain else NamedCaller(engine, self)
            return caller

    def session(self, model: Model | None = None) -> Engine:
        """The reference engine, whichever is in use; or one for `model`, while the whole one is not yet built."""
        with self.lock:
            self.require_open()
            if model is None and self.choice.name == "session" and not self.choice.for_batches:
                return self.start()
            if not (model or self.model).graph:
                raise InputError(
                    "This encoder was loaded from an .onnx or .tflite file, which holds no TensorFlow graph. "
                    "Load the model that it was exported from."
                )
            if self._reference is None:
                self._reference = starting.start_engine("session", model or self.model, self.settings)
            return self._reference

    def close(self) -> None:
        with self.lock:
            running, self._closed = (self.engine, self._reference), True
            self.engine = self.caller = self._reference = None
        for engine in filter(None, running):
            engine.close()

    def __getstate__(self) -> dict[str, object]:
        with self.lock:
            self.require_open()
            return {key: value for key, value in vars(self).items() if key not in _PER_PROCESS}

    def __setstate__(self, state: Mapping[str, object]) -> None:
        vars(self).update(state)
        self._forget_engine()


class NamedCaller:
    """Direct calls of a model with named inputs, named outputs or state."""

    def __init__(self, engine: Engine, runner: Runner) -> None:
        # No cycle, so that dropping an encoder frees its weights at once.
        self._engine, self._model, self._runner = engine, engine.model, weakref.ref(runner)

    def one(self, observation: object, noise: Noise) -> Result:
        results = self._step(arguments.rows_of(self._model, observation, False), noise)
        if not self._model.gives_dict:
            return results[0][0, ...]
        return {name: rows[0, ...] for name, rows in zip(self._model.outputs, results, strict=False)}

    def batch(self, observations: object, noise: Noise) -> Result:
        results = self._step(arguments.rows_of(self._model, observations, True), noise)
        return dict(zip(self._model.outputs, results, strict=False)) if self._model.gives_dict else results[0]

    def _step(self, values: list[np.ndarray], noise: Noise) -> list[np.ndarray]:
        model, count, runner = self._model, len(values[0]), self._runner()
        if not (model.state and count and runner):
            return self._engine.rows(values, noise)
        with runner.lock:
            state = runner.state or model.first_state(count)
            if len(state[0]) != count:
                raise InputError(
                    f"The encoder carries the state of {len(state[0])} row(s), found {count}. Each row goes on from "
                    "the same row of the last call: call reset() before a batch of another size."
                )
            results = self._engine.rows(values + state, noise)
            runner.state = results[len(model.outputs) :]
        return results


def _restart_in_child() -> None:
    for runner in list(_runners):
        # Freeing an engine here would wait for the parent's threads.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(dict(vars(runner))))
        runner._forget_engine()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_in_child)
