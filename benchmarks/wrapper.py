"""observation() of graphrt's wrapper beside the hand-written one, then a long run to show that nothing grows.

usage: python benchmarks/wrapper.py [STEPS]
"""

import functools
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from timing import compare

import graphrt
from graphrt._tf.quiet import import_quietly

MODEL = Path(__file__).parents[1] / "tests/encoders/data/mlp_vae/checkpoint/model.ckpt-300"


def hand_written(env):
    import gym
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default() as graph:
        session = tf.Session()
        tf.train.import_meta_graph(f"{MODEL}.meta").restore(session, str(MODEL))
    obs, mean = graph.get_tensor_by_name("obs:0"), graph.get_tensor_by_name("mean:0")

    class WithLatent(gym.ObservationWrapper):
        def observation(self, observation):
            return np.concatenate([observation, session.run(mean, {obs: observation[None]})[0]])

    return WithLatent(env)


def recurrent_step():
    """The LSTM of World Models: 35 inputs and 256 units, built by dynamic_rnn for one step."""
    import tensorflow.compat.v1 as tf

    from graphrt._tf.legacy_layers import repair_layers

    repair_layers()
    with tf.Graph().as_default():
        x, cell = tf.placeholder(tf.float32, [1, 1, 35]), tf.nn.rnn_cell.LSTMCell(256)
        first = cell.zero_state(1, tf.float32)
        last, session = tf.nn.dynamic_rnn(cell, x, initial_state=first)[1], tf.Session()
        session.run(tf.global_variables_initializer())
    step, state = np.ones((1, 35), np.float32), [session.run(first)]

    def by_hand():
        state[0] = session.run(last, {x: step[None], first: state[0]})
        return state[0].h[0]

    calls = {"sess.run, feeding the state": by_hand}
    for engine in ("session", "auto"):
        rnn = graphrt.load_encoder(session, output=last.h, state=[(first, last)], engine=engine)
        calls[f"graphrt, engine={engine} ({rnn.engine})"] = functools.partial(rnn, step)
    results = [[call() for _ in range(3)] for call in calls.values()]
    np.testing.assert_allclose(results[1:], [results[0]] * 2, atol=1e-5)
    compare("A recurrent step", calls)


def seconds_for(env, steps):
    began = time.perf_counter()
    for step in range(steps):
        if any(env.step(step % 2)[2:4]):
            env.reset()
    return time.perf_counter() - began


def long_run(env, bare_env, encoder, steps):
    """The bare env takes turns with the wrapped one, so that a change in the machine's speed can be told apart."""
    bare_env.reset(seed=0)
    seconds_for(env, 1000)
    ops, memory = len(encoder.graph.get_operations()), psutil.Process().memory_info().rss
    turns = np.array([(seconds_for(env, steps // 1000), seconds_for(bare_env, steps // 1000)) for _ in range(1000)])
    wrapped, bare = turns[-100:].sum(axis=0) / turns[:100].sum(axis=0)
    print(
        f"{steps:,} steps: {len(encoder.graph.get_operations()) - ops} new ops, "
        f"last tenth / first tenth {wrapped:.2f} (the bare env's: {bare:.2f}), "
        f"memory {(psutil.Process().memory_info().rss - memory) / 1e6:+.2f} MB"
    )


def main(steps=1_000_000):
    import_quietly("tensorflow", "gym")
    import gym

    encoder = graphrt.load_encoder(MODEL, output="mean")
    envs = {
        "hand-written": hand_written(gym.make("CartPole-v1")),
        "graphrt": graphrt.wrap(gym.make("CartPole-v1"), encoder),
    }
    obs = envs["graphrt"].reset(seed=0)[0][:4].copy()
    np.testing.assert_allclose(*(env.observation(obs) for env in envs.values()), atol=1e-5)
    compare("observation()", {name: functools.partial(env.observation, obs) for name, env in envs.items()})
    recurrent_step()
    long_run(envs["graphrt"], gym.make("CartPole-v1"), encoder, steps)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
