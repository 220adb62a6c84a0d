"""Sets attributes on types written in C, which Python refuses to do.

The alternative, handing out subclasses, would leak graphrt into users' pickles.
"""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator

from graphrt.errors import GraphrtError

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
# tp_flags follows the object header, the size field and 18 pointer-sized fields.
_FLAGS_OFFSET = object.__basicsize__ + 19 * ctypes.sizeof(ctypes.c_void_p)


@contextlib.contextmanager
def unlocked(owner: object) -> Iterator[None]:
    """Lets setattr work on `owner`. Python itself then updates the operator slots, of subclasses too."""
    if not isinstance(owner, type) or not owner.__flags__ & _IMMUTABLE:
        yield
        return
    flags = ctypes.c_ulong.from_address(id(owner) + _FLAGS_OFFSET)
    if flags.value != owner.__flags__:
        raise GraphrtError(f"Cannot restore the old behaviour of {owner.__name__} on this Python. Use CPython.")
    flags.value &= ~_IMMUTABLE
    try:
        yield
    finally:
        flags.value |= _IMMUTABLE
