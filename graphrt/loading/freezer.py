"""Reads a source and makes its Model, and says whose fault it is when that fails."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from graphrt._arrays import trim_heap
from graphrt._process import collector_paused
from graphrt._tf.gpus import away_from_gpus
from graphrt._tf.graph_defs import op_definition
from graphrt._tf.session import summary
from graphrt.errors import GraphrtError, ModelError
from graphrt.loading.extraction import extract
from graphrt.loading.formats import recognition
from graphrt.loading.request import Request
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model

_TRIES_BESIDE_A_TRAINER = 20


class Frozen(NamedTuple):
    model: Model
    warnings: list[str]
    reads_checkpoints: bool


def freeze(request: Request, settings: Settings) -> Frozen:
    if recognition.runs_eagerly(request.source):
        return away_from_gpus(_freeze, request, settings)
    for _ in range(_TRIES_BESIDE_A_TRAINER):
        before = _listing(request)
        try:
            return _freeze(request, settings)
        except ModelError:
            # A trainer replaces and deletes checkpoints while they are read.
            if _listing(request) == before:
                raise
    return _freeze(request, settings)


def _freeze(request: Request, settings: Settings) -> Frozen:
    with collector_paused():  # Each of its passes would go over all of a large graph's nodes, and free none.
        with reading(request):
            source = recognition.read(request)
        with cutting(request):
            model = extract(source, request, settings)
    frozen = Frozen(model, source.warnings, source.is_checkpoint)
    del source
    if model.weights:
        trim_heap()
    return frozen


def _listing(request: Request) -> object:
    paths = [path for path in (request.source, request.weights) if isinstance(path, Path)]
    found = set()
    for path in paths:
        files = (
            path.glob("*")
            if path.is_dir()
            else (file for file in path.parent.glob("*") if file.name.startswith(path.name))
        )
        for file in files:
            with contextlib.suppress(OSError):
                if file.name == "checkpoint" or file.suffix in (".index", ".meta") or ".data-" in file.name:
                    found.add((file.name, file.stat().st_mtime_ns))
    return found


@contextlib.contextmanager
def reading(request: Request) -> Iterator[None]:
    """A damaged or foreign file can fail anywhere in TensorFlow or Keras. The user's own code keeps its errors."""
    try:
        with _system_errors():
            yield
    except (GraphrtError, MemoryError):
        raise
    except Exception as error:
        if not isinstance(request.source, Path):
            raise
        if request.custom_objects:
            raise ModelError(
                f"Cannot build the model in {request.source}: {type(error).__name__}: {summary(error)}\n"
                "Check that each of the custom_objects fits its layer."
            ) from error
        raise _damaged(request.source, error) from error


@contextlib.contextmanager
def cutting(request: Request) -> Iterator[None]:
    try:
        with _system_errors():
            yield
    except (GraphrtError, MemoryError):
        raise
    except Exception as error:
        if isinstance(request.source, Path) and _tensorflow_rejects(request):
            raise _damaged(request.source, error) from error
        raise ModelError(
            f"graphrt cannot cut this graph between the chosen inputs and outputs: {type(error).__name__}: "
            f"{summary(error)}\nCheck the names in input=, output= and state=, or choose others."
        ) from error


@contextlib.contextmanager
def _system_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.filename is None:
            raise
        raise ModelError(
            f"Cannot read {error.filename}: {error.strerror}. Check the file and its permissions."
        ) from error


def _tensorflow_rejects(request: Request) -> bool:
    try:
        nodes = recognition.read(replace(request, output=None)).nodes
        foreign = nodes.descendants(node.name for node in nodes if op_definition(node.op) is None)
        nodes.tensors(node.name for node in nodes if node.name not in foreign)
    except Exception:
        return True
    return False


def _damaged(path: Path, error: Exception) -> ModelError:
    return ModelError(
        f"Cannot load {path}: {summary(error)}\nThe file is damaged, or holds something that "
        "this TensorFlow cannot run. Copy it again, or export the model anew."
    )
