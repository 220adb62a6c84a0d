"""Stand-alone Keras's layers: subclasses of tf.keras's, with the names, arguments and shapes of 2.2."""

from __future__ import annotations

import abc
import contextlib
import contextvars
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from tf_keras.src import backend
from tf_keras.src.engine import base_layer, base_layer_v1, input_layer
from tf_keras.src.utils import generic_utils, tf_utils

from graphrt.legacy.tf1.keras import arguments, normalization

__all__ = ["Input", "add", "average", "concatenate", "deserialize", "dot", "maximum", "minimum", "multiply", "subtract"]

_naming_all_layers = contextvars.ContextVar("naming_all_layers", default=False)


class StandsIn(abc.ABCMeta):
    """A tf.keras layer counts as an instance of our subclass of its class, as in keras.applications' models."""

    def __instancecheck__(cls, value: object) -> bool:
        return cls.__subclasscheck__(type(value))

    def __subclasscheck__(cls, other: type) -> bool:
        return type.__subclasscheck__(vars(cls).get("_stands_for", cls), other)


def called_by_keras() -> bool:
    """Whether tf-keras called the function that asks, rather than the program."""
    return str(sys._getframe(2).f_globals.get("__name__")).startswith("tf_keras.")


class OldLayer:
    _stands_for: Any
    _trainable_weights: Any
    _non_trainable_weights: Any
    uses_learning_phase = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        own = vars(cls)
        if "build" in own:
            cls.build = _given_tuples(own["build"])  # type: ignore[attr-defined]
        if "compute_output_shape" in own:
            cls.compute_output_shape = _shapes_by_caller(_given_tuples(own["compute_output_shape"]))  # type: ignore[attr-defined]
            cls._declares_shape = "_stands_for" not in own
        if callable(own.get("call")):
            # Keras 2.2 ran call() as written. This is how AutoGraph marks what to leave alone.
            own["call"].autograph_info__ = None

    _declares_shape = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        args, kwargs = arguments.for_layer(self._stands_for.__name__, args, kwargs)
        super().__init__(*args, **kwargs)

    def _init_set_name(self, name: str | None, zero_based: bool = True) -> None:
        self._name = name or _next_name(self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        outputs = super().__call__(*args, **kwargs)  # type: ignore[misc]
        if args and (self._declares_shape or getattr(self, "_output_shape", None) is not None):
            _set_declared_shape(self, args[0], outputs)
        return outputs

    def __setattr__(self, name: str, value: Any) -> None:
        # A variable became a weight through add_weight or these two lists, never by being an attribute.
        if name in ("trainable_weights", "non_trainable_weights"):
            object.__setattr__(self, f"_{name}", list(value))
        elif isinstance(value, tf.Variable):
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)

    @property
    def trainable_weights(self) -> list[Any]:
        """The list itself where possible, since layers append to it."""
        weights, own = super().trainable_weights, self._trainable_weights  # type: ignore[misc]
        return own if len(own) == len(weights) and self._trainable and not called_by_keras() else weights  # type: ignore[attr-defined]

    def add_weight(self, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], tuple | list):
            kwargs["shape"], args = args[0], args[1:]
        return super().add_weight(*args, **kwargs)  # type: ignore[misc]

    def get_config(self) -> dict[str, Any]:
        """Being overridden, it lets a layer with arguments and no get_config of its own be saved."""
        return super().get_config()  # type: ignore[misc]

    def _handle_activity_regularization(self: Any, inputs: Any, outputs: Any) -> None:
        """The penalty is summed over the batch. tf.keras divides it by the batch size."""
        for output in tf.nest.flatten(outputs) if self.activity_regularizer else ():
            self.add_loss(tf.convert_to_tensor(self.activity_regularizer(output)), inputs=inputs)

    def _check_variables(self, created: Any, accessed: Any) -> None:
        """A Lambda was free to make variables. They were not weights."""


def _as_tuples(shapes: Any) -> Any:
    if isinstance(shapes, tuple) and any(isinstance(shape, tf.TensorShape) for shape in shapes):
        shapes = list(shapes)
    return tf_utils.convert_shapes(shapes, to_tuples=True) if shapes is not None else None


def _given_tuples(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def with_tuples(layer: Any, input_shape: Any = None) -> Any:
        with contextlib.suppress(ValueError):  # An unknown rank has no tuple.
            input_shape = _as_tuples(input_shape)
        return method(layer, input_shape)

    return with_tuples


def _shapes_by_caller(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def compute_output_shape(layer: Any, input_shape: Any) -> Any:
        return tf_utils.convert_shapes(method(layer, input_shape), to_tuples=not called_by_keras())

    return compute_output_shape


def _set_declared_shape(layer: Any, inputs: Any, outputs: Any) -> None:
    """The next layer was built from the shape that this one declares, which may know more than the graph does."""
    # Declarations went unchecked, so many are wrong; the graph's own shape then stands.
    with contextlib.suppress(AttributeError, IndexError, NotImplementedError, TypeError, ValueError):
        declared = layer.compute_output_shape(tf.nest.map_structure(backend.int_shape, inputs))
        shapes = tf.nest.flatten(tf_utils.convert_shapes(declared, to_tuples=False))
        for output, shape in zip(tf.nest.flatten(outputs), shapes, strict=True):
            output.set_shape(shape)


def _next_name(layer: Any) -> str:
    """Counts from dense_1, apart from tf.layers and tf.keras."""
    return backend.unique_object_name(generic_utils.to_snake_case(type(layer).__name__), namespace="keras")


@contextlib.contextmanager
def naming_all_layers() -> Iterator[None]:
    """Layers that tf-keras makes on the program's behalf are named as stand-alone ones."""
    token = _naming_all_layers.set(True)
    try:
        yield
    finally:
        _naming_all_layers.reset(token)


def _honour_naming_scope(set_name: Callable[..., None]) -> Callable[..., None]:
    def _init_set_name(layer: Any, name: str | None, zero_based: bool = True) -> None:
        set_name(layer, _next_name(layer) if not name and _naming_all_layers.get() else name, zero_based)

    return _init_set_name


@functools.cache
def standalone_class(today: Any) -> type:
    members = {
        "_stands_for": today, "__module__": "keras.layers", "__doc__": today.__doc__,
        "compute_output_shape": _inherited_output_shape(),
    }
    extra = [normalization.DebiasedAverages] if today is tf.keras.layers.BatchNormalization else []
    return StandsIn(today.__name__, (OldLayer, *extra, today), members)


def _inherited_output_shape() -> Callable[..., Any]:
    def compute_output_shape(layer: Any, input_shape: Any) -> Any:
        if layer._stands_for is base_layer.Layer:
            return input_shape
        inherited = super(OldLayer, layer).compute_output_shape  # type: ignore[misc]
        return inherited(tf_utils.convert_shapes(input_shape, to_tuples=False))

    return compute_output_shape


@functools.cache
def classes() -> dict[str, type]:
    found = vars(tf.keras.layers).items()
    return {name: standalone_class(value) for name, value in found
            if isinstance(value, type) and issubclass(value, base_layer.Layer)}


def deserialize(config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Any:
    from graphrt.legacy.tf1.keras import models

    return tf.keras.layers.deserialize(config, models.with_standalone_classes(custom_objects))


def Input(shape: Any = None, batch_shape: Any = None, name: str | None = None, dtype: Any = None, sparse: bool = False,
          tensor: Any = None) -> Any:
    sizes = {"shape": shape} if batch_shape is None else {"batch_shape": batch_shape}
    return input_layer.Input(name=name, dtype=dtype, sparse=sparse, tensor=tensor, **sizes)


def _merge_function(name: str) -> Callable[..., Any]:
    def merge(inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return standalone_class(getattr(tf.keras.layers, name))(*args, **kwargs)(inputs)

    return merge


add, average, concatenate, dot, maximum, minimum, multiply, subtract = map(
    _merge_function, ("Add", "Average", "Concatenate", "Dot", "Maximum", "Minimum", "Multiply", "Subtract")
)


def _keras_shape(tensor: Any) -> tuple[int | None, ...] | None:
    if not hasattr(tensor, "_keras_history"):
        raise AttributeError("Only the output of a Keras layer has a _keras_shape.")
    return backend.int_shape(tensor)


class _NoLength(AttributeError, TypeError):
    """hasattr() takes it for the one, and callers of len() expect the other."""


def _length(tensor: Any) -> Callable[[], int]:
    """Libraries tell one output from a list of them by hasattr(model.output, "__len__"), as keras-rl does."""
    if hasattr(tensor, "_keras_history"):
        raise _NoLength(f"{tensor.name} is one tensor in a graph, so it has no len(). Use its shape.")
    return super(tf.Tensor, tensor).__len__


tf.Tensor.__len__ = property(_length)
base_layer_v1.Layer._init_set_name = _honour_naming_scope(base_layer_v1.Layer._init_set_name)
tf.Tensor._keras_shape = property(_keras_shape, lambda tensor, shape: tensor.set_shape(shape))
tf.Tensor._uses_learning_phase = False
