"""Writes what users can store, for data/released/VERSION. Run once, with that release of graphrt; never rewritten.

usage: python write_released_files.py FOLDER
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf

import graphrt
from graphrt.preprocessing import Resize, Scale

WEIGHTS = np.random.default_rng(0).normal(size=(4, 4)).astype(np.float32)


def one_step(obs):
    return tf.tanh(tf.matmul(tf.concat([obs[:, :2], tf.zeros([tf.shape(obs)[0], 2])], 1), WEIGHTS))


def trained(obs):
    latent = tf.matmul(obs, tf.get_variable("w", initializer=WEIGHTS), name="latent")
    return {"latent": latent, "train": tf.train.AdamOptimizer(0.1).minimize(tf.reduce_sum(latent**2))}


# Among them, graphs that a new load would ask questions about.
ENCODERS = {
    "dense": (lambda obs: tf.matmul(obs, WEIGHTS), {}),
    "one_step": (one_step, {}),
    "along_the_batch": (tf.cumsum, {}),
    "batch_mean": (lambda obs: obs + tf.reduce_mean(obs, 0), {}),
    "pixels": (lambda obs: tf.matmul(obs, WEIGHTS), {"preprocess": [Resize(1, 4, "skimage"), Scale(-1, 1)]}),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, expected = Path(sys.argv[1]), {}
    rows, frames = WEIGHTS[:3], np.arange(0, 240, 5, np.uint8).reshape(3, 2, 8)
    for name, (build, options) in ENCODERS.items():
        encoder, inputs = graphrt.load_encoder(build, input_shape=(4,), **options), frames if options else rows
        expected[f"{name}_inputs"], expected[name] = inputs, encoder.batch(inputs)
        for ending in (".pb", ".pbtxt", ""):
            encoder.save(folder / f"{name}{ending}")
    with graphrt.Runtime({"obs": (None, 4)}, trained) as runtime:
        runtime.run("train", rows)
        runtime.save(folder / "runtime/model")
        expected["runtime_now"] = runtime.run("latent", rows)
        runtime.run("train", rows)
        expected["runtime_next"] = runtime.run("latent", rows)
    np.savez(folder / "expected.npz", **expected)
