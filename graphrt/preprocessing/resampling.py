"""Each library's resize along one axis, as a matrix, and a quick way to apply such matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

_ROWS_PER_BAND = 12


def _interpolation(positions: np.ndarray, size: int, mirror: bool = False) -> np.ndarray:
    matrix = np.zeros((len(positions), size))
    below = np.floor(positions).astype(int)
    for index, weight in ((below, 1 - (positions - below)), (below + 1, positions - below)):
        np.add.at(
            matrix, (np.arange(len(positions)), _mirrored(index, size) if mirror else index.clip(0, size - 1)), weight
        )
    return matrix


def _mirrored(index: np.ndarray, size: int) -> np.ndarray:
    period = max(2 * size - 2, 1)
    return np.minimum(index % period, -index % period)


def _centres(size: int, new_size: int) -> np.ndarray:
    return (np.arange(new_size) + 0.5) * size / new_size - 0.5


def skimage_matrix(size: int, new_size: int) -> np.ndarray:
    """A Gaussian blur when shrinking, cut off at four deviations, then linear interpolation; edges are mirrored."""
    sampling = _interpolation(_centres(size, new_size), size, mirror=True)
    deviation = (size / new_size - 1) / 2
    if deviation <= 0:
        return sampling
    offsets = np.arange(-int(4 * deviation + 0.5), int(4 * deviation + 0.5) + 1)
    kernel = np.exp(-0.5 * (offsets / deviation) ** 2)
    blur = np.zeros((size, size))
    np.add.at(
        blur, (np.arange(size)[:, None], _mirrored(np.arange(size)[:, None] + offsets, size)), kernel / kernel.sum()
    )
    return sampling @ blur


def linear_matrix(size: int, new_size: int) -> np.ndarray:
    return _interpolation(_centres(size, new_size), size)


def area_matrix(size: int, new_size: int) -> np.ndarray:
    """Each old pixel counts by how much of the new one it covers."""
    edges = np.arange(new_size + 1)[:, None] * size / new_size
    overlap = np.minimum(edges[1:], np.arange(size) + 1) - np.maximum(edges[:-1], np.arange(size))
    return overlap.clip(0) * new_size / size


def area_matrix_when_enlarging(size: int, new_size: int) -> np.ndarray:
    """If either axis grows, OpenCV's INTER_AREA takes at most two pixels along both."""
    first = np.floor(np.arange(new_size) * (1 / (new_size / size)))
    share = np.arange(1, new_size + 1) - (first + 1) * (new_size / size)
    share = np.where(share <= 0, 0, share - np.floor(share.astype(np.float32)))
    return _interpolation(first + share.clip(0), size)


def pillow_matrix(size: int, new_size: int, kernel: str, is_integer: bool) -> np.ndarray:
    """The kernel widens when shrinking, and is cut off at the edges. Integer images use 22 bits of each weight."""
    scale = size / new_size
    if kernel == "nearest":
        # Pillow adds the step up, and its rounding errors decide which pixel a tie gets.
        return np.eye(size)[np.cumsum([scale / 2] + [scale] * (new_size - 1)).astype(int).clip(0, size - 1)]
    distance = np.abs(np.arange(size) - _centres(size, new_size)[:, None]) / max(scale, 1)
    if kernel == "bilinear":
        weights = (1 - distance).clip(0)
    elif kernel == "bicubic":
        near, far = (1.5 * distance - 2.5) * distance**2 + 1, ((2.5 - 0.5 * distance) * distance - 4) * distance + 2
        weights = np.where(distance < 1, near, np.where(distance < 2, far, 0))
    else:
        weights = np.where(distance < 3, np.sinc(distance) * np.sinc(distance / 3), 0)
    weights /= weights.sum(1, keepdims=True)
    return np.trunc(weights * 2**22 + np.copysign(0.5, weights)) / 2**22 if is_integer else weights


def resample_as_pillow(batch: Any, size: tuple[int, int], kernel: str, is_integer: bool) -> Any:
    """`batch` is (batch, height, width, channels). Columns go first, and each pass is rounded to whole levels.

    Sums of 8-bit levels times 22-bit weights are exact in float64, so integer images come out as Pillow's do.
    """
    import tensorflow as tf

    batch = tf.cast(batch, tf.float64 if is_integer else tf.float32)
    for axis in (2, 1):
        shape = batch.shape.as_list()
        matrix = pillow_matrix(shape[axis], size[axis - 1], kernel, is_integer).astype(batch.dtype.as_numpy_dtype)
        order = [one for one in range(4) if one != axis] + [axis]
        batch = tf.matmul(tf.reshape(tf.transpose(batch, order), [-1, shape[axis]]), matrix.T)
        batch = tf.reshape(batch, [-1, *(shape[one] for one in order[1:-1]), size[axis - 1]])
        batch = tf.transpose(batch, np.argsort(order))
        batch = tf.clip_by_value(tf.floor(batch + 0.5), 0, 255) if is_integer else batch
    return batch


def resample(batch: Any, rows: np.ndarray, columns: np.ndarray, channels: int) -> Any:
    """`batch` is float32 with the elements of (batch, height, width, channels), in any shape. So is the result."""
    import tensorflow as tf

    height, width = rows.shape[1], columns.shape[1]
    batch = _multiply_banded(rows, tf.reshape(batch, [-1, height, width * channels]))
    if channels <= 4 and columns.size * channels**2 <= 1 << 18:  # Then multiplying by zeros beats two transposes.
        return tf.matmul(tf.reshape(batch, [-1, width * channels]), np.kron(columns.T, np.eye(channels)).astype("f"))
    turned = tf.transpose(tf.reshape(batch, [-1, len(rows), width, channels]), [0, 2, 1, 3])
    turned = _multiply_banded(columns, tf.reshape(turned, [-1, width, len(rows) * channels]))
    return tf.transpose(tf.reshape(turned, [-1, len(columns), len(rows), channels]), [0, 2, 1, 3])


def _multiply_banded(matrix: np.ndarray, batch: Any) -> Any:
    """matrix @ batch. A few neighbouring rows of the matrix are zero outside one narrow window, so skip the rest."""
    import tensorflow as tf

    count, size = matrix.shape
    bands = np.pad(matrix, ((0, -count % _ROWS_PER_BAND), (0, 0))).reshape(-1, _ROWS_PER_BAND, size)
    used = [np.flatnonzero(band.any(axis=0)) for band in bands]
    span = max(columns[-1] - columns[0] + 1 for columns in used)
    windows = np.array([min(columns[0], size - span) + np.arange(span) for columns in used])
    weights = np.take_along_axis(bands, windows[:, None, :], axis=2).astype(np.float32)
    product = tf.matmul(weights[None], tf.gather(batch, windows.astype(np.int32), axis=1))
    product = tf.reshape(product, [-1, len(bands) * _ROWS_PER_BAND, batch.shape.as_list()[2]])
    return product[:, :count] if count % _ROWS_PER_BAND else product
