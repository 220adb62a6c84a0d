"""In eager mode a model trains with today's loop. These give its results the names and types that they had."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType

import numpy as np
import tensorflow as tf
from tf_keras.src.engine import base_layer_v1, compile_utils, keras_tensor, training, training_utils_v1

from graphrt._patching.patches import patch


def restore(_: ModuleType) -> None:
    patch(compile_utils.MetricsContainer, "_get_metric_object", wrap=_named_as_in_graphs)
    patch(compile_utils.MetricsContainer, "_set_metric_names", wrap=_marking_the_weighted)
    patch(base_layer_v1.Layer, "_collect_input_masks", wrap=_refusing_eager_models)
    for name, kind in (("evaluate", np.float64), ("test_on_batch", np.float32), ("train_on_batch", np.float32)):
        patch(training.Model, name, wrap=functools.partial(_giving_numpy_scalars, kind))


def _refusing_eager_models(first_step: Callable[..., object]) -> Callable[..., object]:
    """A layer for graphs would run once, while an eager model is put together, and not be part of it."""

    def collect(layer: base_layer_v1.Layer, inputs: object, *args: object) -> object:
        if any(isinstance(one, keras_tensor.KerasTensor) for one in tf.nest.flatten(inputs)):
            raise TypeError(f"{layer.name} is a layer for graph mode, and cannot join a Keras model in eager mode. "
                            "Make a layer of tf.keras.layers while eager execution is on.")
        return first_step(layer, inputs, *args)

    return collect


def _named_as_in_graphs(make_metric: Callable[..., tf.keras.metrics.Metric]) -> Callable[..., object]:
    """The keys of a History, which callbacks monitor, were "acc" and "mean_absolute_error", however they were spelt."""

    def get_metric_object(container: object, metric: object, *args: object) -> object:
        made = make_metric(container, metric, *args)
        if isinstance(metric, str):
            made._name = training_utils_v1.get_metric_name(metric)
        return made

    return get_metric_object


def _marking_the_weighted(set_names: Callable[..., None]) -> Callable[..., None]:
    """The key of every weighted metric said so, and not only where two keys would clash."""

    def set_metric_names(container: compile_utils.MetricsContainer) -> None:
        if not tf.compat.v2.__internal__.tf2.enabled():
            for metric in filter(None, tf.nest.flatten(container._weighted_metrics)):
                metric._name = f"weighted_{metric._name}"
        set_names(container)

    return set_metric_names


def _giving_numpy_scalars(kind: type[np.floating], method: Callable[..., object]) -> Callable[..., object]:
    """Losses and metrics were NumPy's scalars."""

    def call(*args: object, **kwargs: object) -> object:
        results = method(*args, **kwargs)
        return tf.nest.map_structure(lambda value: kind(value) if type(value) is float else value, results)

    return call
