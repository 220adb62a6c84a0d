"""The ONNX Runtime engine. It needs only the converted model, so a process that runs it never imports TensorFlow."""

from __future__ import annotations

import os
from collections.abc import Sequence
from types import ModuleType

import numpy as np

from graphrt._process import usable_cores
from graphrt.errors import ClosedError, GraphrtError, InputError, ModelError
from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model
from graphrt.model.noise import Noise

MISSING = "ONNX needs onnxruntime and tf2onnx. Run: pip install 'graphrt[onnx]'"


def runtime() -> ModuleType:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        raise GraphrtError(MISSING) from error
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(converted: bytes, threads: int):  # type: ignore[no-untyped-def]
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    # Or its idle threads would take the cores from the env and the learner between two calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(converted, options, ["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:  # Its errors have no class in common.
        raise ModelError(f"ONNX Runtime cannot open the model: {str(error)[:500]}") from error


class OnnxEngine(Engine):
    elements_per_run = 1 << 18

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model)
        session = open_session(model.converted["onnx"], settings.threads or usable_cores())
        # The Python class only forwards to this, after checks that the engine has made already.
        self._run = getattr(session, "_sess", session).run
        self._feeds, self._fetches = model.feeds, model.fetches

    def run(self, values: tuple[np.ndarray, ...], noise: Noise) -> Sequence[np.ndarray]:
        run = self._run
        if run is None:
            raise ClosedError("Cannot run the encoder after close(). Load it again, or close it later.")
        try:
            return run(self._fetches, dict(zip(self._feeds, values, strict=True)), None)
        except Exception as error:
            shapes = ", ".join(str(value.shape) for value in values)
            raise InputError(f"ONNX Runtime could not run the model on inputs of shape {shapes}: {error}") from error

    def close(self) -> None:
        self._run = None
