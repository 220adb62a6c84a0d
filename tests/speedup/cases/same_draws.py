# ruff: noqa
# A healed loop draws what the leaking loop drew on TF 1.15.
import tensorflow as tf
tf.set_random_seed(4)
with tf.Session() as sess:
    for step in range(8):
        print("%.4f" % sess.run(tf.reduce_sum(tf.random_normal([3]) * (1.0 + step))))
