"""`graphrt run --finalize-graph`."""

import json
from pathlib import Path

import pytest

LOOPS = Path(__file__).parents[2] / "benchmarks" / "loops"


def test_it_stops_and_names_every_leaking_line_of_the_loop(run_script, tmp_path):
    (tmp_path / "stopwatch.py").write_text((LOOPS / "stopwatch.py").read_text())
    source = (LOOPS / "assign_in_loop.py").read_text()
    process = run_script(source, "--finalize-graph")
    assert (process.returncode, process.stdout) == (3, "")
    leaking = [number for number, line in enumerate(source.splitlines(), 1) if "assign(" in line or "argmax(" in line]
    assert len(leaking) == 3 and all(f"script.py:{number}: " in process.stderr for number in leaking)
    assert "Traceback" not in process.stderr


def test_a_script_cannot_swallow_the_stop_and_loses_no_output(run_script, tmp_path):
    process = run_script("""
        import tensorflow as tf
        sess, log = tf.Session(), open("log.txt", "w")
        log.write("kept")
        while True:
            try:
                sess.run(tf.constant(1))
            except:
                pass
    """, "--finalize-graph-strict", "--watch")
    assert process.returncode == 3 and process.stderr.count("[late-op]") == 1
    assert (tmp_path / "log.txt").read_text() == "kept"
    assert (tmp_path / "graphrt-watch.json").exists()


def test_growth_in_a_worker_process_fails_the_run(run_script):
    process = run_script("""
        import multiprocessing

        def work():
            import tensorflow as tf
            sess = tf.Session()
            for step in range(10):
                sess.run(tf.constant(step))

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply_async(work).wait()
            print("ignored")
    """, "--finalize-graph")
    assert (process.returncode, process.stdout) == (3, "ignored\n")
    assert "script.py:7: " in process.stderr


def test_the_scripts_own_status_is_kept(run_script):
    process = run_script("import sys; print('tensorflow' in sys.modules); sys.exit(7)", "--finalize-graph")
    assert (process.returncode, process.stdout, process.stderr) == (7, "False\n", "")


@pytest.mark.slow
def test_the_benchmark_loops_and_stable_baselines(run_script):
    process = run_script(f"""
        import json, runpy, sys, warnings
        import graphrt, stable_baselines, tensorflow as tf

        def loop(name):
            sys.argv[1:] = ["3" if name.startswith("augment") else "20"]
            runpy.run_path({str(LOOPS)!r} + f"/{{name}}.py")

        def train(name):
            options = {{"PPO2": dict(n_steps=8), "DQN": dict(learning_starts=10, target_network_update_freq=5)}}[name]
            getattr(stable_baselines, name)("MlpPolicy", "CartPole-v1", **options).learn(100).save(name)

        sys.path.append({str(LOOPS)!r})
        warnings.simplefilter("ignore")
        found = {{}}
        for run, name in [(loop, "augment_in_loop"), (loop, "encoder_in_loop"), (loop, "clean_dqn"),
                          (train, "PPO2"), (train, "DQN")]:
            tf.keras.backend.clear_session()
            with graphrt.finalize_graph(action="warn") as guard:
                run(name)
            found[name] = [[finding.kind, finding.source[:16]] for finding in guard.findings]
        print(json.dumps(found))
    """)
    assert process.returncode == 0, process.stderr
    assert json.loads(process.stdout.splitlines()[-1]) == {
        "augment_in_loop": [["constant", "varied = tf.imag"], ["small-ops", "varied = tf.imag"],
                            ["new-session", "with tf.Session("]],
        "encoder_in_loop": [["model-call", "latent = encoder"]],
        "clean_dqn": [], "PPO2": [], "DQN": [],
    }
