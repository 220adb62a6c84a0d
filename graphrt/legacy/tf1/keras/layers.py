"""What tf.keras's layers took, and refused, in 1.15."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

import tensorflow as tf
from tf_keras.src import backend, regularizers
from tf_keras.src.engine import base_layer, base_layer_utils, base_layer_v1
from tf_keras.src.layers.core import lambda_layer
from tf_keras.src.layers.merging import base_merge
from tf_keras.src.premade_models import linear, wide_deep
from tf_keras.src.utils import layer_utils

from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import source
from graphrt.legacy.tf1.builders.routing import for_old_code

_PLACEHOLDER = base_layer_utils.REVIVED_LOSS_PLACEHOLDER  # In layers from a SavedModel.


def restore(keras: ModuleType) -> None:
    patch(lambda_layer.Lambda, "call", _call_and_keep_variables)
    for merge in (base_merge._Merge, keras.layers.Concatenate):
        patch(merge, "build", wrap=_two_inputs_at_least)
    for layer in (base_layer.Layer, base_layer_v1.Layer):
        patch(layer, "losses", wrap=_once_for_each_parent)
    for regularizer, other in ((regularizers.L1, "l2"), (regularizers.L2, "l1")):
        patch(regularizer, other, 0.0, why="l1() and l2() made an L1L2, whose other factor was zero.")
    patch(layer_utils.CallFunctionSpec, "set_arg_value", wrap=_no_training_of_none)
    patch(linear.LinearModel, "__init__", wrap=_starting_at_random)
    averaging = source.definition("keras.premade.wide_deep", "WideDeepModel.call", wide_deep)
    patch(wide_deep.WideDeepModel, "call", averaging, why="It took the mean of its two models, not their sum.")


def _starting_at_random(construct: Callable[..., None]) -> Callable[..., None]:
    """A LinearModel's kernel did not start from zeros."""

    def __init__(
        model: linear.LinearModel, units: int = 1, activation: object = None, use_bias: bool = True,
        kernel_initializer: object = "glorot_uniform", *args: object, **kwargs: object,
    ) -> None:
        construct(model, units, activation, use_bias, kernel_initializer, *args, **kwargs)

    return __init__


def _once_for_each_parent(today: property) -> property:
    """A layer that two inner models share brought its losses, such as a weight decay, through both."""

    def losses(layer: base_layer.Layer) -> list[object]:
        if not for_old_code():
            return today.__get__(layer)
        made = getattr(layer, "_eager_losses", None) or layer._losses
        own = [*made, *(regularizer() for regularizer in layer._callable_losses)]
        inner = [loss for child in layer._flatten_layers(recursive=False, include_self=False) for loss in child.losses]
        return [loss for loss in own if loss is not None and loss is not _PLACEHOLDER] + inner

    return property(losses)


def _no_training_of_none(today: Callable[..., object]) -> Callable[..., object]:
    """A call(inputs, **kwargs) got `training` only when that was known."""

    def set_arg_value(
        spec: Any, name: str, value: object, args: object, kwargs: object, *more: object, **named: object
    ) -> object:
        is_unasked = name == "training" and value is None and name not in spec.arg_names
        return (args, kwargs) if is_unasked else today(spec, name, value, args, kwargs, *more, **named)

    return set_arg_value


def _call_and_keep_variables(
    layer: lambda_layer.Lambda, inputs: object, mask: object = None, training: object = None
) -> object:
    """Variables that a Lambda's function makes are the layer's weights, and a later call finds them by name."""
    known = vars(layer).setdefault("_variables_by_name", {})

    def create(next_creator: Callable[..., tf.Variable], **kwargs: Any) -> tf.Variable:
        name = kwargs["name"]
        if name not in known:
            variable = known[name] = next_creator(**kwargs)
            (layer._trainable_weights if variable.trainable else layer._non_trainable_weights).append(variable)
            backend.track_variable(variable)
        return known[name]

    arguments = dict(layer.arguments)
    if layer._fn_expects_mask_arg:
        arguments["mask"] = mask
    if layer._fn_expects_training_arg:
        arguments["training"] = training
    with tf.variable_creator_scope(create):
        return layer.function(inputs, **arguments)


def _two_inputs_at_least(build: Callable[..., None]) -> Callable[..., None]:
    """A merge of one tensor was refused."""

    def checked(layer: base_layer.Layer, input_shape: object) -> None:
        if isinstance(input_shape, list) and len(input_shape) < 2:
            raise ValueError(f"A `{type(layer).__name__}` layer should be called on a list of at least 2 inputs.")
        build(layer, input_shape)

    return checked
