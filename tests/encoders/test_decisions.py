"""Whatever loading settles is proved from the graph, told by the user, or refused with the argument to add."""

import os
import shutil

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from click.testing import CliRunner
from numpy.testing import assert_allclose

import graphrt
from graphrt import GraphrtError, load_encoder
from graphrt.cli import main

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)


def decided(encoder):
    return "\n".join(map(str, encoder.decisions))


def pasted(*arguments):
    result = CliRunner().invoke(main, ["inspect", *map(str, arguments)])
    assert result.exit_code == 0 and "Decisions:" in result.output, result.output
    namespace = {"graphrt": graphrt}
    exec(result.output.splitlines()[-1], namespace)
    return namespace["encoder"], result.output


@pytest.mark.parametrize("name", ["mu", "first"])
def test_inspect_offers_the_mean_of_a_vae(sess, tmp_path, name):
    x = tf.placeholder(tf.float32, [None, 4])
    hidden = tf.layers.dense(x, 8, tf.nn.relu)
    mean, log_var = tf.layers.dense(hidden, 2, name=name), tf.layers.dense(hidden, 2, name="log_var")
    tf.layers.dense(mean + tf.exp(log_var / 2) * tf.random_normal([1, 2]), 4, tf.sigmoid)
    sess.run(tf.global_variables_initializer())
    tf.train.Saver().save(sess, str(tmp_path / "vae"))
    encoder, printed = pasted(tmp_path)
    assert_allclose(encoder.batch(ROWS), sess.run(mean, {x: ROWS}), atol=1e-6)
    assert "no row affects another" in printed and "to check: output=" in printed


@pytest.mark.parametrize(
    ("name", "default"), [("constrain_output", True), ("use_pretrained", True), ("use_eval_net", False)]
)
def test_a_flag_that_is_no_training_switch_keeps_its_default(sess, name, default):
    x = tf.placeholder(tf.float32, [None, 4])
    z = tf.where(tf.placeholder_with_default(default, [], name), tf.tanh(x), x)
    encoder = load_encoder(z)
    assert_allclose(encoder.batch(ROWS), sess.run(z, {x: ROWS}), atol=1e-6)
    assert f"{name!r} is no training switch" in decided(encoder)


def test_a_name_alone_raises_a_question(sess):
    x = tf.placeholder(tf.float32, [None, 4])
    for flag in (tf.placeholder(tf.bool, [], "is_training"), tf.placeholder_with_default(True, [], "training")):
        z = tf.where(flag, 2 * x, x)
        with pytest.raises(GraphrtError, match=f"constants={{'{flag.op.name}': False}}"):
            load_encoder(z)
        assert_allclose(load_encoder(z, constants={flag: False}).batch(ROWS), ROWS)


@pytest.mark.parametrize("through", ["cond", "rate", "statistics"])
def test_a_switch_is_found_by_what_it_does(sess, through):
    x, off = tf.placeholder(tf.float32, [None, 4]), tf.placeholder_with_default(False, [], "a")
    if through == "cond":
        z = tf.cond(off, lambda: x, lambda: tf.nn.dropout(x, rate=0.5, name="b"))
    elif through == "rate":
        z = tf.nn.dropout(x, rate=tf.where(off, 0.0, 0.5), name="b")
    else:
        z = x - tf.where(off, tf.zeros(4), tf.reduce_mean(x, 0))
    encoder = load_encoder(z)
    assert_allclose(encoder.batch(ROWS), ROWS)
    assert "'a' is a training switch: True" in decided(encoder) and not encoder.sampled


@pytest.mark.parametrize("batch", [None, 5])
@pytest.mark.parametrize("shape", [[], [1, 4], [4]])
def test_rows_of_a_batch_draw_their_own_noise(sess, shape, batch):
    z = 0 * tf.placeholder(tf.float32, [batch, 4]) + tf.random_normal(shape)
    assert len(np.unique(load_encoder(z).batch(np.zeros((20, 4)))[:, 0])) == 20


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.clip_by_norm(x, 100.0),
        lambda x: tf.cond(tf.reduce_max(x) > 100, lambda: x / 255, lambda: x),
        lambda x: x / tf.cast(tf.shape(x)[0], tf.float32),
        lambda x: x[0],
        lambda x: tf.map_fn(tf.sort, x),
    ],
)
def test_a_large_row_leaves_its_neighbour_alone(sess, build):
    x, rows = tf.placeholder(tf.float32, [None, 2]), [[1, 2], [250, 200]]
    z = build(x)
    encoder = load_encoder(z)
    assert_allclose(encoder.batch(rows), [sess.run(z, {x: [row]}).ravel() for row in rows], rtol=1e-6)
    assert "runs alone" in decided(encoder)


@pytest.mark.parametrize("shape", [[None, 4], [1, 4], [6, 4], [None, 2, 2, 3]])
def test_batch_statistics_by_hand_are_refused(sess, shape):
    x = tf.placeholder(tf.float32, shape)
    mean, variance = tf.nn.moments(x, list(range(len(shape) - 1)), name="m")
    with pytest.raises(GraphrtError, match="statistics of the batch.*constants={'is_training': True}"):
        load_encoder((x - mean) / tf.sqrt(variance + 1e-3))


def test_a_preprocessing_function_is_held_to_the_same_rule():
    encoder = load_encoder(tf.identity, input_shape=(4,), preprocess=[lambda x: x / tf.reduce_max(tf.abs(x))])
    assert_allclose(encoder.batch(ROWS), ROWS / abs(ROWS).max(1, keepdims=True), rtol=1e-6)
    with pytest.raises(GraphrtError, match="Leave axis 0 out"):
        load_encoder(tf.identity, input_shape=(4,), preprocess=[lambda x: x - tf.reduce_mean(x, 0)]).batch(ROWS)


@pytest.mark.parametrize(("steps", "told"), [(3, None), (None, None), (None, (3, 4))])
def test_a_time_major_axis_is_not_the_batch(sess, steps, told):
    x = tf.placeholder(tf.float32, [steps, None, 4])
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(2), x, dtype=tf.float32, time_major=True)
    sess.run(tf.global_variables_initializer())
    sequences = ROWS.reshape(2, 3, 4)
    encoder = load_encoder(outputs, input_shape=told)
    assert_allclose(
        encoder.batch(sequences), sess.run(outputs, {x: sequences.swapaxes(0, 1)}).swapaxes(0, 1), atol=1e-6
    )
    assert "Axis 1" in decided(encoder)


def test_a_time_major_loop_of_unknown_length_is_asked_about(sess):
    x = tf.placeholder(tf.float32, [None, None, 4])
    lengths = tf.count_nonzero(x[..., 0], 0, dtype=tf.int32)
    _, last = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(2), x, lengths, dtype=tf.float32, time_major=True)
    sess.run(tf.global_variables_initializer())
    with pytest.raises(GraphrtError, match="batch_axis="):
        load_encoder(last)
    assert_allclose(load_encoder(last, batch_axis=1)(ROWS), sess.run(last, {x: ROWS[:, None]})[0], atol=1e-6)


def test_an_axis_that_may_be_time_is_asked_about(sess):
    x, pooled = tf.placeholder(tf.float32, [None, 4]), tf.placeholder(tf.float32, [None, None, 4])
    with pytest.raises(GraphrtError, match=r"input_shape=\(None, 4\).*batch_axis="):
        load_encoder(tf.cumsum(x))
    assert_allclose(load_encoder(tf.cumsum(x), input_shape=(None, 4))(ROWS), ROWS.cumsum(0), atol=1e-6)
    assert_allclose(load_encoder(tf.cumsum(x), batch_axis=0).batch(ROWS), ROWS)
    with pytest.raises(GraphrtError, match="batch_axis=1"):
        load_encoder(tf.reduce_mean(pooled, 0))
    assert_allclose(load_encoder(tf.reduce_mean(pooled, 0), batch_axis=1)(ROWS), ROWS.mean(0), atol=1e-6)


def test_a_squeezed_output_loads(sess):
    encoder = load_encoder(tf.squeeze(tf.matmul(tf.placeholder(tf.float32, [None, 2]), [[1.0], [2.0]])))
    assert (
        encoder([1, 1]) == 3
        and encoder.batch([[1, 1]]).tolist() == [3]
        and encoder.batch([[1, 1], [0, 1]]).tolist() == [3, 2]
    )


@pytest.mark.parametrize("engine", ["litert", "onnx"])
def test_an_engine_keeps_the_graphs_epsilon(engine):
    encoder = load_encoder(lambda x: tf.nn.l2_normalize(x, 1, epsilon=1e-6), input_shape=(2,), engine=engine)
    assert_allclose(encoder([3e-5, 4e-5]), [0.03, 0.04], rtol=1e-3)


def checkpoint(prefix, weight, step=None):
    with tf.Graph().as_default(), tf.Session() as session:
        w = tf.Variable([[float(weight)]])
        tf.matmul(tf.placeholder(tf.float32, [None, 1], "obs"), w, name="mean")
        session.run(w.initializer)
        return tf.train.Saver().save(session, str(prefix), step)


def test_an_encoder_saved_among_checkpoints_hides_none(tmp_path):
    checkpoint(tmp_path / "c", 1, 1)
    encoder = load_encoder(tmp_path, output="mean")
    encoder.save(tmp_path)
    assert load_encoder(tmp_path)([1]) == 1
    os.utime(checkpoint(tmp_path / "c", 2, 2) + ".index", (2**31 - 1,) * 2)
    encoder.reload()
    assert encoder([1]) == 2
    with pytest.raises(GraphrtError, match="newer checkpoint"):
        load_encoder(tmp_path, output="mean")


@pytest.mark.parametrize("recorded", ["best/m", "/elsewhere/run/best/m", r"D:\\run\\best\\m"])
def test_the_state_file_may_name_a_subfolder(tmp_path, recorded):
    checkpoint(tmp_path / "m", 1), checkpoint(tmp_path / "best/m", 2)
    (tmp_path / "checkpoint").write_text(f'model_checkpoint_path: "{recorded}"\n')
    assert load_encoder(tmp_path, output="mean")([1]) == 2
    shutil.rmtree(tmp_path / "best")
    if recorded == "best/m":
        with pytest.raises(GraphrtError, match="not there"):
            load_encoder(tmp_path, output="mean")


def test_a_saved_model_is_served_not_trained(sess, tmp_path):
    x = tf.placeholder(tf.float32, [None, 1])
    y = x * tf.Variable(3.0)
    sess.run(tf.global_variables_initializer())
    signatures = [{"serving_default": tf.saved_model.predict_signature_def({"x": x}, {"y": y * k})} for k in (0, 1, 2)]
    for name, tags in (("one", ["train", "serve gpu"]), ("two", ["train", "serve gpu", "serve other"])):
        builder = tf.saved_model.Builder(str(tmp_path / name))
        builder.add_meta_graph_and_variables(sess, [tags[0]], signatures[0])
        for words, signature in zip(tags[1:], signatures[1:], strict=False):
            builder.add_meta_graph(words.split(), signature)
        builder.save()
    assert load_encoder(tmp_path / "one")([1]) == 3
    with pytest.raises(GraphrtError, match="tags="):
        load_encoder(tmp_path / "two")
    assert load_encoder(tmp_path / "two", tags=["serve", "other"])([1]) == 6
    assert pasted(tmp_path / "two")[0]([1]) == 3


@pytest.mark.parametrize("resource", [False, True])
def test_a_saved_models_main_op_is_followed(sess, tmp_path, resource):
    x = tf.placeholder(tf.float32, [None, 1])
    weight, average = (tf.Variable(value, use_resource=resource) for value in (3.0, 5.0))
    local = tf.Variable(7.0, collections=[tf.GraphKeys.LOCAL_VARIABLES], use_resource=resource)
    signature = {"serving_default": tf.saved_model.predict_signature_def({"x": x}, {"y": x * weight + local})}
    sess.run(tf.global_variables_initializer())
    for name, value in (("good", average * 2), ("bad", tf.random_normal([]))):
        builder = tf.saved_model.Builder(str(tmp_path / name))
        tf.get_default_graph().clear_collection("saved_model_main_op")
        builder.add_meta_graph_and_variables(
            sess, ["serve"], signature, main_op=tf.group(weight.assign(value), local.initializer)
        )
        builder.save()
    assert load_encoder(tmp_path / "good")([1]) == 17
    with pytest.raises(GraphrtError, match="main_op.*at random"):
        load_encoder(tmp_path / "bad")


def test_only_a_damaged_file_is_called_damaged(models, monkeypatch):
    def fault(*arguments):
        raise IndexError("ours")

    with monkeypatch.context() as patched:
        patched.setattr("graphrt.loading.assembly.assemble", fault)
        with pytest.raises(GraphrtError, match="graphrt cannot cut this graph.*IndexError: ours"):
            load_encoder(models / "mlp_vae/frozen.pb", output="mean")

    def denied(path):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr("pathlib.Path.read_bytes", denied)
    with pytest.raises(GraphrtError, match="Cannot read .*frozen.pb: Permission denied"):
        load_encoder(models / "mlp_vae/frozen.pb", output="mean")


@pytest.mark.slow
def test_any_spelling_of_compat_v1_works_in_a_build_function(run_python):
    run_python("""
        import graphrt, tensorflow as tf
        v1 = tf.compat.v1
        assert graphrt.load_encoder(lambda x: v1.layers.dense(x, 1), weights=[[[2]], [1]], input_shape=(1,))([3]) == 7
    """)
