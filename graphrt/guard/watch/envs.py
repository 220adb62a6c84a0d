"""Counts the steps of gym and gymnasium envs, and the envs that are made and never closed. Imports neither."""

from __future__ import annotations

import inspect
import sys
import weakref
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

from graphrt._frames import SourceLine, is_library_frame
from graphrt._patching import hooks
from graphrt._patching.patches import patch

_PACKAGES = ("gym", "gymnasium")
_WHY = "--watch counts the steps of envs, and the envs that are never closed."

steps = 0
unclosed: Counter[SourceLine] = Counter()
_open: dict[int, tuple[weakref.ref, SourceLine]] = {}


def install() -> None:
    for package in _PACKAGES:
        hooks.after_import(package, _cover_package)


def _cover_package(package: Any) -> None:
    env: Any = getattr(package, "Env", None)
    if not hasattr(env, "__mro__"):
        return  # A file of the user's that happens to be called gym.py.
    not_base_envs = (package.Wrapper, getattr(getattr(package, "vector", None), "VectorEnv", package.Wrapper))
    previous = vars(env).get("__new__")

    def __new__(cls: type, /, *args: Any, **kwargs: Any) -> Any:
        make = previous.__func__ if previous else super(env, cls).__new__
        made = make(cls) if make is object.__new__ else make(cls, *args, **kwargs)
        if not issubclass(cls, not_base_envs):
            # Only now is the class in its final form; decorators and compatibility layers replace methods.
            _wrap(cls, "step", _counting_step)
            _wrap(cls, "close", _counting_close)
            _note_made(made, sys._getframe(1))
        return made

    patch(env, "__new__", staticmethod(__new__), why=_WHY)


def _wrap(cls: type, name: str, wrap: Callable[[Callable], Callable]) -> None:
    owner = next((base for base in cls.__mro__ if name in vars(base)), cls)
    method = vars(owner).get(name)
    if inspect.isfunction(method) and method.__code__.co_filename != __file__:
        patch(owner, name, wrap=wrap, why=_WHY)


# cloudpickle copies these wrappers along with a script's env class. They name only functions, which it pickles by
# reference. An env may step another inside its own step: that is a constant factor, and changes no trend.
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


def _note_made(env: Any, frame: FrameType) -> None:
    if _package(frame) in ("copy", "copyreg"):
        return  # Planners copy an env for every rollout, and nobody closes a copy.
    while frame.f_back is not None and (is_library_frame(frame) or _package(frame) in _PACKAGES):
        frame = frame.f_back
    key = id(env)
    line = SourceLine(frame.f_code.co_filename, frame.f_lineno)
    # An env that is collected without close() stays in the count.
    _open[key] = weakref.ref(env, lambda _, forget=_open.pop: forget(key, None)), line  # type: ignore[misc]
    unclosed[line] += 1


def note_closed(env: Any) -> None:
    known = _open.pop(id(env), None)
    if known is not None:
        unclosed[known[1]] -= 1


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
