"""Up to gym 0.9.5, envs and wrappers overrode _step, _reset and so on, and the public methods called those."""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature
from types import CodeType
from typing import Any

_CENTRAL = ("step", "reset", "observation", "reward", "action")
_OTHER = ("seed", "render", "close", "reverse_action")


def is_library_class(cls: type) -> bool:
    return cls.__module__.startswith(("gym.", "graphrt.legacy.gym."))


def connect(cls: type) -> None:
    """Make the public methods of a user's class call its underscore methods, where that is what they are for."""
    hooks = {name for name in _CENTRAL + _OTHER if _is_hook(cls, name)}
    # Beside a public step and reset, a _render or a _seed is a private method that gym never called.
    if not hooks.intersection(_CENTRAL) and any(_overrides(cls, name) for name in _CENTRAL):
        return
    for name in hooks - {"render", "close"}:
        setattr(cls, name, _calling(f"_{name}"))
    if "render" in hooks:
        cls.render = _render  # type: ignore[attr-defined]
    if hooks & {"render", "close"} and not _overrides(cls, "close"):
        cls.close = _close  # type: ignore[attr-defined]


def offer(cls: Any) -> None:
    """Give one of gym's classes the underscore methods that an old subclass reaches through super()."""
    for name in _CENTRAL + _OTHER:
        if name in vars(cls) and f"_{name}" not in vars(cls):
            setattr(cls, f"_{name}", _calling_own(cls, name))


def _owner(cls: type, name: str) -> type | None:
    return next((base for base in cls.__mro__ if name in vars(base)), None)


def _overrides(cls: type, name: str) -> bool:
    owner = _owner(cls, name)
    return owner is not None and not is_library_class(owner) and not _is_ours(vars(owner)[name])


def _is_ours(method: Any) -> bool:
    return getattr(method, "__module__", None) == __name__


def _is_hook(cls: type, name: str) -> bool:
    private = f"_{name}"
    inherited = _owner(cls, name)
    if inherited is None or _overrides(cls, name) or not _overrides(cls, private):
        return False
    method = getattr(cls, private)
    if not callable(method) or (name == "render" and not _takes_close(method)):
        return False
    # gym.Env's own methods do nothing, so the underscore one is all there is. Elsewhere it may be a helper.
    return inherited.__name__ == "Env" or not _is_helper(cls, private)


def _takes_close(method: Any) -> bool:
    return any(one.name == "close" or one.kind is one.VAR_KEYWORD for one in signature(method).parameters.values())


def _is_helper(cls: type, private: str) -> bool:
    """Whether one of the public methods that the user wrote calls it."""
    public = (getattr(cls, name) for name in _CENTRAL + _OTHER if _overrides(cls, name))
    return any(_mentions(method.__code__, private) for method in public if hasattr(method, "__code__"))


def _mentions(code: CodeType, name: str) -> bool:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return name in code.co_names or any(_mentions(inner, name) for inner in nested)


def _calling(private: str) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(self, private)(*args, **kwargs)

    return method


def _calling_own(cls: Any, name: str) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(cls, name)(self, *args, **kwargs)

    return method


def _render(self: Any, mode: str = "human", close: bool = False) -> Any:
    return self._render(mode=mode, close=close)


def _close(self: Any) -> Any:
    if type(self).render is _render and self.unwrapped is self:
        self._render(mode="human", close=True)
    return self._close()
