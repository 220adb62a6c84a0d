"""A tf-slim VAE for CartPole's observations, trained in a Runtime."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import gym
import numpy as np
import tensorflow as tf
import tf_slim as slim
from rich.progress import Progress

from graphrt.envs.gym_env import repair_gym
from graphrt.runtime.core import Runtime

v1 = tf.compat.v1


def cartpole() -> Any:
    env = gym.make("CartPole-v1")
    repair_gym()
    return env


def encode(obs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    with v1.variable_scope("encoder", reuse=v1.AUTO_REUSE):
        hidden = slim.stack(obs, slim.fully_connected, [64, 64], scope="hidden")
        return slim.linear(hidden, 2, scope="mean"), slim.linear(hidden, 2, scope="log_var")


def _build(obs: tf.Tensor) -> list[Any]:
    mean, log_var = encode(obs)
    z = mean + tf.exp(log_var / 2) * tf.random.normal(tf.shape(mean))
    error = v1.losses.mean_squared_error(obs, slim.linear(slim.fully_connected(z, 64), 4))
    divergence = tf.reduce_mean(tf.square(mean) + tf.exp(log_var) - log_var)
    return [error, v1.train.AdamOptimizer(3e-3).minimize(error + 1e-3 * divergence)]


def train(folder: Path, progress: Progress) -> tuple[float, float]:
    """Saves a checkpoint in `folder`. Gives the first and the last reconstruction error."""
    env, generator = cartpole(), np.random.default_rng(0)
    env.reset(seed=0)
    observations = []
    for action in generator.integers(2, size=2000):
        obs, _, done, *_ = env.step(int(action))
        observations.append(obs)
        if done:
            env.reset()
    data = np.array(observations)
    with Runtime({"obs": (None, 4)}, _build, seed=0) as runtime:
        rounds = progress.track(range(600), description="Training the VAE")
        errors = [runtime(generator.choice(data, 128))[0] for _ in rounds]
        runtime.save(folder / "vae")
    return float(errors[0]), float(errors[-1])
