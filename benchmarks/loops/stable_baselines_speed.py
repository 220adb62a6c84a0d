"""Times stable-baselines' DQN and PPO2 on CartPole, and prints one JSON line."""
import json
import time

from stable_baselines import DQN, PPO2

figures = {}
for algorithm, steps in [(DQN, 4000), (PPO2, 8192)]:
    model = algorithm("MlpPolicy", "CartPole-v1", seed=0)
    model.learn(1200)
    start = time.perf_counter()
    model.learn(steps)
    figures[algorithm.__name__] = (time.perf_counter() - start) * 1e3 / steps
print(json.dumps(figures))
