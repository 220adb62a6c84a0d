"""Tries names and small programs in a new process that has the layer on. It imports none of the user's code."""

from __future__ import annotations

import importlib
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from graphrt._patching import listing, names, startup
from graphrt.errors import GraphrtError

_TIME_LIMIT = 600

# Each with the library that it tries.
PROGRAMS = {
    "A TensorFlow graph runs": (
        "tensorflow",
        "import tensorflow as tf\n"
        "v1 = tf.compat.v1\n"
        "with tf.Graph().as_default(), v1.Session() as session:\n"
        "    assert session.run(tf.constant(2) * 3) == 6",
    ),
    "Keras builds a layer": (
        "keras", "import tensorflow as tf\nassert tf.keras.layers.Dense(2)(tf.ones([1, 3])).shape[1] == 2"
    ),
    "A gym env takes a step": (
        "gym", "import gym\nenv = gym.make('CartPole-v1')\nenv.reset()\nassert env.step(0)[1] == 1"
    ),
}

Question = tuple[str, str]


def failures(questions: list[Question], calls: list[startup.Startup]) -> dict[Question, tuple[str, str]]:
    """For each ("name" | "env" | "program", text) that fails: the part that is missing, and why."""
    found = _ask(questions, calls)
    return {question: tuple(answer) for question, answer in zip(questions, found, strict=True) if answer}


def patches(calls: list[startup.Startup]) -> str:
    """The patches of a process that has used each library."""
    return _ask([*(("program", title) for title in PROGRAMS), ("patches", "")], calls)[-1][1]


def _ask(questions: list[Question], calls: list[startup.Startup]) -> list[Any]:
    # An empty folder and no PYTHONPATH, so that a project's own gym.py is not what gets imported.
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "answers.json")
        try:
            process = subprocess.run(
                [sys.executable, "-m", __name__, answers], input=json.dumps(questions), cwd=folder, text=True,
                env=startup.environment(calls, {**os.environ, "PYTHONPATH": ""}), capture_output=True,
                errors="replace", timeout=_TIME_LIMIT,
            )
        except subprocess.TimeoutExpired:
            raise GraphrtError(f"Importing the libraries took more than {_TIME_LIMIT} seconds.") from None
        if not answers.exists():
            raise GraphrtError(
                f"Python ended with status {process.returncode} while it imported the libraries. "
                f"Install graphrt in a new virtual environment.\n{process.stderr[-2000:]}"
            )
        return json.loads(answers.read_text())


def _as_old_code(source: str, **namespace: Any) -> dict[str, Any]:
    exec(compile(source, "<project>", "exec"), namespace)
    return namespace


def _import(path: str) -> ModuleType:
    return _as_old_code("module = load(path)", load=importlib.import_module, path=path)["module"]


def _child(parent: Any, path: str) -> Any:
    if parent is None:
        return _import(path)
    try:
        return _as_old_code("value = getattr(parent, name)", parent=parent, name=path.rpartition(".")[2])["value"]
    except AttributeError as error:
        try:
            return _import(path)
        except ModuleNotFoundError as missing:
            raise error if path.startswith(missing.name or "") else missing from None


def _answer(kind: str, text: str, refused: dict[str, str]) -> tuple[str, str] | None:
    if kind == "patches":
        return text, listing.describe()
    path = text
    try:
        if kind == "program":
            _as_old_code(PROGRAMS[text][1])
        elif kind == "env":
            _as_old_code("import gym\ngym.make(name).close()", name=text)
        else:
            value, parts = None, text.split(".")
            for length in range(1, len(parts) + 1):
                path = ".".join(parts[:length])
                if path in refused:
                    return path, refused[path]
                value = _child(value, path)
                if not isinstance(value, ModuleType | type):
                    break  # What an instance has, such as FLAGS.batch_size, depends on the program.
    except Exception as error:
        message = str(error).partition("\n  Used at")[0].split("does not provide. ")[-1]
        return path, " ".join(message.split())[:400] or type(error).__name__
    return None


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    refused = {row.old: row.way_forward for row in names.recorded() if isinstance(row, names.Unsupported)}
    Path(sys.argv[1]).write_text(json.dumps([_answer(kind, text, refused) for kind, text in json.load(sys.stdin)]))
    os._exit(0)  # TensorFlow takes a second to shut down.
