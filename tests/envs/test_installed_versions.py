"""The wrappers on whichever gym and gymnasium are installed. `nox -s envs` runs this on each declared release."""

import copy
import inspect
import pickle

import gym
import gymnasium
import numpy as np
import pytest

import graphrt
from graphrt.envs.gym_env import repair_gym

pytestmark = pytest.mark.filterwarnings("ignore")
# Library, arguments of make(), arguments of reset(). Only gym before 0.26 has a choice of conventions.
CONVENTIONS = {"gym": (gym, {}, {}), "gymnasium": (gymnasium, {}, {})}
if "return_info" in inspect.signature(gym.Env.reset).parameters:
    CONVENTIONS["gym with info"] = (gym, {}, {"return_info": True})
if "new_step_api" in inspect.signature(gym.make).parameters:
    CONVENTIONS["gym with five values"] = (gym, {"new_step_api": True}, {"return_info": True})
every_convention = pytest.mark.parametrize(("library", "make", "reset"), CONVENTIONS.values(), ids=CONVENTIONS)


def parts(result):
    return result if isinstance(result, tuple) else (result,)


@every_convention
def test_an_episode_keeps_the_envs_convention(mlp, library, make, reset):
    env, plain = graphrt.wrap(library.make("CartPole-v1", **make), mlp), library.make("CartPole-v1", **make)
    assert isinstance(env, library.ObservationWrapper) and hasattr(env, "seed") == hasattr(plain, "seed")
    pairs = [(parts(env.reset(seed=1, **reset)), parts(plain.reset(seed=1, **reset)))]
    while not any(pairs[-1][1][2:-1]):
        pairs.append((env.step(0), plain.step(0)))
    assert len(pairs) > 5
    for (obs, *rest), (raw, *plain_rest) in pairs:
        assert rest == plain_rest and env.observation_space.contains(obs)
        np.testing.assert_array_equal(obs, [*raw, *mlp(raw)])


@every_convention
def test_a_time_limit_ends_a_skip(mlp, library, make, reset):
    env = graphrt.stack_frames(graphrt.wrap(library.make("CartPole-v1", **make), mlp), 2, skip=4)
    limit = env
    while "_max_episode_steps" not in vars(limit):
        limit = limit.env
    limit._max_episode_steps = 6
    assert env.observation_space.contains(parts(env.reset(seed=0, **reset))[0])
    first, second = env.step(0), env.step(1)
    assert (first[1], any(first[2:-1]), second[1], any(second[2:-1])) == (4, False, 2, True)


@every_convention
def test_copies_go_on_as_the_original_does(sampled_mlp, library, make, reset):
    env = graphrt.wrap(library.make("CartPole-v1", **make), sampled_mlp, stack=2, actions=1)
    env.reset(seed=0, **reset)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step(1), env.reset(**reset)
    for twin in twins:
        np.testing.assert_equal((twin.step(1), twin.reset(**reset)), expected)


@every_convention
@pytest.mark.parametrize("vector", ["SyncVectorEnv", "AsyncVectorEnv"])
def test_a_vector_env_equals_wrapping_each_env(mlp, vector, library, make, reset):
    repair_gym()  # What the first wrap() does, here before the vector env is made.

    def cartpole():
        return library.make("CartPole-v1", **make)

    options = {"stack": 2, "actions": 1}
    whole = graphrt.wrap(getattr(library.vector, vector)([cartpole] * 2, **make), mlp, **options)
    each = library.vector.SyncVectorEnv([lambda: graphrt.wrap(cartpole(), mlp, **options)] * 2, **make)
    assert whole.observation_space == each.observation_space
    pairs = [(parts(whole.reset(seed=3, **reset)), parts(each.reset(seed=3, **reset)))]
    pairs += [(whole.step(np.array([0, 1])), each.step(np.array([0, 1]))) for _ in range(30)]
    whole.close()
    assert sum(np.sum(expected[2:-1]) for _, expected in pairs) > 2
    for found, expected in pairs:
        assert len(found) == len(expected)
        np.testing.assert_allclose(found[0], expected[0], atol=1e-5)
        np.testing.assert_equal(found[1:-1], expected[1:-1])
        np.testing.assert_allclose(last_observations(found[-1]), last_observations(expected[-1]), atol=1e-5)


def last_observations(infos):
    names = ("terminal_observation", "final_observation", "final_obs")
    if isinstance(infos, dict):
        return [obs for name in names for obs in infos.get(name, ()) if obs is not None]
    return [info[name] for info in infos for name in names if isinstance(info, dict) and name in info]


def test_gymnasiums_own_checker(mlp):
    from gymnasium.utils.env_checker import check_env

    env = graphrt.wrap(gymnasium.make("CartPole-v1"), mlp)
    check_env(env, skip_render_check=True)
    assert env.spec.make().observation_space == env.observation_space
