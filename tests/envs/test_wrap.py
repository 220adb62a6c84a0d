import copy
import pickle

import gym
import gymnasium
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose, assert_array_equal

from graphrt import GraphrtError, load_encoder, wrap

both_libraries = pytest.mark.parametrize("library", [gym, gymnasium])


def env_of(library, space, observation):
    class Fixed(library.Env):
        observation_space, action_space = space, library.spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            return observation, {}

        def step(self, action):
            return observation, 1.0, False, False, {}

    return Fixed()


def doubler(shape, dtype="float32"):
    return load_encoder(lambda obs: 2 * tf.cast(obs, tf.float32), input_shape=shape, input_dtype=dtype)


def observed(env):
    first, second = env.reset()[0], env.step(0)[0]
    np.testing.assert_equal(first, second)
    assert env.observation_space.contains(first)
    return first


@both_libraries
def test_cartpole(library, mlp, mlp_expected):
    env, plain = wrap(library.make("CartPole-v1"), mlp), library.make("CartPole-v1")
    assert isinstance(env, library.ObservationWrapper)
    assert env.observation_space.shape == (6,) and env.observation_space.dtype == np.float32
    assert_array_equal(env.observation_space.high, [*plain.observation_space.high, np.inf, np.inf])
    assert_array_equal(env.reset(seed=1)[0][:4], plain.reset(seed=1)[0])
    (obs, *rest), (raw, *plain_rest) = env.step(1), plain.step(1)
    assert rest == plain_rest and obs.dtype == np.float32
    assert_array_equal(obs, [*raw, *mlp(raw)])
    assert_allclose(env.observation(mlp_expected["inputs"][3].astype(float))[4:], mlp_expected["mean"][3], atol=1e-5)
    assert hasattr(env, "seed") == hasattr(plain, "seed")


def test_gyms_acrobot_steps():
    env = wrap(gym.make("Acrobot-v1"), doubler((6,)), "replace")
    env.reset(seed=0)
    assert env.step(0)[0].shape == (6,)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("mode", ["append", "replace"])
def test_check_env(mlp, sampled_mlp, mode):
    for encoder in (mlp, sampled_mlp):
        env = wrap(gymnasium.make("CartPole-v1"), encoder, mode)
        check_env(env, skip_render_check=True)
        assert env.spec.make().observation_space == env.observation_space


class OldEnv:
    observation_space = gym.spaces.Box(-1, 1, (4,))
    action_space = gym.spaces.Discrete(2)

    def seed(self, seed=None):
        return [seed]

    def reset(self, return_info=False):
        return (np.zeros(4), {"a": 1}) if return_info else np.zeros(4)

    def step(self, action):
        return np.ones(4), 1.0, True, {"b": 2}


def test_old_and_mixed_conventions(sampled_mlp):
    env = wrap(OldEnv(), sampled_mlp)
    assert env.seed(5) == [5]
    first = env.reset()
    obs, *rest = env.step(0)
    assert obs.dtype == np.float32 and obs.shape == (6,) and rest == [1.0, True, {"b": 2}]
    env.seed(5)
    again, info = env.reset(return_info=True)
    assert info == {"a": 1}
    assert_array_equal(first, again)


def test_old_tuple_observation_that_looks_like_a_pair():
    env = OldEnv()
    env.observation_space = gym.spaces.Tuple([gym.spaces.Box(0, 1, (2,)), gym.spaces.Dict(a=gym.spaces.Discrete(3))])
    obs = (np.ones(2, np.float32), {"a": 1})
    env.reset = lambda return_info=False: (obs, {"a": 1}) if return_info else obs
    wrapped = wrap(env, doubler((2,)))
    assert len(wrapped.reset()) == 3 and len(wrapped.reset(return_info=True)[0]) == 3


@both_libraries
def test_box_dtypes_and_images(library):
    Box = library.spaces.Box
    for dtype, merged in [(np.float64, np.float64), (np.uint8, np.float32), (np.int64, np.float64)]:
        obs = observed(wrap(env_of(library, Box(0, 9, (2, 2), dtype), np.full((2, 2), 3, dtype)), doubler((2, 2, 1))))
        assert obs.dtype == merged and obs.tolist() == [3] * 4 + [6] * 4
    env = env_of(library, Box(0, 9, (2, 3)), np.ones((2, 3), np.float32))
    assert observed(wrap(env, doubler((None, 3)), "replace")).tolist() == [[2] * 3] * 2


@both_libraries
def test_discrete(library):
    env = env_of(library, library.spaces.Discrete(3, start=1), 2)
    assert observed(wrap(env, doubler((3,)))).tolist() == [0, 1, 0, 0, 2, 0]
    assert observed(wrap(env, doubler((), "int32"))).tolist() == [0, 1, 0, 4]
    assert observed(wrap(env, doubler((1,)), "replace")).tolist() == [4]
    env = env_of(library, library.spaces.MultiDiscrete([3, 4]), np.array([2, 3]))
    assert observed(wrap(env, doubler((2,)))).tolist() == [2, 3, 4, 6]


@both_libraries
def test_dict_and_tuple(library):
    spaces = library.spaces
    pair, triple = spaces.Box(0, 9, (2,)), spaces.Box(0, 9, (3,))
    obs = {"a": np.float32([1, 2]), "b": np.float32([3, 4]), "z": (np.float32([5, 6, 7]), 1)}
    env = env_of(library, spaces.Dict(a=pair, b=pair, z=spaces.Tuple([triple, spaces.Discrete(5)])), obs)
    merged = observed(wrap(env, doubler((2,)), key="b"))
    assert list(merged) == ["a", "b", "z", "latent"] and merged["latent"].tolist() == [6, 8] and "latent" not in obs
    assert observed(wrap(env, doubler((3,)), latent_key="code"))["code"].tolist() == [10, 12, 14]
    assert observed(wrap(env, doubler((5,)), "replace", key=("z", 1))).tolist() == [0, 2, 0, 0, 0]
    assert observed(wrap(env, doubler((4,)), "replace", key="z")).tolist() == [10, 12, 14, 2]
    for options, message in [
        ({}, "one of: 'a', 'b'"),
        ({"key": "c"}, "keys are: 'a', 'b', 'z'"),
        ({"key": "a", "latent_key": "b"}, "latent_key="),
    ]:
        with pytest.raises(GraphrtError, match=message):
            wrap(env, doubler((2,)), **options)
    hand = observed(
        wrap(env_of(library, spaces.Tuple([spaces.Discrete(32), spaces.Discrete(11)]), (20, 3)), doubler((2,)))
    )
    assert hand[:2] == (20, 3) and hand[2].tolist() == [40, 6]


def test_mismatches_fail_at_wrap(mlp):
    for env, encoder, options, message in [
        (gymnasium.make("Pendulum-v1"), mlp, {}, r"\(4,\).*\(3,\)"),
        (gymnasium.make("CartPole-v1"), doubler((4,), "uint8"), {}, "uint8.*float32"),
        (gymnasium.make("CartPole-v1"), mlp, {"mode": "add"}, "'append' or 'replace'"),
        (gymnasium.make("CartPole-v1"), mlp, {"key": "obs"}, "Leave key= out"),
        (gymnasium.make("CartPole-v1"), "runs/vae", {}, "load_encoder"),
        ("CartPole-v1", mlp, {}, "gym.make"),
    ]:
        with pytest.raises(GraphrtError, match=message):
            wrap(env, encoder, **options)


def test_observations_are_safe_to_keep():
    buffer = np.zeros(18, np.float32)
    obs = buffer[-buffer.ctypes.data % 64 // 4 :][:2]
    env = wrap(env_of(gym, gym.spaces.Box(0, 9, (2,)), obs), load_encoder(tf.identity, input_shape=(2,)), "replace")
    kept = env.reset()[0]
    obs[:] = 1
    assert kept.tolist() == [0, 0]


@both_libraries
def test_one_encoder_serves_many_envs(library, sampled_mlp):
    closed, first, second = (wrap(library.make("CartPole-v1"), sampled_mlp) for _ in range(3))
    closed.close()
    closed.close()
    assert_array_equal(first.reset(seed=1)[0], second.reset(seed=1)[0])
    twins = [second, copy.deepcopy(first), pickle.loads(pickle.dumps(first))]
    expected = first.step(0)[0]
    for twin in twins:
        assert_array_equal(twin.step(0)[0], expected)
