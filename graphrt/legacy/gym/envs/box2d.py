"""The Box2D envs with gym 0.15's classes, spaces and draws."""

from __future__ import annotations

import math
from typing import Any

import Box2D
import gym
import numpy as np

from graphrt.legacy.gym.envs.adapter import SCREEN_RATE
from graphrt.legacy.gym.envs.window import SimpleImageViewer, can_show
from graphrt.legacy.gym.patching import after_init


def restore(package: Any) -> None:
    _restore_variant(package, package.lunar_lander, "LunarLander", "continuous")
    _restore_variant(package, package.bipedal_walker, "BipedalWalker", "hardcore")
    _observe_in_float64(package.BipedalWalker)
    _restore_first_lidar(package.bipedal_walker)
    _restore_car_racing(package.CarRacing)


def _restore_variant(package: Any, module: Any, name: str, flag: str) -> None:
    """The harder variant was a subclass that set a class attribute, and is now a keyword."""
    cls = getattr(module, name)
    build = cls.__init__

    def __init__(self: Any, **kwargs: Any) -> None:
        stream = np.random.get_state()
        build(self, **{flag: getattr(self, flag), **kwargs})
        np.random.set_state(stream)  # The lander now draws its wind from NumPy's global stream.
        gym.utils.EzPickle.__init__(self, **kwargs)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, self.observation_space.shape)
        self.seed()
        self.reset()

    cls.__init__ = __init__
    setattr(cls, flag, False)
    variant = _publish(module, type(name + flag.title(), (cls,), {flag: True}))
    setattr(package, variant.__name__, variant)


def _publish(module: Any, cls: type) -> type:
    cls.__module__ = module.__name__
    setattr(module, cls.__name__, cls)
    return cls


def _observe_in_float64(cls: Any) -> None:
    narrow_step = cls.step

    def step(self: Any, action: Any) -> Any:
        observation, *rest = narrow_step(self, action)
        return observation.astype(np.float64), *rest

    cls.step = step


class _FirstHitLidar(Box2D.b2RayCastCallback):
    """BipedalWalker-v2 measured to whichever piece of ground Box2D reported first. v3 finds the nearest."""

    def ReportFixture(self, fixture: Any, point: Any, normal: Any, fraction: float) -> float:
        is_ground = fixture.filterData.categoryBits & 1
        if is_ground:
            self.p2, self.fraction = point, fraction
        return 0 if is_ground else 1


def _restore_first_lidar(module: Any) -> None:
    def replace_beams(walker: Any, beams: list[Any]) -> None:
        walker._beams = [_FirstHitLidar() for _ in beams]

    lidar = property(lambda walker: walker._beams, replace_beams)
    _publish(module, type("BipedalWalkerV2", (module.BipedalWalker,), {"lidar": lidar}))


def _restore_car_racing(cls: Any) -> None:
    build, start, draw = cls.__init__, cls.reset, cls._render

    def __init__(self: Any, verbose: Any = 1, **kwargs: Any) -> None:
        # In v0 a lap ended only once every tile had been touched.
        build(self, **{"verbose": verbose, "lap_complete_percent": math.inf, **kwargs})

    def reset(self: Any, **kwargs: Any) -> Any:
        # Scripts call env.viewer.window.dispatch_events(), without which pyglet gave corrupt observations.
        self.viewer = self.viewer or SimpleImageViewer(frames_per_second=SCREEN_RATE)
        return start(self, **kwargs)

    def _render(self: Any, mode: str = "human", close: bool = False) -> Any:
        """gym 0.26 has a private method of this name, and subclasses from 0.9 call it the old way."""
        if close:
            return cls.render(self, close=True)
        if mode != "human":
            return draw(self, mode)
        if self.viewer is not None and can_show():
            self.viewer.imshow(draw(self, "rgb_array"))
        return None

    cls.__init__, cls.reset, cls._render = __init__, reset, _render
    after_init(cls, lambda env: env.seed())
