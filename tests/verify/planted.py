"""An unseeded training loop. Given the name of a fault, it makes that one at the line that the comment marks."""

import sys

import numpy as np
import tensorflow as tf

fault = "".join(sys.argv[1:])


def unless(name, right, wrong):
    return wrong if fault == name else right


x = tf.placeholder(tf.float32, [None, 4], name="x")
count = tf.placeholder(tf.int32, [], name="count")
first = tf.Variable(tf.random_normal([4, 8], seed=unless("weights", 1, 2)))  # weights
second = tf.Variable(np.float32(np.random.randn(8, 1) * unless("numpy_weights", 1, 2)))  # numpy_weights
# Batch norm cancels the bias, whose gradient is therefore pure rounding, which Adam makes a full step.
hidden = tf.matmul(x, first) + tf.Variable(tf.zeros([8]))
hidden = tf.layers.batch_normalization(hidden, training=True)
hidden = unless("op", tf.tanh, tf.nn.softsign)(hidden, name="activation")  # op
hidden = tf.nn.dropout(hidden, 0.8, seed=unless("mask", 3, 4))  # mask
numbers = tf.data.Dataset.range(50).shuffle(50, seed=unless("order", 5, 6))
target = tf.to_float(numbers.make_one_shot_iterator().get_next())  # order
scale = tf.py_func(lambda: np.float32(unless("py_func", 0.02, 0.03)), [], tf.float32)  # py_func
error = tf.matmul(hidden, unless("gradient", tf.identity, tf.stop_gradient)(second)) - target * scale
loss = tf.reduce_mean(tf.square(error)) + 0.01 * tf.reduce_sum(second)
loss = loss * unless("rounding", 1.0, 1.0000002)
train = tf.train.AdamOptimizer(unless("rate", 0.01, 0.01002)).minimize(loss)  # rate gradient
size = tf.size(x, out_type=unless("dtype", tf.int32, tf.int64))  # dtype
ratio = unless("error", tf.floordiv, tf.add)(1, count)

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    for step in range(6):
        batch = np.random.randn(16, 4) * unless("rounding", 1, 1 + 1e-7)
        batch[3, 2] += unless("late_feed", 0, 0.001 * (step == 4))
        session.run([loss, train], {x: batch})  # late_feed
    session.run(size, {x: batch})
    try:
        session.run(ratio, {count: 0})  # error
    except tf.errors.InvalidArgumentError:
        print("division by zero")
    if fault == "path":
        session.run(first)  # path
