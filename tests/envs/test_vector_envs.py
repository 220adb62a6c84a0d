"""Wrapping a vector env gives what a vector of wrapped envs gives."""

import gym
import gymnasium
import numpy as np
import pytest

from graphrt import load_encoder, wrap
from graphrt.model.engines.session import SessionEngine

EXTRAS = {"stack": 2, "actions": 2, "info": ["tilt"]}
pytestmark = pytest.mark.filterwarnings("ignore")


def cartpole(library):
    class WithTilt(library.Wrapper):
        def step(self, action):
            obs, *rest, info = self.env.step(action)
            return obs, *rest, {**info, "tilt": float(obs[2])}

    return WithTilt(library.make("CartPole-v1", max_episode_steps=12, disable_env_checker=True))


def assert_close(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        assert_close([found[key] for key in expected], list(expected.values()))
    elif isinstance(expected, tuple | list) or getattr(expected, "dtype", None) == np.dtype(object):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    elif expected is None:
        assert found is None
    else:
        assert np.asarray(found).dtype == np.asarray(expected).dtype
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"mode": "replace", **EXTRAS}], ids=["plain", "extras"])
@pytest.mark.parametrize("name", ["mlp", "sampled_mlp"])
@pytest.mark.parametrize("resets", ["NextStep", "SameStep", "Disabled", "gym"])
def test_equals_wrapping_each_env(request, name, options, resets):
    encoder, library = request.getfixturevalue(name), gym if resets == "gym" else gymnasium
    arguments = {} if resets == "gym" else {"autoreset_mode": resets}
    whole = wrap(
        library.vector.SyncVectorEnv([lambda: cartpole(library)] * 3, copy=False, **arguments), encoder, **options
    )
    each = library.vector.SyncVectorEnv([lambda: wrap(cartpole(library), encoder, **options)] * 3, **arguments)
    assert isinstance(whole, library.vector.VectorEnv)
    assert (whole.observation_space, whole.single_observation_space) == (
        each.observation_space,
        each.single_observation_space,
    )
    found, expected, ends = [whole.reset(seed=5)], [each.reset(seed=5)], 0
    for actions in np.random.default_rng(0).random((40, 3)) < [0, 0.5, 0.8]:
        found.append(whole.step(actions.astype(int)))
        expected.append(each.step(actions.astype(int)))
        ended = expected[-1][2] | expected[-1][3]
        assert_close(found[-1], expected[-1])
        found[-1], expected[-1], ends = found[-1][0], expected[-1][0], ends + ended.sum()
        if resets == "Disabled" and ended.any():
            found.append(whole.reset(options={"reset_mask": ended.copy()}))
            expected.append(each.reset(options={"reset_mask": ended.copy()}))
    assert_close(found, expected)
    assert ends > 6


def test_one_call_for_the_whole_batch(mlp, monkeypatch):
    envs, shapes, run = wrap(gymnasium.make_vec("CartPole-v1", 16), mlp), [], SessionEngine.run
    monkeypatch.setattr(
        SessionEngine, "run", lambda engine, values, noise: shapes.append(values[0].shape) or run(engine, values, noise)
    )
    envs.reset(seed=0)
    assert envs.step(envs.action_space.sample())[0].shape == (16, 6) and shapes == [(16, 4)] * 2


def test_tuple_observations():
    encoder = load_encoder(lambda obs: obs * 2, input_shape=(3,))
    whole = wrap(gymnasium.make_vec("Blackjack-v1", 4, "sync"), encoder)
    each = gymnasium.vector.SyncVectorEnv([lambda: wrap(gymnasium.make("Blackjack-v1"), encoder)] * 4)
    assert_close(whole.reset(seed=0), each.reset(seed=0))


def test_stable_baselines_vec_env_and_old_gym(run_python, models):
    run_python(
        """
        import sys
        import graphrt
        graphrt.enable_legacy()
        import gym, numpy as np
        from stable_baselines import PPO2
        from stable_baselines.common.vec_env import DummyVecEnv, VecEnv

        encoder = graphrt.load_encoder(sys.argv[1], output="z")
        make = lambda: gym.make("CartPole-v1")
        for vector in (DummyVecEnv, gym.vector.SyncVectorEnv):
            whole = graphrt.wrap(vector([make] * 2), encoder, stack=2, actions=1)
            each = vector([lambda: graphrt.wrap(make(), encoder, stack=2, actions=1)] * 2)
            whole.seed(3), each.seed(3)
            np.testing.assert_allclose(whole.reset(), each.reset(), atol=1e-5)
            ends = 0
            for _ in range(30):
                found, expected = whole.step([0, 1]), each.step([0, 1])
                ends += expected[2].sum()
                for infos in zip(found[3], expected[3]):
                    np.testing.assert_allclose(*(info.get("terminal_observation", 0) for info in infos), atol=1e-5)
                if vector is DummyVecEnv or not ends:  # gym 0.15 drops the last observation, which takes a draw.
                    np.testing.assert_allclose(found[0], expected[0], atol=1e-5)
            assert ends > 2
        envs = graphrt.wrap(DummyVecEnv([make] * 2), encoder)
        assert isinstance(envs, VecEnv)
        assert PPO2("MlpPolicy", envs, n_steps=16).learn(64).observation_space.shape == (6,)
    """,
        models / "mlp_vae/frozen.pb",
    )
