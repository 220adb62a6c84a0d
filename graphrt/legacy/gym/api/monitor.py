"""gym.wrappers.Monitor."""

from __future__ import annotations

import json
import os
from typing import Any

import gym
from gym.wrappers import capped_cubic_video_schedule

from graphrt._files import write_atomically
from graphrt.legacy.gym.api.statistics import (
    FILE_PREFIX,
    MANIFEST_PREFIX,
    StatsRecorder,
    detect_monitor_files,
    detect_training_manifests,
    load_results,
)
from graphrt.legacy.gym.api.utilities import Closer
from graphrt.legacy.gym.api.video import VideoRecorder

__all__ = [
    "Monitor", "capped_cubic_video_schedule", "clear_monitor_files", "detect_monitor_files",
    "detect_training_manifests", "disable_videos", "load_results",
]

monitor_closer = Closer()
_EPISODE_TYPES = {"training": "t", "evaluation": "e"}


def disable_videos(episode_id: int) -> bool:
    return False


def clear_monitor_files(training_dir: Any) -> None:
    for path in detect_monitor_files(training_dir):
        os.remove(path)


class Monitor(gym.Wrapper):
    """Writes each episode's reward and length to `directory`, and a video of those that video_callable picks."""

    enabled = False

    def __init__(
        self, env: Any, directory: Any, video_callable: Any = None, force: bool = False, resume: bool = False,
        write_upon_reset: bool = False, uid: Any = None, mode: str | None = None,
    ) -> None:
        super().__init__(env)
        if video_callable not in (None, False) and not callable(video_callable):
            raise gym.error.Error(f"video_callable must be a function, None or False, not {video_callable!r}.")
        default = capped_cubic_video_schedule if video_callable is None else disable_videos
        self.video_callable = video_callable or default
        self.directory = os.path.abspath(directory)
        self.write_upon_reset = write_upon_reset
        self.episode_id = 0
        self.videos: list[tuple[str, str]] = []
        self.video_recorder: Any = None

        os.makedirs(directory, exist_ok=True)
        if force:
            clear_monitor_files(directory)
        elif not resume and detect_training_manifests(directory):
            raise gym.error.Error(
                f"{directory} already holds Monitor results. Choose another folder, or pass resume=True to add to "
                "them or force=True to delete them."
            )
        self._process = os.getpid()
        self._monitor_id = monitor_closer.register(self)
        self.file_prefix, self.file_infix = FILE_PREFIX, f"{self._monitor_id}.{uid or self._process}"
        self.stats_recorder = StatsRecorder(
            self.directory,
            f"{FILE_PREFIX}.episode_batch.{self.file_infix}",
            autoreset=bool(env.metadata.get("semantics.autoreset")),
            env_id=env.spec.id if env.spec else "(unknown)",
        )
        if mode is not None:
            self.set_monitor_mode(mode)
        self.enabled = True

    def set_monitor_mode(self, mode: str) -> None:
        if mode not in _EPISODE_TYPES:
            raise gym.error.Error(f"mode must be 'training' or 'evaluation', not {mode!r}.")
        self.stats_recorder.type = _EPISODE_TYPES[mode]

    _set_mode = set_monitor_mode

    def reset(self, **kwargs: Any) -> Any:
        if not self.enabled:
            return self.env.reset(**kwargs)
        self.stats_recorder.before_reset()
        observation = self.env.reset(**kwargs)
        self.stats_recorder.after_reset(observation)
        self._begin_episode()
        return observation

    def step(self, action: Any) -> Any:
        if not self.enabled:
            return self.env.step(action)
        self.stats_recorder.before_step(action)
        result = self.env.step(action)
        self.stats_recorder.after_step(*result)
        if result[2] and self.stats_recorder.autoreset:
            self._begin_episode()
        else:
            self.video_recorder.capture_frame()
        return result

    def _begin_episode(self) -> None:
        self.reset_video_recorder()
        self.episode_id += 1
        self._flush()

    def reset_video_recorder(self) -> None:
        self._close_video_recorder()
        self.video_recorder = VideoRecorder(
            self.env,
            base_path=os.path.join(self.directory, f"{FILE_PREFIX}.video.{self.file_infix}.video{self.episode_id:06}"),
            metadata={"episode_id": self.episode_id},
            enabled=self.video_callable(self.episode_id),
        )
        self.video_recorder.capture_frame()

    def _close_video_recorder(self) -> None:
        recorder = self.video_recorder
        if recorder is not None:
            recorder.close()
            if recorder.functional:
                self.videos.append((recorder.path, recorder.metadata_path))

    def _flush(self, force: bool = False) -> None:
        if force or self.write_upon_reset:
            self.stats_recorder.flush()
            manifest = {
                "stats": os.path.basename(self.stats_recorder.path),
                "videos": [[os.path.basename(path) for path in pair] for pair in self.videos],
                "env_info": {"gym_version": gym.__version__, "env_id": self.stats_recorder.env_id},
            }
            name = f"{MANIFEST_PREFIX}.{self.file_infix}.manifest.json"
            write_atomically(os.path.join(self.directory, name), json.dumps(manifest).encode())

    def _finish(self) -> None:
        if self.enabled:
            self.enabled = False
            monitor_closer.unregister(self._monitor_id)
            self._close_video_recorder()
            self._flush(force=True)
            self.stats_recorder.close()

    def close(self) -> None:
        self._finish()
        self.env.close()

    def __del__(self) -> None:
        # A forked child's copy must not overwrite the parent's results with older ones.
        if self.enabled and self._process == os.getpid():
            self._finish()

    def get_total_steps(self) -> int:
        return self.stats_recorder.total_steps

    def get_episode_rewards(self) -> list[float]:
        return self.stats_recorder.episode_rewards

    def get_episode_lengths(self) -> list[int]:
        return self.stats_recorder.episode_lengths
