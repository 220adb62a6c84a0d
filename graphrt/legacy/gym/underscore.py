"""Up to gym 0.9.5, envs and wrappers overrode _step, _reset and so on, and the public methods called those."""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature
from types import CodeType, ModuleType

import gym

from graphrt._patching.patches import patch
from graphrt.legacy.gym import habits

_CENTRAL = ("step", "reset", "observation", "reward", "action")
_OTHER = ("seed", "render", "close", "reverse_action")
_WHY = "Up to gym 0.9.5, the methods had an underscore."


def restore(gym: ModuleType) -> None:
    patch(gym.Env, "__init_subclass__", classmethod(_on_new_class), why=_WHY)
    for cls in dict.fromkeys(_descendants(gym.Env)):
        _offer(cls)
    for name in ("close", "render"):
        patch(gym.Env, f"_{name}", lambda env, *args, **kwargs: None, why=_WHY)


def _descendants(cls: type) -> list[type]:
    children: list[type] = cls.__subclasses__()
    return [one for child in children for one in (child, *_descendants(child))]


def _on_new_class(cls: type, **kwargs: object) -> None:
    super(gym.Env, cls).__init_subclass__(**kwargs)
    if not _is_library_class(cls):
        _connect(cls)
        return
    if "render" in vars(cls) and not issubclass(cls, gym.Wrapper):
        patch(cls, "render", wrap=habits.closing_on_request)
    _offer(cls)


def _is_library_class(cls: type) -> bool:
    return cls.__module__.startswith(("gym.", "graphrt.legacy.gym."))


def _connect(cls: type) -> None:
    """Make the public methods of a user's class call its underscore methods, where that is what they are for."""
    hooks = {name for name in _CENTRAL + _OTHER if _is_hook(cls, name)}
    # Beside a public step and reset, a _render or a _seed is a private method that gym never called.
    if not hooks.intersection(_CENTRAL) and any(_overrides(cls, name) for name in _CENTRAL):
        return
    methods = {name: _calling(f"_{name}") for name in hooks - {"render", "close"}}
    if "render" in hooks:
        methods["render"] = _render
    if hooks & {"render", "close"} and not _overrides(cls, "close"):
        methods["close"] = _close
    for name, method in methods.items():
        patch(cls, name, method, why=_WHY)
    if methods:
        _keep_gym_out(cls)


def _offer(cls: type) -> None:
    """Give one of gym's classes the underscore methods that an old subclass reaches through super()."""
    for name in _CENTRAL + _OTHER:
        if name in vars(cls) and f"_{name}" not in vars(cls):
            patch(cls, f"_{name}", _calling_own(cls, name), why=_WHY)
    _keep_gym_out(cls)


def _keep_gym_out(cls: type) -> None:
    """gym.make has a rougher way of its own, for any env with a _step and a _reset."""
    if not hasattr(cls, "_gym_disable_underscore_compat"):
        patch(cls, "_gym_disable_underscore_compat", True, why=_WHY)


def _owner(cls: type, name: str) -> type | None:
    return next((base for base in cls.__mro__ if name in vars(base)), None)


def _overrides(cls: type, name: str) -> bool:
    owner = _owner(cls, name)
    return owner is not None and not _is_library_class(owner) and not _is_ours(vars(owner)[name])


def _is_ours(method: Callable[..., object]) -> bool:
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


def _takes_close(method: Callable[..., object]) -> bool:
    return any(one.name == "close" or one.kind is one.VAR_KEYWORD for one in signature(method).parameters.values())


def _is_helper(cls: type, private: str) -> bool:
    """Whether one of the public methods that the user wrote calls it."""
    public = (getattr(cls, name) for name in _CENTRAL + _OTHER if _overrides(cls, name))
    return any(_mentions(method.__code__, private) for method in public if hasattr(method, "__code__"))


def _mentions(code: CodeType, name: str) -> bool:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return name in code.co_names or any(_mentions(inner, name) for inner in nested)


def _calling(private: str) -> Callable[..., object]:
    def method(self: gym.Env, *args: object, **kwargs: object) -> object:
        return getattr(self, private)(*args, **kwargs)

    return method


def _calling_own(cls: type, name: str) -> Callable[..., object]:
    def method(self: gym.Env, *args: object, **kwargs: object) -> object:
        return getattr(cls, name)(self, *args, **kwargs)

    return method


def _render(self: gym.Env, mode: str = "human", close: bool = False) -> object:
    return self._render(mode=mode, close=close)


def _close(self: gym.Env) -> object:
    if type(self).render is _render and self.unwrapped is self:
        self._render(mode="human", close=True)
    return self._close()
