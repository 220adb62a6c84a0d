"""`graphrt install`."""

from __future__ import annotations

import os
from pathlib import Path

import click


@click.command()
@click.option("--skip", multiple=True, metavar="NAME", help="Leave this package out, now and in later installs.")
@click.option("-i", "--index-url", metavar="URL", help="Use this package index instead of pip's or uv's.")
@click.option("-f", "--find-links", multiple=True, metavar="PLACE", help="Also take packages from this folder or page.")
@click.option("--no-index", is_flag=True, help="Take packages from --find-links only.")
@click.argument("arguments", nargs=-1, metavar="[FOLDER] [REQUIREMENT]...")
def install(
    arguments: tuple[str, ...], skip: tuple[str, ...], index_url: str | None,
    find_links: tuple[str, ...], no_index: bool,
) -> None:
    """Install an old project's requirements into its own folder.

    Reads requirements*.txt, setup.py, setup.cfg and environment.yml in FOLDER (default: the current one), and records
    its choices in graphrt.lock. `graphrt run` and `pytest --legacy` find the packages by themselves.
    """
    from graphrt.legacy.packages import installing

    project, requirements = Path(), list(arguments)
    if arguments and os.path.isdir(arguments[0]):
        project = Path(requirements.pop(0))
    elif arguments and os.path.dirname(arguments[0]) and "://" not in arguments[0] and not os.path.exists(arguments[0]):
        raise click.UsageError(f"There is no folder {arguments[0]!r}.")
    for index, requirement in enumerate(requirements):
        if os.path.isfile(requirement):
            path = Path(os.path.relpath(requirement, project)).as_posix()
            requirements[index] = f"-r {path}" if requirement.endswith((".txt", ".in")) else f"./{path}"
    options = [f"--find-links={place if '://' in place else os.path.abspath(place)}" for place in find_links]
    options += [*([f"--index-url={index_url}"] if index_url else []), *(["--no-index"] if no_index else [])]

    click.echo(f"Choosing releases for {project.resolve()} ...", err=True)
    outcome = installing.install(project, requirements, list(skip), options)
    width = max(map(len, outcome.entries), default=0)
    for name, entry in outcome.entries.items():
        release, reason = entry.choice
        where = "; already installed" if release and release.folder is None else ""
        version = str(release.version) if release else "left out"
        say(f"{name:{width}}  {version:10}  {reason}{where} ({entry.wish.source})")
    for note in outcome.notes:
        say(note)
    count = sum(bool(entry.choice.release and entry.choice.release.folder) for entry in outcome.entries.values())
    say(f"Installed {count} package{'s' * (count != 1)} in {outcome.packages}.")


def say(line: str) -> None:
    """Print a line that holds a project's own text, which must not steer the terminal."""
    click.echo("".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line))
