"""Runs a script by becoming `python script`, so that nothing about __main__, signals or exit codes is imitated."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import NoReturn

from graphrt import _process
from graphrt._patching import startup


def run(python_arguments: Sequence[str], calls: Iterable[startup.Startup]) -> NoReturn:
    """Replace this process with `python *python_arguments`, which first makes `calls`."""
    command = [sys.executable, *python_arguments]
    _process.share_pools()
    environment = startup.environment(calls, os.environ)
    sys.stdout.flush()
    sys.stderr.flush()
    if os.name == "nt":
        # Windows has no exec that keeps the console waiting. Ctrl-C reaches the child by itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)
