"""Keeps TensorFlow's and gym's start-up chatter out of graphrt's commands. Imports neither."""

from __future__ import annotations

import contextlib
import importlib
import logging
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator

_CHATTER = re.compile(
    rb"WARNING: All log messages before absl::InitializeLog"
    rb"|[IWE]\d{4} [\d:.]+ +\d+ \w+\.cc:\d+\]"
    rb"|\d{4}-\d\d-\d\d [\d:.]+: [IWE] \S+\.cc:\d+\]"
    rb"|To enable the following instructions|INFO: Created TensorFlow Lite"
    rb"|Gym has been unmaintained|Please upgrade to Gymnasium|Users of this version of Gym|See the migration guide at"
)


@contextlib.contextmanager
def quiet_startup() -> Iterator[None]:
    """Wrap the first import of TensorFlow or gym. Anything else written to stderr is passed on afterwards.

    Some lines come from C++ before TF_CPP_MIN_LOG_LEVEL is read, so the descriptor itself is redirected.
    A user who sets that variable to 0 sees everything.
    """
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0" or sys.stderr is None or _is_windows_console():
        yield
        return
    sys.stderr.flush()
    with tempfile.TemporaryFile() as captured, open(os.dup(2), "wb") as real_stderr:
        os.dup2(captured.fileno(), 2)
        try:
            yield
        finally:
            with contextlib.suppress(OSError, ValueError):  # Whatever happened to the stream, give the descriptor back.
                sys.stderr.flush()
            os.dup2(real_stderr.fileno(), 2)
            captured.seek(0)
            real_stderr.writelines(line for line in captured if not _CHATTER.match(line))


def _is_windows_console() -> bool:
    """Python writes there with WriteConsole, which fails once the descriptor is a file."""
    return sys.platform == "win32" and os.isatty(2)


def import_quietly(*modules: str) -> None:
    """For commands that run no code of the user's, to whom the libraries' deprecation notices mean nothing."""
    with quiet_startup():
        for module in modules:
            importlib.import_module(module)
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"(tensorflow|tf_keras|tf_slim|keras|gym)(\.|$)")
