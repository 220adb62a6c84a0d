"""What recorded answers cannot show: sampling, files from 1.15, and the errors for bad input."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib import distributions, learn, rnn, seq2seq

from graphrt.errors import InputError

DATA = Path(__file__).parent / "data"


@pytest.fixture(autouse=True)
def session():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


@pytest.mark.parametrize("listed", [False, True])
def test_mixture_samples_have_its_mean_and_spread(listed):
    choice = distributions.Categorical(probs=[[0.2, 0.8], [0.9, 0.1]])
    means, scales = np.float32([[-3, 2], [0, 10]]), np.float32([[1, 0.5], [2, 1]])
    mixture = (distributions.Mixture(choice, list(map(distributions.Normal, means.T, scales.T))) if listed
               else distributions.MixtureSameFamily(choice, distributions.Normal(means, scales)))
    samples = mixture.sample(20000, seed=1).eval()
    np.testing.assert_allclose(samples.mean(0), mixture.mean().eval(), atol=0.08)
    np.testing.assert_allclose(samples.std(0), mixture.stddev().eval(), rtol=0.03)


def test_a_mini_batch_moves_each_centre_to_the_mean_of_its_points_so_far(session):
    points = tf.constant([[0.0], [3.0], [12.0]])
    model = tf.contrib.factorization.KMeans(points, 2, initial_clusters=[[0.0], [10.0]], use_mini_batch=True)
    *_, start, step = model.training_graph()
    for op in (tf.global_variables_initializer(), start, step):
        session.run(op)
    assert tf.global_variables("clusters")[0].eval().tolist() == [[1.0], [11.0]]  # Each first centre counts as a point.


def test_pickles_from_tf115_load(tmp_path):
    processor = learn.preprocessing.VocabularyProcessor.restore(DATA / "vocabulary.pickle")
    assert list(processor.reverse(processor.transform(["the hat, a cat"]))) == ["the hat <UNK> cat"]
    processor.save(tmp_path / "again")
    assert b"graphrt" not in (tmp_path / "again").read_bytes()
    assert pickle.loads((DATA / "hparams.pickle").read_bytes()).parse("rate=2").values() == {"rate": 2.0, "sizes": [1]}


def test_a_csv_file_from_windows_loads_like_a_clean_one(tmp_path):
    path = tmp_path / "données 1.csv"
    path.write_bytes(b"\xef\xbb\xbf2,1,a\r\n1.5,0\r\n2.5,1\r\n\r\n")
    data, target = learn.datasets.base.load_csv_with_header(path, int, float)
    assert (data.tolist(), target.tolist()) == ([[1.5], [2.5]], [0, 1])
    learn.datasets.base.shrink_csv(str(path), 2)
    assert (tmp_path / "données 1_small.csv").read_text().split() == ["2,1,a", "2.5,1"]


@pytest.mark.parametrize("text", ["", "3,1\n1.5,0\n", "2,1\n1.5,0\n2.5\n", "1,1\nx,0\n"])
def test_a_damaged_csv_file_is_named(tmp_path, text):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match="bad.csv"):
        learn.datasets.base.load_csv_with_header(tmp_path / "bad.csv", int, float)


def test_an_untiled_state_for_beam_search_is_explained():
    with pytest.raises(InputError, match="tile_batch"):
        seq2seq.BeamSearchDecoder(rnn.GRUCell(3), tf.zeros([5, 2]), [0, 0], 1, tf.zeros([2, 3]), beam_width=4)


def test_a_memory_of_another_batch_size_is_explained():
    memory = tf.placeholder(tf.float32, [None, 3, 2])
    cell = seq2seq.AttentionWrapper(rnn.GRUCell(2), seq2seq.LuongAttention(2, memory))
    tf.global_variables_initializer().run()
    with pytest.raises(tf.errors.InvalidArgumentError, match="tile_batch"):
        cell.zero_state(4, tf.float32).cell_state.eval({memory: np.zeros([2, 3, 2])})


def test_arguments_that_are_not_supported_raise():
    with pytest.raises(TypeError, match="enable_centered_bias"):
        learn.LinearClassifier([tf.contrib.layers.real_valued_column("x")], enable_centered_bias=True)
    with pytest.raises(InputError, match="Independent"):
        distributions.TransformedDistribution(distributions.Normal([0.0, 1.0], 1.0), event_shape=[3])


def test_predicting_before_fitting_raises(tmp_path):
    with pytest.raises(learn.NotFittedError, match="fit"):
        learn.LinearRegressor([tf.contrib.layers.real_valued_column("")], str(tmp_path)).predict(np.ones(3))
