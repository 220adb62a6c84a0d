"""World Models behind one wrapper: a VAE and an MDN-RNN, both saved by TensorFlow 1.15. The controller sees z and h.

usage: python world_model.py        `graphrt inspect world_model/rnn` prints the names in state=
"""

from pathlib import Path

from homing import Homing

import graphrt
from graphrt.preprocessing import Scale

MODELS = Path(__file__).with_name("world_model")


def with_world_model(env):
    vae = graphrt.load_encoder(MODELS / "vae", output="enc_fc_mu", preprocess=[Scale(0, 1)])
    zeros = "LayerNormBasicLSTMCellZeroState/zeros"
    state = [(zeros, "RNN/while/Exit_3"), (zeros + "_1", "RNN/while/Exit_4")]
    rnn = graphrt.load_encoder(MODELS / "rnn", output="RNN/while/Exit_4", state=state)
    return graphrt.wrap(env, [vae, rnn], "replace", inputs={rnn: [graphrt.Previous(vae), graphrt.LastAction()]})


if __name__ == "__main__":
    env = with_world_model(Homing())
    print(*env.decisions, sep="\n")
    observation, done = env.reset(), False
    while not done:
        observation, reward, done, info = env.step(env.action_space.sample())
    print("z", observation[:4], "\nh", observation[4:])
