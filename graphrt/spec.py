"""The shape and dtype of an input or output."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphrt.errors import InputError

Shape = tuple[int | None, ...]


def numpy_dtype(dtype: Any) -> np.dtype:
    """Accepts NumPy's and TensorFlow's spellings."""
    found = np.dtype(getattr(dtype, "as_numpy_dtype", dtype))
    # Through the scalar type, to get NumPy's shared native-order instance, which hot paths compare by identity.
    return np.dtype(object if found.kind in "SU" else found.type)


@dataclass(frozen=True, init=False)
class Spec:
    """A shape, where None is any size, and a dtype."""

    shape: Shape
    dtype: np.dtype

    def __init__(self, shape: Sequence[int | None], dtype: Any = "float32") -> None:
        try:
            sizes = [getattr(size, "value", size) for size in shape]
            fixed = tuple(None if size is None or size == -1 else operator.index(size) for size in sizes)
            if any(size is not None and size < 0 for size in fixed):
                raise ValueError("negative size")
            object.__setattr__(self, "shape", fixed)
            object.__setattr__(self, "dtype", numpy_dtype(dtype))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Expected a shape such as (None, 4) and a dtype such as 'float32', found {shape!r} and {dtype!r}."
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec, (self.shape, self.dtype.name)

    def __str__(self) -> str:
        return f"{self.dtype} {self.shape}"

    @classmethod
    def _of_value(cls, value: Any, name: str) -> Spec:
        try:
            array = np.asarray(value)
        except (TypeError, ValueError, NotImplementedError) as error:
            raise InputError(f"Expected {name} to be an array, found a {type(value).__name__} that is none.") from error
        if array.dtype.kind not in "biuf":
            raise InputError(f"Expected {name} to hold numbers, found a {type(value).__name__} holding {array.dtype}.")
        return cls(array.shape, array.dtype)

    def _squeezed_fit(self, shape: Sequence[Any]) -> tuple[int, ...] | None:
        """`shape` with axes of size one added or dropped so that it fits: (84, 84) for (84, 84, 1). Or None."""
        if self._fits(shape):
            return tuple(shape)
        core = [size for size in shape if size != 1]
        if not Spec([size for size in self.shape if size != 1])._fits(core):
            return None
        sizes = iter(core)
        return tuple(1 if size == 1 else next(sizes) for size in self.shape)

    def _fits(self, shape: Sequence[int | None]) -> bool:
        return len(shape) == len(self.shape) and all(
            want is None or want == size for want, size in zip(self.shape, shape, strict=True)
        )

    def sample(self, free_size: int = 1) -> np.ndarray:
        """A valid value, all zeros, with `free_size` for each open dimension."""
        shape = [free_size if size is None else size for size in self.shape]
        return np.full(shape, b"" if self.dtype == object else 0, self.dtype)

    def convert(self, value: Any, name: str = "the value") -> np.ndarray:
        """`value` as a native-order array of this spec. Floats are rounded to size; no other cast may lose data."""
        array = self._as_array(value, name)
        if array.shape != self.shape and not self._fits(array.shape):
            raise InputError(
                f"Expected {name} to have shape {self.shape}, found {array.shape}. {self._shape_advice(array.shape)}"
            )
        return array

    def _as_array(self, value: Any, name: str) -> np.ndarray:
        try:
            array = np.asarray(value)
            if array.dtype == object and self.dtype != object:
                array = np.array(array.tolist())
        except (TypeError, ValueError, NotImplementedError) as error:
            raise InputError(
                f"Expected {name} to be an array of {self}, found a {type(value).__name__} that is none: {error}"
            ) from error
        return array if array.dtype == self.dtype else self._cast(array, name, value)

    def _cast(self, array: np.ndarray, name: str, value: Any) -> np.ndarray:
        accepted_kinds = {"O": "SU", "c": "biufc"}.get(self.dtype.kind, "biuf")
        if array.dtype.kind not in accepted_kinds:
            raise InputError(
                f"Expected {name} to be an array of {self}, found a {type(value).__name__} holding {array.dtype}. "
                "Pass the numbers alone; for a dict or an (observation, info) pair, pick the array out first."
            )
        if self.dtype.kind not in "biu":
            return array.astype(self.dtype)
        with np.errstate(invalid="ignore"):
            cast = array.astype(self.dtype)
        if not np.array_equal(cast, array):
            raise InputError(
                f"Expected {name} to hold {self.dtype} values, found {array.dtype} from {array.min()} to "
                f"{array.max()}, which a cast would change. Scale and round it first."
            )
        return cast

    def _shape_advice(self, found: tuple[int, ...]) -> str:
        if self._fits((1, *found)):
            return "Add a batch axis with x[None]."
        if found and self._fits(found[1:]):
            return "It has one axis too many: pass one item, or use the batch call."
        return "Reshape or resize it to match."


def probe_values(spec: Spec, count: int, free_size: int = 1) -> np.ndarray:
    """A repeatable batch of varied values that any model should accept: pixels for uint8, else 0 to 1."""
    generator = np.random.default_rng(0)
    shape = (count, *spec.sample(free_size).shape)
    if spec.dtype.kind == "f":
        return generator.random(shape).astype(spec.dtype)
    return generator.integers(256 if spec.dtype == np.uint8 else 2, size=shape).astype(spec.dtype)
