"""`graphrt export`."""

from __future__ import annotations

from typing import Any

import click

from graphrt._tf.quiet import quiet_startup
from graphrt.cli.model_options import load, model_options


@click.command()
@model_options
@click.argument("out")
def export(out: str, **options: Any) -> None:
    """Write MODEL's encoder to OUT: an .onnx, .tflite, .pb or .pbtxt file, or a SavedModel folder."""
    with load(**options) as encoder, quiet_startup():
        encoder.save(out)
        click.echo(f"Wrote {encoder!r} to {out!r}.")
