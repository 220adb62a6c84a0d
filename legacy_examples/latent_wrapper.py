"""leaking_wrapper.py with graphrt: the same observations, from a graph that cannot grow.

usage: graphrt run latent_wrapper.py CHECKPOINT_PREFIX [STEPS]
`graphrt run` is here only for the old gym calls; wrap() works under plain python too.
"""
import sys
import time

import gym

import graphrt

encoder = graphrt.load_encoder(sys.argv[1], output="mean")

env = graphrt.wrap(gym.make("CartPole-v1"), encoder)
env.seed(0)
env.reset()
for step in range(int(sys.argv[2]) if len(sys.argv) > 2 else 100):
    began = time.time()
    obs, reward, done, info = env.step(step % 2)
    print("step %d  ms %.3f  ops %d  latent %.5f %.5f" % (
        step, (time.time() - began) * 1e3, len(encoder.graph.get_operations()), obs[4], obs[5]))
    if done:
        env.reset()
