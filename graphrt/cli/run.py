"""`graphrt run`. A feature is an option here and a Startup call, which child processes inherit."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from graphrt._patching import startup
from graphrt.cli import guard_options
from graphrt.legacy import GYM_VERSIONS, NUMPY_VERSIONS, TF_VERSIONS, notebook_cells, project, runner
from graphrt.legacy.python2 import detection

tf_option = click.option(
    "--tf", type=click.Choice([str(version) for version in TF_VERSIONS]), default="1", show_default=True,
    help="1 gives TensorFlow 1.15's API; 2 leaves TensorFlow alone.",
)
gym_option = click.option(
    "--gym", type=click.Choice(GYM_VERSIONS), default="0.15", show_default=True,
    help="The gym the script was written for; 0.15 covers 0.9 to 0.21.",
)
python_option = click.option(
    "--python", type=click.Choice([str(version) for version in project.PYTHON_VERSIONS]),
    help="The Python that the project was written for.  [default: as its files show]",
)


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("-m", "as_module", is_flag=True, help="SCRIPT is a module's name, as in `python -m`.")
@click.option("-c", "as_code", is_flag=True, help="SCRIPT is Python code, as in `python -c`.")
@click.option("-u", "unbuffered", is_flag=True, help="Do not buffer output, as in `python -u`.")
@python_option
@tf_option
@gym_option
@click.option(
    "--numpy", type=click.Choice([str(version) for version in NUMPY_VERSIONS]), default="1", show_default=True,
    help="1 gives NumPy 1's arithmetic and indexing; 2 leaves its operators alone.",
)
@click.option("--fast/--no-fast", default=True, show_default=True, help="Cut the Python overhead of Session.run.")
@click.option(
    "--heal/--no-heal", default=None,
    help="Keep loops that build ops flat in time and memory, with the same numbers.  [default: heal]",
)
@click.option("--check-seeds", is_flag=True, help="Say at exit whether the seeds are TensorFlow 1.15's, or why not.")
@click.option("--verify-job", hidden=True)
@guard_options.add_to
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def run(
    script: str,
    args: tuple[str, ...],
    as_module: bool,
    as_code: bool,
    unbuffered: bool,
    python: str | None,
    tf: str,
    gym: str,
    numpy: str,
    fast: bool,
    heal: bool | None,
    check_seeds: bool,
    verify_job: str | None,
    **guard: Any,
) -> None:
    """Run a TensorFlow 1 or old gym script or notebook, unmodified.

    Options go before SCRIPT. Everything after it belongs to the script.
    """
    program = _program(script, as_module, as_code)
    version = int(python) if python else 3 if as_code or script == "-" else None
    main_file = None if as_code else _main_file(script, as_module)
    calls = project.startup_calls(main_file, version, startup.legacy(int(tf), gym, int(numpy)))
    if project.PYTHON_2 in calls:
        os.environ.setdefault("PYTHONHASHSEED", "0")  # The order of a set was the same in every run.
        if as_code or script == "-":
            program = ["-c", f"_py2_command({script if as_code else None!r}, globals())"]
    if main_file and main_file.suffix.lower() == ".ipynb":
        notebook_cells.read(main_file)  # So that a damaged one gives a message, not a traceback.
        program = ["-m", "graphrt.legacy.notebooks.running", "2" if project.PYTHON_2 in calls else "3", script]
    if heal and not fast:
        raise click.UsageError("--heal is built on the fast Session.run. Leave out --no-fast.")
    if fast:
        calls.append(startup.Startup("graphrt.speedup:speed_up", {"heal": heal is not False}, "tensorflow"))
    if check_seeds:
        if tf != "1":
            raise click.UsageError("--check-seeds is about TensorFlow 1.15's seeds. Leave out --tf 2.")
        calls.append(startup.Startup("graphrt.legacy.seeds.audit:start", after_import="tensorflow"))
    calls += guard_options.calls(**guard)
    if verify_job:
        calls.append(startup.Startup("graphrt.verify.replay:start", {"job_file": verify_job}, inherit=False))
    runner.run([*(["-u"] if unbuffered else []), *program, *args], calls)


def _main_file(script: str, as_module: bool) -> Path | None:
    if as_module:
        return [None, *detection.module_files(Path(), [*script.split("."), "__main__"])][-1]
    return Path(script, "__main__.py") if os.path.isdir(script) else Path(script) if os.path.isfile(script) else None


def _program(script: str, as_module: bool, as_code: bool) -> list[str]:
    if as_module and as_code:
        raise click.UsageError("Give -m or -c, not both.")
    if as_module or as_code:
        return ["-m" if as_module else "-c", script]
    if script != "-" and not os.path.exists(script):
        hint = "Leave out `python`." if script in ("python", "python3") else "For a module, use `graphrt run -m NAME`."
        raise click.UsageError(f"There is no file {script!r} in {os.getcwd()}. {hint}")
    return ["--", script]
