"""`graphrt doctor`."""

from __future__ import annotations

import platform
from pathlib import Path

import click

from graphrt._patching import startup
from graphrt.cli.install import say
from graphrt.cli.run import gym_option, tf_option

_PLACES_SHOWN = 10


@click.command()
@tf_option
@gym_option
@click.option("--patches", is_flag=True, help="List what `graphrt run` changes in other packages, and why.")
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
def doctor(path: Path | None, tf: str, gym: str, patches: bool) -> None:
    """Check the installation, and list the old names in PATH that graphrt lacks.

    PATH is a script, a notebook or a folder. None of it is run. The exit status is 1 if anything is wrong.
    """
    from graphrt.legacy.audit import installation, probe
    from graphrt.legacy.audit.project import Project

    calls = [startup.legacy(int(tf), gym)]
    if patches:
        if path:
            raise click.UsageError("The patches are the same for every project. Give PATH or --patches, not both.")
        click.echo(probe.patches([*calls, startup.Startup("graphrt.speedup:speed_up", after_import="tensorflow")]))
        return
    project = Project(path) if path else None
    if project and not project.files:
        raise click.UsageError(f"There is no .py or .ipynb file in {path}.")
    if project and project.packages:
        calls.insert(0, startup.Startup("graphrt.legacy.packages.folder:activate", {"packages": project.packages}))

    packages = installation.packages()
    _check(f"Python {platform.python_version()}", None)
    for package in packages:
        _check(f"{package.name} {package.version or 'is missing'}", package.problem)
    # Importing a library is what takes the time, so those that the project does not use are left alone.
    titles = [title for title, (library, _) in probe.PROGRAMS.items() if project is None or project.uses(library)]
    questions = [("program", title) for title in titles]
    questions += dict.fromkeys((use.kind, use.name) for use in project.to_probe) if project else ()
    failures = probe.failures(questions, calls) if questions else {}
    for title in titles:
        _check(title, failures.get(("program", title), (None, None))[1])

    places: dict[tuple[str, str], list[str]] = {}
    if project:
        for subject, advice, place in project.findings:
            places.setdefault((subject, advice), []).append(place)
        for use in project.to_probe:
            if (use.kind, use.name) in failures:
                places.setdefault(failures[use.kind, use.name], []).append(use.place)
        _report(len(project.files), places)
    if places or failures or any(package.problem for package in packages):
        raise SystemExit(1)


def _check(title: str, problem: str | None) -> None:
    mark = click.style("FAIL", fg="red") if problem else click.style("ok  ", fg="green")
    click.echo(f"{mark} {title}" + (f": {problem}" if problem else ""))


def _report(file_count: int, places: dict[tuple[str, str], list[str]]) -> None:
    files = f"{file_count} file{'s' * (file_count != 1)}"
    found = f"{len(places)} problem{'s' * (len(places) != 1)}" if places else "Nothing is missing"
    click.echo(f"\n{found} in {files}.")
    for (subject, advice), everywhere in sorted(places.items()):
        click.echo()
        say(f"{subject}: {advice}")
        distinct = list(dict.fromkeys(everywhere))
        for place in distinct[:_PLACES_SHOWN]:
            say(f"  {place}")
        if len(distinct) > _PLACES_SHOWN:
            click.echo(f"  and {len(distinct) - _PLACES_SHOWN} more")
