import copy
import pickle

import gym
import numpy as np
import pytest
from gym import spaces
from gym.envs.classic_control import CartPoleEnv, PendulumEnv
from gym.envs.toy_text import FrozenLakeEnv, discrete
from gym.utils import seeding


def test_a_wrapper_that_seeds_its_own_stream_leaves_the_envs_alone():
    class Noisy(gym.Wrapper):
        def seed(self, seed=None):
            seeds = self.env.seed(seed)
            self.np_random, _ = seeding.np_random(99)
            return seeds

    noisy, bare = Noisy(gym.make("CartPole-v1")), gym.make("CartPole-v1")
    noisy.seed(1), bare.seed(1)
    assert np.array_equal(noisy.reset(), bare.reset())


def test_a_wrapper_may_skip_super_init_and_use_newer_attribute_names():
    class Careless(gym.Wrapper):
        def __init__(self, env):
            self.env, self.render_mode, self._np_random = env, "mine", 5

    env = Careless(gym.make("CartPole-v1"))
    assert (env.render_mode, env.reset().shape, len(env.step(0))) == ("mine", (4,), 4)


def test_the_chain_is_a_time_limit_around_the_env():
    env = gym.make("CartPole-v0")
    assert type(env.env) is CartPoleEnv and env.env is env.unwrapped
    env._max_episode_steps = 2
    env.reset()
    assert [env.step(step % 2)[2:] for step in range(2)] == [(False, {}), (True, {"TimeLimit.truncated": True})]


def test_observation_wrapper_keeps_tuple_observations_whole():
    class Total(gym.ObservationWrapper):
        def observation(self, observation):
            assert len(observation) == 3
            return observation[0]

    env = Total(gym.make("Blackjack-v0"))
    assert isinstance(env.reset(), int) and isinstance(env.step(0)[0], int)


def test_private_helpers_with_the_old_hook_names_are_not_taken_for_hooks():
    class Counting(gym.Wrapper):
        def _reset(self):
            self.count = 0

        def _render(self):
            raise AssertionError("not a hook")

        def step(self, action):
            self._reset()
            return self.env.step(action)

    env = Counting(gym.make("CartPole-v1"))
    assert env.reset().shape == (4,)
    assert env.render("rgb_array").shape == (400, 600, 3)


def test_underscore_subclass_of_a_built_in_env_and_of_that():
    class Generous(CartPoleEnv):
        def _step(self, action):
            observation, reward, done, info = super()._step(action)
            return observation, reward + 1, done, info

    class Lavish(Generous):
        def _step(self, action):
            observation, reward, done, info = super()._step(action)
            return observation, reward * 10, done, info

    env = Lavish()
    env.reset()
    assert env.step(0)[1] == 20


def test_underscore_methods_from_a_mixin_beside_a_public_one():
    class Rules:
        def _step(self, action):
            return action, 0, True, {}

    class Mixed(Rules, gym.Env):
        def reset(self):
            return self._step(0)[0]

    assert (Mixed().reset(), Mixed().step(3)[0]) == (0, 3)


def test_built_in_envs_take_their_old_positional_arguments():
    assert PendulumEnv(1.6).g == 1.6
    lake = FrozenLakeEnv(["SG"], None, False)
    assert isinstance(lake, discrete.DiscreteEnv) and (lake.nS, lake.step(2)[:3]) == (2, (1, 1.0, True))


def test_a_grid_world_on_discrete_env():
    class Corridor(discrete.DiscreteEnv):
        def __init__(self):
            super().__init__(2, 1, {0: {0: [(1.0, 1, -1, True)]}}, [1, 0])

    env = Corridor()
    assert (env.reset(), env.step(0)) == (0, (1, -1, True, {"prob": 1.0}))


def test_goal_env_checks_its_space_and_computes_rewards_through_wrappers():
    class Reach(gym.GoalEnv):
        observation_space = spaces.Dict({key: spaces.Box(0, 1, (2,)) for key in ("observation", "desired_goal")})

        def compute_reward(self, achieved_goal, desired_goal, info):
            return desired_goal - achieved_goal

    assert gym.Wrapper(Reach()).compute_reward(1, 3, {}) == 2
    with pytest.raises(gym.error.Error, match="achieved_goal"):
        Reach().reset()
    flat = gym.wrappers.FlattenDictWrapper(Reach(), ["desired_goal", "observation"])
    assert flat.observation_space.shape == (4,)
    assert flat.observation({"observation": np.ones(2), "desired_goal": np.zeros((1, 2))}).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("id", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v0", "NChain-v0"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_with_the_same_episodes_even_after_drawing(id, clone):
    env = gym.make(id)
    env.reset()
    if "rgb_array" in env.metadata["render.modes"]:
        env.render("rgb_array")
    action = env.action_space.sample()
    first, second = ([one.reset(), *(one.step(action)[0] for _ in range(5))] for one in (clone(env), env))
    assert np.array_equal(first, second)


def test_a_space_of_the_users_own():
    class Coin(gym.Space):
        def __init__(self):
            self.shape = (1,)

        def sample(self):
            return self.np_random.randint(2**30)

    first, second = Coin(), Coin()
    first.seed(1), second.seed(1)
    assert (first.shape, first.sample()) == ((1,), second.sample())


def test_a_pickled_space_needs_nothing_from_graphrt():
    space = spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 1, (2,))])
    space.seed(0)
    assert b"graphrt" not in pickle.dumps(space)


def test_a_box_saved_by_gym_0_10_samples():
    box = spaces.Box.__new__(spaces.Box)
    box.__setstate__({"low": np.zeros(2), "high": np.ones(2), "shape": (2,), "dtype": np.dtype("float32")})
    assert box.contains(box.sample())


def test_a_box_takes_a_bare_number_for_its_shape():
    assert spaces.Box(low=-50.0, high=50.0, shape=32).sample().shape == (32,)
