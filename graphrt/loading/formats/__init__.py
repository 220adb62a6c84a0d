"""One reader per format, each giving a Source. Files are told apart by content first, and by name second."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import tensorflow as tf

from graphrt._tf.legacy_layers import keras_classes_kept
from graphrt.errors import InputError, ModelError
from graphrt.loading.formats import build_function, checkpoint, graph_file, live_session, saved_model
from graphrt.loading.source import Request, Source
from graphrt.runtime import checkpoints

_KERAS_SUFFIXES = (".h5", ".hdf5", ".keras")
_GRAPH_SUFFIXES = (".pb", ".pbtxt")


def read(source: Any, request: Request) -> Source:
    if isinstance(source, Path):
        request.refuse("a file", "session")
        return _read_path(source, request)
    if any(isinstance(source, sys.modules[name].Model) for name in ("tf_keras", "keras") if name in sys.modules):
        from graphrt.loading.formats import keras_model

        return keras_model.read(source, request)
    request.refuse("anything but Keras files", "custom_objects")
    if isinstance(source, tf.Tensor) or (hasattr(source, "run") and hasattr(source, "graph")):
        return live_session.read(source, request)
    if callable(source):
        return build_function.read(source, request)
    raise InputError(
        f"Expected a path, a Keras model, a Session, a tensor or a build function, found {type(source).__name__}."
    )


def _read_path(path: Path, request: Request) -> Source:
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(64)
        if not head:
            raise ModelError(f"Expected a model in {path}, found an empty file. Copy or export it again.")
        if head.startswith(b"version https://git-lfs"):
            raise ModelError(f"{path} is a Git LFS pointer, not the model itself. Run `git lfs pull`.")
        if head.startswith((b"\x89HDF", b"PK\x03\x04")) or path.suffix.lower() in (*_KERAS_SUFFIXES, ".json"):
            from graphrt.loading.formats import keras_file

            with keras_classes_kept():
                return keras_file.read(path, request)
    if found := saved_model.find(path):
        return saved_model.read(found, request)
    if prefix := checkpoints.find_prefix(path):
        return checkpoint.read(prefix, request)
    if path.is_file():
        return graph_file.read(path, request)
    if not path.is_dir():
        beside = sorted(file.name for file in path.parent.iterdir())[:15] if path.parent.is_dir() else []
        raise ModelError(
            f"There is no file, folder or checkpoint at {path}. "
            + (f"Its folder holds: {', '.join(beside)}." if beside else "Check the path.")
        )
    models = [entry for entry in sorted(path.iterdir()) if _looks_like_a_model(entry)]
    if len(models) == 1:
        return _read_path(models[0], request)
    raise ModelError(
        f"Expected one model in the folder {path}, found {', '.join(m.name for m in models) or 'none'}. "
        "Pass the path of a checkpoint, a SavedModel folder, or a .pb, .pbtxt, .h5 or .keras file."
    )


def _looks_like_a_model(entry: Path) -> bool:
    if entry.is_dir():
        return bool(saved_model.find(entry) or any(entry.glob("*.meta")))
    return entry.suffix.lower() in _KERAS_SUFFIXES + _GRAPH_SUFFIXES
