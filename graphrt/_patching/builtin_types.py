"""Sets attributes on types written in C, which Python refuses to do.

The alternative, handing out subclasses, would leak graphrt into users' pickles.
"""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from typing import Any

from graphrt.errors import GraphrtError

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
# tp_flags follows the object header, the size field and 18 pointer-sized fields.
_FLAGS_OFFSET = object.__basicsize__ + 19 * ctypes.sizeof(ctypes.c_void_p)


def extend(cls: type, attributes: Mapping[str, Any]) -> None:
    """setattr(cls, name, value) for each item. Python itself updates the operator slots, of subclasses too."""
    flags = ctypes.c_ulong.from_address(id(cls) + _FLAGS_OFFSET)
    if flags.value != cls.__flags__:
        raise GraphrtError(f"Cannot restore the old behaviour of {cls.__name__} on this Python. Use CPython.")
    immutable = flags.value & _IMMUTABLE
    flags.value &= ~_IMMUTABLE
    try:
        for name, value in attributes.items():
            setattr(cls, name, value)
    finally:
        flags.value |= immutable
