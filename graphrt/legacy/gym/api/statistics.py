"""The episode statistics that Monitor keeps, in the files that gym wrote, and reading them back."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any

import gym
import numpy as np

from graphrt._files import write_atomically

FILE_PREFIX = "openaigym"
MANIFEST_PREFIX = f"{FILE_PREFIX}.manifest"
_COLUMNS = ("timestamps", "episode_lengths", "episode_rewards", "episode_types")


class StatsRecorder:
    def __init__(self, directory: Any, file_prefix: str, autoreset: bool = False, env_id: Any = None) -> None:
        self.directory, self.file_prefix, self.autoreset, self.env_id = directory, file_prefix, autoreset, env_id
        self.path = os.path.join(directory, f"{file_prefix}.stats.json")
        self.type = "t"  # For training; "e" is for evaluation.
        self.timestamps: list[float] = []
        self.episode_lengths: list[int] = []
        self.episode_rewards: list[float] = []
        self.episode_types: list[str] = []
        self.initial_reset_timestamp: float | None = None
        self.total_steps = 0
        self.steps: Any = None
        self.rewards: Any = None
        self.done: Any = None
        self.closed = False

    def before_reset(self) -> None:
        if self.steps and not self.done:
            raise gym.error.Error(
                f"Monitor records whole episodes, so {self.env_id} cannot be reset before it is done. "
                "To drop the episode, set env.stats_recorder.done = True first."
            )
        self.done = False
        self.initial_reset_timestamp = self.initial_reset_timestamp or time.time()

    def after_reset(self, observation: Any) -> None:
        self.steps = self.rewards = 0
        self.episode_types.append(self.type)

    def before_step(self, action: Any) -> None:
        if self.done or self.steps is None:
            raise gym.error.ResetNeeded(f"{self.env_id} is monitored and has no episode running. Call env.reset().")

    def after_step(self, observation: Any, reward: Any, done: Any, info: Any) -> None:
        self.total_steps += 1
        self.steps, self.rewards, self.done = self.steps + 1, self.rewards + np.float64(reward), done
        if done:
            self.save_complete()
        if done and self.autoreset:
            self.before_reset()
            self.after_reset(observation)

    def save_complete(self) -> None:
        if self.steps is not None:
            self.timestamps.append(time.time())
            self.episode_lengths.append(self.steps)
            self.episode_rewards.append(float(np.asarray(self.rewards).item()))

    def flush(self) -> None:
        if not self.closed:
            content = {name: getattr(self, name) for name in ("initial_reset_timestamp", *_COLUMNS)}
            write_atomically(self.path, json.dumps(content).encode())

    def close(self) -> None:
        self.flush()
        self.closed = True


def _files_starting(folder: Any, prefix: str) -> list[str]:
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.startswith(f"{prefix}.")]


def detect_training_manifests(training_dir: Any) -> list[str]:
    return _files_starting(training_dir, MANIFEST_PREFIX)


def detect_monitor_files(training_dir: Any) -> list[str]:
    return _files_starting(training_dir, FILE_PREFIX)


def load_results(training_dir: Any) -> dict[str, Any] | None:
    """The episodes of every Monitor that wrote to the folder, in the order in which they ended."""
    paths = detect_training_manifests(training_dir) if os.path.isdir(training_dir) else []
    if not paths:
        gym.logger.error("%s holds no Monitor results. They are written when the env is closed.", training_dir)
        return None
    manifests = [json.loads(Path(path).read_bytes()) for path in paths]
    env_info = manifests[0]["env_info"]
    if any(manifest["env_info"] != env_info for manifest in manifests):
        raise gym.error.Error(f"{training_dir} mixes the results of different envs or gym versions.")
    runs = [json.loads(Path(training_dir, manifest["stats"]).read_bytes()) for manifest in manifests]
    episodes = sorted(
        (*episode, source)
        for source, run in enumerate(runs)
        # An unfinished episode has a type and nothing else.
        for episode in zip(*(run[column] for column in _COLUMNS), strict=False)
    )
    starts = [run["initial_reset_timestamp"] for run in runs if run["timestamps"]]
    return {
        **{name: [episode[index] for episode in episodes] for index, name in enumerate((*_COLUMNS, "data_sources"))},
        "manifests": paths,
        "env_info": env_info,
        "initial_reset_timestamps": starts,
        "initial_reset_timestamp": min(starts, default=0),
        "videos": [
            tuple(os.path.join(training_dir, name) for name in pair) for one in manifests for pair in one["videos"]
        ],
    }
