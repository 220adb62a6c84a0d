"""A DQN's view of Pong: grey, 84x84, from -1 to 1, four frames to a step.

usage: python atari_pipeline.py [STEPS]        needs the gymnasium and atari extras
"""
import sys

import ale_py
import gymnasium

import graphrt
from graphrt.preprocessing import Grey, Preprocessor, Resize, Scale

gymnasium.register_envs(ale_py)
env = gymnasium.make("ALE/Pong-v5", frameskip=1)
env = graphrt.wrap(env, Preprocessor([Grey("skimage"), Resize(84, 84, "skimage"), Scale(-1, 1)]))
env = graphrt.stack_frames(env, 4, skip=4)

obs, info = env.reset(seed=0)
env.action_space.seed(0)
score = 0.0
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 200):
    obs, reward, terminated, truncated, info = env.step(env.action_space.sample())
    score += reward
    if terminated or truncated:
        obs, info = env.reset()
print(env.observation_space, "score", score)
