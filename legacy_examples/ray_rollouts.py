"""Collects rollouts on Ray actors: the encoder is shipped once, its weights are refreshed, and a worker is killed.

usage: python ray_rollouts.py        needs the gymnasium, litert and ray extras
It joins the cluster in RAY_ADDRESS, or starts a local one.
"""

import gymnasium
import numpy as np
import ray

import graphrt


@ray.remote(max_restarts=-1, max_task_retries=-1)
class Worker:
    def __init__(self, encoder):
        self.encoder, self.version = encoder, 0
        self.env = graphrt.wrap(gymnasium.make("CartPole-v1"), encoder)

    def rollout(self, version, newest, seed):
        # A restarted actor has its first weights again, so every call says which it wants. Inside a list the
        # reference stays unresolved, and costs nothing unless it is needed.
        if version != self.version:
            self.encoder.reload(ray.get(newest[0]))
            self.version = version
        observations, over = [self.env.reset(seed=seed)[0]], False
        while not over:
            obs, _, terminated, truncated, _ = self.env.step(int(observations[-1][2] > 0))
            observations.append(obs)
            over = terminated or truncated
        return np.array(observations)


def project(obs):
    import tensorflow.compat.v1 as tf  # Only the driver needs it: on LiteRT, the workers never import TensorFlow.

    return tf.matmul(obs, tf.get_variable("projection", [4, 2]))


def collect(workers, version, newest, projection):
    rows = np.concatenate(ray.get([each.rollout.remote(version, [newest], seed) for seed, each in enumerate(workers)]))
    print(
        "version %d: %d observations, largest error %.1e"
        % (version, len(rows), np.abs(rows[:, 4:] - rows[:, :4] @ projection).max())
    )
    return rows


if __name__ == "__main__":
    ray.init(include_dashboard=False)
    first, second = np.random.default_rng(0).normal(size=(2, 4, 2))
    encoder = graphrt.load_encoder(project, weights=[first], input_shape=(4,), engine="litert", threads=1)
    shipped = ray.put(encoder)
    workers = [Worker.remote(shipped) for _ in range(2)]
    collect(workers, 0, shipped, first)

    encoder.reload(weights=[second])
    refreshed = ray.put(encoder)
    collect(workers, 1, refreshed, second)

    ray.kill(workers[0], no_restart=False)
    rows = collect(workers, 1, refreshed, second)
    for worker in workers:
        ray.kill(worker)

    encoded = encoder.map_dataset(ray.data.from_numpy(rows[:, :4]), "data").take_batch(len(rows))
    print(
        "data set: %d observations, largest error %.1e"
        % (len(encoded["data"]), np.abs(encoded["latent"] - encoded["data"] @ second).max())
    )
    ray.shutdown()
