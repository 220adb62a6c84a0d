"""The functions of contrib's generated modules, under their old names and with their old arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.legacy.contrib import functions

Tensors = Sequence[tf.Tensor]


def gather_tree(
    step_ids: object, parent_ids: object, max_sequence_lengths: object, end_token: object, name: str | None = None
) -> tf.Tensor:
    return functions.call("GatherTree", [step_ids, parent_ids, max_sequence_lengths, end_token], name)


def bipartite_match(distance_mat: object, num_valid_rows: object, top_k: int = -1, name: str | None = None) -> Tensors:
    return functions.call("BipartiteMatch", [distance_mat, num_valid_rows], name, top_k=top_k)


def _positional(op_type: str) -> Callable[..., object]:
    return lambda *inputs, name=None: functions.call(op_type, inputs, name)


def image_projective_transform_v2(images: object, **arguments: object) -> tf.Tensor:
    return tf.raw_ops.ImageProjectiveTransformV2(images=images, **arguments)


def zero_initializer(ref: tf.Variable, name: str | None = None) -> tf.Tensor:
    return tf.assign(ref, tf.zeros(ref.shape, ref.dtype.base_dtype), name=name)


def zero_var_initializer(var: tf.Tensor, dtype: tf.DType, shape: object, name: str | None = None) -> tf.Tensor:
    with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=var, value=tf.zeros(shape, dtype))]):
        return tf.identity(var, name)


def masked_matmul(a: tf.Tensor, b: tf.Tensor, mask_indices: tf.Tensor, transpose_a: bool, transpose_b: bool) -> Any:
    rows = tf.gather(tf.transpose(a) if transpose_a else a, mask_indices[:, 0])
    return tf.reduce_sum(rows * tf.gather(b if transpose_b else tf.transpose(b), mask_indices[:, 1]), 1)


def sparse_feature_cross_v2(
    indices: Tensors, values: Tensors, shapes: Tensors, dense: Tensors, hashed_output: bool, num_buckets: int,
    **arguments: object,
) -> Tensors:
    if not hashed_output:
        values, dense = ([_as_text(part) for part in parts] for parts in (values, dense))
        arguments["internal_type"] = tf.string
    return tf.raw_ops.SparseCross(
        indices=indices, values=values, shapes=shapes, dense_inputs=dense, hashed_output=hashed_output,
        num_buckets=num_buckets, **arguments,
    )


def sparse_feature_cross(
    indices: Tensors, values: Tensors, shapes: Tensors, dense: Tensors, hashed_output: bool, num_buckets: int,
    name: str | None = None, **types: object,
) -> Tensors:
    """It combined hashes in another way than the op that TensorFlow kept. So that one only lists the combinations."""
    if hashed_output:
        values, dense = ([_fingerprint(part) for part in parts] for parts in (values, dense))
    places, crossed, shape = sparse_feature_cross_v2(
        indices, values, shapes, dense, False, 0, hash_key=0, out_type=tf.string, name=name
    )
    if not hashed_output:
        return places, crossed, shape
    parts = tf.string_to_number(tf.strings.split(crossed, "_X_", result_type="RaggedTensor").values, tf.int64)
    hashes = tf.unstack(tf.reshape(parts, [-1, len(values) + len(dense)]), axis=1)
    combined = tf.bitcast(functools.reduce(_combine, hashes, tf.constant(0xDECAFCAFFE, tf.int64)), tf.uint64)
    return places, tf.bitcast(combined % np.uint64(num_buckets or 2**63 - 1), tf.int64), shape


def _as_text(values: tf.Tensor) -> tf.Tensor:
    return values if values.dtype == tf.string else tf.as_string(values)


def _fingerprint(values: tf.Tensor) -> tf.Tensor:
    if values.dtype != tf.string:
        return values
    return tf.reshape(tf.bitcast(tf.fingerprint(tf.reshape(values, [-1])), tf.int64), tf.shape(values))


def _combine(so_far: tf.Tensor, part: tf.Tensor) -> tf.Tensor:
    left, right = tf.bitwise.left_shift(so_far, np.int64(10)), tf.bitwise.right_shift(so_far, np.int64(4))
    return tf.bitwise.bitwise_xor(so_far, part + (0x9E3779B97F4A7800 - 2**64) + left + right)


BY_NAME: dict[str, Callable[..., object]] = {
    "adjust_hsv_in_yiq": _positional("AdjustHsvInYiq"),
    "image_connected_components": _positional("ImageConnectedComponents"),
    "resampler": _positional("Resampler"),
    "resampler_grad": _positional("ResamplerGrad"),
    **{function.__name__: function for function in (
        bipartite_match, gather_tree, image_projective_transform_v2, masked_matmul, sparse_feature_cross,
        sparse_feature_cross_v2, zero_initializer, zero_var_initializer,
    )},
}
