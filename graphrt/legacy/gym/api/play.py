"""gym.utils.play, which lets a person play an env from the keyboard."""

from __future__ import annotations

from typing import Any

import gym

from graphrt.legacy.gym.api.steps import NewStyleView
from graphrt.legacy.gym.envs.window import can_show
from graphrt.legacy.gym.patching import swapped


class _Playable(NewStyleView):
    render_mode = "rgb_array"

    def reset(self, seed: Any = None) -> Any:  # type: ignore[override]
        return self._env.reset() if seed is None else self._env.reset(seed=seed)

    def render(self) -> Any:
        return self._env.render(mode="rgb_array")


def restore(module: Any) -> None:
    new_play, new_plot = module.play, module.PlayPlot.callback

    def play(
        env: Any, transpose: bool = True, fps: Any = 30, zoom: Any = None, callback: Any = None,
        keys_to_action: Any = None, **later: Any,
    ) -> None:
        def report(before: Any, after: Any, action: Any, reward: Any, ended: bool, cut_short: bool, info: Any) -> None:
            callback(before, after, action, reward, ended or cut_short, info)

        if not can_show():
            raise gym.error.Error("gym.utils.play reads the keyboard, so it needs a display.")
        new_play(_Playable(env), transpose, fps, zoom, callback and report, keys_to_action, **later)

    def plot(self: Any, before: Any, after: Any, action: Any, reward: Any, done: bool, info: Any) -> None:
        measure = self.data_callback
        with swapped(self, "data_callback", lambda *_: measure(before, after, action, reward, done, info)):
            new_plot(self, before, after, action, reward, done, False, info)

    module.play, module.PlayPlot.callback = play, plot
