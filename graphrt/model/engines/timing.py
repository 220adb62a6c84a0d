"""Times calls side by side."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

import numpy as np


def seconds_per_call(
    calls: Sequence[Callable[[], object]],
    rounds: int = 7,
    seconds_per_turn: float = 0.005,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """The median over rounds in which the calls take turns, so that a busy machine slows all alike."""

    def turn(call: Callable[[], object], count: int) -> float:
        began = clock()
        for _ in range(count):
            call()
        return (clock() - began) / count

    counts = [max(1, int(seconds_per_turn / min(turn(call, 1) for _ in range(3)))) for call in calls]
    turns = [[turn(call, count) for call, count in zip(calls, counts, strict=True)] for _ in range(rounds)]
    return np.median(turns, axis=0).tolist()
