"""The less common formats give the numbers that the old stack recorded; record_formats.py wrote them."""

import json
import os
import pickle
import re
import shutil
import zipfile

import keras
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from click.testing import CliRunner
from numpy.testing import assert_allclose

import graphrt
from graphrt import GraphrtError, load_encoder
from graphrt.cli import main

pytestmark = pytest.mark.filterwarnings("error::graphrt.errors.ModelWarning")
KERAS = [
    "keras_1_tf",
    "keras_1_th",
    "keras_1_recurrent",
    "keras_bilinear",
    "tf_keras_bilinear",
    "keras_theano",
    "keras_cudnn",
]
GRAPHS = ["cudnn_lstm", "cudnn_gru", "channels_first", "sharded_v1", "hub_module"]
AGENTS = ["ppo2.zip", "a2c.pkl", "cnn.zip", "lstm.zip", "dqn.pkl", "sac.zip", "td3.zip"]


def as_inspect_says(path):
    result = CliRunner().invoke(main, ["inspect", str(path)])
    assert "Decisions:" in result.output, result.output
    namespace = {"graphrt": graphrt}
    exec(result.output.splitlines()[-1], namespace)
    return namespace["encoder"], result.output


@pytest.mark.slow
@pytest.mark.parametrize("name", KERAS + GRAPHS)
def test_the_call_that_inspect_prints_gives_the_old_numbers(models, name):
    expected = np.load(models / "formats" / name / "expected.npz")
    encoder, _ = as_inspect_says(models / "formats" / name)
    assert_allclose(encoder.batch(expected["inputs"]), expected["latents"], atol=1e-5)
    assert "no row affects another" in str(encoder.decisions)


@pytest.mark.slow
def test_without_onednn(run_python, models):
    environment = {**os.environ, "TF_ENABLE_ONEDNN_OPTS": "0"}
    run_python(
        """
        import sys, numpy as np, graphrt
        for name in ("channels_first", "cudnn_lstm", "keras_1_th"):
            expected = np.load(f"{sys.argv[1]}/{name}/expected.npz")
            encoder = graphrt.load_encoder(f"{sys.argv[1]}/{name}", output=None if "keras" in name else "latent")
            np.testing.assert_allclose(encoder.batch(expected["inputs"]), expected["latents"], atol=1e-5)
        """,
        models / "formats",
        env=environment,
    )


@pytest.mark.parametrize("name", AGENTS)
def test_stable_baselines_agents(models, name):
    path = models / "formats/stable_baselines" / name
    expected = dict(np.load(path.with_name(f"{path.stem}_expected.npz")))
    inputs = expected.pop("inputs")
    agent = load_encoder(path.with_suffix(""), output=list(expected))
    found = [agent(row) for row in inputs]
    for key, rows in expected.items():
        assert_allclose([one[key] for one in found], rows, atol=2e-5)


def test_an_agent_from_a_release_that_saved_fewer_settings(models, tmp_path):
    whole, early = models / "formats/stable_baselines/td3.zip", tmp_path / "early.zip"
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(early, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b'"policy_delay"', b'"something_else"'))
    expected, found = (graphrt.load_encoder(path, output="action") for path in (whole, early))
    observation = np.ones(expected.input_spec.shape)
    np.testing.assert_array_equal(found(observation), expected(observation))


def test_an_agent_with_a_policy_class_of_its_own_runs_none_of_it(models, tmp_path):
    source = models / "formats/stable_baselines/dqn.pkl"
    planted = source.read_bytes().replace(b"stable_baselines.deepq.policies", b"this".ljust(31, b"_"))
    (tmp_path / "own.pkl").write_bytes(planted)
    with pytest.raises(GraphrtError, match=r"LnMlpPolicy.*'layers': \[5, 4\]"):
        load_encoder(tmp_path / "own.pkl", output="logits")
    encoder, printed = as_inspect_says(tmp_path / "own.pkl")
    inputs = np.load(source.with_name("dqn_expected.npz"))["inputs"]
    assert_allclose(encoder.batch(inputs), load_encoder(source, output="features").batch(inputs))
    assert all(f"'{name}'" in printed for name in ("features", "logits", "value", "action"))
    with pytest.raises(GraphrtError, match="don't fit MlpPolicy"):
        load_encoder(source, output="logits", custom_objects={"policy": "MlpPolicy"})


def two_layers(obs):
    return tf.layers.dense(tf.layers.dense(obs, 4, tf.tanh, name="a"), 2, name="b")


@pytest.mark.parametrize("name", ["world_models.json", "by_name.npz", "by_position.npz", "nested.npy", "list.npy"])
def test_weight_files(models, name):
    folder = models / "formats/weight_files"
    expected = np.load(folder / "expected.npz")
    encoder = load_encoder(two_layers, weights=folder / name, input_shape=(3,))
    assert_allclose(encoder.batch(expected["inputs"]), expected["latents"], atol=1e-5)
    with pytest.raises(GraphrtError, match="build function"):
        load_encoder(folder / name)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_no_weight_file_or_agent_runs_code(tmp_path):
    planted = {"a": Touch(tmp_path / "ran")}
    np.save(tmp_path / "w.npy", planted)
    np.savez(tmp_path / "w.npz", a=planted)
    (tmp_path / "w.pkl").write_bytes(pickle.dumps(planted))
    (tmp_path / "agent.pkl").write_bytes(pickle.dumps(({"policy": planted["a"], "action_space": planted["a"]}, [])))
    (tmp_path / "w.json").write_text("[[1, 2], [3]]")
    for name in ("w.npy", "w.npz", "w.pkl", "w.json"):
        with pytest.raises(GraphrtError, match=name):
            load_encoder(two_layers, weights=tmp_path / name, input_shape=(3,))
    with pytest.raises(GraphrtError, match="io.open"):
        load_encoder(tmp_path / "agent.pkl")
    assert not (tmp_path / "ran").exists()


def test_keras_3_as_json_and_unzipped(tmp_path):
    model, inputs = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)]), np.ones((1, 3))
    (tmp_path / "model.json").write_text(model.to_json(), "utf-8-sig")
    model.save_weights(tmp_path / "model.weights.h5")
    model.save(tmp_path / "model.keras")
    zipfile.ZipFile(tmp_path / "model.keras").extractall(tmp_path / "unzipped")
    for encoder in (
        load_encoder(tmp_path / "model.json", weights=tmp_path / "model.weights.h5"),
        load_encoder(tmp_path / "unzipped"),
    ):
        assert_allclose(encoder.batch(inputs), model(inputs), atol=1e-6)


def test_exported_files_need_no_tensorflow(run_python, models, mlp_expected, tmp_path):
    for name in ("a.onnx", "a.tflite"):
        result = CliRunner().invoke(
            main, ["export", str(models / "mlp_vae/checkpoint"), str(tmp_path / name), "--output", "mean"]
        )
        assert result.exit_code == 0, result.output
    printed = run_python(
        """
        import json, pickle, sys, gymnasium, graphrt
        for name in ("a.onnx", "a.tflite"):
            encoder = pickle.loads(pickle.dumps(graphrt.load_encoder(name)))
            encoder.reload(), encoder.save("again" + name)
            env = graphrt.wrap(gymnasium.make("CartPole-v1"), graphrt.load_encoder("again" + name), "replace")
            print(json.dumps(env.observation(json.loads(sys.argv[1])).tolist()))
        assert "tensorflow" not in sys.modules
    """,
        json.dumps(mlp_expected["inputs"][0].tolist()),
    )
    assert_allclose(list(map(json.loads, printed.splitlines())), [mlp_expected["mean"][0]] * 2, atol=1e-5)
    encoder = load_encoder(tmp_path / "a.onnx")
    for wrong in (
        lambda: encoder.save(tmp_path / "a.pb"),
        lambda: encoder.save(tmp_path / "b.tflite"),
        lambda: encoder.graph,
    ):
        with pytest.raises(GraphrtError, match="exported from"):
            wrong()


LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"a" * 64 + b"\nsize 62312\n"


@pytest.mark.parametrize(
    ("model", "part"),
    [
        *(("mlp_vae/checkpoint", f"model.ckpt-300.{end}") for end in ("meta", "index", "data-00000-of-00001")),
        *(
            ("mlp_vae/saved_model", part)
            for part in ("saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001")
        ),
        ("awkward/old_single_file", "model"),
        ("awkward/old_sharded", "model-00000-of-00001"),
    ],
)
def test_a_git_lfs_pointer_is_named(models, tmp_path, model, part):
    (shutil.copytree(models / model, tmp_path / "run") / part).write_bytes(LFS)
    with pytest.raises(GraphrtError, match=re.escape(f"{part} is a Git LFS pointer")):
        load_encoder(tmp_path / "run", output="latent" if "awkward" in model else "mean")


def test_a_folder_from_a_mac_with_somebody_elses_log(models, mlp, tmp_path, monkeypatch):
    folder = shutil.copytree(models / "mlp_vae/checkpoint", tmp_path / "a" / "run")
    (folder / "checkpoint").unlink()
    for file in list(folder.iterdir()):
        (folder / f"._{file.name}").write_bytes(b"\0\5\x16\7" + bytes(200))
    (folder / "nohup.out").write_text("a log that only its owner can read\n")
    stock_open = type(folder).open

    def as_another_user(path, *arguments, **options):
        if path.name == "nohup.out":
            raise PermissionError(13, "Permission denied", str(path))
        return stock_open(path, *arguments, **options)

    monkeypatch.setattr(type(folder), "open", as_another_user)
    monkeypatch.chdir(tmp_path)
    assert_allclose(load_encoder(r"a\run", output="mean")([1, 2, 3, 4]), mlp([1, 2, 3, 4]), atol=1e-6)
    with graphrt.Runtime({}, lambda: tf.get_variable("encoder/mean/biases", [2])) as runtime:
        runtime.restore(r"a\run")
        assert runtime().any()
