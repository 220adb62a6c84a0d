"""A convolutional variational autoencoder in slim, trained on pictures of squares and restored from its checkpoint."""
from __future__ import division, print_function

import os
import tempfile

import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim

tf.flags.DEFINE_integer("steps", 150, "Training steps. Try 3000.")
FLAGS = tf.flags.FLAGS

SIDE = 16
LATENT = 4


def squares(count):
    pictures = np.zeros((count, SIDE, SIDE, 1), np.float32)
    for picture in pictures:
        top, left = np.random.randint(SIDE - 5, size=2)
        picture[top:top + 6, left:left + 6] = 1
    return pictures


def autoencoder(pictures):
    with slim.arg_scope([slim.conv2d, slim.conv2d_transpose], kernel_size=4, stride=2):
        net = slim.flatten(slim.conv2d(slim.conv2d(pictures, 8), 16))
        mean = slim.fully_connected(net, LATENT, activation_fn=None, scope="mean")
        log_variance = slim.fully_connected(net, LATENT, activation_fn=None, scope="log_variance")
        latent = mean + tf.exp(log_variance / 2) * tf.random_normal(tf.shape(mean))
        net = tf.reshape(slim.fully_connected(latent, 16 * (SIDE // 4) ** 2), [-1, SIDE // 4, SIDE // 4, 16])
        return mean, log_variance, slim.conv2d_transpose(slim.conv2d_transpose(net, 8), 1, activation_fn=None)


def main(_):
    np.random.seed(0)
    tf.set_random_seed(0)
    pictures = tf.placeholder(tf.float32, [None, SIDE, SIDE, 1])
    mean, log_variance, logits = autoencoder(pictures)
    error = tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(labels=pictures, logits=logits), [1, 2, 3])
    divergence = tf.reduce_sum(tf.exp(log_variance) + tf.square(mean) - 1 - log_variance, 1) / 2
    train = slim.learning.create_train_op(tf.reduce_mean(error + divergence), tf.train.AdamOptimizer(5e-3))
    saver = tf.train.Saver()
    sample = {pictures: squares(4)}

    folder = tempfile.mkdtemp()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        losses = [sess.run(train, {pictures: squares(32)}) for _ in range(FLAGS.steps)]
        trained = sess.run(mean, sample)
        saver.save(sess, os.path.join(folder, "vae"))
    with tf.Session() as sess:
        saver.restore(sess, tf.train.latest_checkpoint(folder))
        print("same latents after restoring:", np.allclose(trained, sess.run(mean, sample)))
    tf.gfile.DeleteRecursively(folder)
    print("loss fell by: %.1f" % (losses[0] - losses[-1]))


if __name__ == "__main__":
    tf.app.run()
