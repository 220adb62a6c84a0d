"""Starts the two sides of a comparison, each in its own process and scratch folder."""

from __future__ import annotations

import collections
import contextlib
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from graphrt._patching import startup
from graphrt.errors import GraphrtError
from graphrt.verify.recorder import command
from graphrt.verify.recorder.scratch import Scratch
from graphrt.verify.verdict import Verdict

HOW_TO_BUILD_A_REFERENCE = """\
To build a reference (x86-64; conda or mamba work as well):
  micromamba create -y -p ~/tf115 -c conda-forge python=3.7 pip
  ~/tf115/bin/python -m pip install tensorflow==1.15.5 "protobuf<3.21" "h5py<3" keras==2.2.4 gym==0.15.7
Then pass --reference ~/tf115/bin/python. To record on another machine, see --write-recorder and --against."""


class Program(NamedTuple):
    script: str
    args: Sequence[str]
    is_module: bool


def recorder_file() -> bytes:
    """A zip application, which any Python since 2.6 runs like a script."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("__main__.py"), "from graphrt_recorder.command import main\nmain()\n")
        for source in sorted(Path(command.__file__).parent.glob("*.py")):
            archive.writestr(zipfile.ZipInfo(f"graphrt_recorder/{source.name}"), source.read_bytes())
    return content.getvalue()


def _run(arguments: Sequence[str], folder: Path, cwd: str | None, show_output: bool) -> tuple[int, str]:
    """The exit status and the last lines of output."""
    environment = {name: value for name, value in os.environ.items() if name != startup.VARIABLE}
    paths = environment.pop("PYTHONPATH", "").split(os.pathsep)
    if paths := [os.path.abspath(path) for path in paths if path and path != startup.BOOT_FOLDER]:
        environment["PYTHONPATH"] = os.pathsep.join(paths)
    environment.update(PYTHONHASHSEED="0", PYTHONDONTWRITEBYTECODE="1", TMPDIR=str(folder))
    environment.setdefault("MPLBACKEND", "Agg")  # A window would wait for someone to close it.
    with (folder / "output.txt").open("w+", encoding="utf-8", errors="replace") as log:
        output = sys.stderr if show_output else log
        process = subprocess.Popen(arguments, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, stdout=output,
                                   stderr=output, start_new_session=True)
        try:
            process.wait()
        finally:
            # Workers of a program that was stopped after its last step.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
            process.wait()
        log.seek(0)
        return process.returncode, "".join(collections.deque(log, 25)).rstrip()


def record(python: str, program: Program, steps: int, megabytes: int, folder: Path, show_output: bool) -> Path:
    found = shutil.which(os.path.expanduser(python))
    if found is None:
        raise GraphrtError(f"--reference {python} is not a program that can be run.\n{HOW_TO_BUILD_A_REFERENCE}")
    recorder, recording = folder / "recorder.pyz", folder / "recording.zip"
    recorder.write_bytes(recorder_file())
    options = [f"--record={recording}", f"--steps={steps}", f"--max-mb={megabytes}", *["-m"] * program.is_module]
    status, output = _run([found, str(recorder), *options, program.script, *program.args], folder, None, show_output)
    if status == command.FAILED + 1:
        raise GraphrtError(f"{output}\n{HOW_TO_BUILD_A_REFERENCE}")
    if status or not recording.exists():
        raise GraphrtError(f"The program failed on the reference, so there is nothing to compare with:\n{output}")
    return recording


def replay(
    recording: Path, program: Program, steps: int, run_options: Sequence[str], folder: Path, show_output: bool
) -> Verdict:
    scratch = Scratch(folder / "graphrt")
    here, script = scratch.prepare(program.script)
    job, answer = folder / "job.json", Path(scratch.folder, "verdict.json")
    job.write_text(json.dumps({
        "recording": str(recording.resolve()), "steps": steps, "scratch": scratch.folder, "answer": str(answer),
    }), encoding="utf-8")
    graphrt_run = [sys.executable, "-m", "graphrt", "run", *run_options, f"--verify-job={job}"]
    status, output = _run([*graphrt_run, *["-m"] * program.is_module, script, *program.args], folder, here, show_output)
    if status or not answer.exists():
        raise GraphrtError(f"The program failed under graphrt (status {status}):\n{scratch.original(output)}")
    verdict = Verdict.load(answer)
    if verdict.failure:
        raise GraphrtError(verdict.failure)
    return verdict
