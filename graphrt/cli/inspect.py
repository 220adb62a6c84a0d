"""`graphrt inspect`."""

from __future__ import annotations

import click

from graphrt._tf.quiet import import_quietly


@click.command()
@click.argument("model")
@click.option("--weights", help="A checkpoint or Keras weights file, for a MODEL that has none.")
def inspect(model: str, weights: str | None) -> None:
    """List a model's inputs and outputs, and print the load_encoder call."""
    import_quietly("tensorflow")
    from graphrt.loading.survey import survey

    found = survey(model, weights)
    for title, candidates in (("Inputs", found.inputs), ("Outputs", found.outputs), ("Layers", found.layers)):
        if candidates:
            click.echo(f"{title}:")
            for candidate in candidates:
                click.echo(f"  {candidate}{'; needs custom_objects=' if candidate.name in found.need_code else ''}")
    if found.switches:
        click.echo(f"Bound to inference: {', '.join(map(repr, found.switches))}")
    if found.guessed:
        click.echo("\nThe output below is a guess: check it against the list.")
    click.echo(f"\n{found.call}")
