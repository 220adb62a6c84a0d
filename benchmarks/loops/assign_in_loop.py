"""Leaks: the learning rate, the target-network copy and the argmax are built anew at every step."""
import numpy as np
import stopwatch
import tensorflow as tf

rng = np.random.RandomState(0)
state = tf.placeholder(tf.float32, [None, 4])
online = tf.Variable(rng.randn(4, 2), dtype=tf.float32)
target = tf.Variable(tf.zeros([4, 2]), trainable=False)
rate = tf.Variable(0.1, trainable=False)
values = tf.matmul(state, online)
loss = tf.reduce_mean(tf.square(values - 1 - 0.5 * tf.matmul(state, target)))
train = tf.train.GradientDescentOptimizer(rate).minimize(loss)
sess = tf.Session()
sess.run(tf.global_variables_initializer())


def step(index):
    batch = rng.randn(16, 4)
    sess.run(tf.assign(rate, 0.1 / (1 + index)))
    error = sess.run(loss, {state: batch})
    sess.run(train, {state: batch})
    sess.run(target.assign(0.9 * target + 0.1 * online))
    return error + sess.run(tf.argmax(values, 1)[0], {state: batch})


stopwatch.run(step, 200)
