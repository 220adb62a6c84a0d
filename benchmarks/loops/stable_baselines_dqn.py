"""stable-baselines' DQN on CartPole, once it trains at every step. Prints a step's CPU time as JSON."""
import json
import sys
import time

from stable_baselines import DQN

steps = int(sys.argv[1])
model = DQN("MlpPolicy", "CartPole-v1", seed=0, learning_starts=50)
model.learn(400)
began = time.process_time()
model.learn(steps)
print(json.dumps({"ms": (time.process_time() - began) * 1e3 / steps}))
