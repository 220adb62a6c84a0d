"""The functions of Lambda layers, which Keras saves as marshalled bytecode."""

from __future__ import annotations

import base64
import marshal
import struct
import sys
from collections.abc import Callable
from typing import Any

from graphrt.errors import ModelError
from graphrt.legacy.saved import old_code, translation

_HEADER_OF_3_11 = 21


def also_old_functions(func_load: Callable[..., object]) -> Callable[..., object]:
    """Lambda layers saved by Python 2.7 and 3.5 to 3.7 are translated to today's bytecode."""

    def load(code: Any, defaults: Any = None, closure: Any = None, globs: Any = None) -> object:
        if isinstance(code, tuple | list):
            code, defaults, closure = code
        try:
            # Keras wrote the bytes as they were before 2.1.
            content = _current(code.encode("raw_unicode_escape") if "\0" in code else base64.b64decode(code))
        except (AttributeError, LookupError, SyntaxError, TypeError, ValueError, struct.error) as error:
            raise ModelError(
                f"A Lambda layer in this model holds bytecode that cannot be translated ({error}). "
                "Build the model in code and call model.load_weights() on the same file."
            ) from None
        return func_load(base64.b64encode(content).decode(), defaults and tuple(defaults), closure, globs)

    return load


def _current(content: bytes) -> bytes:
    code = old_code.from_marshal(content)
    if code is not None:
        return marshal.dumps(translation.translate(code))
    if (content[_HEADER_OF_3_11] & 0x7F == ord("s")) != (sys.version_info >= (3, 11)):
        raise ValueError("it is from Python 3.8 or later, but not from this Python")
    return content
