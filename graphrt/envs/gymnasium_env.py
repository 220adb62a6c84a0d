"""The wrappers for a gymnasium env."""

from __future__ import annotations

from typing import Any

import gymnasium
from gymnasium.utils import RecordConstructorArgs

from graphrt.envs.frame_stack import FrameCore
from graphrt.envs.options import Options
from graphrt.envs.single_env import LatentCore


class LatentObservation(LatentCore, gymnasium.ObservationWrapper, RecordConstructorArgs):
    def __init__(self, env: Any, encoder: Any, options: Options) -> None:
        RecordConstructorArgs.__init__(self, encoder=encoder, options=options, _disable_deepcopy=True)
        gymnasium.ObservationWrapper.__init__(self, env)
        self._set_up(encoder, options)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return super().reset(seed=seed, options=options)


class FrameStack(FrameCore, gymnasium.Wrapper, RecordConstructorArgs):
    def __init__(self, env: Any, stack: int, skip: int, noop: Any) -> None:
        RecordConstructorArgs.__init__(self, stack=stack, skip=skip, noop=noop)
        gymnasium.Wrapper.__init__(self, env)
        self._set_up(stack, skip, noop)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return super().reset(seed=seed, options=options)
