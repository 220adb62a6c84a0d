"""The options of `graphrt run` that guard or watch the script."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

import click

from graphrt._files import staging_folder
from graphrt._patching.startup import Startup

_DEFAULT_REPORT = "graphrt-watch"


def add_to(command: Callable) -> Callable:
    for option in reversed([
        click.option("--finalize-graph", is_flag=True,
                     help="Stop with status 3 when a line adds ops again and again between runs."),
        click.option("--finalize-graph-strict", is_flag=True,
                     help="Stop with status 3 at any op that is added after a graph's first real run."),
        click.option("--watch", is_flag=True, help="Do not interfere; at exit, report what grew or got slower."),
        click.option("--report", metavar="NAME",
                     help=f"Watch, and write NAME.json and NAME.html.  [default: {_DEFAULT_REPORT}]"),
    ]):
        command = option(command)
    return command


def calls(finalize_graph: bool, finalize_graph_strict: bool, watch: bool, report: str | None) -> list[Startup]:
    """These come last: the guard's hooks must wrap those of the other layers."""
    chosen = []
    if finalize_graph or finalize_graph_strict:
        chosen.append(Startup("graphrt.guard.process:stop_at_growth", {"strict": finalize_graph_strict}))
    if watch or report is not None:
        chosen.append(Startup("graphrt.guard.process:watch", {"report": _report_stem(report)}, inherit=False))
    # A `graphrt run` that a guarded script starts is a first process of its own.
    os.environ.pop("GRAPHRT_GUARD", None)
    return chosen


def _report_stem(name: str | None) -> str:
    """Absolute, because the script may change its folder, and checked now rather than after hours of training."""
    stem = Path(name or _DEFAULT_REPORT).expanduser().absolute()
    if name and (stem.is_dir() or name.endswith(("/", os.sep))):
        stem /= _DEFAULT_REPORT
    elif stem.suffix in (".json", ".html"):
        stem = stem.with_suffix("")
    if name:
        with staging_folder(stem):
            pass
    return str(stem)
