"""Gives every env class that gym defines the chosen convention, at the moment the class is created."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import gym

from graphrt.legacy.gym import convention
from graphrt.legacy.gym.api import underscore
from graphrt.legacy.gym.api.seeding import env_random
from graphrt.legacy.gym.envs.window import SimpleImageViewer, can_show, prepare_to_draw
from graphrt.legacy.gym.patching import swapped

# pyglet waited for the screen's refresh, and nothing else set the pace.
SCREEN_RATE = 60


def restore() -> None:
    def __init_subclass__(cls: type, **kwargs: Any) -> None:
        super(gym.Env, cls).__init_subclass__(**kwargs)
        _on_new_class(cls)

    gym.Env.__init_subclass__ = classmethod(__init_subclass__)
    for cls in dict.fromkeys(_descendants(gym.Env)):  # In a notebook, gym may have been in use already.
        _on_new_class(cls)
    show = gym.wrappers.HumanRendering._render_frame
    gym.wrappers.HumanRendering._render_frame = lambda self: show(self) if can_show() else None


def _descendants(cls: Any) -> list[type]:
    return [one for child in cls.__subclasses__() for one in (child, *_descendants(child))]


def _on_new_class(cls: type) -> None:
    if cls.__module__.startswith("gym.envs."):
        adapt(cls)
    elif convention.is_classic() and not underscore.is_library_class(cls):
        underscore.connect(cls)


def adapt(cls: Any) -> Any:
    """Turn a class written for gym 0.26 to the chosen convention."""
    own = vars(cls)
    if convention.version == "0.26":
        if "render" in own:
            cls.render = _quiet_without_display(cls.render)
        return cls
    if "metadata" in own:
        modes, rate = cls.metadata.get("render_modes", []), cls.metadata.get("render_fps", 30)
        cls.metadata = {**cls.metadata, "render.modes": modes, "video.frames_per_second": rate}
    if "reset" in own:
        cls.reset = _returning_observation(cls.reset)
    if "render" in own:
        _adapt_rendering(cls)
    if convention.is_classic():
        if "step" in own:
            cls.step = returning_done(cls.step)
        if "__init__" in own:
            cls.__init__ = _without_render_mode_first(cls.__init__)
        if cls.seed is gym.Env.seed:
            cls.seed = seed
        underscore.offer(cls)
    return cls


def seed(self: Any, seed: Any = None) -> list[int]:
    self.np_random, seed = env_random(seed)
    return [seed]


def _quiet_without_display(new_render: Any) -> Any:
    @functools.wraps(new_render)
    def render(self: Any) -> Any:
        if self.render_mode == "human" and not can_show():
            return None
        return new_render(self)

    return render


def _returning_observation(new_reset: Any) -> Any:
    def reset(self: Any, *, return_info: bool = False, **kwargs: Any) -> Any:
        result = new_reset(self, **kwargs)
        return result if return_info else result[0]

    return reset


def returning_done(new_step: Any) -> Any:
    def step(self: Any, action: Any) -> Any:
        observation, reward, terminated, truncated, info = new_step(self, action)
        return observation, reward, terminated or truncated, info

    return step


def _without_render_mode_first(build: Any) -> Any:
    """render_mode was put in front of the parameters that old code passes by position."""
    names = list(inspect.signature(build).parameters)[1:]
    if names[:1] != ["render_mode"]:
        return build

    def __init__(self: Any, *args: Any, render_mode: str | None = None, **kwargs: Any) -> None:
        pickled = {name: value for name, value in vars(self).items() if name.startswith("_ezpickle")}
        build(self, render_mode, *args, **kwargs)
        if isinstance(self, gym.utils.EzPickle):
            given = kwargs if render_mode is None else {**kwargs, "render_mode": render_mode}
            gym.utils.EzPickle.__init__(self, *args, **given)
            vars(self).update(pickled)

    return __init__


def _adapt_rendering(cls: Any) -> None:
    new_render, new_close = cls.render, cls.close
    has_own_window = cls.__module__.startswith("gym.envs.mujoco")
    uses_pygame = cls.__module__.startswith("gym.") and not has_own_window
    prints = convention.is_classic() and "ansi" in cls.metadata.get("render_modes", ())

    def draw(env: Any, mode: str) -> Any:
        if mode != "ansi" and uses_pygame:
            prepare_to_draw()
        try:
            with swapped(env, "render_mode", mode):
                return new_render(env)
        except gym.error.DependencyNotInstalled as error:
            if not uses_pygame:
                raise
            raise gym.error.DependencyNotInstalled(
                f"Drawing {type(env).__name__} needs pygame. Run: pip install 'graphrt[render]'"
            ) from error

    def render(self: Any, mode: Any = "human", close: bool = False) -> Any:
        if close:
            return close_viewer(self)
        if mode in ("human", None):
            mode = self.render_mode or "human"
        mode = str(mode).removeprefix("single_")
        if mode != "human" and mode in cls.metadata.get("render_modes", self.metadata.get("render_modes", ())):
            return draw(self, mode)
        if prints:
            return print(draw(self, "ansi"), end="")
        if has_own_window:
            return draw(self, "human") if can_show() else None
        if self.viewer is None:
            self.viewer = SimpleImageViewer(frames_per_second=getattr(self, "_screen_rate", SCREEN_RATE))
        if can_show() and (frame := draw(self, "rgb_array")) is not None:
            self.viewer.window.show(frame)
        return self.viewer.isopen

    def close_viewer(env: Any) -> None:
        if env.viewer is not None and not has_own_window:
            env.viewer.close()
            env.viewer = None

    def close(self: Any) -> None:
        close_viewer(self)
        # gym's own close() shuts pygame down for every env in the process.
        if has_own_window:
            new_close(self)

    cls.viewer, cls.render, cls.close = None, render, close
    if prints:
        cls.metadata["render.modes"] = ["human", "ansi"]
