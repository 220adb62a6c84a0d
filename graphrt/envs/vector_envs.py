"""The wrappers for vector envs. Each subclasses the wrapper class of the env's own library."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Mapping
from typing import Any

from graphrt.envs import spaces
from graphrt.envs.options import Options
from graphrt.envs.vector_core import VectorCore


def wrap_vector(env: Any, encoder: Any, options: Options) -> Any:
    library = spaces.library_of(env.observation_space)
    if library.__name__ == "gym":
        from graphrt.envs.gym_env import repair_gym

        repair_gym()
    if not hasattr(env, "single_observation_space"):
        core = VectorCore(env.num_envs, env.observation_space, env.action_space, encoder, options, "SameStep")
        modules = (sys.modules.get(parent.__module__) for parent in type(env).__mro__ if parent.__name__ == "VecEnv")
        base = next(
            (vars(module)["VecEnvWrapper"] for module in modules if hasattr(module, "VecEnvWrapper")), _PlainBase
        )
        return _on_base(_VecEnvFace, base)(env, core)
    module = next(
        (sys.modules[parent.__module__] for parent in type(env).__mro__ if parent.__name__ == "VectorEnv"),
        library.vector,
    )
    mode = _autoreset_mode(env, library)
    core = VectorCore(
        env.num_envs,
        env.single_observation_space,
        env.single_action_space,
        encoder,
        options,
        getattr(mode, "value", mode),
    )
    if hasattr(module, "VectorWrapper"):
        wrapper = _on_base(_Face, module.VectorWrapper)(env, core)
    else:  # gym's, and gymnasium's before 1.0. The oldest have no wrapper class.
        base = getattr(module, "VectorEnvWrapper", None) or _on_base(_Forwarding, module.VectorEnv)
        wrapper = _on_base(_TwoPhaseFace, base)(env, core)
    with contextlib.suppress(AttributeError):  # gymnasium 0.29 lets no wrapper have its own.
        wrapper.metadata = {**env.metadata, **({"autoreset_mode": mode} if hasattr(mode, "value") else {})}
    wrapper.single_observation_space = core.space
    wrapper.observation_space = library.vector.utils.batch_space(core.space, env.num_envs)
    return wrapper


def _autoreset_mode(env: Any, library: Any) -> Any:
    if not hasattr(library.vector, "VectorWrapper"):
        return "SameStep"
    # The metadata is often a class's dict, in which each new env overwrites the mode of all earlier ones.
    return getattr(env.unwrapped, "autoreset_mode", None) or env.metadata.get("autoreset_mode", "NextStep")


@functools.cache
def _on_base(face: type, base: type) -> Any:
    return type("LatentVectorEnv", (face, base), {"__module__": __name__})


class _Face:
    env: Any

    def __init__(self, env: Any, core: VectorCore) -> None:
        super().__init__(env)  # type: ignore[call-arg]
        self._core, self.decisions = core, core.decisions

    def reset(self, **kwargs: Any) -> Any:
        return self._reset(self.env.reset, kwargs)

    def _reset(self, reset: Any, kwargs: dict[str, Any]) -> Any:
        mask = (kwargs.get("options") or {}).get("reset_mask")  # Read first: the env pops it.
        result = reset(**kwargs)
        self._core.seed(kwargs.get("seed"), mask)
        with_list_of_infos = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], list)
        if with_list_of_infos or spaces.comes_with_info(result, self.env.single_observation_space):
            return self._core.reset(result[0], result[1], mask), result[1]
        return self._core.reset(result, {}, mask)

    def step(self, actions: Any) -> Any:
        return self._core.step(self.env.step(actions), actions)


class _TwoPhaseFace(_Face):
    def __init__(self, env: Any, core: VectorCore) -> None:
        super().__init__(env, core)
        self.action_space = env.action_space

    def reset_wait(self, **kwargs: Any) -> Any:
        return self._reset(self.env.reset_wait, kwargs)

    def step_async(self, actions: Any) -> None:
        self._actions = actions
        self.env.step_async(actions)

    def step_wait(self, **kwargs: Any) -> Any:
        return self._core.step(self.env.step_wait(**kwargs), self._actions)

    def seed(self, seed: Any = None) -> Any:
        seeds = self.env.seed(seed)
        self._core.seed(seed)
        return seeds


class _VecEnvFace:
    """stable-baselines' convention: reset() gives the observations, and infos is a list."""

    venv: Any

    def __init__(self, venv: Any, core: VectorCore) -> None:
        super().__init__(venv, observation_space=core.space)  # type: ignore[call-arg]
        self._core, self.decisions = core, core.decisions

    def reset(self) -> Any:
        observations = self.venv.reset()
        return self._core.reset(observations, self._reset_infos())

    def _reset_infos(self) -> list[Mapping[str, Any]]:
        return getattr(getattr(self.venv, "unwrapped", self.venv), "reset_infos", [])

    def step(self, actions: Any) -> Any:
        return self._core.step(self.venv.step(actions), actions, self._reset_infos())

    def step_async(self, actions: Any) -> None:
        self._actions = actions
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        return self._core.step(self.venv.step_wait(), self._actions, self._reset_infos())

    def seed(self, seed: Any = None) -> Any:
        seeds = self.venv.seed(seed)
        self._core.seed(seed)
        return seeds


class _Forwarding:
    """For a VectorEnv whose library has no wrapper class."""

    def __init__(self, env: Any) -> None:
        self.env = env

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "env"), name)

    def reset_async(self) -> None:
        self.env.reset_async()

    def close(self, **options: Any) -> None:
        self.env.close(**options)

    def __del__(self) -> None:
        """The env closes itself when nothing holds it any more."""


class _PlainBase:
    """For a VecEnv whose library has no wrapper class."""

    def __init__(self, venv: Any, observation_space: Any) -> None:
        self.venv, self.observation_space = venv, observation_space

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "venv"), name)
