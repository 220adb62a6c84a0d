"""Rotations, shifts and other projective maps. A transform is the first 8 entries of the 3x3 matrix that maps
each output pixel (x, y, 1) to the input pixel that it shows."""

from __future__ import annotations

import functools
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor

_ADDED_AXES = {2: (0, 3), 3: (0,), 4: ()}


def _as_batch(images: Tensor) -> tuple[Tensor, list[int]]:
    """[count, height, width, channels], and the axes that had to be added."""
    images = tf.convert_to_tensor(images)
    if images.shape.ndims not in _ADDED_AXES:
        raise InputError(f"Expected images of a known rank from 2 to 4, but found shape {images.shape}.")
    added = _ADDED_AXES[images.shape.ndims]
    return functools.reduce(tf.expand_dims, added, images), list(added)


def transform(images: Tensor, transforms: Tensor, interpolation: str = "NEAREST", output_shape: Any = None,
              name: str | None = None) -> Tensor:
    with tf.name_scope(name, "transform"):
        batch, added = _as_batch(images)
        result = tf.raw_ops.ImageProjectiveTransformV3(
            images=batch, transforms=tf.reshape(tf.cast(transforms, tf.float32), [-1, 8]), fill_value=0.0,
            output_shape=tf.shape(batch)[1:3] if output_shape is None else output_shape,
            interpolation=interpolation.upper())
        if output_shape is None:
            result.set_shape(batch.shape)
        return tf.squeeze(result, added) if added else result


def _affine(a: Tensor, b: Tensor, right: Tensor, down: Tensor) -> Tensor:
    """The transforms with the rotation [[a, -b], [b, a]] and the offset (right, down)."""
    zero = tf.zeros_like(right)
    return tf.stack([a + zero, zero - b, right, b + zero, a + zero, down, zero, zero], 1)


def angles_to_projective_transforms(angles: Tensor, image_height: Any, image_width: Any,
                                    name: str | None = None) -> Tensor:
    """Counterclockwise, in radians, about the centre."""
    with tf.name_scope(name, "angles_to_projective_transforms"):
        angles = tf.reshape(tf.cast(angles, tf.float32), [-1])
        cos, sin = tf.cos(angles), tf.sin(angles)
        x, y = ((tf.cast(size, tf.float32) - 1) / 2 for size in (image_width, image_height))
        return _affine(cos, sin, x - (cos * x - sin * y), y - (sin * x + cos * y))


def translations_to_projective_transforms(translations: Tensor, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "translations_to_projective_transforms"):
        return _affine(1, 0, *tf.unstack(-tf.reshape(tf.cast(translations, tf.float32), [-1, 2]), axis=1))


def rotate(images: Tensor, angles: Tensor, interpolation: str = "NEAREST", name: str | None = None) -> Tensor:
    _, height, width, _ = tf.unstack(tf.shape(_as_batch(images)[0]))
    return transform(images, angles_to_projective_transforms(angles, height, width), interpolation,
                     name=name or "rotate")


def translate(images: Tensor, translations: Tensor, interpolation: str = "NEAREST", name: str | None = None) -> Tensor:
    return transform(images, translations_to_projective_transforms(translations), interpolation,
                     name=name or "translate")


def flat_transforms_to_matrices(transforms: Tensor) -> Tensor:
    rows = tf.reshape(transforms, [-1, 8])
    return tf.reshape(tf.pad(rows, [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Tensor) -> Tensor:
    entries, corner = tf.split(tf.reshape(transform_matrices, [-1, 9]), [8, 1], 1)
    return entries / corner


def compose_transforms(*transforms: Tensor) -> Tensor:
    return matrices_to_flat_transforms(functools.reduce(tf.matmul, map(flat_transforms_to_matrices, transforms)))
