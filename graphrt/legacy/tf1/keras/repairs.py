"""Gives tf.keras back what it has lost or changed since 1.15."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import tensorflow as tf
from tf_keras.src.engine import base_layer, base_layer_v1, compile_utils, functional, sequential, training
from tf_keras.src.layers.rnn import base_rnn
from tf_keras.src.optimizers.legacy import adagrad
from tf_keras.src.saving.legacy import save, serialization

from graphrt._patching import hooks, names
from graphrt.legacy.tf1.keras import backend, losses, modules, saving


def restore(keras: Any) -> None:
    base_layer.Layer.apply = _apply
    for layer in (base_layer.Layer, base_layer_v1.Layer):
        layer.add_update = _ignore_inputs(layer.add_update)
    base_rnn.RNN.build = _build_cell_in_own_scope(base_rnn.RNN.build)
    sequential.Sequential.predict_classes = _predict_classes
    sequential.Sequential.predict_proba = _predict_proba
    # Today a name that ends in .keras or .weights.h5 selects a new format, which graph mode cannot write.
    training.Model.save = keras.models.save_model = save.save_model
    training.Model.save_weights = save.save_weights
    training.Model.load_weights = save.load_weights
    container = compile_utils.MetricsContainer
    container._get_metric_object = _call_accuracy_acc(container._get_metric_object)
    # Saved files hold the name of the class.
    functional.Functional.__name__ = "Model"
    adagrad.Adagrad.from_config = classmethod(_adagrad_from_config)
    saving.restore(keras)
    losses.restore(keras)
    keras.backend.batch_dot, keras.backend.softmax = backend.batch_dot, backend.softmax
    keras.utils.serialize_keras_object = serialization.serialize_keras_object
    keras.utils.deserialize_keras_object = serialization.deserialize_keras_object
    _add_modules(keras)
    modules.replace_stale_copy()


def _apply(layer: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    return layer(inputs, *args, **kwargs)


def _ignore_inputs(add_update: Callable[..., None]) -> Callable[..., None]:
    """Which inputs an update depends on is read from the graph."""
    return lambda layer, updates, inputs=None: add_update(layer, updates)


def _build_cell_in_own_scope(build: Callable[..., None]) -> Callable[..., None]:
    """Names the weights lstm/kernel, not lstm/lstm_cell/kernel, so that old checkpoints restore."""

    @functools.wraps(build)
    def build_rnn(rnn: Any, input_shape: Any) -> None:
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


def _call_accuracy_acc(make_metric: Callable[..., Any]) -> Callable[..., Any]:
    """Graph mode still has the old key in its History. This is for eager mode."""

    def get_metric_object(container: Any, metric: Any, *args: Any) -> Any:
        return make_metric(container, "acc" if metric == "accuracy" else metric, *args)

    return get_metric_object


def _adagrad_from_config(cls: Any, config: dict[str, Any], custom_objects: Any = None) -> Any:
    """optimizer="adagrad" started its sums at 0, where Adagrad() starts them at 0.1."""
    return super(adagrad.Adagrad, cls).from_config({"initial_accumulator_value": 0.0, **config}, custom_objects)


def _predict_proba(model: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
    return model.predict(x, batch_size, verbose)


def _predict_classes(model: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
    scores = model.predict(x, batch_size, verbose)
    return scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")


def _add_modules(keras: Any) -> None:
    keras.wrappers = ModuleType("tensorflow.keras.wrappers")
    keras.wrappers.__path__ = []
    names.attach(keras.wrappers, [names.Moved("scikit_learn", f"{__package__}.scikit_learn")])
    keras.mixed_precision.experimental = precision = ModuleType("tensorflow.keras.mixed_precision.experimental")
    names.attach(precision, [
        names.Moved("Policy", "tf_keras.mixed_precision:Policy"),
        names.Moved("global_policy", "tf_keras.mixed_precision:global_policy"),
        names.Moved("set_policy", "tf_keras.mixed_precision:set_global_policy"),
    ])
    for root in ("tensorflow.keras", "tensorflow.compat.v1.keras"):
        sys.modules[f"{root}.wrappers"] = keras.wrappers
        sys.modules[f"{root}.mixed_precision.experimental"] = precision
        hooks.alias(f"{root}.wrappers.scikit_learn", f"{__package__}.scikit_learn")
