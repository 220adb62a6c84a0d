"""Steps for images, shaped (height, width) or (height, width, channels). Each does what its library does."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphrt.errors import InputError
from graphrt.preprocessing import resampling
from graphrt.preprocessing.signal import Signal, Step

_GREY_WEIGHTS = {"opencv": (0.299, 0.587, 0.114), "skimage": (0.2125, 0.7154, 0.0721)}
_RESIZE_MATRICES = {
    "skimage": resampling.skimage_matrix,
    "opencv-area": resampling.area_matrix,
    "opencv-linear": resampling.linear_matrix,
    "tf1": None,
}
_PILLOW_METHODS = [
    f"{library}-{kernel}"
    for library in ("pillow", "imresize")
    for kernel in ("nearest", "bilinear", "bicubic", "lanczos")
]


def _require_choice(step: Step, value: Any, choices: Any) -> None:
    if value not in list(choices):
        raise InputError(f"{step!r}: expected one of {', '.join(map(repr, choices))}, found {value!r}.")


def _require_image(step: Step, signal: Signal) -> None:
    if len(signal.shape) not in (2, 3):
        raise step._refuse(signal, "one image, (height, width) or (height, width, channels)", "Use batch() for many.")
    if len(signal.shape) == 3 and signal.shape[0] <= 4 < min(signal.shape[1:]):
        raise step._refuse(signal, "channels last", "Put Channels(axis='last') before it.")


def _skimage_factor(step: Step, signal: Signal) -> float:
    """skimage turns integer images into floats from 0 to 1."""
    if signal.dtype.kind in "fb":
        return 1.0
    if signal.dtype.name not in ("uint8", "uint16"):
        raise step._refuse(signal, "uint8, uint16 or floats", "Put a Cast before it.")
    return 1 / np.iinfo(signal.dtype).max


def _as_opencv_returns(batch: Any, result: Signal, given: np.dtype) -> tuple[Any, Signal]:
    """OpenCV keeps an integer image's dtype, and rounds halves up."""
    import tensorflow as tf

    if given.kind not in "iu":
        return batch, result
    rounded = batch + 0.5 if given.kind == "u" else tf.floor(batch + 0.5)
    return tf.cast(rounded, given), Signal(given, np.floor(result.low + 0.5), np.floor(result.high + 0.5))


@dataclass(frozen=True)
class Crop(Step):
    """Cut this many pixels off each side."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0

    def __post_init__(self) -> None:
        if not all(isinstance(margin, int | np.integer) and margin >= 0 for margin in vars(self).values()):
            raise InputError(f"{self!r}: each side takes the number of pixels to cut off, 0 or more.")

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        _require_image(self, signal)
        height, width = signal.shape[:2]
        if self.top + self.bottom >= height or self.left + self.right >= width:
            raise self._refuse(signal, "an image larger than its margins", "Each side takes the pixels to cut off.")
        window = slice(self.top, height - self.bottom), slice(self.left, width - self.right)
        return batch[(slice(None), *window)], Signal(signal.dtype, signal.low[window], signal.high[window])


@dataclass(frozen=True)
class Grey(Step):
    """RGB to (height, width), as cv2.cvtColor ("opencv") or skimage's rgb2gray ("skimage", which gives 0 to 1)."""

    method: str = "opencv"

    def __post_init__(self) -> None:
        _require_choice(self, self.method, _GREY_WEIGHTS)

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        import tensorflow as tf

        if len(signal.shape) != 3 or signal.shape[2] != 3:
            raise self._refuse(signal, "an RGB image, (height, width, 3)", "Channels(...) can pick or move channels.")
        weights = np.array(_GREY_WEIGHTS[self.method]) * (
            _skimage_factor(self, signal) if self.method == "skimage" else 1
        )
        # Several pixels to a row: a product with three columns and one result would leave the vector units idle.
        pixels = math.gcd(signal.shape[0] * signal.shape[1], 16)
        rows = tf.reshape(tf.cast(batch, tf.float32), [-1, 3 * pixels])
        grey = tf.reshape(
            tf.matmul(rows, np.kron(np.eye(pixels), weights[:, None]).astype("f")), [-1, *signal.shape[:2]]
        )
        result = Signal.of(
            signal.shape[:2], np.float32, *(np.round(end @ weights, 9) for end in (signal.low, signal.high))
        )
        return _as_opencv_returns(grey, result, signal.dtype) if self.method == "opencv" else (grey, result)


@dataclass(frozen=True)
class Resize(Step):
    """`method` has no default, because a model needs the resize that it was trained on.

    "skimage": transform.resize, anti-aliased; integer images come out from 0 to 1.
    "opencv-area", "opencv-linear": cv2.resize; the dtype is kept.
    "tf1": TF1's tf.image.resize_images, bilinear; floats in the same range.
    "pillow-nearest", "-bilinear", "-bicubic", "-lanczos": Image.resize; the dtype is kept.
    "imresize", or with one of these endings: scipy.misc.imresize, bilinear by default. It gives uint8, and first
        stretches any other dtype from each image's least to its greatest value.
    """

    height: int
    width: int
    method: str

    def __post_init__(self) -> None:
        _require_choice(self, self.method, [*_RESIZE_MATRICES, "imresize", *_PILLOW_METHODS])
        if not all(isinstance(size, int | np.integer) and size > 0 for size in (self.height, self.width)):
            raise InputError(f"{self!r}: expected a height and a width of 1 or more.")

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        import tensorflow as tf

        _require_image(self, signal)
        height, width, *rest = signal.shape
        shape, channels = (self.height, self.width, *rest), math.prod(rest)
        if self.method.startswith(("pillow", "imresize")):
            batch, result = self._as_pillow(tf.reshape(batch, [-1, height, width, channels]), signal, shape)
            return tf.reshape(batch, [-1, *shape]), result
        factor = _skimage_factor(self, signal) if self.method == "skimage" else 1
        result = Signal.of(shape, np.float32, signal.low.min((0, 1)) * factor, signal.high.max((0, 1)) * factor)
        batch, matrix = tf.cast(batch, tf.float32), _RESIZE_MATRICES[self.method]
        if self.method == "opencv-area" and (self.height > height or self.width > width):
            matrix = resampling.area_matrix_when_enlarging
        if matrix is None:
            batch = tf.compat.v1.image.resize_bilinear(tf.reshape(batch, [-1, height, width, channels]), shape[:2])
        else:
            batch = resampling.resample(
                batch, matrix(height, self.height) * factor, matrix(width, self.width), channels
            )
        batch = tf.reshape(batch, [-1, *shape])
        return _as_opencv_returns(batch, result, signal.dtype) if "opencv" in self.method else (batch, result)

    def _as_pillow(self, batch: Any, signal: Signal, shape: tuple[int, ...]) -> tuple[Any, Signal]:
        import tensorflow as tf

        library, _, kernel = self.method.partition("-")
        if batch.shape.as_list()[3] not in (1, 3):
            raise self._refuse(signal, "a grey or an RGB image", "Pillow takes a fourth channel as alpha; pick three.")
        is_integer = signal.dtype == np.uint8 or library == "imresize"
        if is_integer and signal.dtype != np.uint8:
            values = tf.cast(batch, tf.float32 if signal.dtype == np.float32 else tf.float64)
            low, high = (limit(values, [1, 2, 3], keepdims=True) for limit in (tf.reduce_min, tf.reduce_max))
            span = tf.where(high > low, high - low, tf.ones_like(low))
            batch = tf.floor(tf.clip_by_value((values - low) * (255 / span), 0, 255) + 0.5)
        elif not is_integer and signal.dtype.kind != "f":
            raise self._refuse(signal, "uint8 or floats", "Put a Cast before it.")
        batch = resampling.resample_as_pillow(batch, (self.height, self.width), kernel or "bilinear", is_integer)
        if is_integer:
            return tf.cast(batch, tf.uint8), Signal.of_dtype(shape, np.uint8)
        # The wider kernels overshoot at an edge.
        return batch, Signal.of(shape, np.float32, *(signal.range if kernel in ("nearest", "bilinear") else ()))


@dataclass(frozen=True)
class Channels(Step):
    """Reorder or pick channels (`order=(2, 1, 0)` is RGB to BGR), and move their axis "first" or "last"."""

    order: tuple[int, ...] | None = None
    axis: str | None = None

    def __post_init__(self) -> None:
        _require_choice(self, self.axis, (None, "first", "last"))
        if self.order is None and self.axis is None:
            raise InputError("Channels needs order=, axis= or both.")

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        import tensorflow as tf

        if len(signal.shape) not in (2, 3):
            raise self._refuse(signal, "one image", "Use batch() for many.")
        low, high = signal.low, signal.high
        if low.ndim == 2:
            batch, low, high = batch[..., None], low[..., None], high[..., None]
        elif self.axis == "last":
            batch, low, high = tf.transpose(batch, [0, 2, 3, 1]), low.transpose(1, 2, 0), high.transpose(1, 2, 0)
        if self.order is not None:
            order = list(self.order)
            if not order or not all(index in range(low.shape[2]) for index in order):
                raise self._refuse(signal, f"the channels {order}", "Channels are numbered from 0.")
            batch = tf.stack([batch[..., index] for index in order], axis=-1)
            low, high = low[..., order], high[..., order]
        if self.axis == "first":
            batch, low, high = tf.transpose(batch, [0, 3, 1, 2]), low.transpose(2, 0, 1), high.transpose(2, 0, 1)
        return batch, Signal(signal.dtype, low, high)
