"""Save awkward but common encoders with real TensorFlow 1.15, with the latents that it computes for them.

Each folder gets expected.npz, with `inputs` and `latents`.
"""

import os
import sys

import keras
import numpy as np
import tensorflow as tf

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
sys.dont_write_bytecode = True
from recording import (  # noqa: E402
    DATA,
    as_if_in,
    fresh_folder,
    repeatable,
    save_arrays,
    save_checkpoint,
    scramble,
    uniform,
    write_proto,
)

slim = tf.contrib.slim
CASES = []


def case(function):
    CASES.append(function)
    return function


def finish(folder, obs, latent, inputs, feeds=None, saver=None, freeze=False, expected=None):
    latent = tf.identity(latent, "latent")
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as sess:
        scramble(sess)
        save_checkpoint(sess, folder + "/model", saver)
        if freeze:
            frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["latent"])
            write_proto(folder + "/frozen.pb", frozen)
        values = expected(sess) if expected else sess.run(latent, {obs: inputs, **(feeds or {})})
    save_arrays(folder + "/expected.npz", inputs=inputs, latents=values)


@case
def old_single_file(folder):
    obs = tf.placeholder(tf.float32, [None, 3])
    with tf.device("/gpu:1"):
        latent = tf.layers.dense(obs, 2, tf.tanh)
    finish(folder, obs, latent, uniform(5, 3), saver=tf.train.Saver(write_version=tf.train.SaverDef.V1))


@case
def old_sharded(folder):
    obs = tf.placeholder(tf.float32, [None, 3])
    latent = tf.layers.dense(obs, 2)
    finish(folder, obs, latent, uniform(5, 3), saver=tf.train.Saver(write_version=tf.train.SaverDef.V1, sharded=True))


@case
def lstm_loop(folder):
    obs = tf.placeholder(tf.float32, [None, 6, 3])
    _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(4), obs, dtype=tf.float32)
    finish(folder, obs, state.h, uniform(5, 6, 3), freeze=True)


@case
def resource_loop_with_switch(folder):
    obs = tf.placeholder(tf.int32, [None, 6])
    training = tf.placeholder(tf.bool, [])
    with tf.variable_scope("net", use_resource=True):
        embedded = tf.nn.embedding_lookup(tf.get_variable("table", [9, 3]), obs)

        def step(index, state):
            state = tf.layers.dense(tf.concat([state, embedded[:, index]], 1), 3, tf.tanh)
            return index + 1, tf.layers.dropout(state, 0.5, training=training)

        _, latent = tf.while_loop(lambda index, _: index < 6, step, [0, embedded[:, 0]])
    finish(folder, obs, latent, np.random.RandomState(0).randint(9, size=(5, 6)), {training: False})


@case
def fixed_batch(folder):
    obs = tf.placeholder(tf.float32, [3, 4])
    finish(folder, obs, tf.layers.dense(tf.reshape(obs, [3, 4]), 2), uniform(3, 4), freeze=True)


@case
def batch_size_in_zero_state(folder):
    obs = tf.placeholder(tf.float32, [None, 2, 3])
    cell = tf.nn.rnn_cell.GRUCell(4)
    _, state = tf.nn.static_rnn(cell, tf.unstack(obs, axis=1), cell.zero_state(5, tf.float32))
    finish(folder, obs, state, uniform(5, 2, 3))


@case
def no_batch_axis(folder):
    obs = tf.placeholder(tf.float32, [4])
    latent = tf.layers.dense(obs[None], 4)[0]
    inputs = uniform(5, 4)
    finish(folder, obs, latent, inputs, expected=lambda sess: [sess.run(latent, {obs: row}) for row in inputs])


@case
def scaled_by_batch_maximum(folder):
    obs = tf.placeholder(tf.float32, [None, 4])
    latent = tf.layers.dense(obs / tf.reduce_max(tf.abs(obs)), 2)
    inputs = uniform(5, 4)
    finish(folder, obs, latent, inputs, expected=lambda sess: [sess.run(latent, {obs: [row]})[0] for row in inputs])


@case
def uint8_input(folder):
    obs = tf.placeholder(tf.uint8, [None, 8, 8, 1])
    latent = slim.flatten(slim.conv2d(tf.cast(obs, tf.float32) / 255, 2, 3, 4))
    finish(folder, obs, latent, np.random.RandomState(0).randint(256, size=(5, 8, 8, 1)).astype(np.uint8))


@case
def float64_input(folder):
    obs = tf.placeholder(tf.float64, [None, 3])
    finish(folder, obs, tf.layers.dense(obs, 2), np.random.RandomState(0).randn(5, 3))


@case
def keep_prob(folder):
    obs, keep = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32, name="keep_prob")
    finish(folder, obs, tf.layers.dense(tf.nn.dropout(tf.layers.dense(obs, 8), keep), 2), uniform(5, 3), {keep: 1})


@case
def switch_named_for_testing(folder):
    obs, testing = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.bool, name="flag")
    latent = tf.layers.batch_normalization(tf.layers.dense(obs, 2), training=tf.logical_not(testing))
    finish(folder, obs, latent, uniform(5, 3), {testing: True})


@case
def built_for_training(folder):
    def network(net, training):
        with tf.variable_scope("net", reuse=tf.AUTO_REUSE):
            net = slim.conv2d(
                net,
                2,
                3,
                normalizer_fn=slim.batch_norm,
                normalizer_params={"is_training": training, "updates_collections": None},
                scope="a",
            )
            net = tf.layers.batch_normalization(net, training=training, name="b")
            net = tf.layers.dense(slim.dropout(slim.flatten(net), is_training=training), 2, name="c")
            return tf.layers.batch_normalization(net, training=training, name="d")

    obs, inputs = tf.placeholder(tf.float32, [None, 4, 4, 1]), uniform(5, 4, 4, 1)
    finish(folder, obs, network(obs, True), inputs, expected=lambda sess: sess.run(network(obs, False), {obs: inputs}))


@case
def renamed_and_partitioned(folder):
    obs = tf.placeholder(tf.float32, [None, 5])
    first = tf.get_variable("first", [5, 3], partitioner=tf.fixed_size_partitioner(2))
    left, right = tf.get_variable("left", [3, 2]), tf.get_variable("right", [3, 2])
    hidden = tf.matmul(obs, first)
    saver = tf.train.Saver({"first": first, "right": left, "left": right})
    finish(folder, obs, tf.matmul(hidden, left) - tf.matmul(hidden, right), uniform(5, 5), saver=saver)


@case
def fed_by_dataset(folder):
    pairs = tf.data.Dataset.from_tensor_slices((np.arange(5), uniform(5, 3))).map(lambda label, row: (label, row * 2))
    _, obs = tf.data.make_one_shot_iterator(pairs.batch(2)).get_next()
    with tf.control_dependencies([tf.assert_less(obs, 100.0, message="too large")]):
        latent = tf.layers.dense(tf.identity(obs), 2)
    finish(folder, obs, latent, uniform(5, 3))


def finish_keras(folder, library, model, inputs, predictor=None):
    rng = np.random.RandomState(1)
    model.set_weights(
        [
            rng.uniform(0.1, 0.6, weight.shape) * (1 if weight.ndim < 2 else rng.choice([-1, 1], weight.shape))
            for weight in model.get_weights()
        ]
    )
    model.save(folder + "/model.h5")
    save_arrays(folder + "/expected.npz", inputs=inputs, latents=(predictor or model).predict(inputs))
    library.backend.clear_session()


@case
def keras_recurrent(folder):
    layers = keras.layers
    model = keras.Sequential(
        [
            layers.GRU(3, return_sequences=True, input_shape=(6, 3)),
            layers.BatchNormalization(),
            layers.Bidirectional(layers.LSTM(2, dropout=0.5)),
            layers.Dense(2, name="latent"),
        ]
    )
    finish_keras(folder, keras, model, uniform(5, 6, 3))


@case
def keras_nested_vae(folder):
    layers = keras.layers
    inner = layers.Input((4, 4, 1))
    hidden = layers.Flatten()(layers.BatchNormalization()(layers.Conv2D(2, 3)(inner)))
    mean, log_var = layers.Dense(2, name="latent")(hidden), layers.Dense(2)(hidden)
    encoder = keras.Model(
        inner, [mean, log_var, layers.Lambda(as_if_in("vae.py", lambda pair: pair[0] + pair[1]))([mean, log_var])]
    )
    decoder = keras.Sequential([layers.Dense(16, input_shape=(2,)), layers.Reshape((4, 4, 1))])
    obs = layers.Input((4, 4, 1))
    finish_keras(
        folder, keras, keras.Model(obs, decoder(encoder(obs)[2])), uniform(5, 4, 4, 1), keras.Model(inner, mean)
    )


@case
def keras_lambda_changes_shape(folder):
    layers = tf.keras.layers
    obs = layers.Input((4,))
    latent = layers.Dense(2, name="latent")(tf.nn.tanh(obs * 2))
    grid = layers.Lambda(as_if_in("vae.py", lambda code: code[:, None, None, :]))(latent)
    finish_keras(
        folder, tf.keras, tf.keras.Model(obs, layers.Conv2D(1, 1)(grid)), uniform(5, 4), tf.keras.Model(obs, latent)
    )


if __name__ == "__main__":
    repeatable()
    for make in CASES:
        target = fresh_folder(DATA, "awkward", make.__name__)
        tf.reset_default_graph()
        make(target)
