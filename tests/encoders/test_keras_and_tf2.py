"""Models from today's libraries, compared with what those libraries predict."""

import json
import zipfile

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from numpy.testing import assert_allclose

from graphrt import GraphrtError, load_encoder

pytestmark = pytest.mark.filterwarnings("error::graphrt.errors.ModelWarning")
SEQUENCES = np.random.default_rng(0).normal(size=(5, 6, 3)).astype(np.float32)
both_libraries = pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras3", "tf_keras"])


def scrambled(model, seed=0):
    rng = np.random.default_rng(seed)
    model.set_weights(
        [rng.uniform(0.1 if weight.ndim < 2 else -0.5, 0.5, weight.shape) for weight in model.get_weights()]
    )
    return model


def recurrent(library, seed=0):
    layers = library.layers
    obs = layers.Input((6, 3))
    hidden = layers.Dropout(0.5)(layers.BatchNormalization()(layers.LSTM(4)(layers.LayerNormalization()(obs))))
    hidden = layers.Dense(4, name="dense_1")(layers.Dense(4, name="dense")(hidden))
    return scrambled(
        library.Model(obs, [layers.Dense(2, name="zeta")(hidden), layers.Dense(2, name="alpha")(hidden)]), seed
    )


@both_libraries
def test_model_in_memory(library):
    model = recurrent(library)
    zeta, alpha = model(SEQUENCES)
    inner = library.Model(model.input, model.get_layer("dense").output)(SEQUENCES)
    for output, expected in [(0, zeta), ("alpha", alpha), ("dense", inner)]:
        assert_allclose(load_encoder(model, output=output).batch(SEQUENCES), expected, atol=1e-5)
    assert not any("call" in vars(layer) and "record" in repr(layer.call) for layer in model.layers)


@both_libraries
@pytest.mark.parametrize("name", ["model.keras", "model.h5", "saved_model"])
def test_files(library, name, tmp_path):
    model, path = recurrent(library), str(tmp_path / name)
    if name == "saved_model" and library is keras:
        model.export(path, verbose=False)
    else:
        model.save(path)
    output = "output_1" if name == "saved_model" and library is keras else "alpha"
    assert_allclose(load_encoder(path, output=output).batch(SEQUENCES), model(SEQUENCES)[1], atol=1e-5)


@both_libraries
def test_other_weights_leave_the_model_alone(library, tmp_path):
    trained, model = recurrent(library, 1), recurrent(library, 2)
    before = model(SEQUENCES)[0]
    trained.save_weights(str(tmp_path / "trained.weights.h5"))
    for weights in (tmp_path / "trained.weights.h5", trained.get_weights()):
        encoder = load_encoder(model, output=0, weights=weights)
        assert_allclose(encoder.batch(SEQUENCES), trained(SEQUENCES)[0], atol=1e-5)
    assert_allclose(model(SEQUENCES)[0], before)


@both_libraries
def test_weights_file_of_tf115_with_its_model(library, models, tmp_path):
    layers = library.layers
    obs = layers.Input((4,))
    hidden = layers.Dense(64, activation="relu")(layers.Dense(64, activation="relu")(obs))
    sources = [library.Model(obs, [layers.Dense(2, name="mean")(hidden), layers.Dense(2)(hidden)])]
    if library is tf_keras:
        sources.append(tmp_path / "model.json")
        sources[1].write_text(sources[0].to_json())
    expected = np.load(models / "keras_vae/expected.npz")
    for source in sources:
        encoder = load_encoder(source, output="mean", weights=models / "keras_vae/weights.h5")
        assert_allclose(encoder.batch(expected["inputs"]), expected["mean"], atol=1e-5)


def test_subclassed_model_with_python_control_flow():
    class Clipped(tf_keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = tf_keras.layers.Dense(2)
            self.offset = tf.constant(np.arange(400, dtype=np.float32).reshape(200, 2))

        def call(self, obs):
            latent = self.dense(obs) + self.offset[1]
            if tf.reduce_max(obs) > 10:
                latent = latent * 0
            return latent

    model = Clipped()
    expected = model(SEQUENCES[:, 0])
    encoder = load_encoder(model, input_shape=(3,))
    assert_allclose(encoder.batch(SEQUENCES[:, 0]), expected, atol=1e-5)
    assert not encoder([11, 0, 0]).any()


def test_keras_3_sampling_layer_keeps_sampling(tmp_path):
    class Sampling(keras.layers.Layer):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.seeds = keras.random.SeedGenerator(1)

        def call(self, mean):
            return mean + keras.random.normal(keras.ops.shape(mean), seed=self.seeds)

    obs = keras.Input((3,))
    model = keras.Model(obs, Sampling(name="z")(keras.layers.Dense(2, name="mean")(obs)))
    model.save(tmp_path / "vae.keras")
    with pytest.raises(GraphrtError, match="custom_objects={'Sampling'"):
        load_encoder(tmp_path / "vae.keras")
    mean = load_encoder(tmp_path / "vae.keras", output="mean")([1, 2, 3])
    for source, options in [(model, {}), (tmp_path / "vae.keras", {"custom_objects": {"Sampling": Sampling}})]:
        with pytest.warns(UserWarning, match="sampled"):
            encoder = load_encoder(source, seed=0, **options)
        draws = np.array([encoder([1, 2, 3]) for _ in range(500)])
        assert_allclose(draws.mean(0), mean, atol=0.2)
        assert_allclose(draws.std(0), 1, atol=0.2)


@both_libraries
@pytest.mark.parametrize("name", ["vae.h5", "vae.keras"])
def test_an_unneeded_custom_layer_with_several_results(library, name, tmp_path):
    class Divergence(library.layers.Layer):
        def call(self, moments):
            return [moments[0] + 0, moments[1] + 0]

    obs = library.layers.Input((3,))
    mean = library.layers.Dense(2, name="mean")(obs)
    model = library.Model(obs, library.layers.Add()(Divergence()([mean, library.layers.Dense(2)(obs)])))
    model.save(str(tmp_path / name))
    found = load_encoder(tmp_path / name, output="mean").batch(SEQUENCES[:, 0])
    assert_allclose(found, library.Model(obs, mean)(SEQUENCES[:, 0]), atol=1e-5)
    with pytest.raises(GraphrtError, match="Divergence"):
        load_encoder(tmp_path / name)


@both_libraries
@pytest.mark.parametrize("name", [None, "model.h5", "model.keras"])
def test_a_stateful_rnn_carries_its_state_from_zero(library, name, tmp_path):
    layers = library.layers
    obs = layers.Input(batch_shape=(1, 1, 3))
    hidden = layers.LSTM(4, stateful=True, return_sequences=True)(obs)
    model = scrambled(library.Model(obs, layers.GRU(2, stateful=True)(hidden)))
    expected = [model(step[None, None]).numpy()[0] for step in SEQUENCES[0]]
    if name:
        model.save(str(tmp_path / name))
    encoder = load_encoder(tmp_path / name if name else model)
    for _ in range(2):
        assert_allclose([encoder(step) for step in SEQUENCES[0]], expected, atol=1e-5)
        encoder.reset()
    afresh = load_encoder(model, state=[])
    assert_allclose([afresh(SEQUENCES[0, :1]) for _ in range(2)], [expected[0]] * 2, atol=1e-5)


def test_tf_module_with_two_signatures(tmp_path):
    module = tf.Module()
    module.scale = tf.Variable([2.0, 3.0])
    spec = [tf.TensorSpec([None, 2])]
    module.encode = tf.function(lambda x: x * module.scale, input_signature=spec)
    module.decode = tf.function(lambda x: x / module.scale, input_signature=spec)
    tf.saved_model.save(module, str(tmp_path), {"encode": module.encode, "decode": module.decode})
    assert load_encoder(tmp_path, output="encode")([1, 1]).tolist() == [2, 3]
    assert load_encoder(tmp_path, output="decode")([2, 6]).tolist() == [1, 2]
    with pytest.raises(GraphrtError, match="(?s)decode/output_0.*encode/output_0"):
        load_encoder(tmp_path)


@pytest.mark.parametrize(
    ("library", "name"), [(tf_keras, "m.h5"), (tf_keras, "m.keras"), (keras, "m.h5"), (keras, "m.keras")]
)
def test_a_lambda_in_a_file_never_runs(library, name, tmp_path):
    marker = tmp_path / "ran"
    obs = library.layers.Input((3,))
    mean = library.layers.Dense(2, name="mean")(obs)
    touch = eval(f"lambda x: (open({str(marker)!r}, 'w').close(), x)[1]")
    model = library.Model(obs, library.layers.Lambda(touch, name="touch")(mean))
    model.save(str(tmp_path / name))
    expected = model(SEQUENCES[:, 0])
    marker.unlink()
    with pytest.raises(GraphrtError, match="Lambda"):
        load_encoder(tmp_path / name)
    assert_allclose(load_encoder(tmp_path / name, output="mean").batch(SEQUENCES[:, 0]), expected, atol=1e-5)
    doubled = load_encoder(tmp_path / name, custom_objects={"touch": lambda x: 2 * x})
    assert_allclose(doubled.batch(SEQUENCES[:, 0]), 2 * expected, atol=1e-5)
    assert not marker.exists()


def test_a_file_cannot_name_a_module_to_import(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w').close()\ndef act(x): return x\n")
    monkeypatch.syspath_prepend(tmp_path)
    tf_keras.Sequential([tf_keras.layers.Dense(2, input_shape=(3,))]).save(str(tmp_path / "good.keras"))
    with zipfile.ZipFile(tmp_path / "good.keras") as good, zipfile.ZipFile(tmp_path / "bad.keras", "w") as bad:
        config = json.loads(good.read("config.json"))
        config["config"]["layers"][1]["config"]["activation"] = {
            "module": "planted",
            "class_name": "function",
            "config": "act",
            "registered_name": "function",
        }
        for name in good.namelist():
            bad.writestr(name, json.dumps(config) if name == "config.json" else good.read(name))
    with pytest.raises(GraphrtError, match="planted"):
        load_encoder(tmp_path / "bad.keras")
    assert not (tmp_path / "planted.py.ran").exists()


def test_op_layers_may_only_call_tensor_functions(tmp_path):
    obs = tf_keras.Input((3,))
    model = tf_keras.Model(obs, tf.math.exp(obs[:, :2] * 2.0))
    model.save(str(tmp_path / "ops.h5"))
    assert_allclose(load_encoder(tmp_path / "ops.h5")([0, 1, 2]), [1, np.exp(2)], rtol=1e-6)
    with h5py.File(tmp_path / "ops.h5", "r+") as file:
        file.attrs["model_config"] = file.attrs["model_config"].replace('"math.exp"', '"load_op_library"')
    with pytest.raises(GraphrtError, match="tf.load_op_library"):
        load_encoder(tmp_path / "ops.h5")
