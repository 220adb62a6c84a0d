"""Stand-alone Keras's Model and Sequential, and the functions that make them."""

from __future__ import annotations

import copy
import functools
import inspect
import io
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import tensorflow as tf
from tf_keras.src import backend
from tf_keras.src.engine import base_layer, functional, input_layer, sequential, training
from tf_keras.src.saving.legacy import hdf5_format
from tf_keras.src.saving.legacy.saved_model import json_utils

from graphrt._patching.missing import unsupported
from graphrt.legacy.tf1.keras import arguments, layers, losses, optimizers, saving, validation

__all__ = ["clone_model", "load_model", "model_from_config", "model_from_json", "model_from_yaml", "save_model"]

# 2.2's positional arguments, after which tf.keras has inserted others.
_FIT = (
    "x y batch_size epochs verbose callbacks validation_split validation_data shuffle class_weight sample_weight "
    "initial_epoch steps_per_epoch validation_steps"
)
_FIT_GENERATOR = (
    "steps_per_epoch epochs verbose callbacks validation_data validation_steps class_weight max_queue_size workers "
    "use_multiprocessing shuffle initial_epoch"
)
_RUN_GENERATOR = "steps max_queue_size workers use_multiprocessing verbose"


class _OldModel(metaclass=layers.StandsIn):
    """What the three kinds of model share."""

    # predict() deletes these and sets them again. Without defaults, another thread finds them missing in between.
    stop_training = False
    _successful_loop_finish = False

    _init_set_name = layers.OldLayer._init_set_name

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        kwargs = arguments.renamed(kwargs, arguments.MODEL)
        if training.is_functional_model_init_params(args, kwargs) and not isinstance(self, functional.Functional):
            _make_functional(type(self))
        super().__init__(*args, **kwargs)

    def compile(self, optimizer: Any, loss: Any = None, metrics: Any = None, *args: Any, **kwargs: Any) -> None:
        loss, metrics = losses.with_standalone_functions([loss, metrics])
        metrics = tf.nest.map_structure(losses.weighted_by_batch_size, metrics)
        super().compile(optimizers.get(optimizer), loss, metrics, *args, **kwargs)  # type: ignore[misc]

    def fit(self, *args: Any, **kwargs: Any) -> Any:
        named = _by_name(_FIT, args, arguments.renamed(kwargs, arguments.FIT))
        validation.show_to_callbacks(self, named)
        return _in_float64(super().fit(**named))  # type: ignore[misc]

    def fit_generator(self, generator: Any, *args: Any, **kwargs: Any) -> Any:
        if "samples_per_epoch" in kwargs:
            kwargs["samples_per_epoch"] //= getattr(generator, "batch_size", 1)
        named = _generator_arguments(_FIT_GENERATOR, args, kwargs)
        validation.show_to_callbacks(self, named)
        return _in_float64(super().fit_generator(generator, **named))  # type: ignore[misc]

    def evaluate_generator(self, generator: Any, *args: Any, **kwargs: Any) -> Any:
        named = _generator_arguments(_RUN_GENERATOR, args, kwargs)
        return _float64(super().evaluate_generator(generator, **named))  # type: ignore[misc]

    def predict_generator(self, generator: Any, *args: Any, **kwargs: Any) -> Any:
        return super().predict_generator(generator, **_generator_arguments(_RUN_GENERATOR, args, kwargs))  # type: ignore[misc]

    def evaluate(self, *args: Any, **kwargs: Any) -> Any:
        return _float64(super().evaluate(*args, **kwargs))  # type: ignore[misc]

    def save(self, filepath: Any, overwrite: bool = True, include_optimizer: bool = True, options: None = None) -> None:
        save_model(self, filepath, overwrite, include_optimizer)

    def save_weights(self, filepath: Any, overwrite: bool = True, options: None = None) -> None:
        super().save_weights(filepath, overwrite, save_format="h5")  # type: ignore[misc]

    def load_weights(self, filepath: Any, by_name: bool = False, skip_mismatch: bool = False) -> None:
        with h5py.File(filepath, "r") as file:
            group = file["model_weights"] if "layer_names" not in file.attrs and "model_weights" in file else file
            if by_name:
                hdf5_format.load_weights_from_hdf5_group_by_name(group, self, skip_mismatch)
            else:
                hdf5_format.load_weights_from_hdf5_group(group, self)

    def __reduce__(self) -> tuple[Any, ...]:
        with h5py.File(str(id(self)), "w", driver="core", backing_store=False) as file:
            save_model(self, file)
            file.flush()
            return _from_image, (file.id.get_file_image(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        rebuild, content = self.__reduce__()
        return rebuild(*content)

    @classmethod
    def from_config(cls, config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
        return super().from_config(config, with_standalone_classes(custom_objects))  # type: ignore[misc]

    @property
    def weights(self: Any) -> list[Any]:
        """The program sees the trainable ones first. get_weights() went layer by layer."""
        if layers.called_by_keras():
            return super().weights  # type: ignore[misc]
        return self.trainable_weights + self.non_trainable_weights

    @property
    def metrics_tensors(self) -> Any:
        raise unsupported("Model.metrics_tensors", "Call model.add_metric(tensor, name=name, aggregation='mean').")

    @property
    def uses_learning_phase(self: Any) -> bool:
        phase = backend.symbolic_learning_phase()
        pending, seen = [output.op for output in self.outputs or ()], set()
        while pending:
            if (op := pending.pop()) not in seen:
                seen.add(op)
                pending.extend(tensor.op for tensor in op.inputs)
        return phase.op in seen


class Model(_OldModel, training.Model):
    _stands_for = training.Model

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is Model and training.is_functional_model_init_params(args, arguments.renamed(kwargs, arguments.MODEL)):
            return _Functional(*args, **kwargs)
        return super().__new__(cls, *args, **kwargs)


class _Functional(_OldModel, functional.Functional):
    def get_config(self) -> dict[str, Any]:
        """tf-keras leaves the layers out for a subclass."""
        return copy.deepcopy(functional.get_network_config(self))

    @property
    def layers(self: Any) -> list[Any]:
        """The program gets one list that lasts, so that `model.layers.pop()` changes `model.layers[-1]`."""
        if layers.called_by_keras():
            return super().layers
        return self.__dict__.setdefault("_shown_layers", super().layers)


class Sequential(_OldModel, sequential.Sequential):
    _stands_for = sequential.Sequential

    @property
    def model(self) -> Sequential:
        return self


# Saved files hold the name of the class.
_Functional.__name__ = "Model"


def _make_functional(subclass: Any) -> None:
    """tf-keras does this too, but would change our Model for all its other subclasses."""
    for base in subclass.__bases__:
        if base is not Model and Model in base.__mro__:
            _make_functional(base)
    subclass.__bases__ = tuple(_Functional if base is Model else base for base in subclass.__bases__)


def _generator_arguments(order: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    return _by_name(order, args, arguments.renamed(kwargs, arguments.GENERATOR))


def _by_name(order: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    return dict(**dict(zip(order.split()[:len(args)], args, strict=True)), **kwargs)


def _float64(scores: Any) -> Any:
    """Unlike float32, these can be written as JSON."""
    return tf.nest.map_structure(np.float64, scores)


def _in_float64(history: Any) -> Any:
    history.history = {name: _float64(values) if np.ndim(values) == 1 else values
                       for name, values in history.history.items()}
    return history


def with_standalone_classes(custom_objects: dict[str, Any] | None) -> dict[str, Any]:
    models = {"Model": _Functional, "Functional": _Functional, "Sequential": Sequential}
    return {**layers.classes(), **models, **losses.STANDALONE, **(custom_objects or {})}


def save_model(model: Any, filepath: Any, overwrite: bool = True, include_optimizer: bool = True) -> None:
    hdf5_format.save_model_to_hdf5(model, filepath, overwrite, include_optimizer)


def load_model(filepath: Any, custom_objects: dict[str, Any] | None = None, compile: bool = True) -> Any:
    return saving.load(filepath, with_standalone_classes(custom_objects), compile, optimizers.deserialize)


def _from_image(image: bytes) -> Any:
    return load_model(io.BytesIO(image))


def model_from_config(config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Any:
    return layers.deserialize(config, custom_objects)


def model_from_json(json_string: str, custom_objects: dict[str, Any] | None = None) -> Any:
    return model_from_config(json_utils.decode(json_string), custom_objects)


def model_from_yaml(yaml_string: str, custom_objects: dict[str, Any] | None = None) -> Any:
    return saving.model_from_yaml(yaml_string, with_standalone_classes(custom_objects))


def clone_model(model: Any, input_tensors: Any = None) -> Any:
    clone = tf.keras.models.clone_model(model, input_tensors)
    if isinstance(clone, sequential.Sequential):
        clone.__class__ = Sequential
        return clone
    return _Functional(clone.inputs, clone.outputs, name=clone.name)


def adapt(module_prefix: str, value: Any) -> Any:
    """Stand-alone Keras's counterpart of something in tf.keras."""
    if value in (training.Model, sequential.Sequential) if isinstance(value, type) else False:
        return Model if value is training.Model else Sequential
    if isinstance(value, type) and issubclass(value, base_layer.Layer) and ".metrics" not in value.__module__:
        return layers.standalone_class(value)
    if value is input_layer.Input:
        return layers.Input
    if (
        module_prefix.startswith("applications")
        and callable(value)
        and "include_top" in inspect.signature(value).parameters
    ):
        return _application(value)
    return value


@functools.cache
def _application(build: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(build)
    def application(*args: Any, **kwargs: Any) -> Any:
        with layers.naming_all_layers():
            model = build(*args, **kwargs)
        return _Functional(model.inputs, model.outputs, name=model.name)

    return application
