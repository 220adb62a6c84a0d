"""Ops that a Session already has, standing in for later copies of themselves."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.speedup.prepared import PreparedRun
from graphrt.speedup.request import Request
from graphrt.speedup.structure import Structure


class Template:
    def __init__(self, structure: Structure, request: Request) -> None:
        self.structure, self._request = structure, request
        self.sightings = 1
        self.barred = self.hosted = False
        # One value, so that a thread never sees the constants of one preparation with the run of another.
        self._ready: tuple[list[int], PreparedRun] | None = None

    def adopt(self, structure: Structure, request: Request) -> None:
        """For a host, which must start from ops that have never run: it would repeat a seeded op's numbers."""
        self.structure, self._request, self.hosted = structure, request, True

    def run(self, session: Any, copy: Structure, arrays: list[np.ndarray]) -> list[Any]:
        """Only constants that have been seen to vary are fed: the rest stay open to TensorFlow's optimizer."""
        differing = {
            position for position, value in copy.constants.items() if value != self.structure.constants[position]
        }
        ready = self._ready
        if ready is None or not differing.issubset(ready[0]):
            ready = self._ready = self._prepare(session, sorted(differing.union(ready[0] if ready else ())))
        varying, prepared = ready
        values = {position: _array(copy.constants[position]) for position in varying}
        fetched = iter(prepared.run(session, [*arrays, *values.values()]))
        return [values[position].copy()[()] if position in values else next(fetched) for position, _ in copy.tensors]

    def _prepare(self, session: Any, varying: list[int]) -> tuple[list[int], PreparedRun]:
        ops, request = self.structure.ops, self._request
        tensors = [
            tensor
            for tensor, (position, _) in zip(request.tensors, self.structure.tensors, strict=True)
            if position not in varying
        ]
        # Some of TensorFlow's fusions read a constant's stored value even if it is fed. They spare a target, or fail.
        targets = [*request.targets, *(ops[position] for position in self.structure.readers_of(set(varying)))]
        feeds = [*request.feeds, *(ops[position].outputs[0] for position in varying)]
        if not tensors and not targets:  # Only constants were asked for, and a run must ask for something.
            targets = [ops[varying[0]]]
        return varying, PreparedRun(session, feeds, tensors, list(dict.fromkeys(targets)))


def _array(serialized: bytes) -> np.ndarray:
    return tf.make_ndarray(tf.compat.v1.AttrValue().tensor.FromString(serialized))
