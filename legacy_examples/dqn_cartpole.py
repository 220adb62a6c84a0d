"""Deep Q-learning on CartPole, with a replay buffer and a target network."""
from __future__ import print_function

import random
from collections import deque

import gym
import numpy as np
import tensorflow as tf

flags = tf.app.flags
flags.DEFINE_integer("steps", 1500, "Environment steps to train for. Try 20000.")
flags.DEFINE_integer("seed", 0, "Random seed.")
FLAGS = flags.FLAGS

GAMMA = 0.95
BATCH = 32


def q_network(states, actions, scope):
    with tf.variable_scope(scope):
        hidden = tf.contrib.layers.fully_connected(states, 64)
        return tf.contrib.layers.fully_connected(hidden, actions, activation_fn=None)


def main(_):
    env = gym.make("CartPole-v0")
    env.seed(FLAGS.seed)
    random.seed(FLAGS.seed)
    tf.set_random_seed(FLAGS.seed)

    states = tf.placeholder(tf.float32, [None, 4])
    actions = tf.placeholder(tf.int32, [None])
    targets = tf.placeholder(tf.float32, [None])
    q_online = q_network(states, env.action_space.n, "online")
    q_target = q_network(states, env.action_space.n, "target")
    q_taken = tf.reduce_sum(q_online * tf.one_hot(actions, env.action_space.n), reduction_indices=1)
    train = tf.train.AdamOptimizer(5e-3).minimize(tf.losses.huber_loss(targets, q_taken))
    sync = [tf.assign(old, new) for old, new in zip(tf.trainable_variables("target"), tf.trainable_variables("online"))]

    memory = deque(maxlen=10000)
    returns = [0.0]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        state = env.reset()
        for step in range(FLAGS.steps):
            if step % 50 == 0:
                sess.run(sync)
            if random.random() < max(0.05, 1 - 3.0 * step / FLAGS.steps):
                action = random.randrange(env.action_space.n)
            else:
                action = np.argmax(q_online.eval({states: [state]}))
            following, reward, done, _ = env.step(action)
            memory.append((state, action, reward, following, done))
            returns[-1] += reward
            state = env.reset() if done else following
            if done:
                returns.append(0.0)
            if len(memory) >= BATCH:
                batch = np.array(random.sample(memory, BATCH))
                future = q_target.eval({states: np.vstack(batch[:, 3])}).max(axis=1)
                wanted = batch[:, 2] + GAMMA * future * (1 - batch[:, 4].astype(np.float))
                sess.run(train, {states: np.vstack(batch[:, 0]), actions: batch[:, 1], targets: wanted})
        print("value of the start: %.2f" % q_online.eval({states: [env.reset()]}).max())
    print("best return: %.0f" % max(returns))


if __name__ == "__main__":
    tf.app.run()
