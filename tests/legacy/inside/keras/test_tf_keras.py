"""Compares tf.keras with what record_tf_keras.py wrote on 1.15: numbers, and the configs that go into files."""

import json
import runpy
from pathlib import Path

import pytest
from tensorflow import keras
from tensorflow.python.eager import context

RECORDER = runpy.run_path(str(Path(__file__).with_name("record_tf_keras.py")))
PROBES = RECORDER["probes"]()
RECORDED = json.loads(Path(RECORDER["ANSWERS"]).read_text())
# 1.15 skips the first when it reads a file, and works out the second.
UNREAD = ("shared_object_id", "thresholds")


def leaves(value, path=""):
    if not isinstance(value, (dict, list)) or not value:
        return {path: str(value) if isinstance(value, (dict, list)) else value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, part in parts if key not in UNREAD for at, leaf in leaves(part, f"{path}/{key}").items()}


@pytest.mark.parametrize("name", PROBES)
def test_same_as_on_tf115(name):
    expected = {
        at: pytest.approx(leaf, rel=1e-4, abs=1e-4) if isinstance(leaf, float) else leaf
        for at, leaf in leaves(RECORDED[name]).items()
    }
    assert leaves(RECORDER["answer"](PROBES[name])) == expected


def test_a_layer_made_for_a_graph_cannot_join_an_eager_model():
    layer = keras.layers.RepeatVector(2)
    with context.eager_mode(), pytest.raises(TypeError, match="layer for graph mode"):
        layer(keras.Input([3]))
