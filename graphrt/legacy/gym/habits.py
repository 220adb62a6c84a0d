"""Arguments that other releases from 0.9 to 0.21 took. Each is an error in 0.15.7, unless its docstring says more."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType

import gym
from gym.envs.registration import EnvSpec

from graphrt._patching.patches import patch

_LIMIT_TAG = "wrapper_config.TimeLimit.max_episode_steps"
_RENAMED_IN_SPEC = {"timestep_limit": "max_episode_steps", "_entry_point": "entry_point"}
Step = tuple[object, float, bool, dict[str, object]]


def restore(gym: ModuleType) -> None:
    patch(EnvSpec, "__init__", wrap=_with_every_spelling_of_the_limit)
    for old, new in _RENAMED_IN_SPEC.items():
        patch(EnvSpec, old, _another_name_for(new), why=f"The name of {new} until gym 0.14.")
    patch(EnvSpec, "trials", 100, why="Specs had it until gym 0.12.")
    patch(gym.Wrapper, "render", wrap=closing_on_request)
    # Scripts use gym.wrappers without importing it, which worked in most releases.
    wrappers = importlib.import_module("gym.wrappers")
    if hasattr(wrappers, "RescaleAction"):  # A project's own 0.15 may be from before these.
        patch(wrappers.RescaleAction, "__init__", wrap=_with_named_bounds)
        patch(wrappers.AtariPreprocessing, "__init__", wrap=_with_newaxis)
        patch(wrappers.RecordEpisodeStatistics, "__new__", staticmethod(_statistics), why=str(_statistics.__doc__))
    patch(gym.vector.VectorEnv, "is_vector_env", True, why="The wrappers of gym 0.19 and later ask.")
    patch(gym.vector.SyncVectorEnv, "step_wait", wrap=_stepping_with_last_observation)
    patch(gym.vector.async_vector_env, "CloudpickleWrapper", wrap=_making_with_last_observation)


def _with_every_spelling_of_the_limit(build: Callable[..., None]) -> Callable[..., None]:
    """Until gym 0.12, timestep_limit or a tag set the time limit. 0.15.7 drops the tag, and the episode never ends."""

    def __init__(
        spec: EnvSpec, *args: object, timestep_limit: int | None = None, trials: int = 100, local_only: bool = False,
        tags: dict[str, object] | None = None, **kwargs: object,
    ) -> None:
        if limit := kwargs.get("max_episode_steps") or timestep_limit or (tags or {}).get(_LIMIT_TAG):
            kwargs["max_episode_steps"] = limit
        build(spec, *args, **kwargs, **({} if tags is None else {"tags": tags}))
        spec.trials = trials

    return __init__


def _another_name_for(field: str) -> property:
    return property(lambda spec: getattr(spec, field), lambda spec, value: setattr(spec, field, value))


def closing_on_request(render: Callable[..., object]) -> Callable[..., object]:
    """Until gym 0.9.5, render(close=True) closed the window."""

    def render_or_close(env: gym.Env, *args: object, close: bool = False, **kwargs: object) -> object:
        if not close:
            return render(env, *args, **kwargs)
        if isinstance(env, gym.Wrapper):
            return env.env.render(*args, close=True)
        if getattr(env, "viewer", None) is not None:
            env.viewer.close()
            env.viewer = None
        return None

    return render_or_close


def _with_named_bounds(build: Callable[..., None]) -> Callable[..., None]:
    """RescaleAction's a and b became min_action and max_action."""
    names = {"min_action": "a", "max_action": "b"}
    return lambda *args, **kwargs: build(*args, **{names.get(name, name): value for name, value in kwargs.items()})


def _with_newaxis(build: Callable[..., None]) -> Callable[..., None]:
    """From gym 0.17, AtariPreprocessing can give a grey picture one channel."""

    def __init__(wrapper: gym.Wrapper, *args: object, grayscale_newaxis: bool = False, **kwargs: object) -> None:
        build(wrapper, *args, **kwargs)
        if grayscale_newaxis and wrapper.grayscale_obs:
            flat = wrapper.observation_space
            wrapper.observation_space = gym.spaces.Box(flat.low[..., None], flat.high[..., None], dtype=flat.dtype)
            wrapper._get_obs = functools.partial(_with_one_channel, wrapper)

    return __init__


def _with_one_channel(wrapper: gym.Wrapper) -> object:
    return type(wrapper)._get_obs(wrapper)[..., None]


def _statistics(cls: type, env: gym.Env | None = None, *args: object, **kwargs: object) -> object:
    """From gym 0.20, RecordEpisodeStatistics takes a vector env."""
    if cls is gym.wrappers.RecordEpisodeStatistics and getattr(env, "is_vector_env", False):
        return importlib.import_module("gym.wrappers.vector_statistics").RecordEpisodeStatistics(env, *args, **kwargs)
    return object.__new__(cls)


class _KeepsLastObservation(gym.Wrapper):
    def __init__(self, env: gym.Env) -> None:
        self.env, self.observation_space = env, env.observation_space

    def step(self, action: object) -> Step:
        observation, reward, done, info = self.env.step(action)
        return observation, reward, done, {**info, "terminal_observation": observation} if done else info


def _stepping_with_last_observation(step_wait: Callable[..., object]) -> Callable[..., object]:
    """From gym 0.19, the info of a vector env holds the observation that the reset replaced."""

    def step(vector: gym.vector.SyncVectorEnv) -> object:
        envs = vector.envs
        vector.envs = list(map(_KeepsLastObservation, envs))
        try:
            return step_wait(vector)
        finally:
            vector.envs = envs

    return step


def _making_with_last_observation(carrier: Callable[..., Callable[[], gym.Env]]) -> Callable[..., object]:
    """From gym 0.19, the info of a vector env holds the observation that the reset replaced."""
    return lambda make: carrier(functools.partial(_make_keeping_last_observation, carrier(make)))


def _make_keeping_last_observation(make: Callable[[], gym.Env]) -> gym.Env:
    return _KeepsLastObservation(make())


def reraise(prefix: str | None = None, suffix: str | None = None) -> None:
    """Raise again the exception being handled, with more words around its message."""
    error = sys.exc_info()[1]
    raise gym.error.Error("\n\n".join(str(part) for part in (prefix, error, suffix) if part)) from error


def undo_logger_setup() -> None:
    """gym 0.9 added a handler to the root logger, and this took it off. 0.15 adds none, so that holds already."""
