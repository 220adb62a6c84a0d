"""What is known about the values between two steps."""

from __future__ import annotations

import abc
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphrt.errors import InputError
from graphrt.spec import numpy_dtype


@dataclass(frozen=True, eq=False)
class Signal:
    """The dtype of one observation and the bounds of each of its elements, which are infinite where unknown."""

    dtype: np.dtype
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, shape: tuple[int, ...], dtype: Any, low: Any = -np.inf, high: Any = np.inf) -> Signal:
        return cls(numpy_dtype(dtype), *(np.broadcast_to(np.asarray(limit, float), shape) for limit in (low, high)))

    @classmethod
    def of_dtype(cls, shape: tuple[int, ...], dtype: Any) -> Signal:
        """Only image types say what range their values use."""
        dtype = numpy_dtype(dtype)
        top = {"bool": 1, "uint8": 255, "uint16": 65535}.get(dtype.name)
        return cls.of(shape, dtype) if top is None else cls.of(shape, dtype, 0, top)

    @classmethod
    def of_space(cls, space: Any) -> Signal:
        """From a Box or a Spec."""
        shape = getattr(space, "shape", None)
        if shape is None or None in tuple(shape) or not hasattr(space, "dtype"):
            raise InputError(f"Expected a Box, or a Spec with a full shape, for one observation; found {space!r}.")
        if hasattr(space, "low"):
            return cls.of(tuple(shape), space.dtype, space.low, space.high)
        return cls.of_dtype(tuple(shape), space.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.low.shape

    @property
    def range(self) -> tuple[float, float]:
        return float(self.low.min()), float(self.high.max())

    @property
    def bounded(self) -> bool:
        return bool(np.isfinite(self.range).all())

    @property
    def is_pixels(self) -> bool:
        """Bytes, or an image of another dtype, from 0 to 255."""
        is_image = self.dtype == np.uint8 or len(self.shape) > 1
        return is_image and self.low.size > 0 and bool(np.allclose(self.range, (0, 255), atol=1e-3))

    def __reduce__(self) -> tuple[Any, ...]:
        low, high = (limit.flat[0] if (limit == limit.flat[0]).all() else limit for limit in (self.low, self.high))
        return Signal.of, (self.shape, self.dtype.name, low, high)

    def __str__(self) -> str:
        return f"{self.dtype} {self.shape}" + (" from {:g} to {:g}".format(*self.range) if self.bounded else "")


class Step(abc.ABC):
    @abc.abstractmethod
    def _build(self, batch: Any, signal: Signal) -> tuple[Any, Signal]:
        """Add this step's ops for a batch of observations, each described by `signal`."""

    def _refuse(self, signal: Signal, expected: str, fix: str) -> InputError:
        return InputError(f"{self!r} expects {expected}, but gets {signal}. {fix}")
