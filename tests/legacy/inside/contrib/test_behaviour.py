"""What recorded answers cannot show: files from 1.15, and cuDNN's layers on a CPU."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib import cudnn_rnn, learn, rnn
from tensorflow.contrib.cudnn_rnn.python.ops import cudnn_rnn_ops

DATA = Path(__file__).parent / "data"


@pytest.fixture(autouse=True)
def session():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


def test_pickles_from_tf115_load(tmp_path):
    processor = learn.preprocessing.VocabularyProcessor.restore(DATA / "vocabulary.pickle")
    assert list(processor.reverse(processor.transform(["the hat, a cat"]))) == ["the hat <UNK> cat"]
    processor.save(tmp_path / "again")
    assert b"graphrt" not in (tmp_path / "again").read_bytes()
    assert pickle.loads((DATA / "hparams.pickle").read_bytes()).parse("rate=2").values() == {"rate": 2.0, "sizes": [1]}


def test_a_frozen_graph_with_contribs_ops_runs(session):
    graph_def = tf.GraphDef.FromString((DATA / "contrib_ops.pb").read_bytes())
    for name in ("first", "second"):
        tf.import_graph_def(graph_def, name=name)
    for op in ("beams", "resampled", "moved"):
        np.testing.assert_allclose(*session.run([f"second/{op}:0", f"second/{op}_by_tf115:0"]), atol=1e-6)
    assert "GatherTree" in {node.op for node in graph_def.node}


@pytest.mark.parametrize("layer, cell", [
    (cudnn_rnn.CudnnLSTM, cudnn_rnn.CudnnCompatibleLSTMCell),
    (cudnn_rnn.CudnnGRU, cudnn_rnn.CudnnCompatibleGRUCell),
    (cudnn_rnn.CudnnRNNTanh, rnn.BasicRNNCell),
])
def test_a_cudnn_layer_trains_and_its_checkpoint_gives_the_same_in_ordinary_cells(session, tmp_path, layer, cell):
    x, lengths = np.random.RandomState(0).randn(5, 2, 3).astype("f"), np.int32([5, 3])
    model = layer(2, 4, direction="bidirectional", bias_initializer=tf.random_normal_initializer(seed=1), name="net")
    outputs, states = model(tf.constant(x), sequence_lengths=tf.constant(lengths))
    loss = tf.reduce_sum(outputs ** 2)
    step = tf.train.GradientDescentOptimizer(0.001).minimize(loss)
    tf.global_variables_initializer().run()
    before, _ = session.run([loss, step])
    assert loss.eval() < before
    tf.train.Saver().save(session, str(tmp_path / "model"))
    found = session.run([outputs, states[0][-1]])

    with tf.Graph().as_default(), tf.Session() as other, tf.variable_scope("net"):
        cells = ([cell(4), cell(4)] for _ in range(2))
        outputs, _, backward = rnn.stack_bidirectional_dynamic_rnn(
            *cells, tf.constant(x), dtype=tf.float32, sequence_length=lengths, time_major=True
        )
        tf.train.Saver().restore(other, str(tmp_path / "model"))
        for ours, theirs in zip(found, other.run([outputs, tf.nest.flatten(backward)[-1]]), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_a_cudnn_lstm_with_a_projection(session):
    model = cudnn_rnn_ops.CudnnLSTM(1, 4, 3, num_proj=2)
    params = tf.linspace(-1.0, 1.0, model.params_size())
    outputs, h, c = model(tf.ones([5, 1, 3]), tf.zeros([1, 1, 2]), tf.zeros([1, 1, 4]), params)
    assert [value.shape for value in session.run([outputs, h, c])] == [(5, 1, 2), (1, 1, 2), (1, 1, 4)]
    np.testing.assert_array_equal(model.canonical_to_params(*model.params_to_canonical(params)).eval(), params.eval())
