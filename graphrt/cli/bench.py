"""`graphrt bench`."""

from __future__ import annotations

from typing import Any

import click

from graphrt._tf.quiet import quiet_startup
from graphrt.cli.model_options import load, model_options


@click.command()
@model_options
@click.option("--batch", type=click.IntRange(1, 65536), default=64, show_default=True, help="For the throughput.")
@click.option("--threads", type=click.IntRange(1, 1024), help="For every engine.  [default: every core]")
def bench(batch: int, **options: Any) -> None:
    """Time each engine on your model, beside plain sess.run."""
    from rich.console import Console
    from rich.table import Table

    with load(**options) as encoder, quiet_startup():
        from graphrt.loading.comparison import compare_engines

        rows, refusals = compare_engines(encoder, batch)
    table = Table("engine")
    for heading in ("latency, µs", "speed-up", f"per second, batch {batch}", "largest difference"):
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(
            row.name,
            f"{row.latency * 1e6:,.1f}",
            f"{rows[0].latency / row.latency:.1f}x",
            f"{row.per_second:,.0f}",
            "sampled" if row.difference is None else f"{row.difference:.1e}",
        )
    click.echo(repr(encoder))
    Console().print(table)
    for refusal in refusals:
        click.echo(refusal)
