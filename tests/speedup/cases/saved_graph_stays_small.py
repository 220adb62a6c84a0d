# ruff: noqa
# The expected line is the goal, not what TF 1.15 printed: there each .meta holds every copy of the weights so far.
import os
import tensorflow as tf
online, target = tf.Variable(tf.ones([500, 40])), tf.Variable(tf.zeros([500, 40]))
train, saver, sizes = online.assign_add(tf.ones([500, 40])), tf.train.Saver(), []
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(60):
        sess.run(train)
        sess.run(target.assign(sess.run(online)))
        if step % 20 == 19:
            sizes.append(os.path.getsize(saver.save(sess, "./dqn", step) + ".meta"))
    print(sess.run(target)[0, 0], "flat" if sizes[-1] < 1.2 * sizes[0] else "grew")
