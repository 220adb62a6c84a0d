"""Undoes changes that keep a name and alter what it does."""

from __future__ import annotations

import functools
import numbers
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.example import feature_pb2
from tensorflow.python.client import session
from tensorflow.python.framework import ops, tensor_shape
from tensorflow.python.framework import tensor as tensor_lib
from tensorflow.python.ops import resource_variable_ops, variable_scope

from graphrt._patching.patches import patch
from graphrt.legacy.tf1.namespace import patch_api


def restore(v1: Any) -> None:
    _make_tensor_the_exact_type(v1)
    # isinstance(weight, tf.Variable) held for resource variables too, such as those of Keras.
    v1.Variable.register(resource_variable_ops.BaseResourceVariable)
    # get_variable(regularizer=...) put a real tensor in the collection of losses, not a stand-in.
    variable_scope._LazyEvalTensor = lambda make_tensor: make_tensor()
    patch("tensorflow.python.ops.nn_ops", "_dropout", wrap=_dropout_by_multiplying)
    for name, loser in (("maximum", -np.inf), ("minimum", np.inf)):
        patch_api(name, functools.partial(_skip_nan_in_second, loser=loser))
    for name, loser in (("reduce_max", -np.inf), ("reduce_min", np.inf)):
        patch_api(name, functools.partial(_skip_nan_in_reduction, loser=loser), why="In 1.15 it passed over NaN.")
    patch_api("random_uniform", _named_after_its_scope)
    tensor_shape.Dimension.__init__ = _accept_whole_floats(tensor_shape.Dimension.__init__)
    if hasattr(session, "numpy_compat"):  # From TensorFlow 2.18.
        session.numpy_compat.np_asarray = _accept_arrays_of_one(session.numpy_compat.np_asarray)
    else:
        session.np = SimpleNamespace(**{**vars(np), "asarray": _accept_arrays_of_one(np.asarray)})
    for message in (v1.ConfigProto, feature_pb2.Int64List):
        _accept_bool_for_int(message)
    v1.Operation.traceback_with_start_lines = property(_traceback_with_start_lines)


def _make_tensor_the_exact_type(v1: Any) -> None:
    """`type(x) is tf.Tensor` held for a graph's tensors, and isinstance for eager ones as well."""
    symbolic = ops.SymbolicTensor

    class AnyTensor(type):
        def __instancecheck__(cls, value: object) -> bool:
            # ops.py asks in order to tell the two kinds apart.
            strict = sys._getframe(1).f_globals is vars(ops)
            return isinstance(value, symbolic if strict else tensor_lib.Tensor)

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, tensor_lib.Tensor)

    v1.Tensor = ops.Tensor = ops.SymbolicTensor = AnyTensor("Tensor", (symbolic,), {"__module__": ops.__name__})


def _dropout_by_multiplying(today: Callable[..., Any]) -> Callable[..., Any]:
    """Programs fetch the result as `dropout/mul_1:0`."""

    def dropout(x: Any, rate: Any, noise_shape: Any, uniform_sampler: Any, dummy_rng_step: Any, name: str | None,
                default_name: str) -> Any:
        is_usable_rate = tf.is_tensor(rate) or (isinstance(rate, numbers.Real) and 0 < float(rate) < 1)
        if default_name != "dropout" or not is_usable_rate:
            return today(x, rate, noise_shape, uniform_sampler, dummy_rng_step, name, default_name)
        nn_ops = sys.modules["tensorflow.python.ops.nn_ops"]
        with ops.name_scope(name, default_name, [x]):
            x = tf.convert_to_tensor(x, name="x")
            if not x.dtype.is_floating:
                raise ValueError(f"Dropout scales x, so it needs a floating point tensor, not {x.dtype.name}.")
            rate = tf.convert_to_tensor(rate, x.dtype, name="rate")
            rate.shape.assert_has_rank(0)
            noise = uniform_sampler(shape=nn_ops._get_noise_shape(x, noise_shape), dtype=x.dtype)
            result = x * (1 / (1 - rate)) * tf.cast(noise >= rate, x.dtype)
            result.set_shape(x.shape)
            return result

    return dropout


def _without_nan(value: Any, substitute: float) -> Any:
    if not (isinstance(value, tensor_lib.Tensor | tf.Variable) and value.dtype.is_floating):
        return value
    # A scope of its own leaves the names of the program's ops as they were.
    with ops.name_scope("skip_nan", skip_on_eager=True):
        value = tf.convert_to_tensor(value)
        return tf.where_v2(tf.equal(value, value), value, tf.constant(substitute, value.dtype.base_dtype))


def _skip_nan_in_second(function: Callable[..., Any], loser: float) -> Callable[..., Any]:
    """In 1.15, maximum(1, nan) was 1 and maximum(nan, 1) was nan."""

    @functools.wraps(function)
    def compare(x: Any, y: Any, name: str | None = None) -> Any:
        return function(x, _without_nan(y, loser), name)

    return compare


def _skip_nan_in_reduction(function: Callable[..., Any], loser: float) -> Callable[..., Any]:
    @functools.wraps(function)
    def reduce(input_tensor: Any, *args: Any, **kwargs: Any) -> Any:
        return function(_without_nan(input_tensor, loser), *args, **kwargs)

    return reduce


def _named_after_its_scope(today: Callable[..., Any]) -> Callable[..., Any]:
    """random_uniform(name="z") gave z:0. For the range 0 to 1 it now gives z/RandomUniform:0."""

    @functools.wraps(today)
    def random_uniform(*args: Any, **kwargs: Any) -> Any:
        result = today(*args, **kwargs)
        if ops.is_symbolic_tensor(result) and result.op.type == "RandomUniform":
            return tf.identity(result, name=result.op.name.removesuffix("RandomUniform"))
        return result

    return random_uniform


def _accept_whole_floats(construct: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    """Code that came from Python 2 is full of shapes like [width / 2]."""

    def __init__(dimension: Any, value: Any) -> None:
        if isinstance(value, (float, np.floating, np.ndarray)) and np.size(value) == 1:
            number = np.asarray(value).item()
            value = int(number) if isinstance(number, int | float) and float(number).is_integer() else value
        construct(dimension, value)

    return __init__


def _accept_arrays_of_one(today: Callable[..., Any]) -> Callable[..., Any]:
    """A fed list could mix numbers with arrays of size one, as the rewards of Pendulum often do."""

    def evened(values: Any) -> Any:
        if not isinstance(values, list | tuple):
            return values
        if any(np.isscalar(value) for value in values):
            return [value.item() if isinstance(value, np.ndarray) and value.size == 1 else value for value in values]
        return [evened(value) for value in values]

    def np_asarray(values: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return today(values, *args, **kwargs)
        except ValueError:
            return today(evened(values), *args, **kwargs)

    return np_asarray


def _accept_bool_for_int(message: Any) -> None:
    """protobuf used to take ConfigProto(device_count={"GPU": False}) and Int64List(value=[True])."""
    construct = message.__init__
    fields = message.DESCRIPTOR.fields_by_name

    def as_int(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: as_int(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [int(item) if isinstance(item, bool) else item for item in value]
        return int(value) if isinstance(value, bool) else value

    def counts(name: str) -> bool:
        field = fields.get(name)
        return name == "device_count" or (field is not None and field.type in (field.TYPE_INT32, field.TYPE_INT64))

    def __init__(self: Any, **values: Any) -> None:
        construct(self, **{name: as_int(value) if counts(name) else value for name, value in values.items()})

    message.__init__ = __init__


def _traceback_with_start_lines(op: Any) -> list[tuple[Any, ...]]:
    return [(*frame, frame.lineno) for frame in op.traceback or ()]
