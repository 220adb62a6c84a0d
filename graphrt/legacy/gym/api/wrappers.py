"""gym.wrappers. Most keep gym 0.26's code, which is shown the env inside in the new convention."""

from __future__ import annotations

import functools
import time
from typing import Any

import gym
import numpy as np
from gym import wrappers
from gym.wrappers.pixel_observation import PixelObservationWrapper

from graphrt.legacy.gym import convention
from graphrt.legacy.gym.api import underscore, video
from graphrt.legacy.gym.api.steps import TRUNCATED, NewStyleView, five_values, in_convention
from graphrt.legacy.gym.patching import after_init, graft, swapped

_UNPACKING_FIVE_VALUES = (
    wrappers.AtariPreprocessing, wrappers.AutoResetWrapper, wrappers.FrameStack, wrappers.NormalizeObservation,
    wrappers.NormalizeReward, wrappers.RecordVideo,
)


class FlattenDictWrapper(gym.ObservationWrapper):
    """Joins the chosen entries of a dict observation into one vector."""

    def __init__(self, env: Any, dict_keys: Any) -> None:
        super().__init__(env)
        self.dict_keys = dict_keys
        length = sum(int(np.prod(env.observation_space[key].shape)) for key in dict_keys)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (length,), np.float32)

    def observation(self, observation: Any) -> Any:
        return np.concatenate([observation[key] for key in self.dict_keys], axis=None)


class _Skipping(gym.Wrapper):
    def __init__(self, env: Any, repeat_count: int) -> None:
        super().__init__(env)
        self.repeat_count, self.stepcount = repeat_count, 0

    def reset(self, **kwargs: Any) -> Any:
        self.stepcount = 0
        return self.env.reset(**kwargs)

    def step(self, action: Any) -> Any:
        rewards = []
        for _ in range(self.repeat_count + 1):
            observation, reward, done, info = self.env.step(action)
            rewards.append(reward)
            if done:
                break
        self.stepcount += len(rewards)
        return observation, sum(rewards), done, {**info, "skip.stepcount": self.stepcount}


def SkipWrapper(repeat_count: int) -> Any:
    """SkipWrapper(n)(env) takes each action n + 1 times."""
    return functools.partial(_Skipping, repeat_count=repeat_count)


class FrameList(gym.Wrapper):
    """render() gives every frame since the last reset() or render()."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._frames: list[Any] = []

    def reset(self, **kwargs: Any) -> Any:
        result = self.env.reset(**kwargs)
        self._frames = [self.env.render()]
        return result

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self._frames.append(self.env.render())
        return result

    def render(self, mode: Any = None) -> list[Any]:
        frames, self._frames = self._frames, []
        return frames


def restore() -> None:
    del wrappers.RecordVideo.render  # It would answer every mode with the last recorded frame.
    wrappers.monitoring.video_recorder.VideoRecorder = video.VideoRecorder
    for cls in _UNPACKING_FIVE_VALUES:
        _show_new_convention(cls)
    for cls in (*_UNPACKING_FIVE_VALUES, wrappers.RecordEpisodeStatistics, *_passing_through()):
        _accept_new_step_api(cls)
    _restore_time_limit()
    _restore_step_api_compatibility()
    _restore_pixel_observation()
    if convention.is_classic():
        _restore_classic()
    else:
        _show_new_convention(wrappers.RecordEpisodeStatistics)


def _passing_through() -> tuple[type, ...]:
    return (wrappers.TimeAwareObservation, wrappers.OrderEnforcing, wrappers.VectorListInfo)


def _show_new_convention(cls: Any) -> None:
    new_step, new_reset = vars(cls)["step"], vars(cls).get("reset")

    def step(self: Any, action: Any) -> Any:
        with swapped(self, "env", NewStyleView(self.env)):
            result = new_step(self, action)
        return in_convention(result, self.new_step_api, getattr(self.env, "is_vector_env", False))

    def reset(self: Any, **kwargs: Any) -> Any:
        with swapped(self, "env", NewStyleView(self.env)):
            result = new_reset(self, **kwargs)
        return result if kwargs.get("return_info") else result[0]

    cls.step = step
    if new_reset is not None:
        cls.reset = reset


def _accept_new_step_api(cls: Any) -> None:
    build = cls.__init__

    @functools.wraps(build)
    def __init__(self: Any, *args: Any, new_step_api: bool = False, **kwargs: Any) -> None:
        build(self, *args, **kwargs)
        self.new_step_api = new_step_api

    cls.__init__ = __init__


def _restore_time_limit() -> None:
    @graft(wrappers.TimeLimit)
    class TimeLimit:
        def __init__(
            self: Any, env: Any, max_episode_steps: Any = None, new_step_api: bool = False, *,
            max_episode_seconds: float | None = None,
        ) -> None:
            gym.Wrapper.__init__(self, env, new_step_api)
            if env.spec is not None and max_episode_steps is None:
                max_episode_steps = env.spec.max_episode_steps
            elif env.spec is not None:
                env.spec.max_episode_steps = max_episode_steps
            self._max_episode_steps = max_episode_steps
            self._max_episode_seconds = max_episode_seconds or getattr(env.spec, "max_episode_seconds", None)
            self._elapsed_steps = self._episode_started_at = None

        def reset(self: Any, **kwargs: Any) -> Any:
            self._elapsed_steps, self._episode_started_at = 0, time.time()
            return self.env.reset(**kwargs)

        def _past_limit(self: Any) -> bool:
            steps, seconds = self._max_episode_steps, self._max_episode_seconds
            return (steps is not None and self._elapsed_steps >= steps) or (
                seconds is not None and time.time() - self._episode_started_at >= seconds
            )

        def step(self: Any, action: Any) -> Any:
            assert self._elapsed_steps is not None, "Call env.reset() before the first env.step()."
            result = self.env.step(action)
            self._elapsed_steps += 1
            if len(result) == 4 and not self.new_step_api:
                if not self._past_limit():
                    return result
                observation, reward, done, info = result
                info[TRUNCATED] = not done
                return observation, reward, True, info
            observation, reward, terminated, truncated, info = five_values(result)
            truncated = truncated or self._past_limit()
            return in_convention((observation, reward, terminated, truncated, info), self.new_step_api)

    if convention.is_classic():
        underscore.offer(wrappers.TimeLimit)


def _restore_step_api_compatibility() -> None:
    @graft(wrappers.StepAPICompatibility)
    class StepAPICompatibility:
        def __init__(self, env: Any, new_step_api: bool = False) -> None:
            gym.Wrapper.__init__(self, env, new_step_api)

        def step(self: Any, action: Any) -> Any:
            result = in_convention(self.env.step(action), self.new_step_api)
            if self.new_step_api and isinstance(result[4], dict):
                result[4].pop(TRUNCATED, None)
            return result

    def step_api_compatibility(step_returns: Any, new_step_api: bool = False, is_vector_env: bool = False) -> Any:
        return in_convention(step_returns, new_step_api, is_vector_env)

    if not convention.is_classic():
        gym.utils.step_api_compatibility.step_api_compatibility = step_api_compatibility


def _restore_pixel_observation() -> None:
    build = PixelObservationWrapper.__init__

    @graft(PixelObservationWrapper)
    class PixelObservation:
        def __init__(self: Any, env: Any, *args: Any, **kwargs: Any) -> None:
            # gym 0.26 insists on a render_mode, which old scripts never set.
            with swapped(env.unwrapped, "render_mode", env.unwrapped.render_mode or "rgb_array"):
                build(self, env, *args, **kwargs)

        def _render(self: Any, **kwargs: Any) -> Any:
            frame = self.env.render(**{**kwargs, "mode": "rgb_array"})
            return frame[-1] if isinstance(frame, list) else frame

    if "render" in vars(PixelObservationWrapper):
        del PixelObservationWrapper.render


def _restore_classic() -> None:
    def unbounded_space(wrapper: Any) -> None:
        wrapper.observation_space = gym.spaces.Box(-np.inf, np.inf, wrapper.observation_space.shape, np.float32)

    after_init(wrappers.FlattenObservation, unbounded_space)
    rescale = wrappers.RescaleAction.__init__

    @graft(wrappers.RescaleAction)
    class RescaleAction:
        def __init__(self: Any, env: Any, a: Any = None, b: Any = None, **bounds: Any) -> None:
            rescale(self, env, bounds.pop("min_action", a), bounds.pop("max_action", b), **bounds)
            self.a, self.b = self.min_action, self.max_action

    @graft(wrappers.RecordEpisodeStatistics)
    class RecordEpisodeStatistics:
        episode_return = property(lambda wrapper: wrapper.episode_returns.item())
        episode_length = property(lambda wrapper: wrapper.episode_lengths.item())

        def reset(self: Any, **kwargs: Any) -> Any:
            self.episode_returns, self.episode_lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, int)
            return self.env.reset(**kwargs)

        def step(self: Any, action: Any) -> Any:
            observation, reward, done, info = self.env.step(action)
            self.episode_returns += reward
            self.episode_lengths += 1
            for index in np.flatnonzero(done):
                total, length = self.episode_returns[index].item(), self.episode_lengths[index].item()
                summary = {"r": total, "l": length, "t": round(time.perf_counter() - self.t0, 6)}
                (info[index] if self.is_vector_env else info)["episode"] = summary
                self.return_queue.append(total)
                self.length_queue.append(length)
                self.episode_count += 1
                self.episode_returns[index] = self.episode_lengths[index] = 0
            return observation, reward, done, info
