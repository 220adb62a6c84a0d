"""open() with the mode "U", which Python 3.11 removed."""

from __future__ import annotations

from collections.abc import Callable
from typing import IO, Any


class Open:
    """open() takes the mode "U" again, which asked for what it does anyway."""

    # An object rather than a function, which would become a method when a class keeps it.
    __name__ = "open"
    __module__ = "builtins"

    def __init__(self, real: Callable[..., IO[Any]]) -> None:
        self.__wrapped__ = real

    def __call__(self, file: object, mode: str = "r", *arguments: object, **keywords: object) -> IO[Any]:
        if isinstance(mode, str) and "U" in mode and not set(mode) & set("wax+"):
            mode = "r" + mode.replace("U", "").replace("r", "")
        return self.__wrapped__(file, mode, *arguments, **keywords)

    def __reduce__(self) -> str:
        return "open"
