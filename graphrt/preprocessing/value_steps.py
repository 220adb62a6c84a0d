"""Steps that change values or their layout, for any kind of observation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphrt.errors import InputError
from graphrt.preprocessing.signal import Signal, Step
from graphrt.spec import Spec

_SCALED_TWICE = (
    "Scaling it again would squeeze every value into a sliver. Grey('skimage') and Resize(method="
    "'skimage') already give 0 to 1, as skimage does. Use Scale(low, high), which starts from the real range."
)


def _affine(batch: Any, signal: Signal, factor: Any, offset: Any) -> tuple[Any, Signal]:
    import tensorflow as tf

    dtype = np.dtype(np.float64 if signal.dtype == np.float64 else np.float32)
    batch = tf.cast(batch, dtype) * np.asarray(factor, dtype)
    ends = signal.low * factor + offset, signal.high * factor + offset
    if np.any(offset):
        batch += np.asarray(offset, dtype)
    return batch, Signal.of(signal.shape, dtype, np.minimum(*ends), np.maximum(*ends))


def _check_interval(step: Step, interval: Any) -> None:
    if np.shape(interval) != (2,) or not (np.isfinite(interval).all() and interval[0] < interval[1]):
        raise InputError(f"{step!r} needs ranges as (low, high), finite and with low below high; found {interval!r}.")


@dataclass(frozen=True)
class Scale(Step):
    """Map the values' range, or `source` if given, linearly onto `low` to `high`."""

    low: float = 0.0
    high: float = 1.0
    source: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        _check_interval(self, (self.low, self.high))
        if self.source is not None:
            _check_interval(self, self.source)

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        if self.source is None and not (signal.bounded and signal.range[0] < signal.range[1]):
            raise self._refuse(signal, "values of a known range", "Pass source=(low, high).")
        start, end = self.source or signal.range
        if end - start > 100 and _is_unit_range(signal):
            raise self._refuse(signal, f"values from {start:g} to {end:g}", _SCALED_TWICE)
        if end - start <= 2 and signal.dtype.kind == "u" and signal.range[1] >= 255:
            raise self._refuse(signal, f"values from {start:g} to {end:g}", "Leave source= out.")
        factor = (self.high - self.low) / (end - start)
        return _affine(batch, signal, factor, self.low - start * factor)


def _is_unit_range(signal: Signal) -> bool:
    return max(map(abs, signal.range)) <= 1.001


@dataclass(frozen=True)
class Normalize(Step):
    """(x - mean) / std, each a number or one per channel."""

    mean: Any
    std: Any = 1.0

    def __post_init__(self) -> None:
        if not (np.isfinite(self.mean).all() and np.isfinite(self.std).all() and np.all(self.std)):
            raise InputError(f"{self!r} needs a finite mean and a finite std other than zero.")

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        mean, std = np.asarray(self.mean, float), np.asarray(self.std, float)
        if any(value.shape not in ((), (1,), signal.shape[-value.ndim :]) for value in (mean, std)):
            raise self._refuse(signal, f"a last axis of {max(mean.size, std.size)}", "Give one number per channel.")
        if _is_unit_range(signal) and max(np.abs(mean).max(), np.abs(std).max()) > 25:
            raise self._refuse(signal, "values like 0 to 255", _SCALED_TWICE)
        if signal.bounded and signal.range[1] >= 255 and (mean > 0).all() and (mean < 1).all() and (std <= 1).all():
            raise self._refuse(signal, "values from 0 to 1", "Put Scale(0, 1) before it.")
        return _affine(batch, signal, 1 / std, -mean / std)


@dataclass(frozen=True)
class Cast(Step):
    """Change the dtype. To an integer type, values are rounded, and held within its range."""

    dtype: Any

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        import tensorflow as tf

        dtype = Spec((), self.dtype).dtype
        if dtype.kind not in "iuf":
            raise InputError(f"{self!r} needs an integer or float dtype.")
        if dtype.kind == "f":
            return tf.cast(batch, dtype), Signal(dtype, signal.low, signal.high)
        limits = np.iinfo(dtype).min, np.iinfo(dtype).max
        if signal.bounded and (signal.range[0] < limits[0] - 0.5 or signal.range[1] > limits[1] + 0.5):
            raise self._refuse(signal, f"values that {dtype} can hold", "Put a Scale before it.")
        if signal.dtype.kind == "f" and _is_unit_range(signal):
            raise self._refuse(signal, "values that survive rounding", "Put Scale(0, 255) before it.")
        rounded = tf.round(batch) if signal.dtype.kind == "f" else batch
        cast = tf.cast(rounded, dtype) if signal.dtype.kind == "b" else tf.saturate_cast(rounded, dtype)
        return cast, Signal(dtype, *(np.clip(np.round(limit), *limits) for limit in (signal.low, signal.high)))


@dataclass(frozen=True)
class Flatten(Step):
    """One vector per observation."""

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        import tensorflow as tf

        return tf.reshape(batch, [-1, signal.low.size]), Signal(signal.dtype, signal.low.ravel(), signal.high.ravel())


@dataclass(frozen=True)
class Apply(Step):
    """Your own function from a batch tensor to a batch tensor. It is called once; `range` is that of its results."""

    function: Callable[[Any], Any]
    range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.range is not None:
            _check_interval(self, self.range)

    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        import tensorflow as tf

        result = self.function(batch)
        if not tf.is_symbolic_tensor(result) or not result.shape.rank or not result.shape[1:].is_fully_defined():
            raise InputError(
                f"Expected {self.function!r} to return a batch tensor whose other axes have known sizes, "
                f"found {result!r}. Use TensorFlow ops, and tf.ensure_shape if the shape is lost."
            )
        shape = tuple(result.shape.as_list()[1:])
        return result, Signal.of(shape, result.dtype, *self.range) if self.range else Signal.of_dtype(
            shape, result.dtype
        )
