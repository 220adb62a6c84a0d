"""`graphrt bench`."""

from __future__ import annotations

import click

from graphrt._tf.quiet import import_quietly, quiet_startup


def _constants(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, object]:
    import json

    try:
        return {name: json.loads(value.lower()) for name, value in (pair.rsplit("=", 1) for pair in pairs)}
    except ValueError as error:
        raise click.BadParameter("Expected NAME=VALUE, such as keep_prob=1.0.") from error


def _shape(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    try:
        return None if text is None else tuple(map(int, text.split(",")))
    except ValueError as error:
        raise click.BadParameter("Expected sizes with commas, such as 64,64,3.") from error


@click.command()
@click.argument("model")
@click.option("--output", help="As in load_encoder; `graphrt inspect` lists the choices.")
@click.option("--input", "input_", help="As in load_encoder.")
@click.option("--input-shape", callback=_shape, help="Of one observation, such as 64,64,3, if MODEL leaves it open.")
@click.option("--weights", help="A checkpoint or Keras weights file, for a MODEL that has none.")
@click.option(
    "--constant", "constants", multiple=True, callback=_constants, metavar="NAME=VALUE", help="Bind a placeholder."
)
@click.option("--batch", type=click.IntRange(1, 65536), default=64, show_default=True, help="For the throughput.")
@click.option("--threads", type=click.IntRange(1, 1024), help="For every engine.  [default: every core]")
def bench(
    model: str,
    output: str | None,
    input_: str | None,
    input_shape: tuple[int, ...] | None,
    weights: str | None,
    constants: dict[str, object],
    batch: int,
    threads: int | None,
) -> None:
    """Time each engine on your model, beside plain sess.run."""
    import_quietly("tensorflow")
    from rich.console import Console
    from rich.table import Table

    from graphrt.loading.comparison import compare_engines
    from graphrt.loading.load import load_encoder

    wanted = int(output) if output and output.isdecimal() else output
    with (
        quiet_startup(),
        load_encoder(
            model,
            output=wanted,
            input=input_,
            input_shape=input_shape,
            weights=weights,
            constants=constants,
            threads=threads,
        ) as encoder,
    ):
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
