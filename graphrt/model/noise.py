"""A stream of seeds for a model with random ops: one pair per call."""

from __future__ import annotations

import copy
import os
from typing import Any

import numpy as np

from graphrt.errors import InputError


class Noise:
    """Without a seed, every copy and every forked child draws differently. With one, a copy continues the stream."""

    def __init__(self, seed: Any = None) -> None:
        try:
            self._generator = np.random.default_rng(seed)
        except (TypeError, ValueError) as error:
            raise InputError(f"Expected the seed to be an integer from 0 up, or None, found {seed!r}.") from error
        self._seeded = seed is not None
        self._process = os.getpid()

    def next(self) -> np.ndarray:
        if not self._seeded and self._process != os.getpid():
            self._generator, self._process = np.random.default_rng(), os.getpid()
        return self._generator.integers(1 << 62, size=2)

    @property
    def seeded(self) -> bool:
        return self._seeded

    def copy(self) -> Noise:
        return copy.deepcopy(self)

    def branch(self) -> Noise:
        """An independent stream, repeatable if this one is."""
        return Noise(self._generator.spawn(1)[0] if self._seeded else None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Noise, (self._generator if self._seeded else None,)
