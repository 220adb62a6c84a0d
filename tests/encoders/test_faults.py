"""What goes wrong around a model: flipped bits, odd paths, full disks, Ctrl-C, and many or large encoders."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

import graphrt
from graphrt import GraphrtError, load_encoder

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
FORMATS = ["mlp_vae/checkpoint", "mlp_vae/saved_model", "mlp_vae/frozen.pb", "keras_vae/encoder.h5"]


def counter():
    return graphrt.Runtime({}, lambda: tf.assign_add(tf.Variable(np.zeros(50_000, np.float32)), np.ones(50_000)))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.slow
@posix_only
def test_damaged_files_load_or_raise_under_a_cap_on_time_and_memory(tmp_path):
    script = Path(__file__).with_name("damage_models.py")
    done = subprocess.run([sys.executable, script, "4"], cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    assert " refused" in done.stdout.splitlines()[-1]


def test_an_error_that_quotes_a_damaged_name_is_still_ours(models, tmp_path):
    graph = tf.GraphDef.FromString((models / "awkward/lstm_loop/frozen.pb").read_bytes())
    entry = next(node for node in graph.node if node.op == "Enter" and "BiasAdd" in node.name)
    entry.attr["frame_name"].s += b"\xf4"
    (tmp_path / "frozen.pb").write_bytes(graph.SerializeToString())
    with pytest.raises(GraphrtError, match="different frames"):
        load_encoder(tmp_path / "frozen.pb", output="latent")


@pytest.mark.parametrize("model", FORMATS)
def test_a_read_only_folder_with_spaces_and_accents(models, tmp_path, model):
    folder = tmp_path / "Zoë's modèles (old) [1] 100%"
    shutil.copytree((models / model).parent, folder)
    before = contents(folder)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555)
    expected = np.load(folder / "expected.npz")
    with load_encoder(folder / Path(model).name, output="mean") as encoder:
        np.testing.assert_allclose(encoder.batch(expected["inputs"]), expected["mean"], atol=1e-5)
        if not os.access(folder, os.W_OK):  # Root may write anywhere.
            with pytest.raises(GraphrtError, match="Cannot write"):
                encoder.save(folder / "copy.pb")
    assert contents(folder) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", " \n\n"])
def test_text_files_as_editors_save_them(models, mlp, tmp_path, encoding, line_end):
    shutil.copytree(models / "mlp_vae/checkpoint", tmp_path / "run")
    mlp.save(tmp_path / "graph.pbtxt")
    texts = {
        "run/checkpoint": 'model_checkpoint_path: "C:\\Users\\Zoë\\runs\\model.ckpt-300"\n',
        "graph.pbtxt": "# modèle\n" + (tmp_path / "graph.pbtxt").read_text(),
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.replace("\n", line_end).encode(encoding))
        found = load_encoder(tmp_path / name, output="mean")([1, 2, 3, 4])
        np.testing.assert_allclose(found, mlp([1, 2, 3, 4]), atol=1e-6)


@posix_only
@pytest.mark.parametrize("name", ["model.pb", "model.pbtxt", "saved", "checkpoint/model"])
def test_a_full_disk_leaves_the_earlier_save(mlp, tmp_path, name):
    import resource

    with counter() as runtime:
        saver = runtime if name.startswith("checkpoint") else mlp
        saver.save(tmp_path / name)
        before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
        runtime()
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
        try:
            with pytest.raises(GraphrtError, match="(?s)Cannot write.*free space"):
                saver.save(tmp_path / name)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves_done", range(7))
def test_ctrl_c_while_saving_leaves_a_whole_checkpoint(tmp_path, monkeypatch, moves_done):
    with counter() as runtime:
        runtime.save(tmp_path / "model")
        runtime()
        replace, countdown = os.replace, iter(range(moves_done, -9, -1))

        def interrupted(source, target):
            if next(countdown) == 0:
                raise KeyboardInterrupt
            replace(source, target)

        monkeypatch.setattr(os, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            runtime.save(tmp_path / "model")
        runtime.restore(tmp_path)
        assert np.unique(runtime()).tolist() == [2]
    assert not list(tmp_path.glob(".graphrt-*"))


@posix_only
def test_ctrl_c_during_calls_leaves_the_encoder_usable(run_python, models):
    run_python(
        """
        import os, signal, sys, threading
        import numpy as np
        import graphrt

        signal.signal(signal.SIGINT, signal.default_int_handler)
        for engine in ("session", "litert"):
            encoder = graphrt.load_encoder(sys.argv[1], output="mean", engine=engine)
            obs = np.ones(4, np.float32)
            expected = encoder(obs)
            for _ in range(100):
                try:
                    threading.Timer(0.002, os.kill, (os.getpid(), signal.SIGINT)).start()
                    while True:
                        encoder(obs + 1), encoder.batch([obs] * 3)
                except KeyboardInterrupt:
                    assert (encoder(obs) == expected).all()
            encoder.close()
        """,
        models / "mlp_vae/frozen.pb",
    )


@pytest.mark.slow
def test_a_thousand_encoders_give_back_their_threads_and_memory(run_python, models):
    printed = run_python(
        """
        import copy, gc, sys
        import psutil
        import graphrt

        def use(count):
            for index in range(count):
                encoder = copy.deepcopy(first) if index % 20 else graphrt.load_encoder(sys.argv[1], output="mean")
                encoder([1, 2, 3, 4])
                encoder.close()
                closed.append(encoder)
            del closed[:]
            gc.collect()
            return psutil.Process().num_threads(), psutil.Process().memory_info().rss

        first, closed = graphrt.load_encoder(sys.argv[1], output="mean"), []
        (threads, memory), (threads_after, memory_after) = use(100), use(1000)
        print(threads_after - threads, (memory_after - memory) // 10**6)
        """,
        models / "mlp_vae/frozen.pb",
    )
    threads, megabytes = map(int, printed.split())
    assert threads <= 0 and megabytes < 50
