"""gym.make, gym.register and the registry."""

from __future__ import annotations

import copy
import importlib
import inspect
import re
from collections.abc import Iterable
from typing import Any

import gym
from gym.envs import registration

from graphrt.legacy.gym import convention
from graphrt.legacy.gym.api.underscore import is_library_class
from graphrt.legacy.gym.api.wrappers import FrameList
from graphrt.legacy.gym.envs import ids, mujoco
from graphrt.legacy.gym.patching import Fallback, graft

VERSIONED_ID = re.compile(r"^(?:[\w:-]+/)?([\w:.-]+)-v(\d+)$")
_LIMIT_TAG = "wrapper_config.TimeLimit.max_episode_steps"
_MAKE_OPTIONS = ("max_episode_steps", "autoreset", "new_step_api", "disable_env_checker")

_find_spec = registration.spec
_registered_by_user: set[str] = set()


class EnvRegistry(dict[str, Any]):
    """Both the dict that gym 0.26 expects and the object that it was before."""

    @property
    def env_specs(self) -> EnvRegistry:
        return self

    def all(self) -> Iterable[Any]:
        return self.values()

    def register(self, id: str, *args: Any, **kwargs: Any) -> None:
        if registration.current_namespace is not None:
            id = f"{registration.current_namespace}/{id.rpartition('/')[2]}"
        # An id of gym's own may be newer than the script, which then has every right to it.
        if id in self and id in _registered_by_user:
            gym.logger.warn("%s is registered again. The new settings replace the earlier ones.", id)
        self[id] = registration.EnvSpec(id, *args, **kwargs)
        _registered_by_user.add(id)

    def spec(self, id: str) -> Any:
        if id not in self and ":" in id:
            module, _, id = id.partition(":")
            try:
                importlib.import_module(module)
            except ImportError as error:
                raise gym.error.Error(f"Cannot import {module}, which should register {id}: {error}") from error
        if id in self:
            return self[id]
        ids.refuse_if_lost(id)
        versions = [other for other in self if other.rpartition("-v")[0] == id.rpartition("-v")[0] != ""]
        if versions and convention.is_classic():
            raise gym.error.DeprecatedEnv(f"There is no env {id}. Its versions are {', '.join(sorted(versions))}.")
        return _find_spec(id)

    def make(self, id: Any, **kwargs: Any) -> Any:
        found = mujoco.stand_in(id if isinstance(id, registration.EnvSpec) else self.spec(id))
        options = {name: kwargs.pop(name) for name in _MAKE_OPTIONS if name in kwargs and not _env_takes(found, name)}
        new_step_api = options.get("new_step_api", found.new_step_api)
        if new_step_api and convention.is_classic():
            raise gym.error.Error("new_step_api belongs to gym 0.25. Use `graphrt run --gym 0.25`.")
        env = found.make(**kwargs) if convention.is_classic() else _make_0_25(found, kwargs, new_step_api)
        limit = options.get("max_episode_steps") or found.max_episode_steps
        if limit is not None and not found.tags.get("vnc"):
            env = gym.wrappers.TimeLimit(env, limit, new_step_api)
        if options.get("autoreset", found.autoreset):
            env = gym.wrappers.AutoResetWrapper(env, new_step_api=new_step_api)
        return env


def _creator(spec: Any) -> Any:
    if spec.entry_point is None:
        raise gym.error.Error(f"{spec.id} was registered without an entry_point, so it cannot be made.")
    return spec.entry_point if callable(spec.entry_point) else registration.load(spec.entry_point)


def _is_built_in(creator: Any) -> bool:
    return isinstance(creator, type) and is_library_class(creator)


def _env_takes(spec: Any, option: str) -> bool:
    """Before 0.22, make() had no options of its own and passed every keyword to the env."""
    creator = _creator(spec)
    if not convention.is_classic() or _is_built_in(creator):
        return False
    parameters = inspect.signature(creator).parameters
    return option in parameters or any(one.kind is one.VAR_KEYWORD for one in parameters.values())


def _make_0_25(spec: Any, kwargs: dict[str, Any], new_step_api: bool) -> Any:
    creator, mode = _creator(spec), kwargs.get("render_mode", spec.kwargs.get("render_mode"))
    # In 0.25, "rgb_array" meant every frame since the last call, and "single_rgb_array" the latest one.
    has_lists = _is_built_in(creator) and not hasattr(creator, "clone_state")
    if has_lists and str(mode).startswith("single_"):
        kwargs["render_mode"] = mode.removeprefix("single_")
    env = spec.make(**kwargs)
    if has_lists and mode in ("rgb_array", "depth_array", "state_pixels", "ansi"):
        env = FrameList(env)
    env = gym.wrappers.StepAPICompatibility(env, new_step_api)
    return gym.wrappers.OrderEnforcing(env, disable_render_order_enforcing=True) if spec.order_enforce else env


def _another_name_for(field: str) -> property:
    return property(lambda spec: getattr(spec, field), lambda spec, value: setattr(spec, field, value))


def _restore_spec() -> None:
    build = registration.EnvSpec.__init__

    @graft(registration.EnvSpec)
    class EnvSpec:
        trials = 100
        max_episode_seconds = None
        new_step_api = False
        timestep_limit = _another_name_for("max_episode_steps")
        _entry_point = _another_name_for("entry_point")
        _env_name = _another_name_for("name")
        _kwargs = _another_name_for("kwargs")
        tags: Any = Fallback(lambda spec: vars(spec).setdefault("tags", {_LIMIT_TAG: spec.max_episode_steps}))
        __hash__ = object.__hash__
        __eq__ = object.__eq__

        def __init__(
            self: Any, id: str, entry_point: Any = None, *, kwargs: Any = None, tags: Any = None, trials: int = 100,
            max_episode_steps: Any = None, timestep_limit: Any = None, max_episode_seconds: Any = None,
            local_only: bool = False, new_step_api: bool = False, **fields: Any,
        ) -> None:
            tags = dict(tags or {})
            limit = max_episode_steps or timestep_limit or tags.get(_LIMIT_TAG)
            build(self, id, entry_point, kwargs={} if kwargs is None else kwargs, max_episode_steps=limit, **fields)
            self.tags = {**tags, _LIMIT_TAG: limit}
            self.trials, self.max_episode_seconds, self.new_step_api = trials, max_episode_seconds, new_step_api

        def make(self: Any, **kwargs: Any) -> Any:
            """The bare env, without a time limit."""
            used = copy.copy(self)
            used.kwargs = {**self.kwargs, **kwargs}
            env = _creator(self)(**used.kwargs)
            env.unwrapped.spec = used
            return env

        def __repr__(self: Any) -> str:
            return f"EnvSpec({self.id})"


def restore() -> None:
    _restore_spec()
    registry = EnvRegistry(registration.registry)
    registration.registry = gym.envs.registry = registry
    for module in (gym, gym.envs, registration):
        module.make, module.register, module.spec = make, register, spec


# Functions, not bound methods, so that pickling one does not carry the whole registry along.
def make(id: Any, **kwargs: Any) -> Any:
    return registration.registry.make(id, **kwargs)


def register(id: str, *args: Any, **kwargs: Any) -> None:
    registration.registry.register(id, *args, **kwargs)


def spec(id: str) -> Any:
    return registration.registry.spec(id)
