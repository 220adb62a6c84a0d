"""`graphrt verify`."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import click

from graphrt._files import staging_folder, write_atomically
from graphrt.errors import GraphrtError
from graphrt.verify import sides
from graphrt.verify.recorder.command import FAILED, MEGABYTES, STEPS
from graphrt.verify.verdict import explain

_FILE = click.Path(dir_okay=False, path_type=Path)
AGREE, DIFFER = 0, 1
_PYTHON_2_CAUSES = """\
A program that suits both Pythons runs as Python 3 here, unless you add --run-options "--python 2".
Values taken in the order of a dict or set cannot agree with Python 2's."""


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--reference", metavar="PYTHON", help="A Python that has the real TensorFlow 1.x.")
@click.option("--record", type=_FILE, help="Only run the reference, and keep its steps in this file.")
@click.option("--against", type=click.Path(exists=True, dir_okay=False, path_type=Path),
              help="Compare with a recording, in place of --reference.")
@click.option("--steps", type=click.IntRange(min=1), help=f"Stop after so many.  [default: {STEPS}, or all recorded]")
@click.option("--max-mb", type=click.IntRange(min=1), default=MEGABYTES, show_default=True,
              help="Stop when the recording reaches this size.")
@click.option("--run-options", default="", metavar="TEXT", help='Options for `graphrt run`, such as "--gym 0.25".')
@click.option("--show-output", is_flag=True, help="Show what the program prints.")
@click.option("--write-recorder", type=_FILE, help="Write the recorder, one file for a machine without graphrt.")
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is a module's name, as in `python -m`.")
@click.argument("script", required=False)
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def verify(
    reference: str | None, record: Path | None, against: Path | None, steps: int | None, max_mb: int,
    run_options: str, show_output: bool, write_recorder: Path | None, is_module: bool, script: str | None,
    args: tuple[str, ...],
) -> None:
    """Check that a program computes the same numbers under graphrt as on the real TensorFlow 1.x.

    Exits with 0 if they agree, 1 at the first difference, and 2 or more if they could not be compared.
    Options go before SCRIPT. Everything after it belongs to the script.
    """
    if not write_recorder:
        _check_usage(reference, record, against, script, is_module)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if write_recorder:
            write_atomically(write_recorder, sides.recorder_file())
            _say(f"On the old machine, run: python {write_recorder.name} --record FILE script.py [ARGS]")
            return
        program = sides.Program(str(script), args, is_module)
        with tempfile.TemporaryDirectory(prefix="graphrt-verify-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            recording = against or sides.record(str(reference), program, steps or STEPS, max_mb, folder, show_output)
            status = _keep(recording, record) if record else _compare(
                recording, program, steps, shlex.split(run_options), folder, show_output)
    except KeyboardInterrupt:
        status = 130
    except Exception as error:  # Status 1 must mean a difference and nothing else.
        _say(f"Error: {error}" if isinstance(error, GraphrtError | OSError) else traceback.format_exc(), err=True)
        status = FAILED
    sys.exit(status)


def _check_usage(
    reference: str | None, record: Path | None, against: Path | None, script: str | None, is_module: bool
) -> None:
    if against and (reference or record):
        raise click.UsageError("--against takes the place of --reference and --record.")
    if not (reference or against):
        raise click.UsageError(f"Give --reference PYTHON or --against FILE.\n{sides.HOW_TO_BUILD_A_REFERENCE}")
    if script is None:
        raise click.UsageError("Name the script to verify.")
    if not is_module and not os.path.isfile(script):
        raise click.UsageError(f"There is no file {script!r} in {os.getcwd()}.")
    if record and record.exists() and record.stat().st_size:
        from graphrt.verify.reading import Recording

        try:
            Recording(record)
        except GraphrtError as error:
            raise click.UsageError(f"--record would overwrite {record}, which is not a recording.") from error


def _say(text: str, err: bool = False) -> None:
    """Names and strings come from the program or a file, and must not steer the terminal."""
    click.echo("".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text), err=err)


def _summary(path: Path) -> tuple[int, str, str]:
    """The number of steps, the stack, and why the recording ends."""
    from graphrt.verify.reading import Recording

    recording = Recording(path)
    if recording.other_threads:
        raise GraphrtError("The program trains in other threads, in an order that no two runs share, so its steps "
                           "cannot be compared. Verify it with the training in the main thread.")
    if not recording.steps and recording.ended_by == "size":
        raise GraphrtError("The first step alone is larger than --max-mb. Raise it.")
    if not recording.steps and not recording.last_weights():
        raise GraphrtError("The program made no Session.run or Keras step in its main thread, so nothing can be "
                           "compared. Eager execution and child processes are not recorded.")
    ending = {"exit": "the whole program", "size": "up to --max-mb"}.get(recording.ended_by, "up to --steps")
    return recording.steps, recording.stack, ending


def _keep(recording: Path, target: Path) -> int:
    steps, stack, ending = _summary(recording)
    with staging_folder(target) as folder:
        os.replace(shutil.move(recording, folder), target)
    _say(f"Recorded {steps} steps ({ending}) on {stack} in {target}.")
    return AGREE


def _compare(
    recording: Path, program: sides.Program, steps: int | None, run_options: list[str], folder: Path, show_output: bool
) -> int:
    recorded, stack, ending = _summary(recording)
    verdict = sides.replay(recording, program, steps or recorded, run_options, folder, show_output)
    if verdict.difference:
        _say(f"{explain(verdict.difference, verdict.steps + 1)}\nThe reference is {stack}.")
        if "Python 2." in stack:
            _say(_PYTHON_2_CAUSES)
        return DIFFER
    ending = ending if verdict.steps == recorded else "up to --steps"
    _say(f"SAME: {verdict.values} weights, feeds and results in {verdict.steps} steps ({ending}) agree with {stack}.")
    if verdict.batches_taken:
        _say(f"In {verdict.batches_taken} steps the input came from a queue that threads fill in no fixed order. "
             "The reference's batches were used there, so what fills the queue was not compared.")
    return AGREE
