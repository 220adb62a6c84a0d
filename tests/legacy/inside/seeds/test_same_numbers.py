"""Against recordings from real TensorFlow 1.15.5; see measure.py."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import graphrt

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))
from seed_cases import building, models  # noqa: E402

PIECES, PROBES, KERAS = (
    json.loads((HERE / "data" / f"{name}.json").read_text(encoding="utf-8")) for name in ("pieces", "probes", "keras")
)


@pytest.fixture(autouse=True)
def _as_under_graphrt_run():
    graphrt.speed_up()
    yield
    tf.keras.backend.clear_session()


def test_every_piece_has_a_recording():
    assert list(building.single_pieces()) == list(PIECES)


# `measure.py pieces` builds all of them. Here, each other line, with and without a batch size in turn.
@pytest.mark.parametrize("case", [case for index, case in enumerate(PIECES) if index % 8 in (0, 5)])
def test_piece_and_its_gradients_have_the_op_count_of_tf115(case):
    assert building.count_piece(case) == PIECES[case]


@pytest.mark.parametrize("name", PROBES)
def test_model_has_the_numbers_of_tf115(name):
    assert models.numbers(PROBES[name]["recipe"]) == pytest.approx(PROBES[name]["numbers"], rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("case", ["dense 0", "noise 7", "convolution 7", "embedding 0", "recurrent 0"])
def test_standalone_keras_follows_the_seed_of_numpy(case):
    from seed_cases import standalone_keras

    name, seed = case.split()
    assert standalone_keras.numbers(name, int(seed)) == pytest.approx(KERAS[case], rel=1e-5, abs=1e-5)


def test_rebuilt_gradients_equal_those_of_an_unseeded_graph():
    lines = [
        "x * w - w / (2 + x * x) + tf.div(x, 3.) + tf.div_no_nan(w, x)", "tf.squared_difference(w, x) ** (2 + w * w)",
        "tf.maximum(x, w) * tf.minimum(w, x) + tf.where_v2(x > 0, w, x)", "tf.nn.elu(x) * tf.nn.selu(x)[:1, ::-1]",
        "tf.reduce_max(x * w, 0) + tf.reduce_min(x) * tf.reduce_mean(x, -1, True) * tf.reduce_sum(x, 0)",
        "tf.nn.moments(x * w, [0])[1] * tf.norm(x) * tf.tensordot(tf.nn.softplus(x), w, 1)[:, None]",
    ]

    def gradients(seed, batch):
        with tf.Graph().as_default(), tf.Session() as session:
            tf.set_random_seed(seed)
            x, w = tf.placeholder(tf.float32, [batch, 3]), tf.constant([0.5, -1.0, 0.2])
            outputs = [eval(line, {"tf": tf, "x": x, "w": w}) for line in lines]
            fetches = [tf.gradients(tf.sin(output), [x, w], unconnected_gradients="zero") for output in outputs]
            return session.run(tf.nest.flatten(fetches), {x: [[0.3, -0.4, 1.1], [-0.9, 0.7, 0.1]]})

    for batch in (None, 2):
        for ours, todays in zip(gradients(1, batch), gradients(None, batch), strict=True):
            np.testing.assert_allclose(ours, todays, rtol=1e-4, atol=1e-5)


def test_graph_without_a_seed_stays_random():
    with tf.Graph().as_default():
        assert tf.get_seed(None) == (None, None)
