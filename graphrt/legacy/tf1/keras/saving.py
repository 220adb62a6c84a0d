"""Model files as TensorFlow 1.15 and Keras 2.2 read and wrote them."""

from __future__ import annotations

import functools
import json
import os
import sys
from collections.abc import Callable
from typing import Any

import h5py
import tensorflow as tf
from tf_keras.src import optimizers
from tf_keras.src.engine import training
from tf_keras.src.saving.legacy import hdf5_format, model_config, save, saving_utils
from tf_keras.src.utils import generic_utils

from graphrt.legacy.saved import lambdas


def restore(keras: Any) -> None:
    keras.models.load_model = load_model
    keras.models.model_from_yaml = model_from_yaml
    training.Model.to_yaml = _to_yaml
    generic_utils.func_load = _with_old_globals(lambdas.also_old_functions(generic_utils.func_load))


def _with_old_globals(func_load: Callable[..., Any]) -> Callable[..., Any]:
    """A loaded Lambda saw the imports of Keras's own module, K among them."""

    def load(code: Any, defaults: Any = None, closure: Any = None, globs: Any = None) -> Any:
        globs = {"K": sys.modules.get("keras.backend", tf.keras.backend), **(globs or {})}
        if globs.get("tf", tf.compat.v2) is tf.compat.v2:
            globs["tf"] = tf.compat.v1
        return func_load(code, defaults, closure, globs)

    return load


def load_model(filepath: Any, custom_objects: dict[str, Any] | None = None, compile: bool = True) -> Any:
    return load(filepath, custom_objects, compile, functools.partial(optimizers.deserialize, use_legacy_format=True))


def load(
    filepath: Any, custom_objects: dict[str, Any] | None, compile: bool, make_optimizer: Callable[..., Any]
) -> Any:
    if isinstance(filepath, h5py.Group):
        return _load_h5(filepath, custom_objects or {}, compile, make_optimizer)
    if isinstance(filepath, str | os.PathLike) and os.path.isdir(filepath):
        return save.load_model(filepath, custom_objects, compile)
    with h5py.File(filepath, "r") as file:
        return _load_h5(file, custom_objects or {}, compile, make_optimizer)


def _load_h5(file: Any, custom_objects: dict[str, Any], compile: bool, make_optimizer: Callable[..., Any]) -> Any:
    """tf-keras drops sample_weight_mode, and in graph mode the optimizer's state, so training is set up here."""
    model = hdf5_format.load_model_from_hdf5(file, custom_objects, compile=False)
    if not compile or "training_config" not in file.attrs:
        return model
    config = json.loads(file.attrs["training_config"])
    optimizer = make_optimizer(config["optimizer_config"], custom_objects)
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


def _to_yaml(model: Any, **kwargs: Any) -> str:
    import yaml

    return yaml.safe_dump(json.loads(model.to_json()), **kwargs)


def model_from_yaml(yaml_string: str, custom_objects: dict[str, Any] | None = None) -> Any:
    import yaml

    class TupleLoader(yaml.SafeLoader):
        """Old files tag their shapes as tuples. No other Python tag is let through, since those run code."""

    TupleLoader.add_constructor(
        "tag:yaml.org,2002:python/tuple", lambda loader, node: tuple(loader.construct_sequence(node, deep=True))
    )
    return model_config.model_from_config(yaml.load(yaml_string, TupleLoader), custom_objects)
