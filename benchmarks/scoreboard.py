"""For each of your old programs: does it run under graphrt, does `graphrt verify` agree, and how fast is it?

LIST has a program a line: its folder within CHECKOUTS, then what would follow `python`. A # begins a comment.

    gcn/gcn            train.py --epochs 20
    "my agents"        -m agents.dqn --steps 1000

Run `graphrt install` in each checkout first, and give the reference the checkout's requirements. Programs run in a
scratch copy of their checkout. Speed is CPU time, start-up included, so it needs arguments with which a program ends.
"""

import argparse
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

GRAPHRT = [sys.executable, "-m", "graphrt"]
ENDS, UNFINISHED, AGREES = "runs to its end", "still running at the limit", "agrees"


class Program(NamedTuple):
    folder: Path
    arguments: list[str]


class Run(NamedTuple):
    status: int | None  # None if it was stopped at the limit.
    cpu_seconds: float
    lines: list[str]

    def __str__(self) -> str:
        return ENDS if self.status == 0 else UNFINISHED if self.status is None else f"fails: {self.lines[-1]}"


class Score(NamedTuple):
    reference: str
    graphrt: str = ""
    verify: str = ""
    speed: str = ""


def read_programs(checkouts: Path, listing: Path) -> list[Program]:
    programs = []
    for number, line in enumerate(listing.read_text(encoding="utf-8-sig").splitlines(), 1):
        try:
            words = shlex.split(line.replace("\\", "/"), comments=True)
        except ValueError as error:
            sys.exit(f"{listing}:{number}: {error}")
        if not words:
            continue
        folder = Path(os.path.normpath(words[0]))
        is_inside = bool(folder.parts) and not folder.is_absolute() and folder.parts[0] != ".."
        if len(words) < 2 or not is_inside or not (checkouts / folder).is_dir():
            sys.exit(f"{listing}:{number}: expected a folder within {checkouts} and then a script, but found {line!r}.")
        programs.append(Program(folder, words[1:]))
    return programs


def run(command: list[str], program: Program, checkouts: Path, seconds: float) -> Run:
    checkout = program.folder.parts[0]
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+", errors="replace") as log:
        shutil.copytree(checkouts / checkout, Path(scratch, checkout), ignore=shutil.ignore_patterns(".git"),
                        ignore_dangling_symlinks=True)
        process = subprocess.Popen(
            [*command, *program.arguments], cwd=scratch / program.folder, env={**os.environ, "MPLBACKEND": "Agg"},
            stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
        )

        def stop() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        limit_reached = threading.Event()
        timer = threading.Timer(seconds, lambda: (limit_reached.set(), stop()))
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            timer.cancel()
            stop()  # Its workers too.
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        lines = [line.strip() for line in log if line.strip()] or [f"status {process.returncode}"]
    return Run(None if limit_reached.is_set() else process.returncode, usage.ru_utime + usage.ru_stime, lines)


def score(program: Program, options: argparse.Namespace) -> Score:
    place = (program, options.checkouts, options.seconds)
    old = run([options.reference], *place)
    if old.status:
        return Score(str(old))
    new = run([*GRAPHRT, "run"], *place)
    if new.status:
        return Score(str(old), str(new))
    checked = run([*GRAPHRT, "verify", "--reference", options.reference, "--steps", str(options.steps)],
                  program, options.checkouts, 3 * options.seconds)
    verdicts = {0: AGREES, 1: f"differs: {checked.lines[0]}", None: "not compared: over the limit"}
    speed = f"{old.cpu_seconds / new.cpu_seconds:.2f}×" if old.status == new.status == 0 else ""
    return Score(str(old), str(new), verdicts.get(checked.status, f"not compared: {checked.lines[-1]}"), speed)


def print_row(*cells: str) -> None:
    """A program's output must neither break the table nor steer the terminal."""
    shown = ("".join(c if c.isprintable() and c not in "|<" else " " for c in cell[:120]) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path, metavar="CHECKOUTS")
    parser.add_argument("list", type=Path, metavar="LIST")
    parser.add_argument("--reference", required=True, metavar="PYTHON", help="a Python with the real TensorFlow 1.x")
    parser.add_argument("--steps", type=int, default=20, help="how many steps to verify (default: 20)")
    parser.add_argument("--seconds", type=float, default=300, help="the limit for one run (default: 300)")
    options = parser.parse_args()
    if not options.list.is_file() or not (reference := shutil.which(options.reference)):
        parser.error(f"{options.list} must be a file, and {options.reference} a program.")
    options.reference = os.path.abspath(reference)
    programs = read_programs(options.checkouts, options.list)

    print_row("Program", "On the reference", "graphrt run", "graphrt verify", "Speed")
    print("|---|---|---|---|--:|")
    counted = []
    for program in programs:
        result = score(program, options)
        print_row(shlex.join([str(program.folder), *program.arguments]), *result)
        counted += [result] if result.graphrt else []
    ends, unfinished = (sum(each.graphrt == outcome for each in counted) for outcome in (ENDS, UNFINISHED))
    print(
        f"\nOf {len(counted)} programs that work on the reference, {ends} run to their end under graphrt and "
        f"{unfinished} were still running at the limit. verify agrees on {sum(s.verify == AGREES for s in counted)}."
    )


if __name__ == "__main__":
    main()
