import pickle

import gym
import numpy as np
import pytest

from graphrt.legacy.gym.drawing import screen


@pytest.fixture(scope="module")
def breakout():
    return gym.make("BreakoutNoFrameskip-v4")


def test_a_restored_state_replays(breakout):
    breakout.reset()
    state = breakout.unwrapped.clone_full_state()
    first = [breakout.step(1 + step % 3)[0] for step in range(40)]
    breakout.unwrapped.restore_full_state(state)
    assert isinstance(state, np.ndarray) and not np.array_equal(first[0], first[-1])
    assert np.array_equal(first[-1], [breakout.step(np.array([1 + step % 3]))[0] for step in range(40)][-1])


def test_preprocessing_ends_an_episode_on_a_lost_life(breakout):
    env = gym.wrappers.AtariPreprocessing(breakout, terminal_on_life_loss=True)
    assert env.reset().shape == (84, 84)
    while not env.step(1)[2]:
        pass
    assert breakout.unwrapped.ale.lives() == 4


def test_a_game_that_would_end_the_process_has_no_id():
    with pytest.raises(gym.error.Error):
        gym.spec("CombatNoFrameskip-v4")


def test_atari_py_itself():
    import atari_py

    ale = atari_py.ALEInterface()
    ale.setInt(b"random_seed", 1)
    ale.loadROM(atari_py.get_game_path("pong").encode())
    ale.act(ale.getMinimalActionSet()[0])
    screen = np.zeros((210, 160, 1), np.uint8)
    assert ale.getScreenGrayscale(screen) is screen and screen.any()


def test_gymnasium_keeps_its_own_conventions():
    import ale_py  # noqa: F401
    import gymnasium

    for id in ("CartPole-v1", "ALE/Pong-v5"):
        env = gymnasium.make(id)
        observation, info = env.reset(seed=0)
        assert len(env.step(0)) == 5 and isinstance(env.unwrapped.np_random, np.random.Generator)
        assert not hasattr(env.unwrapped, "seed")


def test_box2d_variants_are_subclasses_that_pickle():
    from gym.envs.box2d import LunarLanderContinuous

    assert pickle.loads(pickle.dumps(LunarLanderContinuous())).action_space.shape == (2,)


@pytest.mark.parametrize(("id", "size"), [
    ("Ant-v3", 111), ("HalfCheetah-v2", 17), ("Hopper-v2", 11), ("Humanoid-v2", 376), ("InvertedDoublePendulum-v2", 11),
    ("Pusher-v2", 23), ("Reacher-v2", 11), ("Striker-v2", 23), ("Swimmer-v2", 8), ("Thrower-v2", 23),
    ("Walker2d-v3", 17),
])
def test_a_mujoco_py_robot_runs_on_mujoco_and_says_so(id, size, capsys):
    screen.say_once.cache_clear()
    env = gym.make(id)
    assert env.seed(1) == [1] and env.reset().shape == (size,)
    start, action = env.sim.get_state(), env.action_space.sample()
    first = env.step(action)[0]
    env.sim.set_state(start)
    assert np.allclose(env.step(action)[0], first, atol=1e-5) and not np.array_equal(env.data.qpos, start.qpos)
    assert "runs in its place" in capsys.readouterr().err


def test_grey_frames_may_keep_a_channel(breakout):
    env = gym.wrappers.AtariPreprocessing(breakout, grayscale_newaxis=True)
    assert env.reset().shape == env.step(0)[0].shape == env.observation_space.shape == (84, 84, 1)


def test_car_racing_v0_needs_no_display():
    env = gym.make("CarRacing-v0", verbose=0)
    assert env.reset().shape == (96, 96, 3)
    env.viewer.window.dispatch_events()
    observation, reward, done, info = env.step([0, 1, 0])
    assert observation.std() > 0 and reward > 0 and not done
    assert np.array_equal(env.render("state_pixels").shape, (96, 96, 3))


def test_car_racing_subclassed_in_the_style_of_0_9():
    from gym.envs.box2d.car_racing import CarRacing

    class Cropped(CarRacing):
        def _step(self, action):
            observation, *rest = super()._step(action)
            return observation[:84], *rest

        def _render(self, mode="human", close=False):
            return super()._render(mode=mode, close=close)

    env = Cropped(verbose=0)
    assert env.reset().shape == (84, 96, 3) and env.render("rgb_array").shape == (400, 600, 3)
    env.render()
    env.close()
    assert env.viewer is None
