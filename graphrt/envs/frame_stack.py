"""What the gym and gymnasium frame stacks have in common."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from graphrt.envs import spaces
from graphrt.envs.options import require_count
from graphrt.errors import InputError


class FrameCore:
    env: Any

    def _set_up(self, stack: int, skip: int, noop: Any) -> None:
        require_count("stack", stack, 1)
        require_count("skip", skip, 1)
        if noop is not None and not self.env.action_space.contains(noop):
            raise InputError(f"Expected noop to be an action in {self.env.action_space}, found {noop!r}.")
        space = self.env.observation_space
        self._stack, self._skip, self._noop = stack, skip, noop
        self._frames: deque[np.ndarray] = deque(maxlen=stack)
        if stack > 1:
            if spaces.kind_of(space) != "Box":
                raise InputError(
                    f"Only Box observations can be stacked, found {space}. Wrap the env with mode='replace'."
                )
            low, high = (_joined([limit] * stack) for limit in (space.low, space.high))
            self.observation_space = spaces.library_of(space).spaces.Box(low, high, dtype=space.dtype)

    def _push(self, frame: Any, times: int) -> None:
        if self._stack > 1:  # A copy, since an env may draw every frame into one buffer.
            self._frames.extend([np.array(frame, self.observation_space.dtype)] * min(times, self._stack))

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        result = self.env.reset(*args, **kwargs)
        if self._stack == 1:
            return result
        frame, *info = result if spaces.comes_with_info(result, self.env.observation_space) else [result]
        self._push(frame, self._stack)
        return (_joined(self._frames), *info) if info else _joined(self._frames)

    def step(self, action: Any) -> Any:
        total = 0.0
        for taken in range(self._skip):
            frame, reward, *ended, info = self.env.step(self._noop if taken and self._noop is not None else action)
            total += reward
            self._push(frame, self._skip - taken if any(ended) else 1)
            if any(ended):
                break
        return (_joined(self._frames) if self._stack > 1 else frame, total, *ended, info)


def _joined(frames: Any) -> np.ndarray:
    """Frames with channels share that axis; others get a new last one."""
    return np.concatenate(frames, axis=-1) if frames[0].ndim == 3 else np.stack(frames, axis=-1)
