"""The bug: the wrapper calls the encoder on each observation, so every step adds a copy of it to the graph.

usage: graphrt run leaking_wrapper.py CHECKPOINT_PREFIX [STEPS]      (or plain python, on TF 1.15)
latent_wrapper.py gives the same observations without the leak.
"""
import sys
import time

import gym
import numpy as np
import tensorflow as tf

slim = tf.contrib.slim


def encode(obs):
    with tf.variable_scope(tf.get_variable_scope(), reuse=tf.AUTO_REUSE):
        hidden = slim.stack(obs, slim.fully_connected, [64, 64], scope="encoder")
        return slim.linear(hidden, 2, scope="encoder/mean")


class WithLatent(gym.ObservationWrapper):
    def observation(self, obs):
        latent = sess.run(encode(tf.constant(obs[None], tf.float32)))
        return np.append(obs, latent)


encode(tf.zeros([1, 4]))
sess = tf.Session()
tf.train.Saver().restore(sess, sys.argv[1])

env = WithLatent(gym.make("CartPole-v1"))
env.seed(0)
env.reset()
for step in range(int(sys.argv[2]) if len(sys.argv) > 2 else 100):
    began = time.time()
    obs, reward, done, info = env.step(step % 2)
    print("step %d  ms %.3f  ops %d  latent %.5f %.5f" % (
        step, (time.time() - began) * 1e3, len(sess.graph.get_operations()), obs[4], obs[5]))
    if done:
        env.reset()
