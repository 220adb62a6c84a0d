"""What only a process of its own can show."""

import json
import signal
import sys

import pytest

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "SDL_VIDEODRIVER": ""}
needs_x11 = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@needs_x11
def test_a_gym_script_without_a_display_says_so_once_and_loads_nothing_heavy(graphrt_run, tmp_path):
    process = graphrt_run(
        """
        import sys, gym
        from gym.envs.classic_control import rendering
        env = gym.wrappers.Monitor(gym.make("CartPole-v0"), "results", video_callable=False)
        env.reset()
        while not env.step(0)[2]:
            assert env.render() and rendering.Viewer(9, 9).render()
        print(gym.__version__, {"tensorflow", "gymnasium", "pygame", "ale_py"} & set(sys.modules))
        """,
        env=NO_DISPLAY,
    )
    assert process.stdout == "0.15.7 set()\n"
    assert len(process.stderr.splitlines()) == 1 and "no display" in process.stderr
    (statistics,) = tmp_path.glob("results/*.stats.json")  # Written at exit, though the env was never closed.
    assert len(json.loads(statistics.read_text())["episode_rewards"]) == 1


def test_a_script_that_has_drawn_can_still_be_terminated(graphrt_run):
    source = """
        import os, signal, time
        import gym
        env = gym.make("CartPole-v0")
        env.reset()
        env.render("rgb_array")
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(5)
    """
    assert graphrt_run(source, check=False).returncode == -signal.SIGTERM


def test_the_window_shows_the_frame_and_passes_on_keys_and_closing(graphrt_run):
    graphrt_run(
        """
        import gym, numpy as np, pygame
        env = gym.make("MountainCar-v0")
        env.reset()
        assert env.render()
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        assert np.array_equal(shown, env.render("rgb_array"))
        keys = []
        env.unwrapped.viewer.window.on_key_press = lambda key, modifiers: keys.append(key)
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_LEFT))
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        assert not env.render() and keys == [65361]
        env.close()

        from gym.utils.play import play
        seen = []
        def quit_at_once(before, after, action, reward, done, info):
            seen.append((before.shape, reward, done))
            pygame.event.post(pygame.event.Event(pygame.QUIT))
        play(env, callback=quit_at_once)
        assert seen == [((2,), -1, False)]
        """,
        env={"SDL_VIDEODRIVER": "dummy"},
    )


ATARI = """
    import gym, numpy as np
    from ale_py.roms import Breakout
    assert Breakout.exists() and gym.spec("ALE/Breakout-v5").kwargs["repeat_action_probability"] == 0.25
    env = gym.make("BreakoutNoFrameskip-v4", render_mode="human", {option})
    env = gym.wrappers.AtariPreprocessing(env, terminal_on_life_loss=True, {option})
    env = gym.wrappers.FrameStack(env, 4, {option})
    state, info = env.reset(seed=1, {reset})
    terminated = False
    while not terminated:
        state, reward, terminated, truncated, info = env.step(1)
    cart = gym.make("Acrobot-v1", render_mode="human", {option})
    cart.reset(seed=0)
    print(np.array(state).shape, info["lives"], truncated, cart.step(0)[0].dtype)
"""


@needs_x11
@pytest.mark.parametrize(
    ("version", "option", "reset"), [("0.25", "new_step_api=True", "return_info=True"), ("0.26", "", "")]
)
def test_atari_in_the_conventions_of_2022(graphrt_run, version, option, reset):
    script = ATARI.format(option=option, reset=reset)
    process = graphrt_run(script, options=["--tf", "2", "--gym", version], env=NO_DISPLAY)
    assert process.stdout == "(4, 84, 84) 4 False float32\n"
    assert len(process.stderr.splitlines()) == 1 and "no display" in process.stderr


def test_unpickling_may_be_the_first_to_import_gym(graphrt_run):
    graphrt_run(
        """
        import pickle
        env = pickle.loads(b"cgraphrt.legacy.gym.envs.games\\nNChainEnv\\n(tR.")
        assert env.seed(1) == [1] and len(env.step(0)) == 4
        """
    )


def test_missing_extras_are_named(graphrt_run):
    process = graphrt_run(
        """
        import sys
        sys.modules["ale_py"] = sys.modules["pygame"] = None
        import gym
        env = gym.make("CartPole-v0")
        env.reset()
        for attempt in (lambda: gym.make("Pong-v0"), lambda: env.render("rgb_array")):
            try:
                attempt()
            except gym.error.DependencyNotInstalled as error:
                print(error)
        """
    )
    assert "graphrt[atari]" in process.stdout and "graphrt[render]" in process.stdout


def test_a_projects_own_copy_of_gym_is_left_alone_if_it_speaks_the_convention(graphrt_run, tmp_path):
    (tmp_path / "gym").mkdir()
    (tmp_path / "gym/__init__.py").write_text("__version__ = '0.10.5'")
    (tmp_path / "gym/monitoring.py").write_text("print('mine')")
    assert graphrt_run("import gym.monitoring").stdout == "mine\n"
    refusal = graphrt_run("import gym", options=["--gym", "0.25"], check=False).stderr
    assert "is gym 0.10.5" in refusal and "--gym 0.15" in refusal
