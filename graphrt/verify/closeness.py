"""How far two values are apart, in units that suit a tensor of any scale."""

from __future__ import annotations

import math

import numpy as np

TOLERANCE = 1e-4


def errors(old: np.ndarray, new: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """For each element, the gap relative to its size plus the tensor's typical size. Shapes must match.

    With `start`, a variable's value before the step, the gap is relative to the update.
    """
    if old.dtype.kind not in "fc":
        return np.where(old == new, 0.0, math.inf)
    precision = max(np.finfo(old.dtype).eps, np.finfo(np.float32).eps)
    flushed = 2 * float(np.finfo(np.result_type(old.dtype, np.float32)).tiny)  # Some threads make these zero.
    wide = np.result_type(old.dtype, np.float64)
    old, new = old.astype(wide), new.astype(wide)
    with np.errstate(all="ignore"):
        size = np.abs(old if start is None else old - start)
        sizes = size[np.isfinite(size) & (size > 0)]
        typical = np.median(sizes) if sizes.size else precision / TOLERANCE
        gap = np.maximum(np.abs(old - new) - 4 * precision * np.abs(old) - flushed, 0)
        relative = gap / (size + typical)
    same = (old == new) | (np.isnan(old) & np.isnan(new))
    return np.where(same, 0.0, np.where(np.isfinite(relative), relative, math.inf))


def distance(old: np.ndarray, new: np.ndarray, start: np.ndarray | None = None) -> float:
    if old.shape != new.shape or old.dtype != new.dtype:
        return math.inf
    return 0.0 if np.array_equal(old, new) else float(errors(old, new, start).max(initial=0))


def describe(old: np.ndarray, new: np.ndarray, start: np.ndarray | None = None) -> tuple[str, str, str]:
    """Where the two are furthest apart, and both values there."""
    if old.shape != new.shape or old.dtype != new.dtype:
        return "", *(f"{value.dtype.name}{list(value.shape)} {_show(value)}" for value in (old, new))  # type: ignore[return-value]
    if not old.ndim:
        return "", _show(old), _show(new)
    apart = errors(old, new, start)
    place = np.unravel_index(apart.argmax(), old.shape)
    where = f" at {[int(index) for index in place]} ({int((apart > TOLERANCE).sum())} of {old.size} values differ)"
    return where, _show(np.asarray(old[place])), _show(np.asarray(new[place]))


def _show(value: np.ndarray) -> str:
    text = np.array2string(value.ravel(), threshold=6, edgeitems=3) if value.ndim else str(value[()])
    return text if len(text) <= 200 else text[:200] + "..."
