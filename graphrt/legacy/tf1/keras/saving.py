"""Model files as TensorFlow 1.15 and Keras 2.2 read and wrote them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

import h5py
import tensorflow as tf
from tf_keras.src import optimizers
from tf_keras.src.engine import training
from tf_keras.src.saving.legacy import hdf5_format, model_config, save, saving_utils
from tf_keras.src.utils import generic_utils

from graphrt._patching.patches import patch
from graphrt.legacy.saved import lambdas, portable_lambdas


def restore(keras: ModuleType) -> None:
    why = "Today a name that ends in .keras or .weights.h5 selects a new format, which graph mode cannot write."
    patch(keras.models, "save_model", save.save_model, why=why)
    patch(training.Model, "save", save.save_model, why=why)
    for name in ("save_weights", "load_weights"):
        patch(training.Model, name, getattr(save, name), why=why)
    patch(keras.models, "load_model", load_model)
    patch(keras.models, "model_from_yaml", model_from_yaml, why="1.15 had it.")
    patch(training.Model, "to_yaml", _to_yaml, why="1.15 had it.")
    patch(generic_utils, "func_load", wrap=lambdas.also_old_functions)
    patch(generic_utils, "func_load", wrap=_with_old_globals)
    patch(generic_utils, "func_dump", wrap=portable_lambdas.for_python_37)
    patch(saving_utils, "model_metadata", wrap=_with_old_metadata)


def _with_old_metadata(describe: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
    """1.15 fails on an HDF5 file whose training config lacks a key that it wrote."""

    def model_metadata(*args: object, **kwargs: object) -> dict[str, Any]:
        metadata = describe(*args, **kwargs)
        metadata.get("training_config", {}).setdefault("sample_weight_mode", None)
        return metadata

    return model_metadata


def _with_old_globals(func_load: Callable[..., Any]) -> Callable[..., Any]:
    """A loaded Lambda saw the imports of Keras's own module, K among them."""

    def load(code: Any, defaults: Any = None, closure: Any = None, globs: Any = None) -> Any:
        globs = {"K": tf.keras.backend, **(globs or {})}
        if globs.get("tf", tf.compat.v2) is tf.compat.v2:
            globs["tf"] = tf.compat.v1
        return func_load(code, defaults, closure, globs)

    return load


def load_model(filepath: str, custom_objects: dict[str, Any] | None = None, compile: bool = True) -> training.Model:
    """An HDF5 file comes back ready to train on, with its optimizer's state."""
    if isinstance(filepath, h5py.Group):
        return _load_h5(filepath, custom_objects or {}, compile)
    if isinstance(filepath, str | os.PathLike) and os.path.isdir(filepath):
        return save.load_model(filepath, custom_objects, compile)
    with h5py.File(filepath, "r") as file:
        return _load_h5(file, custom_objects or {}, compile)


def _load_h5(file: h5py.Group, custom_objects: dict[str, Any], compile: bool) -> training.Model:
    """tf-keras drops sample_weight_mode, and in graph mode the optimizer's state, so training is set up here."""
    model = hdf5_format.load_model_from_hdf5(file, custom_objects, compile=False)
    if not compile or "training_config" not in file.attrs:
        return model
    config = json.loads(file.attrs["training_config"])
    optimizer = optimizers.deserialize(config["optimizer_config"], custom_objects, use_legacy_format=True)
    config["optimizer_config"] = {"class_name": "SGD", "config": {}}
    arguments = saving_utils.compile_args_from_training_config(config, custom_objects)
    arguments.update(optimizer=optimizer, sample_weight_mode=config.get("sample_weight_mode"))
    model.compile(**arguments)
    if "optimizer_weights" in file and model.built:
        if hasattr(model, "_make_train_function"):
            model._make_train_function()
        else:
            optimizer._create_all_weights(model.trainable_variables)
        try:
            optimizer.set_weights(hdf5_format.load_optimizer_weights_from_hdf5_group(file))
        except ValueError as error:
            tf.get_logger().warning("The saved optimizer state does not fit, so training starts afresh: %s", error)
    return model


def _to_yaml(model: training.Model, **kwargs: Any) -> str:
    import yaml

    return str(yaml.safe_dump(json.loads(model.to_json()), **kwargs))


def model_from_yaml(yaml_string: str, custom_objects: dict[str, Any] | None = None) -> training.Model:
    from graphrt.legacy.saved import yaml_models

    return model_config.model_from_config(yaml_models.load(yaml_string), custom_objects)
