"""Leaks: every image becomes a constant with its own random ops, run in a Session of its own."""
import numpy as np
import stopwatch
import tensorflow as tf

tf.set_random_seed(0)
scans = np.random.RandomState(0).uniform(0, 255, (4, 64, 64, 1)).astype(np.float32)


def step(index):
    spread = 0.0
    for scan in scans:
        varied = tf.image.random_flip_up_down(tf.image.random_flip_left_right(tf.convert_to_tensor(scan)))
        varied = tf.image.random_contrast(tf.image.random_brightness(varied, 60), 0.2, 1.8)
        with tf.Session():
            spread += varied.eval().std()
    return spread


stopwatch.run(step, 20)
