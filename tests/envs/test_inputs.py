"""What wrap() feeds each input, and whose state an encoder carries."""

import copy
import functools
import importlib
import pickle
from pathlib import Path

import ale_py
import gym
import gymnasium
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose, assert_array_equal

import graphrt
from graphrt import GraphrtError, load_encoder, wrap
from graphrt.envs.as_gymnasium import AsGymnasium
from graphrt.envs.sources import Info, LastAction, LastReward, Output, Previous
from graphrt.preprocessing import Cast, Grey, Resize, Scale

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "legacy_examples")
    return importlib.import_module("world_model")


@pytest.fixture
def recorded(models):
    """By env, episode and step, from a hand-written loop on TensorFlow 1.15."""
    return np.load(models / "world_model_actions.npy"), np.load(models / "world_model_observations.npy")


def test_world_model_equals_tf115(example, recorded):
    env = example.with_world_model(example.Homing())
    for actions, expected in zip(recorded[0][0], recorded[1][0], strict=True):
        found = [env.reset(), *(env.step(action)[0] for action in actions[:9])]
        env.observation(np.zeros((16, 16, 3), np.uint8))
        env = pickle.loads(pickle.dumps(env))
        assert_allclose(found + [env.step(action)[0] for action in actions[9:]], expected, atol=1e-5)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled", "forked"])
def test_world_model_in_eight_envs(example, recorded, mode):
    actions, expected = recorded
    makers = [functools.partial(lambda index: AsGymnasium(example.Homing(index)), index) for index in range(8)]
    if mode == "forked":
        first = example.with_world_model(makers[0]())
        second = copy.deepcopy(first)
        second.unwrapped.gym_env.index = 1
        envs = gymnasium.vector.AsyncVectorEnv([lambda: first, lambda: second], context="fork")
        actions, expected = actions[:2], expected[:2]
    else:
        envs = example.with_world_model(gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode))
    first = envs.reset()[0]
    for episode in range(3):
        steps = [envs.step(action) for action in actions[:, episode].swapaxes(0, 1)]
        found = [first, *(step[0] for step in steps)]
        if mode == "SameStep":
            first, found[-1] = found[-1], np.stack(steps[-1][-1]["final_obs"])
        elif mode == "Disabled":
            envs.reset(options={"reset_mask": np.arange(8) < 3})
            first = envs.reset(options={"reset_mask": np.arange(8) >= 3})[0]
        else:
            first = envs.step(actions[:, 0, 0])[0]
        assert_allclose(np.swapaxes(found, 0, 1), expected[:, episode], atol=1e-5)
    envs.close()


class Arm(gymnasium.Env):
    """Episodes of `length` steps, whose observations count them."""

    observation_space = spaces.Dict(camera=spaces.Box(0, 99, (2,)), joints=spaces.Box(0, 99, (1,)))
    action_space = spaces.Discrete(3)

    def __init__(self, length=9):
        self.length = length

    def observe(self):
        return {"camera": np.float32([self.count, 10]), "joints": np.float32([self.count + 20])}

    def reset(self, seed=None, options=None):
        self.count = 0
        return self.observe(), {}

    def step(self, action):
        self.count += 1
        return self.observe(), 0.5, self.count == self.length, False, {"goal": np.array([self.count, -1.0])}


def joining(**shapes):
    return load_encoder(lambda **inputs: tf.concat([inputs[name] for name in shapes], 1), input_shape=shapes)


def summing(width):
    shapes = {"x": (width,), "total": (width,)}
    return load_encoder(lambda x, total: {"sum": x + total}, input_shape=shapes, state=[("total", "sum")])


def first_three(env):
    return [env.reset()[0].tolist(), env.step(2)[0].tolist(), env.step(0)[0].tolist()]


def test_each_kind_of_source():
    encoder = joining(joints=(1,), camera=(2,), action=(3,), number=(1,), goal=(2,), rest=(2,))
    inputs = {
        "action": LastAction(),
        "number": LastAction(),
        "goal": Info("goal"),
        "rest": [LastReward(), Previous("joints")],
    }
    env = wrap(Arm(), encoder, "replace", inputs={**inputs, "rest": [LastReward(), "joints"]})
    assert first_three(env) == [
        [20, 0, 10, 0, 0, 0, 0, 0, 0, 0, 20],
        [21, 1, 10, 0, 0, 1, 2, 1, -1, 0.5, 21],
        [22, 2, 10, 1, 0, 0, 0, 2, -1, 0.5, 22],
    ]
    assert "'action' takes the last action (one-hot)" in "".join(map(str, env.decisions))
    assert [row[-1] for row in first_three(wrap(Arm(), encoder, "replace", inputs=inputs))] == [0, 20, 21]
    for given, message in [
        ({}, "Nothing feeds the input 'action'"),
        ({**inputs, "acton": "joints"}, "names 'acton'"),
        ({**inputs, "rest": "joints"}, "doesn't fit"),
        ({**inputs, "rest": encoder}, "its own output"),
        ({**inputs, "action": LastAction}, "the class itself"),
    ]:
        with pytest.raises(GraphrtError, match=message):
            wrap(Arm(), encoder, inputs=given)


def test_encoders_in_a_chain():
    first = load_encoder(lambda x: {"a": x + 1, "b": x * 2}, input_shape=(1,), output=["a", "b"])
    assert first_three(wrap(Arm(), first, "replace"))[1] == [22, 42]
    env = wrap(Arm(), [Output(first, "a"), summing(1)], "replace", inputs=Output(first, "b"))
    assert first_three(env) == first_three(env) == [[21, 40], [22, 82], [23, 126]]


@pytest.mark.parametrize("as_list", [False, True])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_row_restarts_with_its_own_episode(mode, as_list):
    encoder, options = summing(7), {"inputs": ["joints", LastAction(), Info("goal", (2,)), LastReward()], "stack": 2}
    makers = [functools.partial(Arm, length) for length in (2, 3, 5)]
    each = gymnasium.vector.SyncVectorEnv(
        [lambda make=make: wrap(make(), encoder, "replace", **options) for make in makers], autoreset_mode=mode
    )
    whole = gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode)
    gymnasium.vector.SyncVectorEnv(makers, autoreset_mode="Disabled")  # It writes into the metadata that all share.
    whole = wrap(gymnasium.wrappers.vector.DictInfoToList(whole) if as_list else whole, encoder, "replace", **options)
    assert whole.metadata is not whole.env.metadata and whole.metadata["autoreset_mode"].value == mode
    assert_array_equal(whole.reset()[0], each.reset()[0])
    for actions in np.random.default_rng(0).integers(3, size=(12, 3)):
        (found, *_, infos), (expected, *_, expected_infos) = whole.step(actions), each.step(actions)
        assert_array_equal(found, expected)
        for row in np.flatnonzero(expected_infos.get("_final_obs", [])):
            assert_array_equal(
                infos[row]["final_obs"] if as_list else infos["final_obs"][row], expected_infos["final_obs"][row]
            )


def test_reset_info_survives_a_list_of_infos():
    class Lives(gymnasium.Wrapper):
        def reset(self, **options):
            return self.env.reset(**options)[0], {"lives": 3}

        def step(self, action):
            return *self.env.step(action)[:4], {"lives": 2}

    envs = gymnasium.vector.SyncVectorEnv([lambda: Lives(gymnasium.make("CartPole-v1", max_episode_steps=1))] * 2)
    envs = wrap(
        gymnasium.wrappers.vector.DictInfoToList(envs), load_encoder(tf.identity, input_shape=(4,)), info=["lives"]
    )
    envs.reset(seed=0)
    assert [envs.step(np.zeros(2, int))[0][0, -1] for _ in range(2)] == [2, 3]


def test_ale_pys_own_final_observations():
    raw, inner = (
        ale_py.AtariVectorEnv("pong", 2, autoreset_mode="SameStep", max_num_frames_per_episode=80, noop_max=0)
        for _ in range(2)
    )
    envs = wrap(inner, load_encoder(lambda x: tf.reduce_mean(x / 255, [2, 3]), input_shape=(4, 84, 84)), "replace")
    envs.reset(seed=0), raw.reset(seed=0)
    while "final_obs" not in (expected := raw.step(np.zeros(2, int))[-1]):
        envs.step(np.zeros(2, int))
    assert_allclose(envs.step(np.zeros(2, int))[-1]["final_obs"], expected["final_obs"].mean((2, 3)) / 255, atol=1e-4)


def test_a_dicts_members_are_joined_only_when_told():
    encoder = load_encoder(tf.identity, input_shape=(3,))
    with pytest.raises(GraphrtError, match=r"inputs=\['camera', 'joints'\]"):
        wrap(Arm(), encoder)
    assert wrap(Arm(), encoder, "replace", inputs=["joints", "camera"]).reset()[0].tolist() == [20, 0, 10]


def test_pixels_go_unscaled_only_when_that_is_meant():
    env, frame = Arm(), np.full((4, 4, 3), 255, np.uint8)
    env.observation_space = spaces.Box(0, 255, (4, 4, 3), np.uint8)

    def received(build=tf.identity, shape=(4, 4, 3), **options):
        return wrap(env, load_encoder(build, input_shape=shape, **options), "replace").observation(frame).max()

    for options in ({}, {"preprocess": [Resize(4, 4, "tf1")]}, {"preprocess": [Grey()], "shape": (4, 4)}):
        with pytest.raises(GraphrtError, match=r"0 to 255.*Scale\(0, 1\).*Cast"):
            received(**options)
    assert received(preprocess=[Scale(0, 1)]) == received(lambda x: x / 127.5 - 1) == 1
    assert received(preprocess=[Cast("float32")]) == 255


def test_an_observation_of_objects(mlp):
    env = wrap(gymnasium.make("CartPole-v1"), mlp)
    assert_array_equal(env.observation(np.array([0, 1, 2, 3], object)), env.observation(np.arange(4.0)))
    with pytest.raises(GraphrtError, match="object"):
        env.observation(np.array([0, 1, 2, None], object))


def test_a_runtime_is_wrapped_while_it_trains():
    def build(obs):
        scale = tf.get_variable("scale", initializer=1.0)
        return {"encode": obs * scale, "train": tf.assign_add(scale, 1.0).op}

    with graphrt.Runtime({"obs": (None, 1)}, build) as runtime:
        env = wrap(Arm(), runtime, "replace")
        assert env.reset()[0] == 20
        runtime.run("train")
        assert env.step(0)[0] == 42 and copy.deepcopy(env).step(0)[0] == 44


def test_a_gym_env_as_a_gymnasium_one(example, mlp):
    env = wrap(gym.make("CartPole-v1", max_episode_steps=2), mlp, api="gymnasium")
    assert isinstance(env, gymnasium.Env) and isinstance(env.action_space, spaces.Discrete)
    check_env(env, skip_render_check=True)
    old = example.Homing()
    old.step = lambda action: (np.zeros((16, 16, 3), np.uint8), 0.0, True, {"TimeLimit.truncated": action[0] > 0})
    env = wrap(old, load_encoder(lambda x: x[:, 0, 0] / 255, input_shape=(16, 16, 3)), "replace", api="gymnasium")
    assert env.reset(seed=0)[1] == {} and [env.step(action)[2:4] for action in ([1, 0], [0, 0])] == [
        (False, True),
        (True, False),
    ]
