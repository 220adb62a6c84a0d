"""Gives tf.keras back what it has lost or changed since 1.15."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from types import ModuleType

import numpy as np
import tensorflow as tf
from tf_keras.src.engine import base_layer, base_layer_v1, functional, sequential
from tf_keras.src.layers.normalization import batch_normalization
from tf_keras.src.layers.rnn import base_rnn
from tf_keras.src.optimizers.legacy import adagrad
from tf_keras.src.saving.legacy import serialization
from tf_keras.src.utils import generic_utils

from graphrt._patching import hooks, names
from graphrt._patching.patches import patch
from graphrt.legacy.tf1.keras import backend, configs, eager, layers, losses, modules, saving

_AS_THEN = "As in 1.15."


def restore(keras: ModuleType) -> None:
    patch(base_layer.Layer, "apply", _apply, why=_AS_THEN)
    for layer in (base_layer.Layer, base_layer_v1.Layer):
        patch(layer, "add_update", wrap=_ignore_inputs)
    patch(base_rnn.RNN, "build", wrap=_build_cell_in_own_scope)
    patch(batch_normalization.BatchNormalizationBase, "build", wrap=_fusing_images_only)
    patch(generic_utils, "to_snake_case", _snake_case)
    patch(sequential.Sequential, "predict_classes", _predict_classes, why=_AS_THEN)
    patch(sequential.Sequential, "predict_proba", _predict_proba, why=_AS_THEN)
    patch(functional.Functional, "input_spec", functional.Functional.input_spec.getter(_own_input_spec),
          why=str(_own_input_spec.__doc__))
    patch(functional.Functional, "__name__", "Model", why="Saved files hold the name of the class.")
    patch(adagrad.Adagrad, "from_config", classmethod(_adagrad_from_config), why=str(_adagrad_from_config.__doc__))
    for name in ("serialize_keras_object", "deserialize_keras_object"):
        patch(keras.utils, name, getattr(serialization, name), why="These wrote and read the older format.")
    for part in (backend, configs, eager, layers, losses, saving):
        part.restore(keras)
    _add_modules(keras)
    modules.replace_stale_copy()


def _apply(layer: base_layer.Layer, inputs: object, *args: object, **kwargs: object) -> object:
    return layer(inputs, *args, **kwargs)


def _ignore_inputs(add_update: Callable[..., None]) -> Callable[..., None]:
    """Which inputs an update depends on is read from the graph."""
    return lambda layer, updates, inputs=None: add_update(layer, updates)


def _build_cell_in_own_scope(build: Callable[..., None]) -> Callable[..., None]:
    """Names the weights lstm/kernel, not lstm/lstm_cell/kernel, so that old checkpoints restore."""

    def build_rnn(rnn: base_rnn.RNN, input_shape: object) -> None:
        cell = rnn.cell
        if not isinstance(cell, base_layer.Layer) or cell.built:
            return build(rnn, input_shape)
        name, scope = cell.name, tf.get_current_name_scope()
        # A scope that ends in a slash is entered again instead of nested.
        cell._name = f"{scope}/" if scope else ""
        try:
            build(rnn, input_shape)
        finally:
            cell._name = name

    return build_rnn


def _fusing_images_only(build: Callable[..., None]) -> Callable[..., None]:
    """Batch norm used the fused kernel, which corrects the variance, for four dimensions only."""

    def build_unfused(layer: batch_normalization.BatchNormalizationBase, input_shape: tf.TensorShape) -> None:
        if tf.TensorShape(input_shape).rank != 4 and not layer._USE_V2_BEHAVIOR:
            layer.fused = False
        build(layer, input_shape)

    return build_unfused


def _snake_case(name: str) -> str:
    """A ConvLSTM2D was named conv_lst_m2d, and weights are found by name."""
    words = re.sub(r"(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return f"private{words}" if words.startswith("_") else words


def _own_input_spec(model: functional.Functional) -> object:
    """A model that is called on tensors left it to its layers to refuse their shapes."""
    return getattr(model, "_manual_input_spec", None)


def _adagrad_from_config(
    cls: type[adagrad.Adagrad], config: dict[str, object], custom_objects: object = None
) -> object:
    """optimizer="adagrad" started its sums at 0, where Adagrad() starts them at 0.1."""
    return super(adagrad.Adagrad, cls).from_config({"initial_accumulator_value": 0.0, **config}, custom_objects)


def _predict_proba(model: sequential.Sequential, x: object, batch_size: int = 32, verbose: int = 0) -> np.ndarray:
    return model.predict(x, batch_size, verbose)


def _predict_classes(model: sequential.Sequential, x: object, batch_size: int = 32, verbose: int = 0) -> np.ndarray:
    scores = model.predict(x, batch_size, verbose)
    return scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")


def _add_modules(keras: ModuleType) -> None:
    wrappers = ModuleType("tensorflow.keras.wrappers")
    precision = ModuleType("tensorflow.keras.mixed_precision.experimental")
    wrappers.__path__ = []
    names.attach(wrappers, [names.Moved("scikit_learn", f"{__package__}.scikit_learn")])
    names.attach(precision, [
        names.Moved("LossScaleOptimizer", f"{__package__}.removed:loss_scale_optimizer"),
        names.Moved("Policy", "tf_keras.mixed_precision:Policy"),
        names.Moved("global_policy", "tf_keras.mixed_precision:global_policy"),
        names.Moved("set_policy", "tf_keras.mixed_precision:set_global_policy"),
    ])
    patch(keras, "wrappers", wrappers, why=_AS_THEN)
    patch(keras.mixed_precision, "experimental", precision, why=_AS_THEN)
    for root in ("tensorflow.keras", "tensorflow.compat.v1.keras"):
        sys.modules[f"{root}.wrappers"] = wrappers
        sys.modules[f"{root}.mixed_precision.experimental"] = precision
        hooks.alias(f"{root}.wrappers.scikit_learn", f"{__package__}.scikit_learn")
