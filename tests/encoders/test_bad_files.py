import json
import shutil

import h5py
import pytest
import tensorflow.compat.v1 as tf

from graphrt import GraphrtError, load_encoder

FILES = [
    ("mlp_vae/checkpoint", "model.ckpt-300.meta"),
    ("mlp_vae/checkpoint", "model.ckpt-300.index"),
    ("mlp_vae/checkpoint", "model.ckpt-300.data-00000-of-00001"),
    ("mlp_vae/saved_model", "saved_model.pb"),
    ("mlp_vae/saved_model", "variables/variables.index"),
    ("mlp_vae/saved_model", "variables/variables.data-00000-of-00001"),
    ("mlp_vae/frozen.pb", ""),
    ("keras_vae/encoder.h5", ""),
    ("awkward/old_single_file", "model"),
]


@pytest.mark.parametrize("damage", ["missing", "empty", "truncated"])
@pytest.mark.parametrize(("model", "part"), FILES)
def test_damaged_files_are_named(models, tmp_path, model, part, damage):
    source = tmp_path / (models / model).name
    (shutil.copytree if part else shutil.copy)(models / model, source)
    file = source / part
    if damage == "missing":
        file.unlink()
    else:
        file.write_bytes(file.read_bytes()[: 0 if damage == "empty" else file.stat().st_size // 3])
    with pytest.raises(GraphrtError, match=source.name):
        load_encoder(source, output="latent" if "awkward" in model else "mean")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.keras", b"PK\x03\x04 cut short", "cut short"),
        ("m.pb", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("m.pbtxt", b'node { name: "a" ', "an error at 1:"),
        ("m.pbtxt", b'node { name: "a" op: "Identity" input: "gone" }', "damaged"),
        ("m.txt", b"hello", "Expected a TensorFlow graph"),
    ],
)
def test_other_content(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GraphrtError, match=message):
        load_encoder(tmp_path / name)


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("mlp_vae", {}, "found checkpoint, frozen.pb, saved_model"),
        ("mlp_vae/frozen.bp", {}, "no file.*frozen.pb"),
        ("keras_vae/weights.h5", {}, "only weights.*weights="),
        ("mlp_vae/frozen.pb", {"output": "maen"}, "nearest: mean"),
        ("mlp_vae/frozen.pb", {"output": 7}, "out of range"),
        ("mlp_vae/frozen.pb", {"output": "mean:3"}, "mean:3"),
        ("mlp_vae/frozen.pb", {"output": "mean", "input": "z"}, "no effect"),
        ("mlp_vae/frozen.pb", {"output": "mean", "constants": {"keep": 1}}, "placeholders are: obs"),
        ("mlp_vae/frozen.pb", {"output": "mean", "input_shape": (5,)}, r"\(None, 4\)"),
        ("mlp_vae/frozen.pb", {"output": "mean", "weights": "mlp_vae/checkpoint"}, "no effect"),
        ("mlp_vae/frozen.pb", {"output": "mean", "device": "tpu"}, "'cpu', 'gpu'"),
        ("mlp_vae/checkpoint", {"output": "mean", "weights": "conv_slim/checkpoint"}, "no value for"),
        ("keras_vae/encoder.h5", {"output": "mean", "weights": "awkward/keras_recurrent/model.h5"}, "another model"),
    ],
)
def test_wrong_arguments(models, monkeypatch, path, options, message):
    monkeypatch.chdir(models)
    with pytest.raises(GraphrtError, match=message):
        load_encoder(path, **options)


@pytest.mark.parametrize("source", [lambda layers: [layers[-2]["name"], 4], lambda layers: [layers[-1]["name"], 0]])
def test_layers_that_cannot_be_connected_do_not_hang(models, tmp_path, source):
    with h5py.File(shutil.copy(models / "keras_vae/encoder.h5", tmp_path), "r+") as file:
        config = json.loads(file.attrs["model_config"])
        layers = config["config"]["layers"]
        layers[-1]["inbound_nodes"][0][0][:2] = source(layers)
        file.attrs["model_config"] = json.dumps(config)
    with pytest.raises(GraphrtError, match="(?s)no other layer makes.*damaged"):
        load_encoder(tmp_path / "encoder.h5", output="mean")


def test_ops_that_reach_outside_never_run(tmp_path):
    marker = tmp_path / "written"
    with tf.Graph().as_default() as graph:
        obs = tf.placeholder(tf.float32, [None, 1])
        with tf.control_dependencies([tf.write_file(str(marker), "x")]):
            tf.identity(obs * 2, "after_write")
        tf.add(obs, tf.strings.to_number(tf.read_file(str(marker))), "reads")
        tf.identity(tf.py_func(lambda x: x, [obs], tf.float32, stateful=False), "calls")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    assert load_encoder(tmp_path / "graph.pb", output="after_write")([1]) == 2
    assert not marker.exists()
    for output, op in [("reads", "ReadFile"), ("calls", "PyFunc")]:
        with pytest.raises(GraphrtError, match=op):
            load_encoder(tmp_path / "graph.pb", output=output)


def test_frozen_batch_statistics_are_refused(tmp_path):
    with tf.Graph().as_default() as graph:
        images = tf.placeholder(tf.float32, [None, 2, 2, 1])
        tf.identity(tf.nn.fused_batch_norm(images, [1.0], [0.0])[0], "latent")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    with pytest.raises(GraphrtError, match="statistics of the batch"):
        load_encoder(tmp_path / "graph.pb")
    encoder = load_encoder(tmp_path / "graph.pb", constants={"is_training": True})
    assert abs(encoder.batch([[[[1], [2]], [[3], [4]]], [[[9], [9]], [[9], [8]]]])[0].mean()) < 1e-5
