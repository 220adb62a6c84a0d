"""Arguments that `random` took in 3.7 and now refuses. They draw the numbers that they drew then."""

from __future__ import annotations

import functools
from collections.abc import Callable, Set
from typing import Any

from graphrt._patching.patches import patch


def restore(random: Any) -> None:
    """Changes only calls that would fail, so modern libraries need not be told apart."""
    real = {name: getattr(random.Random, name) for name in ("seed", "sample", "shuffle", "randrange")}

    def seed(self: Any, a: Any = None, version: int = 2) -> None:
        if not (a is None or isinstance(a, int | float | str | bytes | bytearray)):
            a = _hash(a) % 2**64
        real["seed"](self, a, version)

    def sample(self: Any, population: Any, k: int, **kwargs: Any) -> list[Any]:
        return real["sample"](self, tuple(population) if isinstance(population, Set) else population, k, **kwargs)

    def shuffle(self: Any, x: Any, random: Callable[[], float] | None = None) -> None:
        if random is None:
            return real["shuffle"](self, x)
        for last in range(len(x) - 1, 0, -1):
            chosen = int(random() * (last + 1))
            x[last], x[chosen] = x[chosen], x[last]

    def randrange(self: Any, *args: Any, **kwargs: Any) -> int:
        try:
            return real["randrange"](self, *args, **kwargs)
        except TypeError:
            return real["randrange"](self, *map(_whole, args), **kwargs)

    def randint(self: Any, a: Any, b: Any) -> int:
        if type(a) is int and type(b) is int and a <= b and type(self) is random.Random:
            return a + self._randbelow(b + 1 - a)  # As randrange draws it; replay buffers do this for every item.
        return self.randrange(a, b + 1)

    methods: list[Callable[..., Any]] = [seed, sample, shuffle, randrange, randint]
    for method in methods:
        name = method.__name__
        why = "Takes the arguments that Python 3.7 took."
        patch(random.Random, name, functools.update_wrapper(method, getattr(random.Random, name)), why=why)
        patch(random, name, getattr(random._inst, name), why=why)


def _hash(value: object) -> int:
    """Python 3.8 changed the hash of a tuple."""
    if not isinstance(value, tuple):
        return hash(value)
    state, factor = 0x345678, 1000003
    for place, item in enumerate(value):
        state = (state ^ _hash(item)) * factor % 2**64
        factor += 82520 + 2 * (len(value) - place - 1)
    return state + 97531


def _whole(number: Any) -> Any:
    return int(number) if isinstance(number, float) and number.is_integer() else number
