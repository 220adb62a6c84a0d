"""`graphrt run --watch` on real processes."""

import json
import os
import signal

import pytest


def written(folder, name="graphrt-watch"):
    assert (folder / f"{name}.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    return json.loads((folder / f"{name}.json").read_text())


@pytest.mark.slow
def test_a_slowing_gym_script_is_explained_after_ctrl_c(run_script, tmp_path):
    # It sleeps, so that the slow-down is the same on any machine and costs no CPU.
    process = run_script("""
        import signal, sys, threading, time
        import gym

        def act():
            time.sleep(0.025)

        def replay(iteration):
            time.sleep(0.0015 * max(iteration - 40, 0.1))

        for iteration in range(160):
            leaked, closed = gym.make("CartPole-v1"), gym.make("CartPole-v1")
            closed.close()
            leaked.reset()
            leaked.step(0)
            act()
            replay(iteration)
        print("tensorflow" in sys.modules, threading.active_count())
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
        signal.raise_signal(signal.SIGINT)
    """, "--report", "résumé 1/run.html")
    assert process.stdout == "False 1\n" and process.returncode != 0
    result = written(tmp_path / "résumé 1", "run")
    assert (result["version"], result["ending"], result["step"], result["steps"]) == (1, "interrupted", "env step", 160)
    assert {name for name, trend in result["trends"].items() if trend["grew"]} == {"seconds_per_step", "unclosed_envs"}
    assert (result["functions"][0]["function"], result["functions"][0]["line"]) == ("replay", 8)
    assert [(row["line"], row["count"]) for row in result["unclosed_envs"]] == [(11, 160)]
    assert "replay (script.py:8)" in process.stderr


def test_an_eager_script_runs_to_its_own_crash(run_script, tmp_path):
    process = run_script("""
        import os
        import tensorflow as tf
        weight, scale = tf.Variable(1.0), tf.function(lambda x, step: x * step, autograph=False)
        for step in range(12):
            with tf.GradientTape() as tape:
                loss = weight * weight
            scale(tape.gradient(loss, weight), step)
        os.chdir("..")
        raise KeyError("its own")
    """, "--watch", "--tf", "2")
    assert process.returncode == 1 and "KeyError: 'its own'" in process.stderr
    result = written(tmp_path)
    assert (result["ending"], result["grew"], result["steps"]) == ("crashed", True, 12)
    assert [(row["kind"], row["line"]) for row in result["findings"]] == [("retracing", 7)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_script_keeps_its_random_numbers_its_children_and_its_profiler(run_script, tmp_path):
    source = """
        import cProfile, os, pstats, random, sys, time
        random.seed(0)
        if os.fork() == 0:
            sys.exit()
        os.wait()
        def pause():
            time.sleep(0.001)
        with cProfile.Profile() as profile:
            for _ in range(300):
                pause()
        (pauses,) = [calls[1] for key, calls in pstats.Stats(profile).stats.items() if "pause" in key[2]]
        if sys.version_info >= (3, 12):  # Any other thread can add to a count there.
            pauses = min(pauses, 300)
        print(random.random(), pauses)
        sys.exit(5)
    """
    process = run_script(source, "--watch")
    assert (process.returncode, process.stdout) == (5, run_script(source).stdout)
    assert process.stderr.count("graphrt watch:") == 1
    assert any("profiler of its own" in note for note in written(tmp_path)["notes"])


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_script_leaves_its_last_report(run_script, tmp_path):
    process = run_script("""
        import os, signal, time
        from graphrt.guard.watch import recorder
        recorder.SAVE_EVERY_SECONDS = 0.1
        while not os.path.exists("graphrt-watch.html"):
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGKILL)
    """, "--watch")
    assert process.returncode == -signal.SIGKILL and written(tmp_path)["ending"] == "running"


def test_switching_the_profiler_at_any_moment_neither_hangs_nor_raises(run_script):
    process = run_script("""
        import faulthandler, sys, time
        from graphrt.guard.watch import recorder
        recorder._FIRST_PERIOD, recorder.LEAD_SECONDS, recorder.WINDOW_SECONDS = 0.002, 0, 1e-5
        sys.setswitchinterval(1e-6)
        faulthandler.dump_traceback_later(120, exit=True)

        def descend(depth):
            return descend(depth - 1) if depth else sys.getprofile() is None

        states, end = set(), time.process_time() + 2
        while time.process_time() < end:
            states.add(descend(200))
        print(sorted(states))
    """, "--watch")
    assert (process.returncode, process.stdout) == (0, "[False, True]\n"), process.stderr


def test_a_report_that_cannot_be_written_is_refused_before_the_script_starts(run_script):
    process = run_script("print('started')", "--report", "script.py/report")
    assert (process.returncode, process.stdout) == (1, "") and "Cannot write" in process.stderr
