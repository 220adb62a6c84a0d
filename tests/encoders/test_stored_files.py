"""What users have stored stays whole: across releases, kills, a trainer at work, links and permissions."""

import os
import runpy
import shutil
import stat
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from numpy.testing import assert_allclose

import graphrt
from graphrt import GraphrtError, load_encoder

RELEASED = runpy.run_path(str(Path(__file__).with_name("write_released_files.py")))
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, links and modes")


@pytest.mark.parametrize("ending", [".pb", ".pbtxt", ""])
@pytest.mark.parametrize("name", RELEASED["ENCODERS"])
def test_encoders_saved_by_the_first_release(models, name, ending):
    expected = np.load(models / "released/0.1.0/expected.npz")
    encoder = load_encoder(models / "released/0.1.0" / f"{name}{ending}")
    assert_allclose(encoder.batch(expected[f"{name}_inputs"]), expected[name], atol=1e-6)


def test_a_checkpoint_saved_by_the_first_release_trains_on(models, tmp_path):
    expected, rows = np.load(models / "released/0.1.0/expected.npz"), RELEASED["WEIGHTS"][:3]
    folder = shutil.copytree(models / "released/0.1.0/runtime", tmp_path / "run")
    assert_allclose(load_encoder(folder, output="latent").batch(rows), expected["runtime_now"], atol=1e-6)
    with graphrt.Runtime({"obs": (None, 4)}, RELEASED["trained"], weights=folder) as runtime:
        runtime.run("train", rows)
        runtime.save(folder / "model")
    assert_allclose(load_encoder(folder, output="latent").batch(rows), expected["runtime_next"], atol=1e-6)


def test_a_file_from_a_newer_release_is_named(mlp, tmp_path):
    mlp.save(tmp_path / "a.pb")
    (tmp_path / "a.pb").write_bytes((tmp_path / "a.pb").read_bytes().replace(b'"version": 2', b'"version": 3'))
    with pytest.raises(GraphrtError, match="newer graphrt"):
        load_encoder(tmp_path / "a.pb")


@posix_only
def test_a_kill_at_any_step_of_a_save_loses_nothing(run_python):
    """Each child dies just before its n-th rename or deletion, and the next one finds what it left."""
    printed = run_python("""
        import os, pathlib
        import graphrt, tensorflow.compat.v1 as tf
        from graphrt._tf.old_graph_defs import old_ops

        old_ops()  # Once, and not in every child.

        def save(value, steps):
            def counted(function):
                return lambda *arguments, **options: function(*arguments, **options) if next(steps) else os._exit(0)

            runtime = graphrt.Runtime({}, lambda: tf.Variable(float(value), name="w"))
            os.replace, pathlib.Path.unlink = counted(os.replace), counted(pathlib.Path.unlink)
            runtime.save("run/model")
            os._exit(0)

        graphrt.Runtime({}, tf.no_op).close()
        for value, steps in enumerate([99, 0, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9, 99]):
            if not os.fork():
                save(value, iter(range(steps, -1, -1)))
            assert os.wait()[1] == 0
            print(int(tf.train.load_checkpoint("run").get_tensor("w")))
        print(*sorted(os.listdir("run")))
    """).split("\n")
    found = list(map(int, printed[:-2]))
    assert all(now in (value, before) for value, (before, now) in enumerate(zip([0, *found], found, strict=False)))
    assert found[1] == 0 and found[-1] == 12 and 4 < len(set(found)) < 13
    assert printed[-2] == "checkpoint model.data-00000-of-00001 model.index model.meta"


@pytest.mark.slow
@posix_only
def test_kills_at_random_moments_lose_nothing(run_python):
    run_python("""
        import os, random, select, signal, time
        import graphrt, tensorflow.compat.v1 as tf
        from graphrt._tf.old_graph_defs import old_ops

        old_ops(), graphrt.Runtime({}, tf.no_op).close(), random.seed(0)
        for _ in range(int(os.environ.get("GRAPHRT_KILLS", 5))):
            ready, tell = os.pipe()
            if not (child := os.fork()):
                count = lambda: tf.Variable(tf.zeros(10**6), name="w").assign_add(tf.ones(10**6)).op
                runtime = graphrt.Runtime({}, count)
                while True:
                    runtime(), runtime.save("run/model"), os.write(tell, b".")
            is_saving = select.select([ready], [], [], 120)[0]
            time.sleep(random.uniform(0, 0.1))
            os.kill(child, signal.SIGKILL), os.wait(), os.close(ready), os.close(tell)
            weights = tf.train.load_checkpoint("run").get_tensor("w")
            assert is_saving and weights.min() == weights.max() > 0
            assert sum(name.startswith(".graphrt-") for name in os.listdir("run")) <= 1
    """)


@posix_only
def test_saving_again_keeps_modes_and_links(mlp, tmp_path):
    with graphrt.Runtime({}, lambda: tf.assign_add(tf.Variable(0.0, name="w"), 1.0)) as runtime:
        runtime.save(tmp_path / "store/model"), mlp.save(tmp_path / "store/a.pb")
        files = sorted((tmp_path / "store").iterdir())
        for file in files:
            file.chmod(0o600)
            (tmp_path / file.name).symlink_to(file)
        for folder in (tmp_path, tmp_path / "store"):
            value = runtime()
            runtime.save(folder / "model"), mlp.save(folder / "a.pb")
            assert tf.train.load_checkpoint(str(tmp_path / "store/model")).get_tensor("w") == value
    assert sorted((tmp_path / "store").iterdir()) == files
    assert all((tmp_path / file.name).is_symlink() and stat.S_IMODE(file.stat().st_mode) == 0o600 for file in files)


def test_reload_beside_a_live_saver(tmp_path):
    stop, started = threading.Event(), threading.Event()

    def train():
        with tf.Graph().as_default(), tf.Session() as session:
            weight = tf.Variable([[0.0]])
            tf.matmul(tf.placeholder(tf.float32, [None, 1]), weight, name="mean")
            saver, step, _ = tf.train.Saver(max_to_keep=2), weight.assign_add([[1.0]]), session.run(weight.initializer)
            while not stop.wait(0.02):
                saver.save(session, str(tmp_path / "model"), int(session.run(step).item()))
                started.set()

    trainer = threading.Thread(target=train)
    trainer.start()
    try:
        assert started.wait(60)
        encoder, seen = load_encoder(tmp_path, output="mean"), []
        for _ in range(int(os.environ.get("GRAPHRT_RELOADS", 40))):
            encoder.reload()
            seen.append(encoder([1]).item())
    finally:
        stop.set()
        trainer.join()
    assert seen == sorted(seen) and seen[-1] > seen[0]


def test_a_step_whose_graph_is_not_written_yet_waits(sess, tmp_path):
    weight = tf.Variable([[1.0]])
    tf.matmul(tf.placeholder(tf.float32, [None, 1]), weight, name="mean")
    saver = tf.train.Saver()
    for step in (1, 2, 3):
        weight.load([[step]], sess)
        saver.save(sess, str(tmp_path / "model"), step, write_meta_graph=step < 3)
    assert load_encoder(tmp_path, output="mean")([1]) == 2
    (tmp_path / "model-2.meta").unlink()
    assert load_encoder(tmp_path, output="mean")([1]) == 3
