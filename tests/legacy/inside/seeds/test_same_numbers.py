"""Against recordings from real TensorFlow 1.15.5; see record_seeds.py."""

import json
import sys
from pathlib import Path

import pytest
import tensorflow as tf

import graphrt
from graphrt.legacy.tf1.builders import ledger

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


def test_an_error_in_a_rule_is_not_swallowed():
    with tf.Graph().as_default(), pytest.raises(AttributeError):
        ledger.more_ops(lambda x: x.missing)(tf.constant)(1)


def test_graph_without_a_seed_stays_random():
    with tf.Graph().as_default():
        assert tf.get_seed(None) == (None, None)
