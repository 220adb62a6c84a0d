"""augment_in_loop.py, fixed by hand: every op is built once."""
import numpy as np
import stopwatch
import tensorflow as tf

tf.set_random_seed(0)
scans = np.random.RandomState(0).uniform(0, 255, (4, 64, 64, 1)).astype(np.float32)
image = tf.placeholder(tf.float32, scans.shape[1:])
varied = tf.image.random_flip_up_down(tf.image.random_flip_left_right(image))
varied = tf.image.random_contrast(tf.image.random_brightness(varied, 60), 0.2, 1.8)
sess = tf.Session()


def step(index):
    spread = 0.0
    for scan in scans:
        spread += sess.run(varied, {image: scan}).std()
    return spread


stopwatch.run(step, 20)
