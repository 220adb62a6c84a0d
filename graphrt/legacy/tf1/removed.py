"""Small functions of TensorFlow 1 that have no counterpart today."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import device_lib, pywrap_tf_session
from tensorflow.python.framework import c_api_util


def experimental_list_devices() -> list[str]:
    return [f"/job:localhost/replica:0/task:0{device.name}" for device in device_lib.list_local_devices()]


def batch_matmul(x: Any, y: Any, adj_x: bool = False, adj_y: bool = False, name: str | None = None) -> Any:
    return tf.matmul(x, y, adjoint_a=bool(adj_x), adjoint_b=bool(adj_y), name=name or "BatchMatMul")


def get_registered_ops() -> dict[str, Any]:
    buffer = pywrap_tf_session.TF_GetAllOpList()
    try:
        return {op.name: op for op in op_def_pb2.OpList.FromString(c_api_util.c_api.TF_GetBuffer(buffer)).op}
    finally:
        pywrap_tf_session.TF_DeleteBuffer(buffer)


def RegisterShape(op_type: str) -> Any:
    """1.15 never called these either: the shapes of an op come from the function in its C++ registration."""
    return lambda shape_function: shape_function


def scalar() -> Any:
    return tf.TensorShape([])


def vector(length: Any) -> Any:
    return tf.TensorShape([length])


def matrix(rows: Any, cols: Any) -> Any:
    return tf.TensorShape([rows, cols])


def has_fully_defined_shape(tensor: Any) -> bool:
    return tensor.shape.is_fully_defined()


def rank(tensor: Any) -> int | None:
    return tensor.shape.ndims
