"""Regular expressions as Python 2 read them."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from graphrt.legacy.python2.runtime.strings import as_text

METHODS = frozenset({"findall", "finditer", "match", "search", "split", "sub", "subn"})
_NO_ESCAPE = "ceghijklmopqyzCEFGHIJKLMNOPQRTVXY"
_ESCAPE = re.compile(r"(?s)\\(.)")

Pattern = re.Pattern[str]


@functools.lru_cache(maxsize=512)
def compile(pattern: str | bytes | Pattern, flags: int = 0) -> Pattern:
    """\\w and its kin were ASCII unless the pattern asked for Unicode, and an unknown escape stood for its letter."""
    if isinstance(pattern, re.Pattern):
        return pattern
    text = as_text(pattern)
    for letters in re.findall(r"(?<!\\)\(\?([iLmsux]+)\)", text):  # These could stand anywhere.
        text = text.replace(f"(?{letters})", "")
        for letter in letters.upper():
            flags |= getattr(re, letter)
    text = _ESCAPE.sub(lambda escape: escape[1] if escape[1] in _NO_ESCAPE else escape[0], text)
    return re.compile(text, flags & ~re.LOCALE | (0 if flags & re.UNICODE else re.ASCII))


def method(pattern: Pattern, name: str) -> Callable[..., Any]:
    if name in ("split", "sub", "subn"):
        return functools.partial(globals()[name], pattern)
    return lambda string, *rest, **keywords: getattr(pattern, name)(as_text(string), *rest, **keywords)


def _searching(name: str) -> Callable[..., Any]:
    return lambda pattern, string, flags=0: getattr(compile(pattern, flags), name)(as_text(string))


findall, finditer, match, search = map(_searching, ("findall", "finditer", "match", "search"))


def escape(pattern: str | bytes) -> str:
    return re.sub(r"([^A-Za-z0-9\x80-\U0010ffff])", r"\\\1", as_text(pattern))


def split(pattern: Any, string: str | bytes, maxsplit: int = 0, flags: int = 0) -> list[Any]:
    """An empty match did not split."""
    pattern, text = compile(pattern, flags), as_text(string)
    if not _may_match_nothing(pattern):
        return pattern.split(text, maxsplit)
    parts: list[Any] = []
    start = 0
    for found in [found for found in pattern.finditer(text) if found[0]][:maxsplit or None]:
        parts += [text[start:found.start()], *found.groups()]
        start = found.end()
    return [*parts, text[start:]]


def sub(pattern: Any, repl: Any, string: str | bytes, count: int = 0, flags: int = 0) -> str:
    return subn(pattern, repl, string, count, flags)[0]


def subn(pattern: Any, repl: Any, string: str | bytes, count: int = 0, flags: int = 0) -> tuple[str, int]:
    """An empty match right after another was not replaced."""
    pattern, text = compile(pattern, flags), as_text(string)
    replacement = (lambda found: as_text(repl(found))) if callable(repl) else _template(as_text(repl))
    if not _may_match_nothing(pattern):
        return pattern.subn(replacement, text, count)
    parts: list[str] = []
    start = 0
    for found in pattern.finditer(text):
        if count and len(parts) >= count:
            break
        if found[0] or found.start() > start or not parts:
            new = replacement(found) if callable(replacement) else found.expand(replacement)
            parts.append(text[start:found.start()] + new)
            start = found.end()
    return "".join(parts) + text[start:], len(parts)


@functools.lru_cache(maxsize=512)
def _template(text: str) -> str:
    """An unknown escape stayed as it was."""
    return _ESCAPE.sub(lambda found: "\\" * (found[1].isalpha() and found[1] not in "abfgnrtv") + found[0], text)


@functools.lru_cache(maxsize=512)
def _may_match_nothing(pattern: Pattern) -> bool:
    return bool(pattern.match("") or re.search(r"\(\?<?[=!]|\\[bB]", pattern.pattern))
