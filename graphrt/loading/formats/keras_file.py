"""Keras files: .h5, .keras and its unzipped folder, and the JSON of to_json() with weights=."""

from __future__ import annotations

import dataclasses
import importlib
import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import h5py
import tensorflow as tf

from graphrt._files import require_real_content
from graphrt._tf.forking import require_working_eager_context
from graphrt._tf.graph_defs import eager_mode
from graphrt._tf.legacy_layers import keras_wiring_bounded
from graphrt.errors import ModelError
from graphrt.loading.formats import keras_model, keras_tracing, keras_upgrades, keras_weights, live_session
from graphrt.loading.formats.keras_config import Config, SafeConfig, cut_after_gaps
from graphrt.loading.request import Request
from graphrt.loading.source import Source

_ARCHIVE_FILES = ("metadata.json", "model.weights.h5")


def read(path: Path, request: Request) -> Source:
    request.refuse("a Keras file", "tags")
    if path.is_dir():
        for name in ("config.json", *_ARCHIVE_FILES):
            require_real_content(path / name)
        return _read_parts(path, request)
    if zipfile.is_zipfile(path) and not h5py.is_hdf5(path):
        return _read_archive(path, request)
    if path.suffix.lower() == ".json":
        config = json.loads(path.read_bytes())
        if not isinstance(config, dict) or "class_name" not in config:
            raise ModelError(
                f"Expected a Keras model's to_json() in {path}, found other JSON. If it holds weights, pass a build "
                "function as the source, with weights= this file."
            )
        if request.weights is None:
            raise ModelError(f"{path} holds only the architecture. Pass weights= the .h5 file that goes with it.")
        if "keras_version" not in config and "module" in config:
            return _read_keras_3_json(config, request)
        return _read_keras_2(config, str(config.get("keras_version", "1.")), None, request)
    if path.suffix.lower() == ".keras" and not h5py.is_hdf5(path):
        raise ModelError(
            f"Expected a zip archive in {path}, found one that is cut short or of another kind. Copy it again."
        )
    with keras_weights.open_h5(path) as file:
        if "model_config" not in file.attrs:
            raise ModelError(
                f"Expected a whole model in {path}, found only weights. Pass the model (a Keras model, "
                "its .h5 or its .json) as the source, with weights= this file."
            )
        config = json.loads(keras_weights.text(file.attrs["model_config"]))
        version = keras_weights.text(file.attrs.get("keras_version", "1."))
    is_new = not version.startswith(("1", "2"))
    return _read_keras_3_h5(config, path, request) if is_new else _read_keras_2(config, version, path, request)


def _keras_3() -> Any:
    keras = importlib.import_module("keras")
    if not keras.__version__.startswith("3") or keras.backend.backend() != "tensorflow":
        raise ModelError(
            "This file needs Keras 3 with the TensorFlow backend, and `import keras` gives another. Load "
            "it with plain python and KERAS_BACKEND=tensorflow, and export it with encoder.save()."
        )
    return keras


def _read_keras_2(config: Config, version: str, own_file: Path | None, request: Request) -> Source:
    """Built in a private graph, whose variables never get a Session: the file's arrays are frozen in directly."""
    import tf_keras

    safe = SafeConfig(config, tf_keras, {**keras_upgrades.upgrade(config, version), **request.custom_objects})
    cut_after_gaps(safe.config, safe.reasons)
    with tf.Graph().as_default() as graph:
        try:
            with keras_wiring_bounded():
                model = tf_keras.models.model_from_json(json.dumps(safe.config), safe.custom_objects)
        except (ValueError, TypeError) as error:
            raise ModelError(
                f"Keras cannot build the model: {error}\n"
                + ("\n".join(sorted(set(safe.reasons.values()))) or "Pass custom_objects= whatever it doesn't know.")
            ) from error
        inputs = {
            name: tf.compat.v1.placeholder(spec.dtype, spec.shape)
            for name, spec in keras_tracing.input_specs(model, request).items()
        }
        trace = keras_tracing.call_model(model, inputs)
        if request.weights is None and own_file is not None:
            assignments = keras_weights.from_h5(model, own_file, same_file=True)
        else:
            assignments = keras_model.given_weights(model, request.weights)
        values = {variable.op.name: array for variable, array in assignments}
        state = [variable.op.name for variable in keras_tracing.state_variables(model)]
    for name, reason in safe.reasons.items():  # Layers inside a nested model that is itself behind a gap.
        trace.layers.setdefault(name, [f"{gap}:0" for gap in trace.gaps if trace.gaps[gap] == reason][:1])
    return trace.source(live_session.graph_nodes(graph), lambda names: values, state)


def _read_archive(path: Path, request: Request) -> Source:
    with zipfile.ZipFile(path) as archive:
        if not {"config.json", *_ARCHIVE_FILES} <= set(archive.namelist()):
            raise ModelError(
                f"Expected a .keras archive or a stable-baselines agent in {path}, found a zip file with "
                f"{', '.join(archive.namelist()[:5])}. Unpack it and pass the model inside."
            )
        return _read_parts(zipfile.Path(archive), request)


def _read_parts(folder: Path | zipfile.Path, request: Request) -> Source:
    version = json.loads((folder / "metadata.json").read_bytes()).get("keras_version", "3")
    keras = importlib.import_module("tf_keras") if version.startswith("2") else _keras_3()
    config = json.loads((folder / "config.json").read_bytes())
    return _load_as_archive(keras, config, version, folder / "model.weights.h5", request)


def _read_keras_3_json(config: Config, request: Request) -> Source:
    if not isinstance(request.weights, Path):
        raise ModelError("Expected weights= to be the .weights.h5 file that goes with this Keras 3 model.")
    require_real_content(request.weights)
    return _load_as_archive(_keras_3(), config, "3", request.weights, dataclasses.replace(request, weights=None))


def _load_as_archive(
    keras: Any, config: Config, version: str, weights: Path | zipfile.Path, request: Request
) -> Source:
    safe = SafeConfig(config, keras, request.custom_objects)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model.keras")
        with zipfile.ZipFile(copy, "w") as cleaned:
            cleaned.writestr("config.json", json.dumps(safe.config))
            cleaned.writestr("metadata.json", json.dumps({"keras_version": version}))
            with weights.open("rb") as stored, cleaned.open("model.weights.h5", "w", force_zip64=True) as written:
                shutil.copyfileobj(stored, written)
        return _load_eagerly(keras, copy, safe, request)


def _read_keras_3_h5(config: Config, path: Path, request: Request) -> Source:
    keras = _keras_3()
    safe = SafeConfig(config, keras, request.custom_objects)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(path, Path(folder, "model.h5")))
        with h5py.File(copy, "r+") as file:
            file.attrs["model_config"] = json.dumps(safe.config)
        return _load_eagerly(keras, copy, safe, request)


def _load_eagerly(keras: Any, path: Path, safe: SafeConfig, request: Request) -> Source:
    """Inside a v1 graph, Keras 3 would leave the variables without their values."""
    require_working_eager_context()
    with eager_mode():
        with tf.device("/CPU:0"), keras_wiring_bounded():
            model = keras.models.load_model(str(path), safe.custom_objects, compile=False, safe_mode=True)
        return keras_model.read_eager_model(model, dataclasses.replace(request, custom_objects={}))
