"""In the style of World Models: collect frames, train a slim conv VAE, wrap the env, evolve a controller.

usage: python evolve_controller.py        needs the gymnasium extra
"""

import tempfile

import gymnasium
import numpy as np
import tensorflow.compat.v1 as tf
import tf_slim as slim

import graphrt
from graphrt.preprocessing import Preprocessor, Resize, Scale

STEPS = [Resize(16, 16, "opencv-area"), Scale(0, 1)]


class Homing(gymnasium.Env):
    """Steer a glowing spot to the middle of the picture. The pixels are all there is to see."""

    observation_space = gymnasium.spaces.Box(0, 255, (32, 32, 3), np.uint8)
    action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.uniform(-1, 1, 2)
        return self.frame(), {}

    def step(self, action):
        self.place = np.clip(self.place + 0.3 * np.clip(action, -1, 1), -1, 1)
        return self.frame(), -float(np.linalg.norm(self.place)), False, False, {}

    def frame(self):
        rows, columns = np.exp(-3 * (np.linspace(-1, 1, 32) - self.place[:, None]) ** 2)
        return (np.outer(rows, columns)[..., None] * [255, 160, 60]).astype(np.uint8)


def vae(frames):
    hidden = slim.flatten(slim.stack(frames, slim.conv2d, [(8, 4, 2), (16, 4, 2)]))
    mean, log_var = tf.identity(slim.linear(hidden, 4), "mean"), slim.linear(hidden, 4)
    z = mean + tf.exp(log_var / 2) * tf.random_normal(tf.shape(mean))
    grid = tf.reshape(slim.fully_connected(z, 4 * 4 * 16), [-1, 4, 4, 16])
    decoded = slim.conv2d_transpose(slim.conv2d_transpose(grid, 8, 4, 2), 3, 4, 2, activation_fn=None)
    error = tf.reduce_sum(tf.square(decoded - frames), [1, 2, 3])
    divergence = tf.reduce_sum(tf.square(mean) + tf.exp(log_var) - log_var - 1, 1) / 2
    return tf.train.AdamOptimizer(3e-3).minimize(tf.reduce_mean(error + 0.1 * divergence))


def returns(envs, controllers, seeds):
    """One linear controller for each env; all of them start from the same places."""
    total = np.zeros(len(controllers))
    for seed in seeds:
        latents, _ = envs.reset(seed=[seed] * len(controllers))
        for _ in range(8):
            actions = np.einsum("ni,nia->na", latents, controllers[:, :-1]) + controllers[:, -1]
            latents, rewards, *_ = envs.step(actions)
            total += rewards / len(seeds)
    return total


rng = np.random.default_rng(0)
env = graphrt.wrap(Homing(), Preprocessor(STEPS))
frames = np.array([env.reset(seed=seed)[0] for seed in range(500)])

with tempfile.TemporaryDirectory() as folder, graphrt.Runtime({"frames": (None, 16, 16, 3)}, vae, seed=0) as trainer:
    for _ in range(300):
        trainer(rng.choice(frames, 32))
    trainer.save(folder + "/vae")
    encoder = graphrt.load_encoder(folder, output="mean", preprocess=STEPS)

envs = graphrt.wrap(gymnasium.vector.SyncVectorEnv([Homing] * 32), encoder, "replace")
centre, spread = np.zeros((5, 2)), np.ones((5, 2))
for generation in range(12):
    population = rng.normal(centre, spread, (32, 5, 2))
    elite = population[np.argsort(returns(envs, population, range(4 * generation, 4 * generation + 4)))[-6:]]
    centre, spread = elite.mean(0), elite.std(0) + 0.1

idle, trained = returns(envs, np.array([0 * centre] + [centre] * 31), range(100, 110))[:2]
print("return when idle %.2f, with the controller %.2f" % (idle, trained))
