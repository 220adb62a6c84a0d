"""Which reader a source needs. Files are told apart by content first, and by name second."""

from __future__ import annotations

import json
import sys
import zipfile
from pathlib import Path

import h5py
import tensorflow as tf

from graphrt._files import require_real_content, visible_entries
from graphrt._tf.legacy_layers import keras_classes_kept
from graphrt.errors import InputError, ModelError
from graphrt.loading.formats import (
    baselines_file,
    build_function,
    checkpoint,
    graph_file,
    live_runtime,
    live_session,
    saved_model,
)
from graphrt.loading.request import Request
from graphrt.loading.source import Source
from graphrt.runtime import checkpoints
from graphrt.runtime.core import Runtime

_KERAS_SUFFIXES = (".h5", ".hdf5", ".keras")
_OTHER_SUFFIXES = (".pb", ".pbtxt", ".zip")


def read(request: Request) -> Source:
    source = request.source
    if isinstance(source, Path):
        request.refuse("a file", "session")
        return _read_path(source, request)
    if isinstance(source, Runtime):
        return live_runtime.read(source._followed, request)
    if any(isinstance(source, sys.modules[name].Model) for name in ("tf_keras", "keras") if name in sys.modules):
        from graphrt.loading.formats import keras_model

        return keras_model.read(source, request)
    request.refuse("anything but Keras files", "custom_objects")
    if isinstance(source, tf.Tensor) or (hasattr(source, "run") and hasattr(source, "graph")):
        return live_session.read(source, request)
    if callable(source):
        return build_function.read(source, request)
    raise InputError(
        "Expected a path, a Keras model, a Session, a tensor, a Runtime or a build function, "
        f"found {type(source).__name__}."
    )


def runs_eagerly(source: object) -> bool:
    """Whether reading it opens TensorFlow's eager context, as Keras 3's files do."""
    if not isinstance(source, Path):
        return False
    try:
        if source.is_file() and h5py.is_hdf5(source):
            with h5py.File(source, "r", locking=False) as file:
                return "3." in str(file.attrs.get("keras_version"))[:4]
        if source.suffix.lower() == ".json":
            return "keras_version" not in json.loads(source.read_bytes())
        return _is_unzipped_keras(source) or (source.suffix.lower() == ".keras" and zipfile.is_zipfile(source))
    except Exception:  # The reader says what is wrong with it.
        return False


def _read_path(path: Path, request: Request) -> Source:
    if not path.exists() and not checkpoints.find_prefix(path):  # stable-baselines adds the ending itself.
        path = next(filter(Path.is_file, (checkpoints.sibling(path, ending) for ending in (".zip", ".pkl"))), path)
    if path.is_file():
        head = require_real_content(path)
        if not head:
            raise ModelError(f"Expected a model in {path}, found an empty file. Copy or export it again.")
        if head.startswith(b"\x1f\x8b"):
            raise ModelError(f"{path} is a compressed archive. Unpack it, and pass the folder.")
        if baselines_file.is_agent(path, head) and not checkpoints.find_prefix(path):
            return baselines_file.read(path, request)
        if head.startswith(b"\x93NUMPY") or path.suffix.lower() == ".npz":
            raise ModelError(
                f"{path} holds only weights. Pass a build function as the source, with weights= this file."
            )
        if head.startswith((b"\x89HDF", b"PK\x03\x04")) or path.suffix.lower() in (*_KERAS_SUFFIXES, ".json"):
            return _read_keras(path, request)
    if _is_unzipped_keras(path):
        return _read_keras(path, request)
    exported = None if request.reads_checkpoints else saved_model.find(path)
    if exported:
        return _unless_outdated(saved_model.read(exported, request), exported, path)
    if prefix := checkpoints.find_prefix(path):
        return checkpoint.read(prefix, request, is_latest=path.is_dir() or path.name == "checkpoint")
    if path.is_file():
        return graph_file.read(path, request)
    if not path.is_dir():
        beside = [file.name for file in visible_entries(path.parent)][:15] if path.parent.is_dir() else []
        raise ModelError(
            f"There is no file, folder or checkpoint at {path}. "
            + (f"Its folder holds: {', '.join(beside)}." if beside else "Check the path.")
        )
    models = [entry for entry in visible_entries(path) if _looks_like_a_model(entry)]
    if len(models) == 1:
        return _read_path(models[0], request)
    raise ModelError(
        f"Expected one model in the folder {path}, found {', '.join(m.name for m in models) or 'none'}. "
        "Pass the path of a checkpoint, a SavedModel folder, or a .pb, .pbtxt, .h5 or .keras file."
    )


def _is_unzipped_keras(path: Path) -> bool:
    return path.is_dir() and (path / "config.json").is_file() and (path / "model.weights.h5").is_file()


def _read_keras(path: Path, request: Request) -> Source:
    from graphrt.loading.formats import keras_file

    with keras_classes_kept():
        return keras_file.read(path, request)


def _unless_outdated(source: Source, exported: Path, given: Path) -> Source:
    """An encoder that was saved into a training folder would hide every later checkpoint."""
    indexes = [file for file in visible_entries(given) if file.suffix == ".index"] if given.is_dir() else []
    if source.settled and any(index.stat().st_mtime > exported.stat().st_mtime for index in indexes):
        raise ModelError(
            f"{given} holds both a saved encoder and a newer checkpoint. Pass {exported} for the one, or "
            f"{given / 'checkpoint'} for the other."
        )
    return source


def _looks_like_a_model(entry: Path) -> bool:
    try:
        if entry.is_dir():
            return bool(saved_model.find(entry) or any(entry.glob("[!.]*.meta")))
    except OSError:  # Somebody else's folder.
        return False
    return entry.suffix.lower() in _KERAS_SUFFIXES + _OTHER_SUFFIXES
