"""The ops of random augmentation: one set for the whole batch, with its own draws for each image."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
import tensorflow as tf

if TYPE_CHECKING:
    from graphrt.preprocessing.augmenter import Options


class _Draws:
    def __init__(self, key: tf.Tensor, count: tf.Tensor) -> None:
        self._key, self._count, self._streams = key, count, itertools.count()

    def seed(self) -> tf.Tensor:
        return self._key + tf.constant([next(self._streams), 0], tf.int64)

    def below(self, limit: Any) -> tf.Tensor:
        return tf.random.stateless_uniform([self._count], self.seed(), 0, limit, tf.int32)

    def between(self, low: float, high: float, dtype: tf.DType) -> tf.Tensor:
        return tf.random.stateless_uniform([self._count, 1, 1], self.seed(), low, high, dtype)


def augment(options: Options, key: tf.Tensor, images: tf.Tensor, masks: tf.Tensor | None) -> list[tf.Tensor]:
    """Both are (batch, *space, channels). `key` is a pair of int64 that decides every draw."""
    draws = _Draws(key, tf.shape(images)[0])
    layers = [images] if masks is None else [images, masks]
    if masks is not None:
        with tf.control_dependencies(
            [
                tf.debugging.assert_equal(
                    tf.shape(images)[:-1], tf.shape(masks)[:-1], "Each mask must have the size of its image."
                )
            ]
        ):
            layers[1] = tf.identity(masks)
    for axis, size in enumerate(options.crop or (), start=1):
        room = tf.shape(images)[axis] - size + 1
        with tf.control_dependencies([tf.debugging.assert_positive(room, "The crop is larger than the images.")]):
            kept = draws.below(tf.identity(room))[:, None] + tf.range(size)
        layers = [tf.gather(layer, kept, axis=axis, batch_dims=1) for layer in layers]
    flips = {axis: draws.below(2) for axis in options.flip_axes}
    if options.quarter_turns:
        # A turn is a transpose, for odd counts, and then flips.
        turns, rows, columns = draws.below(4), options.dimensions - 2, options.dimensions - 1
        layers = [_transpose_some(layer, turns % 2) for layer in layers]
        flips[rows] = (flips.get(rows, 0) + (turns + 1) // 2) % 2
        flips[columns] = (flips.get(columns, 0) + turns // 2) % 2
    if flips:
        layers = [_flip(layer, flips) for layer in layers]
    if options.brightness or options.contrast or options.noise:
        layers[0] = _change_values(options, draws, layers[0])
    return layers


def _transpose_some(batch: tf.Tensor, chosen: tf.Tensor) -> tf.Tensor:
    order, shape = list(range(batch.shape.rank)), tf.shape(batch)
    order[-3], order[-2] = order[-2], order[-3]
    with tf.control_dependencies(
        [tf.debugging.assert_equal(shape[-3], shape[-2], "Quarter turns need square images.")]
    ):
        both = tf.concat([batch, tf.transpose(batch, order)], 0)
    return tf.gather(both, tf.range(shape[0]) + chosen * shape[0])


def _flip(batch: tf.Tensor, flips: dict[int, tf.Tensor]) -> tf.Tensor:
    """On whole rows, which is many times faster than TensorFlow's reverse and select on images."""
    shape, last = tf.shape(batch), batch.shape.rank - 3
    rows = tf.reshape(batch, [-1, shape[-2]] if batch.shape.as_list()[-1] == 1 else [-1, shape[-2], shape[-1]])
    index = tf.range(shape[0])
    for axis in range(last):
        size = shape[axis + 1]
        along = tf.range(size)
        if axis in flips:
            flipped = tf.reshape(flips[axis], [-1] + [1] * (axis + 1))
            along += flipped * (size - 1 - 2 * along)
        index = index[..., None] * size + along
    if last not in flips:
        return tf.ensure_shape(tf.reshape(tf.gather(rows, index), shape), batch.shape)
    plain, mirrored = (tf.gather(rows, tf.reshape(part, [-1])) for part in tf.dynamic_partition(index, flips[last], 2))
    image_shape = tf.concat([[-1], shape[1:]], 0)
    parts = [tf.reshape(part, image_shape) for part in (plain, tf.reverse(mirrored, [1]))]
    places = tf.dynamic_partition(tf.range(shape[0]), flips[last], 2)
    return tf.ensure_shape(tf.dynamic_stitch(places, parts), batch.shape)


def _change_values(options: Options, draws: _Draws, images: tf.Tensor) -> tf.Tensor:
    dtype, shape = images.dtype, tf.shape(images)
    working = tf.float64 if dtype.size > 4 or dtype in (tf.int32, tf.uint32) else tf.float32
    values = tf.reshape(tf.cast(images, working), [shape[0], tf.reduce_prod(shape[1:-1]), shape[-1]])
    shift = draws.between(-options.brightness, options.brightness, working) if options.brightness else 0
    if options.contrast:
        factor = draws.between(*options.contrast, working)
        shift += tf.reduce_mean(values, axis=1, keepdims=True) * (1 - factor)
        values *= factor
    values += shift
    if options.noise:
        values += tf.random.stateless_normal(tf.shape(values), draws.seed(), stddev=options.noise, dtype=working)
    if options.clip is not None:
        values = tf.clip_by_value(values, *np.asarray(options.clip, working.as_numpy_dtype))
    result = tf.saturate_cast(tf.round(values), dtype) if dtype.is_integer else tf.cast(values, dtype)
    return tf.ensure_shape(tf.reshape(result, shape), images.shape)
