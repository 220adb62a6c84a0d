"""Counts the steps of gym and gymnasium envs, and the envs that are made and never closed. Imports neither."""

from __future__ import annotations

import functools
import inspect
import sys
import weakref
from collections import Counter
from collections.abc import Callable
from typing import Any

import wrapt

from graphrt._frames import SourceLine, is_library_frame

steps = 0
unclosed: Counter[SourceLine] = Counter()
_open: dict[int, tuple[weakref.ref, SourceLine]] = {}


def install() -> None:
    for package in ("gym", "gymnasium"):
        wrapt.register_post_import_hook(_cover_package, package)


def _cover_package(package: Any) -> None:
    env = getattr(package, "Env", None)
    if not inspect.isclass(env):
        return  # A file of the user's that happens to be called gym.py.
    not_base_envs = (package.Wrapper, getattr(getattr(package, "vector", None), "VectorEnv", package.Wrapper))
    previous = vars(env).get("__init_subclass__")

    def on_subclass(cls: Any, **kwargs: Any) -> None:
        (previous.__get__(None, cls) if previous else super(env, cls).__init_subclass__)(**kwargs)
        cover(cls)

    def cover(cls: Any) -> None:
        if issubclass(cls, not_base_envs):
            return
        for name, wrap in (("__init__", _counting_init), ("step", _counting_step), ("close", _counting_close)):
            method = vars(cls).get(name)
            if inspect.isfunction(method) and not hasattr(method, "_graphrt_counts"):
                wrapper = functools.wraps(method)(wrap(method))
                wrapper._graphrt_counts = True  # type: ignore[attr-defined]
                setattr(cls, name, wrapper)
        for subclass in type.__subclasses__(cls):
            cover(subclass)

    cover(env)
    env.__init_subclass__ = classmethod(on_subclass)


# cloudpickle copies these wrappers along with a script's env class. They name only functions, which it pickles by
# reference. An env may step another inside its own step: that is a constant factor, and changes no trend.
def _counting_init(method: Callable) -> Callable:
    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        method(self, *args, **kwargs)
        note_made(self)

    return __init__


def _counting_step(method: Callable) -> Callable:
    def step(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        note_step()
        return method(self, *args, **kwargs)

    return step


def _counting_close(method: Callable) -> Callable:
    def close(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        note_closed(self)
        return method(self, *args, **kwargs)

    return close


def note_step() -> None:
    global steps
    steps += 1


def note_made(env: Any) -> None:
    key = id(env)
    frame = sys._getframe(2)
    while frame.f_back is not None and (
        is_library_frame(frame) or str(frame.f_globals.get("__name__")).partition(".")[0] in ("gym", "gymnasium")
    ):
        frame = frame.f_back
    note_closed(env)  # A base class's __init__ has been here, with its subclass as the caller.
    line = SourceLine(frame.f_code.co_filename, frame.f_lineno)
    # An env that is collected without close() stays in the count.
    _open[key] = weakref.ref(env, lambda _, forget=_open.pop: forget(key, None)), line  # type: ignore[misc]
    unclosed[line] += 1


def note_closed(env: Any) -> None:
    known = _open.pop(id(env), None)
    if known is not None:
        unclosed[known[1]] -= 1
