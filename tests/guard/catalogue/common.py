"""What the programs share. They run in one process, which run_all.py sets up."""

import numpy as np
import tensorflow.compat.v1 as tf
import tf_keras as keras

STEPS = 12
DATA = np.ones((8, 4), np.float32)


def small_model():
    x = tf.placeholder(tf.float32, [None, 4])
    y = tf.matmul(x, tf.Variable(tf.ones([4, 2])))
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess, x, y


def keras_model(layers=1):
    inputs = hidden = keras.Input((4,))
    for _ in range(layers):
        hidden = keras.layers.Dense(4)(hidden)
    return keras.Model(inputs, hidden)
