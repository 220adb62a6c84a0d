"""assign_in_loop.py, fixed by hand: every op is built once."""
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
new_rate = tf.placeholder(tf.float32, [])
set_rate, follow = tf.assign(rate, new_rate), target.assign(0.9 * target + 0.1 * online)
best = tf.argmax(values, 1)[0]
sess = tf.Session()
sess.run(tf.global_variables_initializer())


def step(index):
    batch = rng.randn(16, 4)
    sess.run(set_rate, {new_rate: 0.1 / (1 + index)})
    error = sess.run(loss, {state: batch})
    sess.run(train, {state: batch})
    sess.run(follow)
    return error + sess.run(best, {state: batch})


stopwatch.run(step, 200)
