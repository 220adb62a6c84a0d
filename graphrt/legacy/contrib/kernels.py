"""What contrib's compiled kernels computed, from ops that TensorFlow still has."""

from __future__ import annotations

import itertools

import numpy as np
import tensorflow.compat.v1 as tf

_TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]], np.float32)
_FROM_YIQ = np.linalg.inv(_TO_YIQ.astype(np.float64)).astype(np.float32)


def gather_tree(step_ids: tf.Tensor, parent_ids: tf.Tensor, lengths: tf.Tensor, end_token: tf.Tensor) -> tf.Tensor:
    """The tokens of each final beam, [time, batch, beam], with end_token from its end on."""
    steps, batch, width = tf.unstack(tf.shape(parent_ids), 3)

    def one_back(later: tuple[tf.Tensor, ...], now: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, ...]:
        (_, beams), (time, tokens, parents) = later, now
        earlier = tf.where_v2((time < lengths)[:, None], _along_rows(parents, beams), beams)
        return _along_rows(tokens, beams), earlier

    last = tf.broadcast_to(tf.range(width), [batch, width])
    for tensor, rank in ((step_ids, 3), (parent_ids, 3), (lengths, 1)):
        tensor.set_shape([None] * rank)
    tokens, _ = tf.scan(one_back, (tf.range(steps), step_ids, parent_ids), (last, last), reverse=True, back_prop=False)
    ended = tf.cumsum(tf.cast(tf.equal(tokens, end_token), tf.int32)) > 0
    return tf.where_v2(ended | (tf.range(steps)[:, None, None] >= lengths[:, None]), end_token, tokens)


def _along_rows(values: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    rows = tf.broadcast_to(tf.range(tf.shape(columns)[0])[:, None], tf.shape(columns))
    return tf.ensure_shape(tf.gather_nd(values, tf.stack([rows, columns], 2)), columns.shape)


def resampler(data: tf.Tensor, warp: tf.Tensor) -> tf.Tensor:
    """The image at the points `warp` [batch, ..., (x, y)]. Beyond the border it is zero."""
    batch, height, width, channels = tf.unstack(tf.shape(data), 4)
    same = tf.assert_equal(batch, tf.shape(warp)[0], message="Batch size of data and warp tensor must be the same.")
    with tf.control_dependencies([same]):
        points = tf.reshape(warp, [batch, -1, 2])
    size = tf.cast([width, height], points.dtype)
    inside = tf.reduce_all((points > -1) & (points < size), 2, keepdims=True)
    corner = tf.clip_by_value(tf.floor(points), -1, size - 1)
    across, down = tf.split(points - corner, 2, 2)
    x, y = tf.unstack(tf.cast(corner, tf.int32) + 1, 2, 2)
    first = (tf.range(batch)[:, None] * (height + 2) + y) * (width + 2) + x
    pixels = tf.reshape(tf.pad(data, [[0, 0], [1, 1], [1, 1], [0, 0]]), [-1, channels])
    mixed = tf.add_n([
        tf.gather(pixels, first + row * (width + 2) + column)
        * (down if row else 1 - down) * (across if column else 1 - across)
        for row, column in itertools.product((0, 1), repeat=2)
    ])
    return tf.reshape(mixed * tf.cast(inside, mixed.dtype), tf.concat([tf.shape(warp)[:-1], [channels]], 0))


def resampler_grad(data: tf.Tensor, warp: tf.Tensor, gradient: tf.Tensor) -> list[tf.Tensor]:
    return [tf.convert_to_tensor(part) for part in tf.gradients(resampler(data, warp), [data, warp], gradient)]


def projective_transform(images: tf.Tensor, transforms: tf.Tensor, *, interpolation: str) -> tf.Tensor:
    return tf.raw_ops.ImageProjectiveTransformV2(
        images=images, transforms=transforms, output_shape=tf.shape(images)[1:3], interpolation=interpolation
    )


def adjust_hsv_in_yiq(images: tf.Tensor, hue: tf.Tensor, saturation: tf.Tensor, value: tf.Tensor) -> tf.Tensor:
    cosine, sine = value * saturation * tf.cos(hue), value * saturation * tf.sin(hue)
    turn = tf.reshape([value, 0, 0, 0, cosine, -sine, 0, sine, cosine], [3, 3])
    matrix = tf.matmul(_FROM_YIQ, tf.matmul(turn, _TO_YIQ))
    with tf.control_dependencies([tf.assert_equal(tf.shape(images)[-1], 3, message="input must have 3 channels")]):
        return tf.reshape(tf.matmul(tf.reshape(images, [-1, 3]), matrix, transpose_b=True), tf.shape(images))


def bipartite_match(distances: tf.Tensor, valid_rows: tf.Tensor, *, top_k: int = -1) -> list[tf.Tensor]:
    """Pairs the nearest free row and column again and again. Gives each row's column and each column's row, or -1."""
    rows, columns = tf.unstack(tf.shape(distances), 2)
    valid = tf.cast(tf.reshape(valid_rows, []), tf.int32)
    valid = tf.where(valid < 0, rows, valid)
    pairs = tf.minimum(tf.minimum(valid, columns), top_k if top_k > 0 else columns)

    def pair(count: tf.Tensor, by_row: tf.Tensor, by_column: tf.Tensor) -> tuple[tf.Tensor, ...]:
        free = tf.where(((by_row < 0) & (tf.range(rows) < valid))[:, None] & (by_column < 0))
        best = tf.cast(free[tf.argmin(tf.gather_nd(distances, free))], tf.int32)
        return (
            count + 1, tf.where_v2(tf.equal(tf.range(rows), best[0]), best[1], by_row),
            tf.where_v2(tf.equal(tf.range(columns), best[1]), best[0], by_column),
        )

    start = (0, tf.fill([rows], -1), tf.fill([columns], -1))
    return list(tf.while_loop(lambda count, *_: count < pairs, pair, start, (tf.TensorShape(None),) * 3)[1:])


def connected_components(images: tf.Tensor) -> tf.Tensor:
    """One number for each area of equal neighbours in [batch, height, width], and 0 where the image is."""
    shape = tf.shape(images)

    def spread(_: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        least = labels
        for axis, shift in itertools.product((1, 2), (1, -1)):
            source = tf.clip_by_value(tf.range(shape[axis]) + shift, 0, shape[axis] - 1)
            is_joined = tf.equal(tf.gather(images, source, axis=axis), images)
            least = tf.where(is_joined, tf.minimum(least, tf.gather(labels, source, axis=axis)), least)
        least = tf.gather(tf.reshape(least, [-1]), least)
        return tf.reduce_any(tf.not_equal(least, labels)), least

    start = (True, tf.reshape(tf.range(tf.size(images)), shape))
    _, labels = tf.while_loop(lambda changed, _: changed, spread, start, (tf.TensorShape(None),) * 2)
    return tf.cast(tf.where_v2(tf.equal(images, tf.zeros_like(images)), 0, labels + 1), tf.int64)
