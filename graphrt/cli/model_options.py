"""load_encoder's arguments, as options of the commands that load a model."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from graphrt._tf.quiet import import_quietly, quiet_startup

if TYPE_CHECKING:
    from graphrt.loading.encoder import Encoder

Command = TypeVar("Command", bound=Callable[..., None])
Texts = tuple[str, ...]


def _constants(context: click.Context, parameter: click.Parameter, pairs: Texts) -> dict[str, object]:
    try:
        return {name: json.loads(value.lower()) for name, value in (pair.rsplit("=", 1) for pair in pairs)}
    except ValueError as error:
        raise click.BadParameter("Expected NAME=VALUE, such as keep_prob=1.0.") from error


def _shape(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    try:
        return None if text is None else tuple(map(int, text.split(",")))
    except ValueError as error:
        raise click.BadParameter("Expected sizes with commas, such as 64,64,3.") from error


def _tensors(context: click.Context, parameter: click.Parameter, texts: Texts) -> object:
    if len(texts) == 1 and "=" not in texts[0]:
        return int(texts[0]) if texts[0].isdecimal() else texts[0]
    return {text.partition("=")[0]: text.rpartition("=")[2] for text in texts} or None


def _state(context: click.Context, parameter: click.Parameter, texts: Texts) -> list[list[str]] | None:
    if texts in ((), ("none",)):
        return [] if texts else None
    if any(text.count("=") != 1 for text in texts):
        raise click.BadParameter("Expected IN=OUT, or `none` alone.")
    return [text.split("=") for text in texts]


_TENSOR = "[NAME=]TENSOR"
_OPTIONS = [
    click.argument("model"),
    click.option("--output", multiple=True, callback=_tensors, metavar=_TENSOR, help="`graphrt inspect` lists them."),
    click.option("--input", multiple=True, callback=_tensors, metavar=_TENSOR, help="Repeat either for several."),
    click.option("--state", multiple=True, callback=_state, metavar="IN=OUT", help="A state to carry, or `none`."),
    click.option(
        "--input-shape", callback=_shape, help="Of one observation, such as 64,64,3, if MODEL leaves it open."
    ),
    click.option("--batch-axis", type=int, help="Of the input, if the graph doesn't show it."),
    click.option("--weights", help="A checkpoint or Keras weights file, for a MODEL that has none."),
    click.option("--tag", "tags", multiple=True, help="Of the graph to take from a SavedModel."),
    click.option(
        "--constant", "constants", multiple=True, callback=_constants, metavar="NAME=VALUE", help="Bind a placeholder."
    ),
]


def model_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def import_tensorflow() -> None:
    """Only what loading needs of it, since the process is graphrt's own."""
    from graphrt._tf import lean_import

    lean_import.enable()
    import_quietly("tensorflow")


def load(model: str, tags: Texts, **options: Any) -> Encoder:
    from graphrt.loading.load import load_encoder

    import_tensorflow()
    with quiet_startup():
        return load_encoder(model, tags=tags or None, **options)
