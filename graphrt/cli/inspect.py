"""`graphrt inspect`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from graphrt._terminal import printable_lines
from graphrt.cli.model_options import import_tensorflow

if TYPE_CHECKING:
    from graphrt.model.model import Model


@click.command()
@click.argument("model")
@click.option("--weights", help="A checkpoint or Keras weights file, for a MODEL that has none.")
@click.option("--output", help="Show what loading this output takes, in place of the likeliest one.")
def inspect(model: str, weights: str | None, output: str | None) -> None:
    """List a model's inputs and outputs and what loading decides, and print the load_encoder call."""
    from graphrt.loading import exported
    from graphrt.loading.request import Request, absolute
    from graphrt.model.engines.starting import Settings

    request = Request(absolute(model), output=output, weights=absolute(weights))
    if exported.is_exported(request.source):
        _show(exported.read(request, Settings("auto")))
        click.echo(f"\nencoder = graphrt.load_encoder({model!r})")
        return
    import_tensorflow()
    from graphrt.loading.ports import as_arguments
    from graphrt.loading.survey import survey

    found = survey(request)
    for title, candidates in (("Inputs", found.inputs), ("Outputs", found.outputs), ("Layers", found.layers)):
        if candidates:
            click.echo(f"{title}:")
            for candidate in candidates:
                click.echo(f"  {candidate}{'; needs custom_objects=' if candidate.name in found.need_code else ''}")
    if found.model:
        _show(found.model)
    else:
        click.echo(f"\nThe call below does not load yet. {printable_lines(str(found.problem))}")
    if found.guesses:
        click.echo(f"\nGuessed, for you to check: {', '.join(f'{key}=' for key in found.guesses)}")
    given = {key: value for key, value in (("output", output), ("weights", weights)) if value is not None}
    arguments = filter(None, [repr(model), as_arguments(given | found.arguments)])
    click.echo(f"\nencoder = graphrt.load_encoder({', '.join(arguments)})")


def _show(model: Model) -> None:
    click.echo(f"Encoder: {model.describe()}{', sampled' if model.sampled else ''}\nDecisions:")
    for decision in model.decisions:
        click.echo(f"  {printable_lines(str(decision))}")
