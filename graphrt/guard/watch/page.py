"""The report as one HTML file with no script and nothing to fetch.

The plots are plain SVG. The page is written from inside the watched process while it runs, where importing
matplotlib would cost a second and fix the script's own backend and settings.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from graphrt._terminal import printable
from graphrt.guard import findings
from graphrt.guard.watch import report as reports
from graphrt.guard.watch.report import Report

_STYLE = """
:root { color-scheme: light dark; --ink: #1c2430; --soft: #5b6675; --rule: #d9dee5; --paper: #fff; --box: #f4f6f8;
        --calm: #2f6fb0; --grew: #c2410c; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --soft: #9aa5b4; --rule: #39424e; --paper: #15191f;
        --box: #1f252d; --calm: #6fb0f0; --grew: #fb923c; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 64rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; margin: 0; } h2 { font-size: 1.1rem; margin: 2rem 0 .6rem; } h3 { font-size: 1rem; margin: 0; }
p { margin: .4rem 0; } .soft { color: var(--soft); } .verdict { font-size: 1.15rem; font-weight: 600; }
.grew { color: var(--grew); } code { font: 13px ui-monospace, monospace; }
pre { background: var(--box); padding: .4rem .6rem; margin: .2rem 0; white-space: pre-wrap; border-radius: 4px; }
article { border-left: 3px solid var(--grew); padding-left: .9rem; margin: 1.1rem 0; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: 1rem; }
figure { margin: 0; border: 1px solid var(--rule); border-radius: 6px; padding: .6rem .8rem; }
svg.soft, svg.grew { width: 100%; color: var(--calm); } svg.grew { color: var(--grew); }
svg text { font-size: 11px; fill: var(--soft); } svg line { stroke: var(--rule); }
polyline { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .4rem 1rem .4rem 0; border-top: 1px solid var(--rule); }
th, td:not(:last-child) { white-space: nowrap; }
"""
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 312, 10, 116


def render(report: Report) -> str:
    command = escape(" ".join(report["command"]))
    return "\n".join([
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>graphrt watch: {command}</title><style>{_STYLE}</style></head><body>",
        f'<h1>{command}</h1><p class="soft">graphrt watch: {reports.heading(report)}</p>',
        f'<p class="verdict{" grew" if report["grew"] else ""}">{escape(reports.verdict(report))}</p>',
        *(f'<p class="soft">{escape(note)}</p>' for note in report["notes"]),
        _findings(report),
        _table("Functions whose share of the time grew most", ("Early", "Late", "Function"), [
            (f"{row['early_share']:.0%}", f"{row['late_share']:.0%}", _function(row)) for row in report["functions"]
        ]),
        _table("Envs made and never closed", ("Envs", "Made at"), [
            (f"{row['count']:,}", f"<code>{escape(reports.place(row))}</code>{_source(row['source'])}")
            for row in reports.leaking_envs(report)
        ]),
        _trends(report),
        "</body></html>\n",
    ])


def _source(text: str) -> str:
    return f"<pre><code>{escape(printable(text))}</code></pre>" if text else ""


def _function(row: dict[str, Any]) -> str:
    calling = f", in <code>{escape(row['calling'])}</code>" if row["calling"] else ""
    return (f"<b>{escape(reports.subject(row))}</b> at <code>{escape(reports.place(row))}</code>{calling}"
            + _source(row["source"]))


def _findings(report: Report) -> str:
    parts = ["<h2>Lines that build again and again</h2>"] if report["findings"] else []
    for _, members in itertools.groupby(sorted(report["findings"], key=lambda row: row["kind"]), lambda r: r["kind"]):
        rows = list(members)
        parts.append(f"<article><h3>{escape(findings.title(findings.Finding(**rows[0])))}</h3>")
        for row in rows:
            cost = findings.cost_text(findings.Finding(**row))
            parts.append(f"<p><code>{escape(reports.place(row))}</code>: {cost}</p>{_source(row['source'])}")
            if loop := row.get("loop"):
                parts.append(f"<p>Called from <code>{escape(reports.place(loop))}</code></p>{_source(loop['source'])}")
        parts.append(f"<p><b>Fix:</b> {escape(rows[0]['fix'])}</p></article>")
    return "\n".join(parts)


def _table(title: str, columns: Iterable[str], rows: Sequence[Iterable[str]]) -> str:
    """The cells are HTML already."""
    if not rows:
        return ""
    head = "".join(f"<th>{column}</th>" for column in columns)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<h2>{title}</h2><table><tr>{head}</tr>{body}</table>"


def _trends(report: Report) -> str:
    if not report["trends"]:
        return ""
    seen = {name: trend for name, trend in report["trends"].items() if any(value for _, value in trend["series"])}
    figures = "".join(_figure(reports.label(report, name), name, trend) for name, trend in seen.items())
    absent = ", ".join(reports.label(report, name) for name in report["trends"] if name not in seen)
    footnote = f'<p class="soft">Zero throughout: {absent}.</p>' if absent else ""
    return f'<h2>Over the run</h2><div class="plots">{figures}</div>{footnote}'


def _figure(label: str, name: str, trend: dict[str, Any]) -> str:
    series = trend["series"]
    start, end, top = series[0][0], series[-1][0], max(value for _, value in series)
    line = " ".join(
        f"{_LEFT + (_RIGHT - _LEFT) * (moment - start) / (end - start or 1):.1f},"
        f"{_BOTTOM - (_BOTTOM - _TOP) * value / top:.1f}" for moment, value in series
    )
    change = f"{reports.value_text(name, trend['early'])} to {reports.value_text(name, trend['late'])}"
    style, change = ("grew", f"grew from {change}") if trend["grew"] else ("soft", change)
    return (
        f'<figure><figcaption><b>{label}</b><br><span class="{style}">{change}</span></figcaption>'
        f'<svg viewBox="0 0 320 136" role="img" aria-label="{label}: {change}" class="{style}">'
        + "".join(
            f'<line x1="{_LEFT}" x2="{_RIGHT}" y1="{y}" y2="{y}"/>'
            f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{text}</text>'
            for y, text in ((_TOP, reports.value_text(name, top)), (_BOTTOM, "0"))
        )
        + f'<text x="{_LEFT}" y="132">{start:,.1f} s</text>'
        f'<text x="{_RIGHT}" y="132" text-anchor="end">{end:,.1f} s</text><polyline points="{line}"/></svg></figure>'
    )
