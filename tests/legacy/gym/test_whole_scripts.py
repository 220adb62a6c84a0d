"""What only a process of its own can show."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from graphrt import _vendor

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
    assert process.stderr.count("graphrt:") == 1 and "no display" in process.stderr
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
        env={"SDL_VIDEODRIVER": "dummy"}, timeout=60,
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
    assert process.stderr.count("graphrt:") == 1 and "no display" in process.stderr


def test_unpickling_may_be_the_first_to_import_gym(graphrt_run):
    graphrt_run(
        """
        import pickle
        env = pickle.loads(b"cgym.envs.toy_text.nchain\\nNChainEnv\\n(tR.")
        assert env.seed(1) == [1] and len(env.step(0)) == 4
        """
    )


def test_missing_extras_are_named(graphrt_run):
    process = graphrt_run(
        """
        import sys
        sys.modules["ale_py"] = sys.modules["Box2D"] = sys.modules["mujoco"] = sys.modules["pygame"] = None
        import gym
        env = gym.make("CartPole-v0")
        env.reset()
        assert env.render("rgb_array").shape == (400, 600, 3)
        for id in ("Pong-v0", "LunarLander-v2", "Hopper-v2"):
            try:
                gym.make(id)
            except gym.error.DependencyNotInstalled as error:
                print(error)
        """
    )
    assert all(f"graphrt[{extra}]" in process.stdout for extra in ("atari", "box2d", "mujoco"))


def test_a_projects_own_gym_wins_and_gets_the_same_additions(graphrt_run, tmp_path):
    ours = Path(_vendor.folder("gym-0.15.7"), "gym")
    shutil.copytree(ours, tmp_path / "gym", ignore=shutil.ignore_patterns("assets"))
    (tmp_path / "gym/version.py").write_text("VERSION = '0.16.0'")
    source = """
        import gym
        env = gym.make("CartPole-v0")
        env.reset()
        print(gym.__version__, env.render("rgb_array").shape, gym.make("Pong-v0").reset().shape)
    """
    assert graphrt_run(source).stdout == "0.16.0 (400, 600, 3) (210, 160, 3)\n"
    refusal = graphrt_run("import gym", options=["--gym", "0.25"], check=False).stderr
    assert "is gym 0.16.0" in refusal and "Leave --gym out" in refusal


def test_gym_imported_before_the_layer_is_refused():
    command = [sys.executable, "-c", "import gym, graphrt; graphrt.enable_legacy()"]
    assert "before importing gym" in subprocess.run(command, capture_output=True, text=True).stderr


def test_the_streams_of_0_25_can_be_copied(graphrt_run):
    source = """
        import copy, gym
        space = gym.spaces.Discrete(10**9, seed=0)
        assert copy.deepcopy(space).sample() == space.sample()
        print(gym.__version__, gym.make("Hopper-v4").reset().shape, gym.make("Hopper-v3").reset().shape)
    """
    assert graphrt_run(source, options=["--gym", "0.25"]).stdout == "0.25.2 (11,) (11,)\n"
