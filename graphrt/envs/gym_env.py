"""The wrappers for a gym env of any calling convention."""

from __future__ import annotations

import copyreg
import inspect
import sys
from collections.abc import Callable
from typing import Any

import gym
import numpy as np

from graphrt.envs.frame_stack import FrameCore
from graphrt.envs.options import Options
from graphrt.envs.single_env import LatentCore

_USE_REMOVED_NAMES = ("gym.utils.passive_env_checker", "gym.envs.classic_control.acrobot")


class _NumpyWithOldNames:
    bool8 = np.bool_
    float_ = np.float64

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


def repair_gym() -> None:
    """gym 0.26 cannot take a step on NumPy 2. Only its own modules get the two old names; NumPy is left alone."""
    for name in _USE_REMOVED_NAMES:
        if getattr(sys.modules.get(name), "np", None) is np and "bool8" not in vars(np):
            vars(sys.modules[name])["np"] = _NumpyWithOldNames()
    # On NumPy 2, the generator of gym 0.22 to 0.25 cannot be copied, and so no seeded env or space can.
    generator: Any = getattr(gym.utils.seeding, "RandomNumberGenerator", None)
    if hasattr(generator, "_generator_ctor"):
        copyreg.pickle(generator, lambda drawn: (type(drawn), (drawn.bit_generator,)))


class _AnyConvention(gym.Wrapper):
    def __init__(self, env: Any) -> None:
        repair_gym()
        if "new_step_api" in inspect.signature(gym.Wrapper.__init__).parameters:
            super().__init__(env, new_step_api=getattr(env, "new_step_api", False))
        else:
            super().__init__(env)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        repair_gym()


class FrameStack(FrameCore, _AnyConvention):
    def __init__(self, env: Any, stack: int, skip: int, noop: Any) -> None:
        super().__init__(env)
        self._set_up(stack, skip, noop)


class LatentObservation(LatentCore, _AnyConvention, gym.ObservationWrapper):
    def __init__(self, env: Any, encoder: Any, options: Options) -> None:
        super().__init__(env)
        self._set_up(encoder, options)

    @property
    def seed(self) -> Callable[..., Any]:
        """There only if the env has it, since old code tells the conventions apart with hasattr."""
        seed_env = self.env.seed

        def seed(seed: Any = None) -> Any:
            seeds = seed_env(seed)
            if seed is not None:
                self._episodes.seed(0, seed)
            return seeds

        return seed
