"""Regular expressions that Python 3.11 began to refuse."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any


def with_flags_anywhere(compile_pattern: Callable[[Any, int], object]) -> Callable[[Any, int], object]:
    """A flag such as (?i) could stand anywhere in a pattern."""

    def compile_or_move_flags(pattern: Any, flags: int) -> object:
        try:
            return compile_pattern(pattern, flags)
        except re.error as error:
            if "global flags not at the start" not in error.msg or error.pos is None:
                raise
            start = error.pos
        end = pattern.index(")" if isinstance(pattern, str) else b")", start) + 1
        return compile_or_move_flags(pattern[start:end] + pattern[:start] + pattern[end:], flags)

    return compile_or_move_flags
