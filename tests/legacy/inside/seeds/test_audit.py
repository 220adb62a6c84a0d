import pytest
import tensorflow as tf

from graphrt._tf import events
from graphrt.legacy.seeds import audit


@pytest.fixture
def checker():
    events.unsubscribe(audit.apply())
    events.subscribe(checker := audit.Audit())
    with tf.Graph().as_default():
        yield checker
    events.unsubscribe(checker)
    events.subscribe(audit.apply())


def test_a_covered_run_says_nothing(checker, capsys):
    x = tf.layers.flatten(tf.placeholder(tf.float32, [None, 3, 2]))
    tf.set_random_seed(1)
    tf.train.AdamOptimizer().minimize(tf.einsum("ij,ij->", x, tf.layers.dense(x, 6, tf.nn.relu)))
    tf.layers.dense(x, 2)
    assert "all 2 seeds" in checker.summary() and "seeds may differ" not in capsys.readouterr().err


def test_it_names_the_line_that_left_and_the_first_seed_after_it_once(checker, capsys):
    tf.set_random_seed(1)
    x = tf.random_normal([3, 3])
    tf.RaggedTensor.from_tensor(x)
    tf.random_uniform([], seed=5)
    assert "seeds may differ" not in capsys.readouterr().err
    tf.random_uniform([2])
    tf.random_uniform([3])
    _, left, why, affected, _ = capsys.readouterr().err.splitlines()
    assert "test_audit.py" in left and left.endswith("tf.RaggedTensor.from_tensor(x)")
    assert "ragged_tensor.from_tensor has not been matched" in why
    assert affected.endswith("tf.random_uniform([2])")
    assert "2 of 3 seeds may differ" in checker.summary()


def test_unseeded_run(checker):
    tf.random_normal([])
    assert "nothing to check" in checker.summary()
