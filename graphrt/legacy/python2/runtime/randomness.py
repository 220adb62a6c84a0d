"""Python 2's streams of random numbers. The generator is today's, but whole numbers were drawn from it another way."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from graphrt._patching.patches import patch
from graphrt.legacy.python2.runtime.hashing import old_hash

_Method = Callable[..., Any]


def restore(random: Any) -> None:
    """For the whole process, since the libraries of a Python 2 program drew this way too."""
    patch(random.Random, "_randbelow", _below)
    for name, wrap in {"seed": _seed, "sample": _sample, "gammavariate": _gamma}.items():
        patch(random.Random, name, wrap=wrap)
        patch(random, name, getattr(random._inst, name), why="Bound to the patched method.")


def _below(self: Any, limit: int) -> int:
    """Python 2 scaled a float."""
    if limit < 2**53:
        return int(self.random() * limit)
    bits = int(1.00001 + math.log(limit - 1, 2))
    while (number := self.getrandbits(bits)) >= limit:
        pass
    return number


def _seed(seed: _Method) -> _Method:
    """Python 2 seeded with the hash of what is no integer."""

    def with_old_hash(self: Any, a: object = None, version: int = 2) -> None:
        if type(a).__name__ == "int64":
            a = int(a)  # type: ignore[call-overload]
        seed(self, a if a is None or isinstance(a, int) else old_hash(a) % 2**64)

    return with_old_hash


def _sample(sample: _Method) -> _Method:
    """Python 2 sampled from arrays, sets and dicts too."""

    def from_anything(self: Any, population: Any, k: int, **keywords: Any) -> list[Any]:
        if isinstance(population, Mapping) and 0 <= k <= len(population):
            pool = list(population)
            chosen = []
            for size in range(len(pool), len(pool) - k, -1):
                place = self._randbelow(size)
                chosen.append(pool[place])
                pool[place] = pool[size - 1]
            return chosen
        return sample(self, population if isinstance(population, Sequence) else list(population), k, **keywords)

    return from_anything


def _gamma(gamma: _Method) -> _Method:
    """Python 2 drew the exponential case from u, where today's uses 1 - u."""

    def from_u(self: Any, alpha: float, beta: float) -> float:
        if alpha != 1 or beta <= 0:
            return gamma(self, alpha, beta)
        while (uniform := self.random()) <= 1e-7:
            pass
        return -math.log(uniform) * beta

    return from_u
