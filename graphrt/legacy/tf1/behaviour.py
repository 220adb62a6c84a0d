"""Undoes changes that keep a name and alter what it does."""

from __future__ import annotations

import functools
import re
import sys
import warnings
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from tensorflow.core.example import feature_pb2
from tensorflow.python.client import session
from tensorflow.python.framework import ops, tensor_shape, tensor_util
from tensorflow.python.framework import tensor as tensor_lib
from tensorflow.python.ops import resource_variable_ops, variable_scope

from graphrt._patching.callers import IS_OLD
from graphrt._patching.patches import patch
from graphrt.legacy.tf1 import builders, datasets, files, kernels, operator_algebra

Function = Callable[..., object]
_EVALUATED_LATER = ("Identity", "Split", "StopGradient", "Unpack")
_WHOLE_NODE = re.compile(r"for '\{\{node (\S+)\}\} = (\w+)\[.*?' with input shapes", re.DOTALL)


def restore(v1: ModuleType) -> None:
    builders.install()
    kernels.restore()
    files.restore()
    datasets.restore()
    operator_algebra.restore()
    patch("tensorflow.python.ops.math_ops", "bincount", wrap=lambda _: v1.bincount, old_only=True,
          why="The name now holds the single op, which takes other arguments.")
    patch("tensorflow.python.distribute.distribute_lib:StrategyBase", "experimental_run_v2", _run_on_replicas)
    patch("tensorflow.python.framework.device", "DeviceSpec", v1.DeviceSpec, old_only=True,
          why="Its fields could be assigned, as slim's VariableDeviceChooser does.")
    patch(ops, "_create_c_op", wrap=_naming_the_op_briefly)
    patch(tensor_util, "_ConstantValue", wrap=_not_through_later_ops)
    # Datasets drew the same numbers in each epoch then too, and the advice is for TensorFlow 2.
    warnings.filterwarnings("ignore", r"Seed \d+ from outer graph might be getting used")
    _make_tensor_the_exact_type(v1)
    # isinstance(weight, tf.Variable) held for resource variables too, such as those of Keras.
    v1.Variable.register(resource_variable_ops.BaseResourceVariable)
    patch(resource_variable_ops.BaseResourceVariable, "initialized_value", _initialized_value)
    patch(variable_scope, "_LazyEvalTensor", lambda make_tensor: make_tensor(),
          why="get_variable(regularizer=...) put a real tensor in the collection of losses, not a stand-in.")
    patch(tensor_shape.Dimension, "__init__", wrap=_accept_whole_floats)
    patch(tensor_shape.Dimension, "is_compatible_with", wrap=_with_any_tensor)
    if hasattr(session, "numpy_compat"):  # From TensorFlow 2.18.
        patch(session.numpy_compat, "np_asarray", wrap=_accept_arrays_of_one)
    else:
        patch(session, "np", SimpleNamespace(**{**vars(np), "asarray": _accept_arrays_of_one(np.asarray)}),
              why=str(_accept_arrays_of_one.__doc__))
    for message in (v1.ConfigProto, feature_pb2.Int64List):
        patch(message, "__init__", wrap=functools.partial(_accept_bool_for_int, message))
    field = type(feature_pb2.Int64List.DESCRIPTOR.fields[0])
    if not hasattr(field, "label"):  # From protobuf 7.
        patch(field, "label", property(_label))
    patch(v1.Operation, "traceback_with_start_lines", property(_traceback_with_start_lines))


def _make_tensor_the_exact_type(v1: ModuleType) -> None:
    symbolic = ops.SymbolicTensor

    class AnyTensor(type):
        def __instancecheck__(cls, value: object) -> bool:
            # ops.py asks in order to tell the two kinds apart.
            strict = sys._getframe(1).f_globals is vars(ops)
            return isinstance(value, symbolic if strict else tensor_lib.Tensor)

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, tensor_lib.Tensor)

    tensor = AnyTensor("Tensor", (symbolic,), {"__module__": ops.__name__, "_rank": _rank})
    for owner, name in ((v1, "Tensor"), (ops, "Tensor"), (ops, "SymbolicTensor")):
        patch(owner, name, tensor, why="`type(x) is tf.Tensor` held for a graph's tensors, and isinstance for all.")


def _initialized_value(variable: resource_variable_ops.BaseResourceVariable) -> tensor_lib.Tensor:
    """Resource variables had it too."""
    from tensorflow.python.ops import cond, state_ops

    with ops.init_scope():
        is_initialized = state_ops.is_variable_initialized(variable)
        return cond.cond(is_initialized, variable.read_value, lambda: variable.initial_value)


def _run_on_replicas(strategy: Any, fn: Function, args: tuple[object, ...] = (), kwargs: object = None) -> object:
    """It was renamed to run."""
    return strategy.run(fn, args, kwargs)


def _naming_the_op_briefly(create: Function) -> Function:
    """An error about shapes said "for 'name' (op: 'Type')", where it now prints the whole node."""

    def _create_c_op(*args: object, **kwargs: object) -> object:
        try:
            return create(*args, **kwargs)
        except ValueError as error:
            error.args = (_WHOLE_NODE.sub(r"for '\1' (op: '\2') with input shapes", str(error)),)
            raise

    return _create_c_op


def _not_through_later_ops(evaluate: Function) -> Function:
    """The identity of a constant did not count as one, so it could be fed, and checks on it waited for the run."""

    def _ConstantValue(tensor: tensor_lib.Tensor, partial: bool) -> object:
        is_later = isinstance(tensor, tensor_lib.Tensor) and tensor.op.type in _EVALUATED_LATER
        return None if is_later and builders.routing.for_old_code() else evaluate(tensor, partial)

    return _ConstantValue


def _rank(tensor: tensor_lib.Tensor) -> int | None:
    """Today's gives -1 for an unknown rank."""
    return tensor.shape.rank


def _accept_whole_floats(construct: Function) -> Function:
    """Code that came from Python 2 is full of shapes like [width / 2]."""

    def __init__(dimension: tensor_shape.Dimension, value: object) -> None:
        if isinstance(value, (float, np.floating, np.ndarray)) and np.size(value) == 1:
            number = np.asarray(value).item()
            value = int(number) if isinstance(number, int | float) and float(number).is_integer() else value
        elif isinstance(value, tensor_lib.Tensor) and ops.is_symbolic_tensor(value) and _is_asked_by_old_code():
            raise TypeError(f"A static shape needs numbers, and {value.name} is a tensor.")  # zeros() counts on it.
        construct(dimension, value)

    return __init__


def _with_any_tensor(compare: Function) -> Function:
    """A size that is only known in the run passed the check."""
    return lambda dimension, other: ops.is_symbolic_tensor(other) or compare(dimension, other)


def _is_asked_by_old_code() -> bool:
    frame = sys._getframe(2)
    while frame.f_back is not None and frame.f_globals is vars(tensor_shape):
        frame = frame.f_back
    return IS_OLD[frame.f_code.co_filename]


def _accept_arrays_of_one(today: Function) -> Function:
    """A fed list could mix numbers with arrays of size one, as the rewards of Pendulum often do."""

    def evened(values: object) -> object:
        if not isinstance(values, list | tuple):
            return values
        if any(np.isscalar(value) for value in values):
            return [value.item() if isinstance(value, np.ndarray) and value.size == 1 else value for value in values]
        return [evened(value) for value in values]

    def np_asarray(values: object, *args: object, **kwargs: object) -> object:
        try:
            return today(values, *args, **kwargs)
        except ValueError:
            return today(evened(values), *args, **kwargs)

    return np_asarray


def _accept_bool_for_int(message: type, construct: Function) -> Function:
    """protobuf used to take ConfigProto(device_count={"GPU": False}) and Int64List(value=[True])."""
    fields = message.DESCRIPTOR.fields_by_name  # type: ignore[attr-defined]

    def as_int(value: object) -> object:
        if isinstance(value, dict):
            return {key: as_int(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [int(item) if isinstance(item, bool) else item for item in value]
        return int(value) if isinstance(value, bool) else value

    def counts(name: str) -> bool:
        field = fields.get(name)
        return name == "device_count" or (field is not None and field.type in (field.TYPE_INT32, field.TYPE_INT64))

    def __init__(self: object, **values: object) -> None:
        construct(self, **{name: as_int(value) if counts(name) else value for name, value in values.items()})

    return __init__


def _label(field: Any) -> int:
    """Code that walks a message reads it, as does TensorFlow's own assertProtoEquals."""
    if field.is_repeated:
        return int(field.LABEL_REPEATED)
    return int(field.LABEL_REQUIRED if field.is_required else field.LABEL_OPTIONAL)


def _traceback_with_start_lines(op: ops.Operation) -> list[tuple[object, ...]]:
    """The profiler and debuggers of the time read it."""
    return [(*frame, frame.lineno) for frame in op.traceback or ()]
