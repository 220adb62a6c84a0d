"""What must work where graphrt is installed with no extras. `nox -s install` copies this there, beside examples/."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

import graphrt

SCRIPTS = Path(sysconfig.get_path("scripts"))
LEAK = """
import tensorflow.compat.v1 as tf

def test_loop():
    with tf.Graph().as_default(), tf.Session() as session:
        values = tf.constant([1.0, 2.0])
        for _ in range(30):
            session.run(tf.argmax(values))
"""


def command(name, *arguments, status=0):
    done = subprocess.run([SCRIPTS / name, *arguments], capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def test_it_is_the_installed_copy():
    assert Path(sysconfig.get_path("purelib")) in Path(graphrt.__file__).parents


def test_demo():
    done = command("graphrt", "demo", "--steps", "20")
    assert "hand-written fix" in done.stdout and done.stderr == ""
    assert Path("graphrt-demo.png").read_bytes().startswith(b"\x89PNG")


def test_run_and_doctor():
    assert "are covered" in command("graphrt", "run", "--check-seeds", "examples/policy_gradient.py").stderr
    assert "FAIL" not in command("graphrt", "doctor", "examples/policy_gradient.py").stdout


def test_pytest_plugin():
    Path("test_leak.py").write_text(LEAK)
    command("pytest", "test_leak.py")
    assert "test_leak.py:8" in command("pytest", "--finalize-graph", "test_leak.py", status=1).stdout


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ("atari", "import gym; gym.make('Pong-v0')"),
        ("box2d", "import gym; gym.make('LunarLander-v2')"),
        ("mujoco", "import gym; gym.make('Hopper-v2')"),
        ("litert", "import graphrt; graphrt.load_encoder(lambda x: x * 2, input_shape=(1,), engine='litert')"),
        ("ray", "import graphrt; graphrt.load_encoder(lambda x: x * 2, input_shape=(1,)).map_dataset([], 'obs')"),
    ],
)
def test_a_missing_extra_gives_the_install_command(extra, code):
    assert f"pip install 'graphrt[{extra}]'" in command("graphrt", "run", "-c", code, status=1).stderr
