import json
import shutil
from pathlib import Path

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf

DATA = Path(__file__).with_name("data")
X = np.linspace(-1, 1, 24).reshape(2, 4, 3)


@pytest.fixture(autouse=True)
def empty_graph():
    keras.backend.clear_session()


@pytest.mark.parametrize(("package", "name"), [(keras, "keras224"), (tf.keras, "tf115")])
def test_an_old_file_predicts_trains_on_and_saves_again(package, name, tmp_path):
    expected = json.loads((DATA / "models.json").read_text())[name]
    model = package.models.load_model(str(DATA / f"{name}.h5"))
    np.testing.assert_allclose(model.predict(X), expected["saved"], atol=1e-5)
    model.train_on_batch(X, np.ones(2))
    np.testing.assert_allclose(model.get_weights()[-2], expected["last kernel after another step"], atol=1e-5)
    model.save(str(tmp_path / "again.h5"))
    again = package.models.load_model(str(tmp_path / "again.h5"), compile=False)
    np.testing.assert_allclose(again.predict(X), model.predict(X), atol=1e-6)


def test_an_optimizer_state_that_does_not_fit_is_left_out_with_a_warning(tmp_path):
    path = shutil.copy(DATA / "keras224.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        state = file["optimizer_weights"].attrs
        state["weight_names"] = state["weight_names"][:2]
    expected = json.loads((DATA / "models.json").read_text())["keras224"]["saved"]
    with pytest.warns(UserWarning, match="freshly initialized optimizer"):
        np.testing.assert_allclose(keras.models.load_model(path).predict(X), expected, atol=1e-5)


def test_old_bytecode_with_a_branch_loads():
    model = keras.models.load_model(str(DATA / "branching_lambda.h5"))
    assert model.predict(np.ones((1, 1))).item() == model.get_weights()[0].item()


@pytest.mark.parametrize("load", [keras.models.load_model, tf.keras.models.load_model])
def test_a_missing_file_is_an_oserror(load, tmp_path):
    with pytest.raises(OSError, match="absent"):
        load(str(tmp_path / "absent"))


def test_yaml_takes_old_tuples_and_no_other_python_tag():
    text = keras.Sequential([keras.layers.Reshape((2, 3), input_shape=(6,))]).to_yaml()
    assert keras.models.model_from_yaml(text).output_shape == (None, 2, 3)
    old = "{class_name: Reshape, config: {target_shape: !!python/tuple [2, 3]}}"
    assert keras.models.model_from_yaml(old).target_shape == (2, 3)
    with pytest.raises(Exception, match="python/name"):
        keras.models.model_from_yaml("!!python/name:abs")


def test_old_and_new_word_for_one_argument_are_refused():
    with pytest.raises(TypeError, match="`init`.*`kernel_initializer`"):
        keras.layers.Dense(1, init="zero", kernel_initializer="ones")


def test_multi_gpu_model_gives_the_error_that_programs_catch():
    with pytest.raises(ValueError, match="gpus=64"):
        keras.utils.multi_gpu_model(keras.Sequential(), gpus=64)


def test_kernels_are_flipped():
    model = keras.Sequential(
        [keras.layers.Conv1D(1, 2, input_shape=(2, 1), weights=[np.array([[[1]], [[2]]]), np.ones(1)])]
    )
    keras.utils.convert_all_kernels_in_model(model)
    assert model.get_weights()[0].ravel().tolist() == [2, 1]


def test_scikit_learn_cross_validates_a_wrapper():
    from keras.wrappers.scikit_learn import KerasRegressor
    from sklearn.model_selection import cross_val_score

    def build(start="zeros"):
        model = keras.Sequential([keras.layers.Dense(1, input_dim=1, kernel_initializer=start)])
        model.compile("sgd", "mse")
        return model

    x = np.arange(4.0)[:, None]
    assert cross_val_score(KerasRegressor(build, start="ones", verbose=0), x, x[:, 0], cv=2).tolist() == [0, 0]
