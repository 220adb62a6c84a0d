"""The report as data, which is also the JSON file, and as terminal text."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from graphrt._frames import SourceLine, short_path
from graphrt._terminal import printable
from graphrt.guard.findings import Finding, describe, size_text
from graphrt.guard.watch import trends
from graphrt.guard.watch.timeline import Point

VERSION = 1
Report = dict[str, Any]

_LABELS = {
    "memory_bytes": "Memory", "ops": "Ops built", "sessions": "Sessions opened", "traces": "tf.function traces",
    "threads": "Threads", "unclosed_envs": "Envs never closed",
}
_ENDINGS = {"finished": "ended after", "interrupted": "interrupted after", "crashed": "crashed after",
            "running": "last seen running after"}


def build(command: Sequence[str], ending: str, points: Sequence[Point], findings: Sequence[Finding],
          unclosed_envs: Mapping[SourceLine, int], notes: Sequence[str]) -> Report:
    unit, loop = trends.loop_of(points)
    found: dict[str, Any] = {}
    functions = None
    notes = list(notes)
    if len(loop) < trends.MIN_POINTS:
        notes.append("The loop was too short to show a trend.")
    else:
        if unit:
            found["seconds_per_step"] = trends.step_trend(loop, unit)
        else:
            notes.append("There is no time per step: the script took too few env steps, gradients or runs.")
        found.update({name: trends.gauge_trend(loop, name) for name in trends.GAUGES})
        found["ops"]["grew"] &= unit is not None  # With no steps, that is only the model being built.
        functions = trends.growing_functions(loop, unit, bool(unit and found["seconds_per_step"]["grew"]))
        if functions is None:
            notes.append("There are too few profile samples to compare early with late.")
    envs = sorted(unclosed_envs.items(), key=lambda item: -item[1])
    return {
        "version": VERSION,
        "command": list(command),
        "ending": ending,
        "seconds": round(points[-1].seconds, 3),
        "step": trends.STEP_UNITS[unit] if unit else None,
        "steps": points[-1].values[unit] if unit else 0,
        "grew": bool(findings or (functions and not unit)) or any(trend["grew"] for trend in found.values()),
        "findings": [dataclasses.asdict(finding) for finding in findings],
        "trends": found,
        "functions": functions or [],
        "unclosed_envs": [{"file": line.file, "line": line.number, "source": line.text, "count": count}
                          for line, count in envs if count > 0],
        "notes": notes,
    }


def label(report: Report, name: str) -> str:
    return _LABELS.get(name) or f"Time per {report['step']}"


def value_text(name: str, value: float) -> str:
    if name == "memory_bytes":
        return size_text(value)
    if name != "seconds_per_step":
        return f"{value:,.0f}"
    return f"{value:.2f} s" if value >= 1 else f"{value * 1e3:.3g} ms"


def heading(report: Report) -> str:
    steps = f" and {report['steps']:,} {report['step']}s" if report["step"] else ""
    return f"{_ENDINGS[report['ending']]} {report['seconds']:,.1f} s{steps}"


def verdict(report: Report) -> str:
    grown = [label(report, name) for name, trend in report["trends"].items() if trend["grew"]]
    count = len(report["findings"])
    sentences = []
    if grown:
        sentences.append("Grew: " + ", ".join(name[0].lower() + name[1:] for name in grown) + ".")
    if count:
        sentences.append(f"{count} {'line builds' if count == 1 else 'lines build'} again and again.")
    if report["functions"] and not grown:
        sentences.append("Some functions took a growing share of the time.")
        if report["step"]:
            sentences.append("The steps got no slower.")
    slowed = report["trends"].get("seconds_per_step", {}).get("grew")
    if slowed and not (count or report["functions"]):
        sentences.append("No function's share of the time grew, so this report does not know the cause.")
    return " ".join(sentences) or ("Nothing grew." if report["trends"] else "No graph growth was found.")


def leaking_envs(report: Report) -> list[dict[str, Any]]:
    """Most scripts leave their one env open, which does no harm."""
    return [row for row in report["unclosed_envs"] if row["count"] > 1][:5] if (
        report["trends"].get("unclosed_envs", {}).get("grew")
    ) else []


def subject(row: Mapping[str, Any]) -> str:
    return row["function"] if row["share_of"] == "function" else f"one line of {row['function']}"


def place(row: Mapping[str, Any]) -> str:
    return f"{short_path(row['file'])}:{row['line']}"


def text(report: Report) -> str:
    script = printable(next(word for word in report["command"] if word != "-m"))
    paragraphs = [f"graphrt watch: {script} {heading(report)}.\n{verdict(report)}"]
    rows = [
        f"  {label(report, name):<20}{value_text(name, trend['early']):>11}{value_text(name, trend['late']):>11}"
        + ("   grew" if trend["grew"] else "")
        for name, trend in report["trends"].items() if trend["late"]
    ]
    if rows:
        paragraphs.append("\n".join([f"{'early':>33}{'late':>11}", *rows]))
    if report["findings"]:
        paragraphs.append(describe(Finding(**fields) for fields in report["findings"]))
    if report["functions"]:
        lines = ["Functions whose share of the time grew most"]
        for row in report["functions"]:
            calling = f", in {row['calling']}" if row["calling"] else ""
            shares = f"{row['early_share']:4.0%} -> {row['late_share']:4.0%}"
            lines += [printable(f"  {shares}  {subject(row)} ({place(row)}){calling}"),
                      printable(f"                {row['source']}")]
        paragraphs.append("\n".join(lines))
    if leaking_envs(report):
        paragraphs.append("\n".join(["Envs made and never closed", *(
            printable(f"  {row['count']:,} from {place(row)}: {row['source']}") for row in leaking_envs(report)
        )]))
    return "\n\n".join([*paragraphs, *report["notes"]])
