import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from numpy.testing import assert_allclose, assert_array_equal
from tensorflow.python.client.session import BaseSession

import graphrt
from graphrt import GraphGrowthError, GraphrtError, load_encoder


def scaled(obs):
    return obs * tf.get_variable("scale", [2])


def aligned(values):
    buffer = np.zeros(len(values) + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    buffer[start : start + len(values)] = values
    return buffer[start : start + len(values)]


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        lambda x: tuple(x),
        np.float64,
        lambda x: x.astype(">f4"),
        lambda x: x.astype(object),
        lambda x: np.repeat(x, 2, -1)[..., ::2],
        np.asfortranarray,
        tf.constant,
        np.ma.array,
    ],
)
def test_input_forms(mlp, mlp_expected, form):
    assert_allclose(mlp(form(mlp_expected["inputs"][0])), mlp_expected["mean"][0], atol=1e-5)
    assert_allclose(mlp.batch(form(mlp_expected["inputs"])), mlp_expected["mean"], atol=1e-5)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([1, 2, 3], r"\(4,\), found \(3,\)"),
        (np.zeros((2, 4)), "batch call"),
        (None, "NoneType"),
        (["a"] * 4, "<U1"),
        ({"obs": 1}, "dict"),
        ((np.zeros(4), {}), "tuple"),
        (np.zeros(4, complex), "complex"),
        ([1, 2, 3, None], "object"),
    ],
)
def test_bad_observations(mlp, value, message):
    with pytest.raises(GraphrtError, match=message):
        mlp(value)


def test_no_cast_loses_data(models):
    encoder = load_encoder(models / "awkward/uint8_input")
    assert_array_equal(encoder(np.full((8, 8, 1), 255.0)), encoder(np.full((8, 8, 1), 255, np.uint8)))
    for value in (0.5, 256, -1, np.nan):
        with pytest.raises(GraphrtError, match="uint8"):
            encoder(np.full((8, 8, 1), value))


def test_results_share_memory_with_nothing():
    encoder = load_encoder(lambda obs: tf.reshape(obs, [-1, 2]), input_shape=(2,))
    obs = aligned([1, 2])
    results = [encoder(obs), encoder.batch(obs[None])[0]]
    obs[:] = 0
    for result in results:
        assert result.tolist() == [1, 2]
        result[:] = 7
    assert obs.tolist() == [0, 0]


def test_an_accidental_op_names_the_line(mlp):
    count = len(mlp.graph.get_operations())
    with pytest.raises(GraphGrowthError, match=r"(?s)test_encoder.py:\d+.*tf.argmax\(.*NumPy"), mlp.graph.as_default():
        tf.argmax(mlp.graph.get_tensor_by_name("mean:0"))
    with pytest.raises(TypeError, match="build function"):
        tf.argmax(mlp.graph.get_tensor_by_name("mean:0"))
    with pytest.raises(GraphGrowthError), mlp.graph.as_default():
        tf.import_graph_def(mlp.graph.as_graph_def())
    assert len(mlp.graph.as_graph_def().node) == count


def test_public_api_fallback_gives_the_same_results(models, mlp, mlp_expected, monkeypatch):
    monkeypatch.delattr(BaseSession, "_make_callable_from_options")
    runs = []
    stock_run = BaseSession.run
    monkeypatch.setattr(BaseSession, "run", lambda *args: runs.append(1) or stock_run(*args))
    encoder = load_encoder(models / "mlp_vae/frozen.pb", output="mean")
    runs.clear()
    assert_array_equal(encoder.batch(mlp_expected["inputs"]), mlp.batch(mlp_expected["inputs"]))
    assert_array_equal(encoder(mlp_expected["inputs"][0]), mlp(mlp_expected["inputs"][0]))
    assert len(runs) == 2, "only the fallback goes through Session.run"
    assert graphrt.Runtime({"x": (2,)}, lambda x: [x + 1, tf.no_op()])([1, 2])[0].tolist() == [2, 3]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda encoder: pickle.loads(pickle.dumps(encoder))])
def test_copies_are_independent(duplicate):
    encoder = load_encoder(lambda obs: scaled(obs), weights=[[2, 3]], input_shape=(2,))
    twin = duplicate(encoder)
    encoder.reload(weights=[[5, 5]])
    assert encoder([1, 1]).tolist() == [5, 5]
    encoder.close()
    assert twin([1, 1]).tolist() == [2, 3] and twin.graph.finalized
    with pytest.raises(GraphrtError, match="Pass reload"):
        twin.reload()


def test_reload_takes_the_newest_checkpoint_or_keeps_the_old_weights(tmp_path, monkeypatch, mlp):
    monkeypatch.chdir(tmp_path)
    with graphrt.Runtime({"obs": (None, 2)}, lambda obs: tf.identity(scaled(obs), "z"), weights=[[2, 3]]) as trainer:
        trainer.save("run/model-1")
        encoder = load_encoder("run", output="z")
        twin = pickle.loads(pickle.dumps(encoder))
        trainer.set_weights([[4, 5]])
        trainer.save("run/model-2")
    monkeypatch.chdir("/")
    twin.reload()
    assert (encoder([1, 1]).tolist(), twin([1, 1]).tolist()) == ([2, 3], [4, 5])
    encoder.reload(twin)
    for source in (mlp, tmp_path / "nothing"):
        with pytest.raises(GraphrtError):
            encoder.reload(source)
    assert encoder([1, 1]).tolist() == [4, 5]


def test_sampled_output(sampled_mlp, models, mlp):
    obs = np.float32([0.1, 0, 0.1, 0])
    encoder = copy.deepcopy(sampled_mlp)
    assert not np.array_equal(copy.deepcopy(encoder)(obs), copy.deepcopy(encoder)(obs))
    encoder.seed(3)
    first = [encoder(obs) for _ in range(400)]
    with pytest.warns(UserWarning, match="'z' is sampled"):
        assert_array_equal(load_encoder(models / "mlp_vae/frozen.pb", output="z", seed=3)(obs), first[0])
    deviation = np.exp(load_encoder(models / "mlp_vae/frozen.pb", output="log_var")(obs) / 2)
    for draws in (np.array(first), encoder.batch([obs] * 400)):
        assert_allclose((draws.mean(0) - mlp(obs)) / deviation, 0, atol=0.2)
        assert_allclose(draws.std(0) / deviation, 1, atol=0.2)


def test_noise_in_a_loop_of_unknown_length_cannot_be_seeded():
    def build(obs):
        return tf.while_loop(
            lambda i, x: i < 2 + tf.cast(obs[0, 0], tf.int32),
            lambda i, x: (i + 1, x + tf.random_normal(tf.shape(x))),
            [0, obs],
        )[1]

    with pytest.warns(UserWarning, match="cannot be seeded"):
        encoder = load_encoder(build, input_shape=(2000,))
    assert encoder(np.zeros(2000)).var() == pytest.approx(2, abs=0.4)
    with pytest.raises(GraphrtError, match="cannot be seeded"):
        encoder.seed(0)


def test_threads_racing_with_reload_and_close():
    encoder = load_encoder(scaled, weights=[[2, 2]], input_shape=(2,))

    def call_until_closed(value):
        seen = set()
        with pytest.raises(GraphrtError, match="close"):
            while True:
                seen.add(tuple(encoder([value, value]) / value))
        return seen

    with ThreadPoolExecutor(8) as pool:
        results = pool.map(call_until_closed, range(1, 9))
        try:
            encoder.reload(weights=[[3, 3]])
        finally:
            encoder.close()
        assert set().union(*results) <= {(2, 2), (3, 3)}
    encoder.close()


def test_dropping_an_encoder_frees_its_graph(mlp):
    encoder = copy.copy(mlp)
    graph = weakref.ref(encoder.graph)
    del encoder
    gc.collect()
    assert graph() is None


def test_save_never_replaces_a_trained_model(mlp, models):
    with pytest.raises(GraphrtError, match="new folder"):
        mlp.save(models / "mlp_vae/saved_model")


def test_large_weights_stay_out_of_the_graph_and_never_change(tmp_path):
    table = np.random.default_rng(0).random((2048, 2048), np.float32)

    def build(obs):
        # TensorFlow would compute the negation in the weights' own memory, if it were allowed to.
        return tf.matmul(obs, -tf.get_variable("table", table.shape))

    encoder, rows = load_encoder(build, weights=[table], input_shape=(2048,)), np.eye(2048, dtype=np.float32)[:20]
    assert encoder.graph.as_graph_def().ByteSize() < 10_000
    encoder.save(tmp_path / "large.pb")
    for twin in (encoder, encoder, pickle.loads(pickle.dumps(encoder)), load_encoder(tmp_path / "large.pb")):
        np.testing.assert_array_equal(twin(rows[3]), -table[3])
        np.testing.assert_array_equal(twin.batch(rows), -table[:20])
