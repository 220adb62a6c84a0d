"""The demo's table and plot."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.table import Table

from graphrt._files import write_atomically
from graphrt.demo.race import Lap


def table(laps: dict[str, Lap]) -> Table:
    result = Table("wrapper", caption="Median time of env.step() over the first and the last tenth")
    for heading in ("early, µs", "late, µs", "ops at start", "ops at end"):
        result.add_column(heading, justify="right")
    for name, lap in laps.items():
        tenths = np.array_split(lap.seconds * 1e6, 10)
        figures = np.median(tenths[0]), np.median(tenths[-1]), lap.graph_sizes[0], lap.graph_sizes[-1]
        result.add_row(name, *(f"{figure:,.0f}" for figure in figures))
    return result


def plot(laps: dict[str, Lap], path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    times, sizes = figure.subplots(1, 2)
    for (name, lap), colour in zip(laps.items(), ("#0072b2", "#777777", "#d55e00"), strict=True):
        times.plot(lap.seconds * 1e6, label=name, color=colour, linewidth=1)
        sizes.plot(lap.graph_sizes, color=colour)
    times.set(title="Time per step", xlabel="step", ylabel="µs", yscale="log")
    sizes.set(title="Graph size", xlabel="step", ylabel="ops", yscale="log")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    write_atomically(path, image.getvalue())
