"""Every format through every engine: the same numbers, and the same promises."""

import copy
import pickle
import pkgutil
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import keras
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import tf_slim as slim
from click.testing import CliRunner
from numpy.testing import assert_allclose

import graphrt
from graphrt import GraphrtError, load_encoder
from graphrt.cli import main
from graphrt.loading import formats
from graphrt.model import engines
from graphrt.model.engines import litert_conversion
from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import ENGINES
from graphrt.preprocessing import Grey, Preprocessor, Resize, Scale


def slim_mlp(obs):
    return slim.linear(slim.stack(obs, slim.fully_connected, [64, 64], scope="encoder"), 2, scope="encoder/mean")


def two_layers(obs):
    return tf.layers.dense(tf.layers.dense(obs, 4, tf.tanh, name="a"), 2, name="b")


def keras_mlp(models):
    model = keras.Sequential(
        [keras.Input((4,)), *(keras.layers.Dense(64, "relu") for _ in range(2)), keras.layers.Dense(2)]
    )
    reader = tf.train.load_checkpoint(str(models / "mlp_vae/checkpoint/model.ckpt-300"))
    model.set_weights(
        [
            reader.get_tensor(f"encoder/{layer}/{part}")
            for layer in ("encoder_1", "encoder_2", "mean")
            for part in ("weights", "biases")
        ]
    )
    return model


def live(models):
    with tf.Graph().as_default():
        session, prefix = tf.Session(), str(models / "mlp_vae/checkpoint/model.ckpt-300")
        tf.train.import_meta_graph(prefix + ".meta").restore(session, prefix)
    return session


def runtime(models):
    return graphrt.Runtime({"obs": (None, 4)}, slim_mlp, weights=models / "mlp_vae/checkpoint")


# By reader module: the recorded model, a function that gives the source, and the other arguments.
CASES = {
    "checkpoint": ("conv_slim", lambda models: models / "conv_slim/checkpoint", {}),
    "graph_file": ("mlp_vae", lambda models: models / "mlp_vae/frozen.pb", {"output": "mean"}),
    "saved_model": ("conv_slim", lambda models: models / "conv_slim/saved_model", {}),
    "keras_file": ("keras_vae", lambda models: models / "keras_vae/encoder.h5", {"output": "mean"}),
    "keras_model": ("mlp_vae", keras_mlp, {}),
    "live_session": ("mlp_vae", live, {"output": "mean"}),
    "baselines_file": (
        "formats/stable_baselines/sac_",
        lambda models: models / "formats/stable_baselines/sac.zip",
        {"output": "logits"},
    ),
    "live_runtime": ("mlp_vae", runtime, {}),
    "build_function": ("mlp_vae", lambda models: slim_mlp, {"weights": "mlp_vae/checkpoint", "input_shape": (4,)}),
}


# Further formats that those readers take.
MORE = {
    **{
        name: (f"formats/{name}", lambda models, name=name: models / "formats" / name, {})
        for name in ("keras_1_th", "keras_cudnn", "hub_module")
    },
    **{
        name: (f"formats/{name}", lambda models, name=name: models / "formats" / name, {"output": "latent"})
        for name in ("cudnn_gru", "channels_first", "sharded_v1")
    },
    "weight_file": (
        "formats/weight_files",
        lambda models: two_layers,
        {"weights": "formats/weight_files/nested.npy", "input_shape": (3,)},
    ),
}


def modules_of(package):
    return [
        __import__(f"{package.__name__}.{found.name}", fromlist=["_"])
        for found in pkgutil.iter_modules(package.__path__)
    ]


def test_no_format_or_engine_is_left_out():
    assert {module.__name__.rpartition(".")[2] for module in modules_of(formats) if hasattr(module, "read")} == {
        *CASES,
        "recognition",
    }
    with_engine = {module.__name__ for module in modules_of(engines)} & {
        cls.__module__ for cls in Engine.__subclasses__()
    }
    assert {name.rpartition(".")[2] for name in with_engine} == {*ENGINES, "starting"}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("case", CASES | MORE)
def test_conformance(models, monkeypatch, tmp_path, case, engine):
    monkeypatch.chdir(models)
    name, source, options = (CASES | MORE)[case]
    expected = np.load(f"{name}expected.npz" if name.endswith("_") else f"{name}/expected.npz")
    inputs, latents = (
        expected["inputs"],
        next(expected[key] for key in ("mean", "latents", "logits") if key in expected),
    )
    if case == "live_runtime" and engine != "session":
        with pytest.raises(GraphrtError, match="only engine='session' can follow"):
            load_encoder(source(models), engine=engine)
        return
    encoder = load_encoder(source(models), engine=engine, **options)
    assert encoder.engine == engine and encoder.graph.finalized
    inputs = inputs.astype(np.float32)
    kept = [encoder(row) for row in inputs]
    encoder(inputs[0])[:] = 9
    assert_allclose(kept, latents, atol=1e-5)
    for count in (0, 1, 2, 3, 5, 7, 8):
        assert_allclose(encoder.batch(inputs[:count].astype(">f8")), latents[:count], atol=1e-5)
    assert_allclose(encoder(np.repeat(inputs[1], 2, -1)[..., ::2]), latents[1], atol=1e-5)
    with ThreadPoolExecutor(8) as pool:
        assert_allclose(list(pool.map(encoder, list(inputs) * 25)), list(latents) * 25, atol=1e-5)
    with pytest.raises(GraphrtError, match="shape"):
        encoder(inputs)
    copies = [copy.deepcopy(encoder), pickle.loads(pickle.dumps(encoder))]
    exported = tmp_path / {"session": "a.pb", "litert": "a.tflite", "onnx": "a.onnx"}[engine]
    encoder.save(exported)
    copies.append(load_encoder(exported))
    (copies[-1] if engine != "session" else encoder).reload()
    env = gymnasium.make("CartPole-v1")
    env.observation_space = gymnasium.spaces.Box(-999, 999, inputs.shape[1:])
    assert_allclose(graphrt.wrap(env, encoder, "replace").observation(inputs[2]), latents[2], atol=1e-5)
    encoder.close()
    with pytest.raises(GraphrtError, match="close"):
        encoder(inputs[0])
    for twin in copies:
        assert twin.engine == engine
        assert_allclose(twin(inputs[3]), latents[3], atol=1e-5)


@pytest.mark.parametrize(
    "case",
    ["fixed_batch", "batch_size_in_zero_state", "no_batch_axis", "uint8_input", "scaled_by_batch_maximum", "lstm_loop"],
)
@pytest.mark.parametrize("engine", ["litert", "onnx"])
def test_odd_layouts(models, case, engine):
    expected = np.load(models / "awkward" / case / "expected.npz")
    encoder = load_encoder(models / "awkward" / case / "model", output="latent", engine=engine)
    assert_allclose(encoder.batch(expected["inputs"]), expected["latents"], atol=1e-5)
    assert_allclose(encoder(expected["inputs"][1]), expected["latents"][1], atol=1e-5)


@pytest.mark.parametrize("method", ["skimage", "tf1"])
def test_every_engine_runs_preprocessing(method):
    frames = np.random.default_rng(0).integers(256, size=(3, 210, 160, 3), dtype=np.uint8)
    session, *others = (
        Preprocessor([Grey("skimage"), Resize(84, 84, method), Scale(-1, 1)], engine=name) for name in ENGINES
    )
    for other in others:
        assert_allclose(other.batch(frames), session.batch(frames), atol=1e-4)
    assert [other.engine for other in others] == ["litert", "onnx"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("path", "output", "reason"),
    [
        ("mlp_vae/frozen.pb", "z", "random"),
        ("awkward/float64_input", "latent", "float64"),
        ("awkward/fed_by_dataset", "latent", "assertions"),
    ],
)
def test_what_litert_cannot_run_is_explained(models, path, output, reason):
    with pytest.raises(GraphrtError, match=f"(?s){reason}.*engine='session'"):
        load_encoder(models / path, output=output, engine="litert")
    fallback = load_encoder(models / path, output=output, engine="auto")
    assert fallback.engine != "litert" and reason in fallback.engine_reason


def test_a_disagreeing_conversion_is_refused(models, mlp, monkeypatch):
    other = litert_conversion.convert(load_encoder(models / "mlp_vae/frozen.pb", output="log_var")._runner.model)
    monkeypatch.setattr(litert_conversion, "convert", lambda model: other)
    with pytest.raises(GraphrtError, match="differ from the Session"):
        load_encoder(models / "mlp_vae/frozen.pb", output="mean", engine="litert")


def test_auto_says_why_and_a_missing_extra_gives_the_install_command(models, monkeypatch):
    assert "µs on LiteRT" in load_encoder(models / "mlp_vae/frozen.pb", output="mean", engine="auto").engine_reason
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    with pytest.raises(GraphrtError, match=r"pip install 'graphrt\[litert\]'"):
        load_encoder(models / "mlp_vae/frozen.pb", output="mean", engine="litert")


def test_bench_command(models):
    result = CliRunner().invoke(main, ["bench", str(models / "awkward/keep_prob"), "--constant", "keep_prob=1"])
    rows = [[cell.strip() for cell in line.split("│")[1:-1]] for line in result.output.splitlines() if "│" in line]
    assert [row[0] for row in rows] == ["sess.run", "session", "litert", "onnx"], result.output
    assert all(float(row[-1]) < 1e-5 for row in rows)
