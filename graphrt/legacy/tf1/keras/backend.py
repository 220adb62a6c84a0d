"""What keras.backend had and tf.keras.backend lacks, or does otherwise."""

from __future__ import annotations

import threading
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import ops
from tf_keras.src import backend
from tf_keras.src.utils import conv_utils

from graphrt.legacy.numpy import ragged

__all__ = [
    "_get_available_gpus", "batch_dot", "function", "get_variable_shape", "image_dim_ordering", "is_tensor",
    "normalize_data_format", "set_image_dim_ordering", "slice", "softmax",
]

_ORDERINGS = {"tf": "channels_last", "th": "channels_first"}

get_variable_shape = backend.int_shape
is_tensor = tf.is_tensor
normalize_data_format = conv_utils.normalize_data_format
_get_available_gpus = backend._get_available_gpus


def share_session_between_threads() -> None:
    """tf.keras gives each thread a Session of its own, in which a worker would find no trained weights."""
    backend._SESSION = SimpleNamespace(session=getattr(backend._SESSION, "session", None))
    for_default_graph = backend._get_session

    def get_session(op_input_list: Any = ()) -> Any:
        # Each thread also has a default graph of its own, which is empty in a worker that only predicts.
        has_chosen = tf.get_default_session() is not None or ops.has_default_graph()
        if has_chosen or backend._SESSION.session is None or threading.current_thread() is threading.main_thread():
            return for_default_graph(op_input_list)
        return backend._SESSION.session

    backend._get_session = get_session


def initialize_every_variable() -> None:
    """Keras gave a first value to any variable without one, not only to its own."""
    own_variables = backend._get_variables
    backend._get_variables = lambda graph=None: {*own_variables(graph), *tf.global_variables()}


def image_dim_ordering() -> str:
    return "th" if backend.image_data_format() == "channels_first" else "tf"


def set_image_dim_ordering(dim_ordering: str) -> None:
    if dim_ordering not in _ORDERINGS:
        raise ValueError(f"dim_ordering must be 'tf' or 'th', not {dim_ordering!r}.")
    backend.set_image_data_format(_ORDERINGS[dim_ordering])


def softmax(x: Any, axis: int = -1) -> Any:
    """A vector is allowed."""
    return tf.nn.softmax(x, axis)


def slice(x: Any, start: Any, size: Any) -> Any:
    return tf.slice(x, start, size)


class _Function(backend.GraphExecutionFunction):
    def __call__(self, inputs: Any) -> Any:
        # One value for each input. tf.keras would spread a list, such as one of rewards, over the inputs after it.
        if isinstance(inputs, list | tuple) and self.one_tensor_for_each_input:
            inputs = [_as_array(value, tensor) for value, tensor in zip(inputs, self.inputs, strict=False)]
        return super().__call__(inputs)


def _as_array(value: Any, tensor: Any) -> Any:
    if not isinstance(value, list | tuple):
        return value
    dtype = tensor.dtype.base_dtype.as_numpy_dtype
    try:
        return np.asarray(value, dtype)
    except ValueError as error:
        return ragged.converted(value, dtype, error)


def function(inputs: Any, outputs: Any, updates: Any = None, **kwargs: Any) -> Any:
    """There may be no outputs, and the updates wait for all that there are."""
    fetched = [tf.convert_to_tensor(output) for output in tf.nest.flatten(outputs)]
    with tf.control_dependencies(fetched):
        steps = [tf.assign(*update) if isinstance(update, tuple) else update for update in updates or ()]
    run = backend.function(inputs, outputs if fetched else [tf.constant(0)], steps, **kwargs)
    if type(run) is backend.GraphExecutionFunction:
        run.__class__ = _Function
        run.one_tensor_for_each_input = len(run.inputs) == len(inputs) if isinstance(inputs, list | tuple) else False
    if not fetched:
        run.outputs, run._outputs_structure = [], []
    return run


def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    """Every axis before the last two is a batch axis, which capsule networks rely on. Later only the first was."""
    x_rank, y_rank = backend.ndim(x), backend.ndim(y)
    if axes is None:
        axes = (x_rank - 1, y_rank - 2)
    x_axis, y_axis = (axes, axes) if isinstance(axes, int) else axes
    rank = max(x_rank, y_rank)
    if rank == 2:
        same = x_axis == y_axis
        return tf.reduce_sum(x * y if same else tf.transpose(x, [1, 0]) * y, y_axis)[:, None]
    x, y = x[(..., *[None] * (rank - x_rank))], y[(..., *[None] * (rank - y_rank))]
    product = tf.matmul(x, y, adjoint_a=x_axis != rank - 1, adjoint_b=y_axis == rank - 1)
    if x_rank != y_rank:
        first = x_rank + y_rank - 3 if x_rank > y_rank else x_rank - 1
        product = tf.squeeze(product, list(range(first, first + abs(x_rank - y_rank))))
    return product[:, None] if backend.ndim(product) == 1 else product
