"""The `graphrt` command. Command modules import TensorFlow inside their functions, so --help stays quick."""

from __future__ import annotations

from typing import Any

import click

from graphrt.cli.bench import bench
from graphrt.cli.demo import demo
from graphrt.cli.doctor import doctor
from graphrt.cli.export import export
from graphrt.cli.inspect import inspect
from graphrt.cli.install import install
from graphrt.cli.run import run
from graphrt.cli.verify import verify
from graphrt.errors import GraphrtError


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows, click would expand `*`, `~` and variables in a script's own arguments.
        return super().main(*args, **{"windows_expand_args": False, **kwargs})

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraphrtError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(package_name="graphrt")
def main() -> None:
    """Run TensorFlow 1 graph-mode code on today's stack."""


main.add_command(bench)
main.add_command(demo)
main.add_command(export)
main.add_command(inspect)
main.add_command(install)
main.add_command(run)
main.add_command(doctor)
main.add_command(verify)
