"""Differentiable warps of [batch, height, width, channels] images."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.legacy.contrib.tensors import Tensor, size_of, width_of, with_rank


def _bilinear(images: Tensor, corner: Tensor, fraction: Tensor) -> Tensor:
    """Mixes the four pixels from `corner` (row, column) on. Both arguments are [batch, ..., 2]."""
    width = tf.shape(images)[2]
    pixels = tf.reshape(images, [size_of(images, 0), -1, size_of(images, 3)])
    corner = tf.cast(corner, tf.int32)
    first, (low, across) = corner[..., 0] * width + corner[..., 1], tf.split(tf.cast(fraction, images.dtype), 2, -1)
    return tf.add_n([tf.gather(pixels, first + row * width + column, batch_dims=1)
                     * (low if row else 1 - low) * (across if column else 1 - across)
                     for row, column in itertools.product((0, 1), repeat=2)])


def _grid(images: Tensor, dtype: Any) -> Tensor:
    rows, columns = (tf.range(size_of(images, axis)) for axis in (1, 2))
    return tf.cast(tf.stack(tf.meshgrid(rows, columns, indexing="ij"), -1), dtype)


def dense_image_warp(image: Tensor, flow: Tensor, name: str = "dense_image_warp") -> Tensor:
    """Each pixel shows the input at its position minus `flow` (rows, columns). The border is repeated."""
    with tf.name_scope(name):
        image, flow = with_rank(image, 4, "image"), with_rank(flow, 4, "flow")
        source = _grid(image, flow.dtype) - flow
        corner = tf.clip_by_value(tf.floor(source), 0, tf.cast(tf.shape(image)[1:3] - 2, flow.dtype))
        # At whole numbers the slope counts above 0 only, as in TensorFlow 1.15.
        return _bilinear(image, corner, tf.minimum(tf.nn.relu(source - corner), 1))


def resampler(data: Tensor, warp: Tensor, name: str = "resampler") -> Tensor:
    """The image at the points `warp` [batch, ..., (x, y)]. Beyond the border it is zero."""
    with tf.name_scope(name):
        data, points = with_rank(data, 4, "data"), tf.convert_to_tensor(warp)[..., ::-1]
        size = tf.cast(tf.shape(data)[1:3], points.dtype)
        inside = tf.reduce_all((points > -1) & (points < size), -1, keepdims=True)
        corner = tf.clip_by_value(tf.floor(points), -1, size - 1)
        framed = tf.pad(data, [[0, 0], [1, 1], [1, 1], [0, 0]])
        return tf.where_v2(inside, _bilinear(framed, corner + 1, points - corner), 0)


def _radial_basis(points: Tensor, centres: Tensor, order: int) -> Tensor:
    """r^order for an odd order and r^order log r for an even one, for each point and centre."""
    squared = tf.maximum(tf.reduce_sum((points[:, :, None] - centres[:, None]) ** 2, -1), 1e-10)
    power = squared ** (order / 2)
    return power if order % 2 else power * tf.log(squared) / 2


def _with_ones(points: Tensor) -> Tensor:
    return tf.pad(points, [[0, 0], [0, 0], [0, 1]], constant_values=1)


def interpolate_spline(train_points: Tensor, train_values: Tensor, query_points: Tensor, order: int,
                       regularization_weight: float = 0.0, name: str = "interpolate_spline") -> Tensor:
    """Polyharmonic interpolation; order 2 is the thin-plate spline. All three tensors are [batch, count, size]."""
    with tf.name_scope(name):
        centres, values, queries = (with_rank(part, 3, "points") for part in (train_points, train_values, query_points))

        def features(points: Tensor) -> Tensor:
            return tf.concat([_radial_basis(points, centres, order), _with_ones(points)], 2)

        count, extra = size_of(centres, 1), width_of(centres.shape) + 1
        ridge = regularization_weight * tf.eye(count, count + extra, dtype=centres.dtype)
        orthogonality = tf.pad(tf.matrix_transpose(_with_ones(centres)), [[0, 0], [0, 0], [0, extra]])
        weights = tf.matrix_solve(tf.concat([features(centres) + ridge, orthogonality], 1),
                                  tf.pad(values, [[0, 0], [0, extra], [0, 0]]))
        return features(queries) @ weights


def _border_points(image: Tensor, between_corners: int) -> np.ndarray:
    rows, columns = (np.linspace(0, size - 1, between_corners + 2) for size in image.shape.as_list()[1:3])
    return np.array([(row, column) for row in rows for column in columns
                     if row in rows[[0, -1]] or column in columns[[0, -1]]])


def sparse_image_warp(image: Tensor, source_control_point_locations: Tensor, dest_control_point_locations: Tensor,
                      interpolation_order: int = 2, regularization_weight: float = 0.0, num_boundary_points: int = 0,
                      name: str = "sparse_image_warp") -> tuple[Tensor, Tensor]:
    """(the image with the control points moved, the flow). num_boundary_points pins the corners (1) and edges (2+)."""
    with tf.name_scope(name):
        image, targets = with_rank(image, 4, "image"), tf.convert_to_tensor(dest_control_point_locations)
        moves = targets - source_control_point_locations
        per_image = [size_of(image, 0), 1, 1]
        if num_boundary_points > 0:
            pins = tf.tile(tf.constant(_border_points(image, num_boundary_points - 1)[None], targets.dtype), per_image)
            targets, moves = tf.concat([targets, pins], 1), tf.concat([moves, tf.zeros_like(pins)], 1)
        everywhere = tf.tile(tf.reshape(_grid(image, targets.dtype), [1, -1, 2]), per_image)
        flow = interpolate_spline(targets, moves, everywhere, interpolation_order, regularization_weight)
        flow = tf.reshape(flow, [*(size_of(image, axis) for axis in range(3)), 2])
        return dense_image_warp(image, flow), flow
