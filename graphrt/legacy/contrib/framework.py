"""The functions of tf.contrib.framework that neither TensorFlow nor tf-slim kept."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.framework import ops
from tensorflow.python.ops import confusion_matrix

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor


def with_shape(expected_shape: Any, tensor: Tensor) -> Tensor:
    """Checks the shape while building where it is known, and otherwise when the tensor is computed."""
    tensor = tf.convert_to_tensor(tensor)
    known = tf.get_static_value(tf.convert_to_tensor(expected_shape, tf.int32))
    if known is not None:
        if not tensor.shape.is_compatible_with(known):
            raise InputError(f"Expected shape {known.tolist()}, but {tensor.name} has shape {tensor.shape}.")
        return tensor if tensor.shape.is_fully_defined() else tf.ensure_shape(tensor, known)
    with tf.control_dependencies([tf.assert_equal(tf.shape(tensor), expected_shape, message="Unexpected shape.")]):
        return tf.identity(tensor)


def with_same_shape(expected_tensor: Tensor, tensor: Tensor) -> Tensor:
    expected_tensor, tensor = tf.convert_to_tensor(expected_tensor), tf.convert_to_tensor(tensor)
    if not tensor.shape.is_compatible_with(expected_tensor.shape):
        raise InputError(f"Expected shape {expected_tensor.shape}, but found {tensor.shape}.")
    checked = with_shape(tf.shape(expected_tensor), tensor)
    checked.set_shape(expected_tensor.shape)
    return checked


def assert_scalar_int(tensor: Tensor, name: str | None = None) -> Tensor:
    tensor = tf.convert_to_tensor(tensor)
    if not tensor.dtype.is_integer:
        raise InputError(f"Expected an integer, but found {tensor.dtype.name}.")
    return tf.assert_scalar(tensor, name=name)


def reduce_sum_n(tensors: list[Tensor], name: str | None = None) -> Tensor:
    """The sum of all entries of all the tensors."""
    return tf.add_n([tf.reduce_sum(tensor) for tensor in tensors], name=name or "reduce_sum_n")


def remove_squeezable_dimensions(predictions: Tensor, labels: Tensor, name: str | None = None) -> tuple[Tensor, Tensor]:
    labels, predictions = confusion_matrix.remove_squeezable_dimensions(labels, predictions, name=name)
    return predictions, labels


def get_graph_from_inputs(op_input_list: Any, graph: Any = None) -> Any:
    return ops._get_graph_from_inputs(op_input_list, graph)


def get_placeholders(graph: Any) -> list[Tensor]:
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


# tf.train has these four, but calls the first argument by another name.
def load_checkpoint(filepattern: str) -> Any:
    return tf.train.load_checkpoint(filepattern)


def load_variable(checkpoint_dir: str, name: str) -> Any:
    return tf.train.load_variable(checkpoint_dir, name)


def list_variables(checkpoint_dir: str) -> Any:
    return tf.train.list_variables(checkpoint_dir)


def init_from_checkpoint(checkpoint_dir: str, assignment_map: Any) -> None:
    tf.train.init_from_checkpoint(checkpoint_dir, assignment_map)
