"""The LiteRT engine. It needs only the converted model, so a process that runs it never imports TensorFlow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphrt._process import usable_cores
from graphrt.errors import ClosedError, GraphrtError, InputError
from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model
from graphrt.model.noise import Noise

# Below this many weights times positions, handing work to another thread costs more than it saves.
_WORK_FOR_THREADS = 1 << 22
_MOST_SHAPES = 4

Shapes = tuple[tuple[int, ...], ...]


def interpreter_class() -> Any:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError as error:
        raise GraphrtError("LiteRT needs ai-edge-litert. Run: pip install 'graphrt[litert]'") from error
    return Interpreter


class _Slot:
    """An interpreter with its buffers set for one shape of each input. It serves one call at a time."""

    def __init__(self, converted: bytes, shapes: Shapes, threads: int) -> None:
        interpreter = interpreter_class()(model_content=converted, num_threads=threads)
        self.inputs = [details["index"] for details in interpreter.get_input_details()]
        self.outputs = [details["index"] for details in interpreter.get_output_details()]
        self.input, self.output = self.inputs[0], self.outputs[0]
        for index, shape in zip(self.inputs, shapes, strict=True):
            interpreter.resize_tensor_input(index, shape)
        interpreter.allocate_tensors()
        # The Python class only forwards to these, after a check on borrowed buffers, of which we take none.
        native = getattr(interpreter, "_interpreter", None)
        try:
            self.calls = native.SetTensor, native.Invoke, native.GetTensor  # type: ignore[union-attr]
        except AttributeError:
            self.calls = interpreter.set_tensor, interpreter.invoke, interpreter.get_tensor
        self.interpreter = interpreter


class LiteRtEngine(Engine):
    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model)
        self._converted, self._threads = model.converted["litert"], settings.threads or usable_cores()
        self._closed = False
        # Idle interpreters by input shape. A call takes one out, so threads need no lock and run side by side.
        self._idle: dict[Shapes, list[_Slot]] = {}
        self._idle_for_one: list[_Slot] = []
        gives_arrays = next(iter(model.outputs.values())).spec.shape
        self._plain_shape = self._shape if self._takes_one_row and gives_arrays else None

    def one(self, observation: object, noise: Noise) -> np.ndarray:
        """run(), written out for the usual case, in which every Python call is a tenth of the time."""
        if (
            type(observation) is np.ndarray
            and observation.dtype is self._dtype
            and observation.shape == self._plain_shape
        ):
            idle = self._idle_for_one
            try:
                slot = idle.pop()
                put, invoke, get = slot.calls
                put(slot.input, observation[None])
                invoke()
                latent = get(slot.output, 0)[0]
                idle.append(slot)
                return latent
            except (IndexError, RuntimeError, ValueError):
                pass  # None is idle, or the run failed; the general path makes one, or explains.
        return super().one(observation, noise)

    def run(self, values: tuple[np.ndarray, ...], noise: Noise) -> Sequence[np.ndarray]:
        if self._closed:
            raise ClosedError("Cannot run the encoder after close(). Load it again, or close it later.")
        shapes = tuple([value.shape for value in values])
        idle = self._idle_for(shapes)
        try:
            try:
                slot = idle.pop()
            except IndexError:
                slot = _Slot(self._converted, shapes, max(map(self._threads_for, shapes)))
            put, invoke, get = slot.calls
            for index, value in zip(slot.inputs, values, strict=True):
                put(index, value)
            invoke()
            results = [get(index, 0) for index in slot.outputs]
        except (RuntimeError, ValueError) as error:
            raise InputError(f"LiteRT could not run the model on inputs of shape {shapes}: {error}") from error
        idle.append(slot)
        return results

    def _idle_for(self, shapes: Shapes) -> list[_Slot]:
        if shapes == ((1, *self._shape),):
            return self._idle_for_one
        if shapes not in self._idle and len(self._idle) >= _MOST_SHAPES:
            self._idle = {}
        return self._idle.setdefault(shapes, [])

    def _threads_for(self, shape: tuple[int, ...]) -> int:
        size = math.prod(shape)
        positions = size // max(shape[-1], 1) if shape else 1
        return self._threads if positions * len(self._converted) // 4 >= _WORK_FOR_THREADS else 1

    def close(self) -> None:
        self._closed, self._plain_shape, self._idle, self._idle_for_one = True, None, {}, []
