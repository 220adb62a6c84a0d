"""Memory for large weights."""

from __future__ import annotations

import ctypes
import mmap
import platform

import numpy as np

_ALIGNMENT = 64  # TensorFlow copies a fed array that starts anywhere else.
_LARGE_BYTES = 1 << 20


def on_own_pages(value: np.ndarray) -> np.ndarray:
    """A copy that TensorFlow reads in place, and whose memory goes back to the system, not to malloc, with it."""
    pages = mmap.mmap(-1, max(value.nbytes, 1), access=mmap.ACCESS_COPY)
    copy = np.frombuffer(pages, value.dtype, value.size).reshape(value.shape)
    copy[...] = value
    return copy


def aligned(value: np.ndarray) -> np.ndarray:
    is_in_place = value.flags.c_contiguous and not value.ctypes.data % _ALIGNMENT
    return value if is_in_place or value.nbytes < mmap.PAGESIZE else on_own_pages(value)


def off_the_heap(value: np.ndarray) -> np.ndarray:
    return on_own_pages(value) if value.nbytes >= _LARGE_BYTES and value.dtype.kind == "f" else value


def trim_heap() -> None:
    """glibc keeps what reading a large file freed, if anything newer lies above it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
