"""REINFORCE on CartPole."""
from __future__ import print_function

import argparse

import gym
import numpy as np
import tensorflow as tf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--updates", type=int, default=12, help="try 100")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

env = gym.make("CartPole-v0")
env.seed(args.seed)
np.random.seed(args.seed)
tf.set_random_seed(args.seed)

observations = tf.placeholder(tf.float32, [None, 4], name="observations")
actions = tf.placeholder(tf.int32, [None], name="actions")
advantages = tf.placeholder(tf.float32, [None], name="advantages")
hidden = tf.layers.dense(observations, 16, tf.nn.tanh)
logits = tf.layers.dense(hidden, env.action_space.n, kernel_initializer=tf.zeros_initializer())
probabilities = tf.nn.softmax(logits)
surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=actions, logits=logits)
train = tf.train.AdamOptimizer(0.05).minimize(tf.reduce_mean(surprise * advantages))

sess = tf.InteractiveSession()
tf.global_variables_initializer().run()


def play():
    steps, observation, done = [], env.reset(), False
    while not done:
        action = np.random.choice(env.action_space.n, p=probabilities.eval({observations: [observation]})[0])
        following, reward, done, _ = env.step(action)
        steps.append([observation, action, reward])
        observation = following
    for index in reversed(range(len(steps) - 1)):
        steps[index][2] += 0.99 * steps[index + 1][2]
    return steps


best = 0
for update in range(args.updates):
    episodes = [play() for _ in range(5)]
    seen, taken, earned = zip(*sum(episodes, []))
    train.run({observations: seen, actions: taken, advantages: (earned - np.mean(earned)) / np.std(earned)})
    mean_return = len(seen) / 5.0
    best = max(best, mean_return)
    print("update %d: mean return %.1f" % (update, mean_return))
print("best mean return: %.1f" % best)
