"""Strategies for tf.train.replica_device_setter: each maps a variable's op to a parameter server."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf


class RandomStrategy:
    """Hashes the name as TensorFlow 1.15 does, so that old and new workers agree."""

    def __init__(self, num_ps_tasks: int, seed: int = 0) -> None:
        self._tasks, self._seed = num_ps_tasks, seed

    def __call__(self, op: Any) -> int:
        digest = hashlib.md5(f"{op.name}_{self._seed}".encode(), usedforsecurity=False).digest()
        return int.from_bytes(digest, "big") % self._tasks


class GreedyLoadBalancingStrategy:
    def __init__(self, num_tasks: int, load_fn: Callable[[Any], float]) -> None:
        self._loads, self._load_fn = [0.0] * num_tasks, load_fn

    def __call__(self, op: Any) -> int:
        lightest = self._loads.index(min(self._loads))
        self._loads[lightest] += self._load_fn(op)
        return lightest


def byte_size_load_fn(op: Any) -> int:
    (output,) = op.outputs
    shape = output.shape if output.shape.is_fully_defined() else tf.TensorShape(op.get_attr("shape"))
    shape.assert_is_fully_defined()
    return int(shape.num_elements() * output.dtype.size)
