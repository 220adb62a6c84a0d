"""gym 0.22 to 0.26, whose envs draw with pygame: going on without a display, and today's NumPy and MuJoCo."""

from __future__ import annotations

import copy
from collections.abc import Callable
from types import ModuleType

import gym
import numpy as np

from graphrt._patching import hooks
from graphrt._patching.patches import patch
from graphrt.legacy.gym import robot_models, video
from graphrt.legacy.gym.drawing import screen


def restore(gym: ModuleType) -> None:
    patch(gym.Env, "__init_subclass__", classmethod(_on_new_class), why="gym's own envs go on without a display.")
    for cls in gym.Env.__subclasses__():  # gym 0.26 may have been in use already.
        _guard(cls)
    patch("gym.utils.play", "play", wrap=video.refusing_without_display)
    patch("gym.wrappers.frame_stack:LazyFrames", "__array__", _frames_as_array)
    hooks.after_import("gym.wrappers.human_rendering", _guard_human_rendering)
    hooks.after_import("gym.envs.mujoco.mujoco_env", _convert_models)
    stream = getattr(gym.utils.seeding, "RandomNumberGenerator", np.random.Generator)
    if stream is not np.random.Generator:
        patch(stream, "__reduce__", _reduce_stream)


def _on_new_class(cls: type, **kwargs: object) -> None:
    super(gym.Env, cls).__init_subclass__(**kwargs)
    _guard(cls)


def _guard(cls: type) -> None:
    if cls.__module__.startswith("gym.envs."):
        for name in {"render", "_render"} & set(vars(cls)):
            patch(cls, name, wrap=_quiet_without_display)


def _quiet_without_display(render: Callable[..., object]) -> Callable[..., object]:
    """With no display, drawing for a person says so once and returns."""

    def render_if_possible(env: gym.Env, *args: object, **kwargs: object) -> object:
        # From 0.26 the mode belongs to the env, and until 0.24 to the call.
        mode = args[0] if args else kwargs.get("mode") or getattr(env, "render_mode", None) or default
        if mode == "human" and not screen.can_show():
            return None
        screen.prepare_to_draw()
        return render(env, *args, **kwargs)

    default = "human" if "mode" in render.__code__.co_varnames[:render.__code__.co_argcount] else None
    return render_if_possible


def _guard_human_rendering(module: ModuleType) -> None:
    def only_with_display(show: Callable[..., None]) -> Callable[..., None]:
        """With no display, drawing for a person says so once and returns."""
        return lambda *args, **kwargs: show(*args, **kwargs) if screen.can_show() else None

    patch(module.HumanRendering, "_render_frame", wrap=only_with_display)


def _frames_as_array(frames: gym.wrappers.LazyFrames, dtype: np.dtype | None = None, copy: object = None) -> object:
    """NumPy 2 passes `copy`, and warns at each step if that is refused."""
    return frames[:].astype(dtype or frames.dtype, copy=False)


def _reduce_stream(stream: np.random.Generator) -> tuple[type, tuple[np.random.BitGenerator]]:
    """gym's own way to copy a stream leans on how NumPy pickled one before 1.25."""
    return type(stream), (copy.deepcopy(stream.bit_generator),)


def _convert_models(module: ModuleType) -> None:
    def with_converted_model(load: Callable[..., None]) -> Callable[..., None]:
        """MuJoCo 3 cannot load some of gym's models."""

        def _initialize_simulation(env: gym.Env) -> None:
            env.fullpath = robot_models.loadable(env.fullpath)
            load(env)

        return _initialize_simulation

    if hasattr(module.MujocoEnv, "_initialize_simulation"):
        patch(module.MujocoEnv, "_initialize_simulation", wrap=with_converted_model)
