"""Times one small inference run and one large conv training step, and prints one JSON line."""
import json
import statistics
import time

import numpy as np
import tensorflow as tf


def median_ms(call, count, rounds):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        for _ in range(count):
            call()
        times.append((time.perf_counter() - start) * 1e3 / count)
    return statistics.median(times[rounds // 5:])


with tf.Graph().as_default(), tf.Session() as sess:
    state, row = tf.placeholder(tf.float32, [None, 4]), np.ones((1, 4), np.float32)
    values = tf.layers.dense(tf.layers.dense(tf.layers.dense(state, 64, tf.nn.relu), 64, tf.nn.relu), 2)
    sess.run(tf.global_variables_initializer())
    small = median_ms(lambda: sess.run(values, {state: row}), 200, 25)

with tf.Graph().as_default(), tf.Session() as sess:
    net = images = tf.placeholder(tf.float32, [None, 64, 64, 3])
    for depth in (32, 64, 128, 256):
        net = tf.layers.conv2d(net, depth, 4, 2, activation=tf.nn.relu)
    train = tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(net - 1)))
    batch = np.random.rand(64, 64, 64, 3).astype(np.float32)
    sess.run(tf.global_variables_initializer())
    large = median_ms(lambda: sess.run(train, {images: batch}), 1, 80)

print(json.dumps({"small_ms": small, "conv_ms": large}))
