"""Steps CartPole behind three wrappers that compute the same latents."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gym
import numpy as np
import tensorflow as tf
from rich.progress import Progress

from graphrt.demo import vae
from graphrt.envs import wrap
from graphrt.loading.load import load_encoder

v1 = tf.compat.v1


class Lap(NamedTuple):
    seconds: np.ndarray
    graph_sizes: np.ndarray
    observations: np.ndarray


@contextlib.contextmanager
def _hand_written(checkpoint: Path, leaks: bool) -> Iterator[tuple[Any, tf.Graph]]:
    config = v1.ConfigProto(device_count={"GPU": 0})
    with tf.Graph().as_default() as graph, v1.Session(config=config) as session:
        placeholder = v1.placeholder(tf.float32, [None, 4])
        mean = vae.encode(placeholder)[0]
        v1.train.Saver().restore(session, str(checkpoint / "vae"))

        def append_latent(obs: np.ndarray) -> np.ndarray:
            if leaks:
                return np.append(obs, session.run(vae.encode(tf.constant(obs[None]))[0]))
            return np.append(obs, session.run(mean, {placeholder: obs[None]}))

        yield gym.wrappers.TransformObservation(vae.cartpole(), append_latent), graph


@contextlib.contextmanager
def _with_graphrt(checkpoint: Path) -> Iterator[tuple[Any, tf.Graph]]:
    with load_encoder(checkpoint, output="encoder/mean") as encoder:
        yield wrap(vae.cartpole(), encoder), encoder.graph


def run(checkpoint: Path, steps: int, progress: Progress) -> Iterator[tuple[str, Lap]]:
    """The quickest first."""
    contenders: dict[str, Callable[[], Any]] = {
        "graphrt": lambda: _with_graphrt(checkpoint),
        "hand-written fix": lambda: _hand_written(checkpoint, leaks=False),
        "leaking loop": lambda: _hand_written(checkpoint, leaks=True),
    }
    for name, start in contenders.items():
        with start() as (env, graph):
            env.reset(seed=0)
            rows = []
            for step in progress.track(range(steps), description=f"Stepping: {name}"):
                began = time.perf_counter()
                obs, _, done, *_ = env.step(step % 2)
                rows.append((time.perf_counter() - began, graph.version, obs))
                if done:
                    env.reset()
        yield name, Lap(*map(np.array, zip(*rows, strict=True)))


def largest_difference(laps: dict[str, Lap]) -> float:
    return float(np.ptp([lap.observations for lap in laps.values()], axis=0).max())
