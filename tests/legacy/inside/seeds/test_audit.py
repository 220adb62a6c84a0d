import pytest
import tensorflow as tf

from graphrt.legacy.seeds import audit, ledger


@pytest.fixture
def report(monkeypatch):
    checker = audit.Audit()
    monkeypatch.setattr(tf.Graph, "_create_op_internal", checker.watch(tf.Graph._create_op_internal))
    monkeypatch.setattr(ledger, "on_derived_seed", [checker.note_seed])
    with tf.Graph().as_default():
        yield checker.report


def test_covered_run(report):
    x = tf.placeholder(tf.float32, [None, 3])
    tf.set_random_seed(1)
    tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.layers.dense(x, 2, tf.nn.relu)))
    tf.layers.dense(x, 2)
    assert "all 2 seeds" in report()


def test_names_the_line_that_left_and_the_first_seed_after_it(report):
    tf.set_random_seed(1)
    x = tf.random_normal([3, 3])
    tf.einsum("ij,jk->ik", x, x)
    tf.random_uniform([], seed=5)
    assert "all 1 seeds" in report()
    tf.random_uniform([2])
    summary, left, why, affected, _ = report().splitlines()
    assert "1 of 2 seeds may differ" in summary
    assert "test_audit.py" in left and left.endswith('tf.einsum("ij,jk->ik", x, x)')
    assert "einsum has not been measured" in why
    assert affected.endswith("tf.random_uniform([2])")


def test_layers_built_before_the_seed_are_in_doubt(report):
    tf.layers.flatten(tf.placeholder(tf.float32, [None, 3, 2]))
    tf.set_random_seed(1)
    tf.random_normal([])
    assert "before the graph had a seed" in report()


def test_unseeded_run(report):
    tf.random_normal([])
    assert "nothing to check" in report()
