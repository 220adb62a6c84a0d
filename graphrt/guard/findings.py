"""A finding, the running tally behind it, and how findings read as text."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from graphrt._frames import SourceLine, short_path
from graphrt._terminal import printable
from graphrt.guard import evidence, kinds
from graphrt.guard.kinds import Kind

GRAPH_LIMIT_BYTES = 2**31
ARRAY_BYTES = 1024  # Smaller constants are shapes, axes and scalars.
_LINES_SHOWN_PER_KIND = 8
_KIND_BY_NAME = {kind.name: kind for kind in kinds.KINDS}


class Place(TypedDict):
    file: str
    line: int
    source: str


@dataclass(frozen=True)
class Finding:
    """One line that makes a graph grow. A step is one time that the line built something between two runs."""

    file: str
    line: int
    source: str
    kind: str
    steps: int
    ops_per_step: float
    constant_bytes_per_step: int
    steps_until_2gb: int | None
    fix: str
    loop: Place | None = field(default=None, hash=False)  # Where a loop calls the function that holds the line.

    def __str__(self) -> str:
        return describe([self])


@dataclass(eq=False)
class Tally:
    """What one call path has built so far."""

    line: SourceLine
    kind: Kind
    steps: int = 0
    ops: int = 0
    constant_bytes: int = 0
    graph_bytes: int = 0  # Of the one graph that grows, once it is known to.
    strikes: int = 0  # Steps that count against the line.
    first_run: int = 0
    last_run: int = 0
    callers: tuple[SourceLine, ...] = ()

    def add_step(self, run: int, ops: int, constant_bytes: int = 0) -> None:
        if not self.steps:
            self.first_run = run
        self.last_run = run
        self.steps += 1
        self.ops += ops
        self.constant_bytes += constant_bytes

    def finding(self) -> Finding:
        per_step = self.constant_bytes // self.steps
        steps_left = None
        if self.graph_bytes and per_step >= ARRAY_BYTES:
            steps_left = max(GRAPH_LIMIT_BYTES - self.graph_bytes, 0) // per_step
        loop = next(filter(evidence.is_in_loop, self.callers), None)
        return Finding(
            self.line.file, self.line.number, self.line.text, self.kind.name, self.steps,
            round(self.ops / self.steps, 1), per_step, steps_left, self.kind.fix,
            loop and Place(file=loop.file, line=loop.number, source=loop.text),
        )


def title(finding: Finding) -> str:
    return _KIND_BY_NAME[finding.kind].title


def size_text(count: float) -> str:
    for unit in ("bytes", "KB", "MB"):
        if count < 1024:
            return f"{count:.0f} {unit}" if unit == "bytes" else f"{count:.1f} {unit}"
        count /= 1024
    return f"{count:.2f} GB"


def cost_text(finding: Finding) -> str:
    ops = f"{finding.ops_per_step:,g} op{'' if finding.ops_per_step == 1 else 's'}"
    if finding.kind == kinds.LATE_OP.name:
        parts = ["after the graph's first run"]
    elif finding.ops_per_step:
        parts = [f"{ops} per step for {finding.steps:,} steps"]
    else:
        parts = [f"{finding.steps:,} times"]
    if finding.constant_bytes_per_step >= ARRAY_BYTES:
        parts.append(f"{size_text(finding.constant_bytes_per_step)} of constants per step")
    if finding.steps_until_2gb is not None:
        parts.append(f"{finding.steps_until_2gb:,} steps left until the 2 GB limit")
    return ", ".join(parts)


def describe(findings: Iterable[Finding]) -> str:
    """Findings of one kind share their heading and their advice."""
    paragraphs = []
    ordered = sorted(findings, key=lambda found: (kinds.rank(_KIND_BY_NAME[found.kind]), found.file, found.line))
    for name, members in itertools.groupby(ordered, key=lambda found: found.kind):
        group = list(members)
        lines = [f"{title(group[0])} [{name}]"]
        for found in group[:_LINES_SHOWN_PER_KIND]:
            lines.append(f"  {printable(short_path(found.file))}:{found.line}: {cost_text(found)}")
            if found.source:
                lines.append(f"      {printable(found.source)}")
            if loop := found.loop:
                lines.append(printable(f"    called from {short_path(loop['file'])}:{loop['line']}: {loop['source']}"))
        if len(group) > _LINES_SHOWN_PER_KIND:
            lines.append(f"  and {len(group) - _LINES_SHOWN_PER_KIND} more lines")
        lines.append(textwrap.fill(group[0].fix, 100, initial_indent="  Fix: ", subsequent_indent="       "))
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs)
