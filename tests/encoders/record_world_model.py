"""A small World Models agent, a VAE and an MDN-RNN, saved by real TensorFlow 1.15; and its observations there.

The loop is written by hand, as that project's is: the controller sees z and the h of the step before.
"""

import os
import sys

import numpy as np
import tensorflow as tf

EXAMPLES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "..", "legacy_examples")
sys.path[:0] = [EXAMPLES, os.path.dirname(os.path.abspath(__file__))]
sys.dont_write_bytecode = True

from homing import EPISODE_STEPS, frame, moved, start  # noqa: E402
from recording import DATA, fresh_folder, save_checkpoint, scramble  # noqa: E402

MODELS = os.path.join(EXAMPLES, "world_model")
LATENTS, UNITS, MIXTURES = 4, 16, 3


def vae():
    x = tf.placeholder(tf.float32, [None, 16, 16, 3])
    hidden = tf.layers.conv2d(x, 4, 4, 2, activation=tf.nn.relu, name="enc_conv1")
    hidden = tf.reshape(tf.layers.conv2d(hidden, 8, 4, 2, activation=tf.nn.relu, name="enc_conv2"), [-1, 32])
    mu, log_var = (
        tf.layers.dense(hidden, LATENTS, name="enc_fc_mu"),
        tf.layers.dense(hidden, LATENTS, name="enc_fc_log_var"),
    )
    z = mu + tf.exp(log_var / 2) * tf.random_normal([1, LATENTS])
    grid = tf.reshape(tf.layers.dense(z, 8, name="dec_fc"), [-1, 1, 1, 8])
    tf.layers.conv2d_transpose(grid, 3, 16, activation=tf.sigmoid, name="dec_deconv")
    return x, mu


def mdn_rnn():
    x, cell = (
        tf.placeholder(tf.float32, [1, 1, LATENTS + 2]),
        tf.contrib.rnn.LayerNormBasicLSTMCell(UNITS, layer_norm=False),
    )
    first = cell.zero_state(1, tf.float32)
    output, last = tf.nn.dynamic_rnn(cell, x, initial_state=first, scope="RNN")
    mixture = tf.layers.dense(tf.reshape(output, [-1, UNITS]), LATENTS * MIXTURES * 3, name="output")
    log_mix = tf.split(tf.reshape(mixture, [-1, MIXTURES * 3]), 3, 1)[0]
    return x, first, last, tf.subtract(log_mix, tf.reduce_logsumexp(log_mix, 1, keepdims=True), "log_mix")


def saved(build, name):
    with tf.Graph().as_default():
        tensors, session = build(), tf.Session()
        scramble(session)
        save_checkpoint(session, os.path.join(fresh_folder(MODELS, name), "model"))
    return (session, *tensors)


if __name__ == "__main__":
    seeing, pixels, mu = saved(vae, "vae")
    remembering, step_input, first, last, log_mix = saved(mdn_rnn, "rnn")
    actions = np.random.RandomState(0).uniform(-1, 1, (8, 3, EPISODE_STEPS, 2)).astype(np.float32)
    observations = np.zeros((8, 3, EPISODE_STEPS + 1, LATENTS + UNITS), np.float32)
    mixtures = np.zeros((8, 3, EPISODE_STEPS, LATENTS, MIXTURES), np.float32)
    for env, episode in np.ndindex(8, 3):
        place, state = start(env, episode), remembering.run(first)
        for step in range(EPISODE_STEPS + 1):
            z = seeing.run(mu, {pixels: frame(place)[None] / 255.0})[0]
            observations[env, episode, step] = np.concatenate([z, state.h[0]])
            if step < EPISODE_STEPS:
                action = actions[env, episode, step]
                feeds = {step_input: np.concatenate([z, action])[None, None], first: state}
                state, mixtures[env, episode, step] = remembering.run([last, log_mix], feeds)
                place = moved(place, action)
    for name, values in (("actions", actions), ("observations", observations), ("mixtures", mixtures)):
        np.save(os.path.join(DATA, "world_model_%s.npy" % name), values)
    print([tensor.name for tensor in (*first, *last)])
