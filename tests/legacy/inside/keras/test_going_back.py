"""What a file needs so that the old stack can load it. going_back.py says how to try it on the real thing."""

import base64
import json
import runpy
from pathlib import Path

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf

from graphrt.legacy.saved import old_code

MAIN = runpy.run_path(str(Path(__file__).with_name("going_back.py")))["main"]


@pytest.fixture(autouse=True)
def empty_graph():
    keras.backend.clear_session()
    tf.keras.backend.clear_session()


def test_saved_models_hold_what_the_old_stack_reads(tmp_path):
    MAIN("save", str(tmp_path))
    for name, version in (("keras", b"2.2.4"), ("tf.keras", b"2.2.4-tf")):
        with h5py.File(tmp_path / f"{name}-1.h5", "r") as file:
            text = file.attrs["model_config"].decode()
            assert file["model_weights"].attrs["keras_version"] == version
            assert file.attrs["keras_version"] == (version if name == "keras" else version.decode())
            if name == "keras":
                assert file["model_weights"].attrs.get_id("layer_names").dtype.kind == "S"
        assert not any(word in text for word in ("Functional", '"groups"', '"optional"', "grad_a", '"L2"'))
        functions = [layer["config"].get("function") for layer in json.loads(text)["config"]["layers"]]
        assert [old_code.from_marshal(base64.b64decode(one[0])) is not None for one in functions if one] == [True] * 3
    MAIN("load", str(tmp_path))


def test_a_lambda_survives_being_saved_again_and_again():
    factor = 3
    model = keras.Sequential([keras.layers.Lambda(lambda x: x * factor, input_shape=(1,))])
    for _ in range(2):
        model = keras.models.model_from_json(model.to_json())
    assert model.predict(np.ones((1, 1))).item() == 3


def test_a_lambda_without_source_says_that_it_stays_here():
    layer = keras.layers.Lambda(eval("lambda x: x + 1"))
    with pytest.warns(UserWarning, match="only this version of Python"):
        assert keras.layers.Lambda.from_config(layer.get_config()).function(1) == 2
