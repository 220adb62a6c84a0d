"""TensorFlow's own threads take a denormal number for zero. A run on the caller's thread must do so too.

Otherwise its results depend on the thread, and arithmetic on such numbers (Adam's moments of a dead unit) is slow.
"""

from __future__ import annotations

import ctypes
import functools
import platform
from collections.abc import Callable
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")
# Where glibc's femode_t has the control register, and that register's flush-to-zero bits.
_FLUSH_BITS = {"x86_64": (1, 0x8040), "aarch64": (0, 1 << 24)}


class Switch(NamedTuple):
    """Each acts on the calling thread."""

    flush: Callable[[], object]
    restore: Callable[[], object]


@functools.cache
def switch() -> Switch | None:
    """None on a system where this cannot be done."""
    try:
        word, bits = _FLUSH_BITS[platform.machine()]
        library = ctypes.PyDLL("libm.so.6")
        usual, flushing = (ctypes.c_uint32 * 2)(), (ctypes.c_uint32 * 2)()
        library.fegetmode(usual)
        library.fegetmode(flushing)
    except (KeyError, OSError, AttributeError):
        return None
    flushing[word] |= bits
    return Switch(functools.partial(library.fesetmode, flushing), functools.partial(library.fesetmode, usual))


def flushing(function: Callable[..., Result], *args: object, **kwargs: object) -> Result:
    """Only where there is a switch."""
    flush, restore = switch()  # type: ignore[misc]
    try:
        flush()
        return function(*args, **kwargs)
    finally:
        restore()
