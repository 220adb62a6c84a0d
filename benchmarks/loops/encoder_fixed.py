"""encoder_in_loop.py, fixed by hand: every op is built once."""
import gym
import numpy as np
import stopwatch
import tensorflow as tf

layers = tf.keras.layers
inputs = layers.Input((4,))
hidden = layers.Dense(64, activation="tanh")(layers.Dense(64, activation="tanh")(inputs))
encoder = tf.keras.Model(inputs, [layers.Dense(2)(hidden), layers.Dense(2)(hidden)])
rng = np.random.RandomState(0)
encoder.set_weights([rng.randn(*w.shape) / 4 for w in encoder.get_weights()])
sess = tf.keras.backend.get_session()


class WithLatent(gym.ObservationWrapper):
    def observation(self, obs):
        return np.concatenate([obs, sess.run(encoder.outputs[0], {inputs: obs[None]})[0]])


env = WithLatent(gym.make("CartPole-v1"))
env.seed(0)
env.reset()


def step(index):
    obs, _, done, _ = env.step(index % 2)
    if done:
        env.reset()
    return obs[4:].sum()


stopwatch.run(step, 200)
