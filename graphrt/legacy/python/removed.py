"""Functions that the standard library removed, or made stricter."""

from __future__ import annotations

import html
import inspect
import json
import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

# CPU time on Unix, wall time on Windows.
clock = time.perf_counter if os.name == "nt" else time.process_time


class ArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def getargspec(func: Any) -> ArgSpec:
    # 3.7 refused annotations, which the libraries that old code inspects have gained since.
    return ArgSpec(*inspect.getfullargspec(func)[:4])


def formatargspec(
    args: Sequence[str], varargs: str | None = None, varkw: str | None = None, defaults: Sequence[object] | None = None,
    kwonlyargs: Sequence[str] = (), kwonlydefaults: dict[str, object] | None = None, annotations: object = None,
    formatvalue: Callable[[object], str] = lambda value: f"={value!r}",
) -> str:
    given = dict(zip(reversed(args), reversed(defaults or ()), strict=False)) | (kwonlydefaults or {})
    star = [f"*{varargs or ''}"] if varargs or kwonlyargs else []
    names = [*args, *star, *kwonlyargs, *([f"**{varkw}"] if varkw else [])]
    return f"({', '.join(name + (formatvalue(given[name]) if name in given else '') for name in names)})"


def factorial(x: Any) -> int:
    return math.factorial(int(x) if isinstance(x, float) and x.is_integer() else x)


def unescape(self: object, s: str) -> str:
    return html.unescape(s)


def escape(s: str, quote: bool = False) -> str:
    escaped = s.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return escaped.replace('"', "&quot;") if quote else escaped


def gcd(a: Any, b: Any) -> Any:
    """Unlike math.gcd, takes fractions and floats, and has the sign of b."""
    return gcd(b, a % b) if b else a


def load(fp: Any, *, encoding: str | None = None, **kwargs: Any) -> Any:
    return json.load(fp, **kwargs)


def loads(s: Any, *, encoding: str | None = None, **kwargs: Any) -> Any:
    return json.loads(s, **kwargs)
