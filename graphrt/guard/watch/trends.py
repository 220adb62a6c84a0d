"""Decides what grew. It errs towards saying nothing: one hiccup, a warm-up or a single rise is no trend."""

from __future__ import annotations

import bisect
import itertools
import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from graphrt._frames import SourceLine
from graphrt.guard.watch.profiler import Spot
from graphrt.guard.watch.timeline import Point

# What a step is: the first of these that goes on through the run.
STEP_UNITS = {"env_steps": "env step", "gradients": "gradient", "runs": "run"}
# The least rise that counts.
GAUGES = {"memory_bytes": 20 * 2**20, "ops": 20, "sessions": 4, "traces": 4, "threads": 4, "unclosed_envs": 4}

MIN_STEPS = 10
MIN_POINTS = 8
SLOWER = 1.3
_MIN_WINDOWS = 5
_MIN_SHARE_GAIN = 0.05
_PLOTTED_PARTS = 40
_FUNCTIONS_LISTED = 5


def loop_of(points: Sequence[Point]) -> tuple[str | None, Sequence[Point]]:
    """The counter that stands for a step, and the points from its first step to its last."""
    spans = {}
    for unit in STEP_UNITS:
        counts = [point.values[unit] for point in points]
        if counts[-1] - counts[0] >= MIN_STEPS:
            # The first step comes before the warm-up, and sometimes long before the loop.
            first = bisect.bisect_left(counts, counts[0] + max(2, 0.005 * (counts[-1] - counts[0])))
            spans[unit] = points[first:bisect.bisect_left(counts, counts[-1]) + 1]
    lengths = {unit: span[-1].seconds - span[0].seconds for unit, span in spans.items()}
    for unit, length in lengths.items():
        if length >= 0.7 * max(lengths.values()):
            return unit, spans[unit]
    # No steps. Leave out the imports, which make memory and threads rise in every program.
    modules = [point.values["modules"] for point in points]
    return None, points[next(index for index, count in enumerate(modules) if count >= 0.97 * modules[-1]):]


def step_times(loop: Sequence[Point], unit: str, parts: int) -> list[tuple[float, float]]:
    """(seconds into the run, seconds per step) for parts of the loop that have equally many steps."""
    arrivals = [next(same) for _, same in itertools.groupby(loop, key=lambda point: point.values[unit])]
    counts, moments = [point.values[unit] for point in arrivals], [point.seconds for point in arrivals]
    if len(counts) < 2:
        return []
    size = (counts[-1] - counts[0]) / parts
    edges = [_interpolate(counts[0] + part * size, counts, moments) for part in range(parts + 1)]
    return [((start + end) / 2, (end - start) / size) for start, end in itertools.pairwise(edges)]


def step_trend(loop: Sequence[Point], unit: str) -> dict[str, Any]:
    tenths = [seconds for _, seconds in step_times(loop, unit, 10)]
    early, late = statistics.median(tenths[:3]), statistics.median(tenths[-3:])
    apart = min(tenths[-3:]) > 1.1 * early and late > 1.1 * max(tenths[1:3])
    steps = int(loop[-1].values[unit] - loop[0].values[unit])
    series = step_times(loop, unit, max(1, min(_PLOTTED_PARTS, steps, len(loop) // 2)))
    return {"early": early, "late": late, "grew": apart and late >= SLOWER * early, "series": series}


def gauge_trend(loop: Sequence[Point], name: str) -> dict[str, Any]:
    """It grew if it rose by enough, and in most of the last four fifths of the loop."""
    moments = [point.seconds for point in loop]
    edges = [moments[0] + (moments[-1] - moments[0]) * fifth / 5 for fifth in range(6)]
    # The low point of each fifth, so that what a garbage collection frees is no growth.
    lows = [
        min(point.values[name] for point in loop[max(bisect.bisect_right(moments, start) - 1, 0):]
            if point.seconds <= end)
        for start, end in itertools.pairwise(edges)
    ]
    levels = [*lows[1:], loop[-1].values[name]]
    rise = levels[-1] - levels[0]
    rising = sum(after - before > 0.05 * rise for before, after in itertools.pairwise(levels))
    return {
        "early": loop[0].values[name], "late": levels[-1], "grew": rise >= GAUGES[name] and rising >= 3,
        "series": [(point.seconds, point.values[name]) for point in loop],
    }


def growing_functions(loop: Sequence[Point], unit: str | None, slowed: bool) -> list[dict[str, Any]] | None:
    """The functions whose share of the time rose from early to late, most first. None if there are too few samples."""
    (early, early_windows), (late, late_windows) = _ends(loop, unit)
    if min(early_windows, late_windows) < _MIN_WINDOWS or not (early and late):
        return None
    # Samples of one window are alike, so a window counts as one. With a slower loop as evidence, less will do.
    certainty = 2.5 if slowed else 3.5

    def gains(key: Callable[[Spot], Any]) -> dict[Any, tuple[float, float]]:
        before, after = _shares(early, key), _shares(late, key)
        return {name: (before[name], share) for name, share in after.items()
                if share - before[name] >= max(_MIN_SHARE_GAIN, certainty * _noise(
                    before[name], early_windows, share, late_windows))}

    rows = []
    first_half = {(spot.function, spot.line) for point in loop[:len(loop) // 2] for spot in point.spots}
    functions, lines = gains(lambda spot: spot.function), gains(lambda spot: (spot.function, spot.line))
    for function in {*functions, *(function for function, _ in lines)}:
        spot = max((spot for spot in late if spot.function == function),
                   key=lambda spot: late[spot] / late.total() - early[spot] / early.total())
        whole, line = functions.get(function, (0.0, 0.0)), lines.get((function, spot.line), (0.0, 0.0))
        # A script that is one long function has all the time from start to end, so its lines must be compared.
        shares, scope = (line, "line") if line[1] - line[0] > 1.5 * (whole[1] - whole[0]) else (whole, "function")
        # What runs only in the second half is another phase of the script, of interest only if the steps got slower.
        if shares[1] and (slowed or (function, spot.line) in first_half):
            rows.append({
                "function": function.name, "file": function.file, "line": spot.line,
                "source": SourceLine(function.file, spot.line).text, "calling": spot.calling,
                "early_share": round(shares[0], 3), "late_share": round(shares[1], 3), "share_of": scope,
            })
    return sorted(rows, key=lambda row: row["early_share"] - row["late_share"])[:_FUNCTIONS_LISTED]


def _noise(early: float, early_windows: float, late: float, late_windows: float) -> float:
    """The standard error of the difference between two shares."""
    mean = (early * early_windows + late * late_windows) / (early_windows + late_windows)
    return math.sqrt(max(mean * (1 - mean), 0) * (1 / early_windows + 1 / late_windows))


def _ends(loop: Sequence[Point], unit: str | None) -> list[tuple[Counter[Any], float]]:
    """The profiles of the first and the last quarter of the steps, each with its number of windows."""
    progress = [point.values[unit] if unit else point.seconds for point in loop]
    quarter = (progress[-1] - progress[0]) / 4
    early = loop[1:max(bisect.bisect_right(progress, progress[0] + quarter), _MIN_WINDOWS + 3)]
    late = loop[min(bisect.bisect_left(progress, progress[-1] - quarter), len(loop) - _MIN_WINDOWS - 2):]
    if len(early) + len(late) >= len(loop):
        return [(Counter(), 0)] * 2
    return [(sum((point.spots for point in part), Counter()), sum(point.windows for point in part))
            for part in (early, late)]


def _shares(spots: Counter[Any], key: Callable[[Spot], Any]) -> Counter[Any]:
    shares: Counter[Any] = Counter()
    total = spots.total()
    for spot, seconds in spots.items():
        shares[key(spot)] += seconds / total  # type: ignore[assignment]
    return shares


def _interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    right = min(max(bisect.bisect_left(xs, x), 1), len(xs) - 1)
    return ys[right - 1] + (ys[right] - ys[right - 1]) * (x - xs[right - 1]) / (xs[right] - xs[right - 1])
