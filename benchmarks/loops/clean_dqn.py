"""No leak: a small DQN whose time goes to the overhead of Session.run, as in most TF1 RL scripts."""
import gym
import numpy as np
import stopwatch
import tensorflow as tf

rng = np.random.RandomState(0)
state = tf.placeholder(tf.float32, [None, 4])
wanted = tf.placeholder(tf.float32, [None, 2])
values = state
for width, activation in [(64, tf.nn.relu), (64, tf.nn.relu), (2, None)]:
    start = tf.constant_initializer(rng.randn(int(values.shape[1]), width) / 8)
    values = tf.layers.dense(values, width, activation, kernel_initializer=start)
train = tf.train.AdamOptimizer(1e-3).minimize(tf.losses.mean_squared_error(wanted, values))
sess = tf.Session()
sess.run(tf.global_variables_initializer())

env = gym.make("CartPole-v1")
env.seed(0)
memory = np.zeros((1000, 11))
obs = env.reset()


def step(index):
    global obs
    action = rng.randint(2) if rng.rand() < 0.2 else sess.run(values, {state: obs[None]}).argmax()
    after, reward, done, _ = env.step(action)
    memory[index % len(memory)] = np.concatenate([obs, after, [action, reward, done]])
    obs = env.reset() if done else after
    batch = memory[rng.randint(min(index + 1, len(memory)), size=32)]
    goal = sess.run(values, {state: batch[:, :4]})
    future = sess.run(values, {state: batch[:, 4:8]}).max(1)
    goal[np.arange(32), batch[:, 8].astype(int)] = batch[:, 9] + 0.9 * future * (1 - batch[:, 10])
    sess.run(train, {state: batch[:, :4], wanted: goal})
    return done


stopwatch.run(step, 3000)
