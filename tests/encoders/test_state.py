"""Several inputs, several outputs and state, against sess.run on the user's own graph."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from click.testing import CliRunner
from numpy.testing import assert_allclose

import graphrt
from graphrt import GraphrtError, Spec, load_encoder
from graphrt.cli import main
from graphrt.model.engines.starting import ENGINES
from graphrt.preprocessing import Scale

pytestmark = pytest.mark.filterwarnings("ignore")
STEPS = np.random.default_rng(0).normal(size=(5, 3, 4)).astype(np.float32)  # Time, rows, features.
WORLD_MODEL = Path(__file__).parents[2] / "legacy_examples/world_model"


def recurrent(sess, batch, how="dynamic", cell=None):
    """Gives the tensors, and the outputs for STEPS by feeding the state back."""
    cell = cell or tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.LSTMCell(6), tf.nn.rnn_cell.GRUCell(2)])
    x = tf.placeholder(tf.float32, {"dynamic": [batch, 1, 4], "open": [batch, None, 4], "static": [batch, 4]}[how], "x")
    first = cell.zero_state(batch or tf.shape(x)[0], tf.float32)
    output, last = cell(x, first) if how == "static" else tf.nn.dynamic_rnn(cell, x, initial_state=first)
    output = tf.identity(output if how == "static" else output[:, -1], "h")
    sess.run(tf.global_variables_initializer())
    expected = np.zeros((5, 3, output.shape[-1]))
    for row in range(3):
        state = {}
        for time, step in enumerate(STEPS[:, row]):
            fed = np.tile(step, (batch or 1, 1) if how == "static" else (batch or 1, 1, 1))
            result, carried = sess.run([output, last], {x: fed, **state})
            expected[time, row], state = result[0], {first: carried}
    return x, output, first, last, expected


@pytest.mark.parametrize("batch", [None, 1, 2])
@pytest.mark.parametrize("how", ["dynamic", "open", "static"])
def test_state_is_carried_or_asked_about(sess, batch, how):
    x, output, first, last, expected = recurrent(sess, batch, how)
    rnn = load_encoder(sess, input=x, output=output, state=[(first, last)])
    assert_allclose([rnn(step) for step in STEPS[:, 0]], expected[:, 0], atol=1e-6)
    with pytest.raises(GraphrtError, match=r"reset\(\)"):
        rnn.batch(STEPS[0])
    rnn.reset()
    assert_allclose([rnn.batch(rows) for rows in STEPS], expected, atol=1e-6)
    shape = (1, 4) if how == "open" else None
    with pytest.raises(GraphrtError, match=r"forget it.*state=\[\]") as raised:
        load_encoder(output, input_shape=shape)
    suggested = load_encoder(output, input_shape=shape, **raised.value.arguments)
    assert_allclose([suggested.batch(rows) for rows in STEPS], expected, atol=1e-6)
    afresh = load_encoder(output, state=[])
    assert_allclose(
        [afresh(STEPS[0, 0] if how == "static" else STEPS[0, :1]) for _ in range(2)], [expected[0, 0]] * 2, atol=1e-6
    )


def test_half_a_state_and_mixed_up_pairs_are_refused(sess):
    x, output, first, last, _ = recurrent(sess, 1, cell=tf.nn.rnn_cell.LSTMCell(2))
    for state, message in [
        ([(first.h, last.h)], "forget it"),
        ([tuple(first), tuple(last)], "no effect"),
        ((first, last), "list of pairs"),
        ([(last.c, first.c), (last.h, first.h)], "no effect"),
        ([(first.c, x)], "alike"),
        ([("nothing", last.c)], "isn't in the model"),
    ]:
        with pytest.raises(GraphrtError, match=message):
            load_encoder(output, state=state)


@pytest.mark.parametrize("engine", ENGINES)
def test_state_through_copies_reloads_and_files(sess, tmp_path, engine):
    x, output, first, last, expected = recurrent(sess, None)
    tf.train.Saver().save(sess, str(tmp_path / "run/model"))
    pairs = [(a.name, b.name) for a, b in zip(tf.nest.flatten(first), tf.nest.flatten(last), strict=True)]
    rnn = load_encoder(tmp_path / "run", output={"h": "h", "c": last[0].c.name}, state=pairs, engine=engine)
    assert rnn.output_spec == {"h": Spec((2,)), "c": Spec((6,))}
    rnn.batch(STEPS[0])["c"][:] = 9
    twins = [copy.copy(rnn), pickle.loads(pickle.dumps(rnn)), rnn]
    rnn.reload()
    for twin in twins:
        assert_allclose([twin.batch(rows)["h"] for rows in STEPS[1:]], expected[1:], atol=1e-5)
    for name in {"session": ["a.pb", "a.pbtxt", "a"], "litert": ["a.tflite"], "onnx": ["a.onnx"]}[engine]:
        rnn.save(tmp_path / name)
        again = load_encoder(tmp_path / name)
        assert_allclose([again.batch(rows)["h"] for rows in STEPS], expected, atol=1e-5)
        assert "state (6,) (6,) (2,)" in CliRunner().invoke(main, ["inspect", str(tmp_path / name)]).output


def test_where_a_state_starts(sess):
    x, learnt = tf.placeholder(tf.float32, [None, 1]), tf.Variable([[4.0]])
    sess.run(learnt.initializer)
    starts = [
        (tf.placeholder(tf.float32, [None, 1]), (), 0),
        (tf.placeholder(tf.float32, [None, 1]), ([6],), 6),
        (tf.placeholder_with_default([[2.0]], [None, 1]), (), 2),
        (tf.tile(learnt, [tf.shape(x)[0], 1]), (), 4),
    ]
    for before, told, first in starts:
        after = 0.5 * before + x
        rnn = load_encoder(sess, output=after, state=[(before, after, *told)])
        assert [rnn.batch([[1], [1]])[1, 0] for _ in range(2)] == [first / 2 + 1, first / 4 + 1.5]
    before = 2 * x
    with pytest.raises(GraphrtError, match="from data or noise"):
        load_encoder(before + x, state=[(before, before + x)])


def test_a_state_that_the_caller_fed_back_is_asked_about(sess):
    x = tf.placeholder(tf.float32, [1, 1], "x")
    for before in (
        tf.placeholder_with_default(tf.zeros([1, 1]), [1, 1], "a"),
        tf.placeholder(tf.float32, [1, 1], "b_in"),
    ):
        after = tf.identity(0.5 * before + x, before.op.name[0] + "_out")
        with pytest.raises(GraphrtError, match="state=") as raised:
            load_encoder(sess, input=x, output=after)
        rnn = load_encoder(sess, input=x, output=after, state=raised.value.arguments["state"])
        assert [rnn([1]).item() for _ in range(3)] == [1, 1.5, 1.75]


@pytest.mark.parametrize("resource", [False, True])
@pytest.mark.parametrize("reads", ["old", "new", "assigned"])
def test_state_in_a_variable(sess, resource, reads):
    x, kept = tf.placeholder(tf.float32, [1, 2]), tf.Variable(tf.ones([1, 2]), use_resource=resource, name="kept")
    old = 0.5 * kept
    update = tf.assign(kept, old + x)
    with tf.control_dependencies([update]):
        z = 3 * {"old": old, "new": kept, "assigned": update}[reads] + x
    sess.run(kept.initializer)
    rnn, held = load_encoder(z), load_encoder(z, state=[])
    expected = [sess.run(z, {x: [step]})[0] for step in STEPS[:, 0, :2]]
    assert_allclose([rnn(step) for step in STEPS[:, 0, :2]], expected, rtol=1e-6)
    assert_allclose([held(STEPS[0, 0, :2]) for _ in range(2)], [expected[0]] * 2, rtol=1e-6)
    with pytest.raises(GraphrtError, match="saved value is not its initial one"):
        load_encoder(z)
    assert_allclose(load_encoder(z, state=[(kept, update)])(STEPS[0, 0, :2]), expected[0], rtol=1e-6)


def test_a_variable_that_the_caller_updates(sess):
    x, kept = tf.placeholder(tf.float32, [1, 1]), tf.Variable(tf.zeros([1, 1]))
    z = kept + x
    rnn = load_encoder(z, state=[(kept, tf.assign(kept, z))])
    assert [rnn([2]).item() for _ in range(3)] == [2, 4, 6]


def test_time_along_the_first_axis(sess):
    """As A3C's policies are written: the batch is one rollout."""
    x, cell = tf.placeholder(tf.float32, [None, 4]), tf.nn.rnn_cell.BasicLSTMCell(2)
    first = tf.nn.rnn_cell.LSTMStateTuple(*(tf.placeholder(tf.float32, [1, 2]) for _ in range(2)))
    outputs, last = tf.nn.dynamic_rnn(cell, x[None], initial_state=first, sequence_length=tf.shape(x)[:1])
    z = tf.reshape(outputs, [-1, 2])
    sess.run(tf.global_variables_initializer())
    rnn = load_encoder(z, state=[(first, last)])
    expected = [sess.run(z, {x: STEPS[:, row], first: (np.zeros((1, 2)),) * 2}) for row in range(3)]
    assert_allclose([rnn.batch(rows) for rows in STEPS], np.swapaxes(expected, 0, 1), atol=1e-6)


def test_inspect_prints_a_call_that_carries_the_state(models):
    printed = CliRunner().invoke(main, ["inspect", str(WORLD_MODEL / "rnn")]).output
    namespace = {"graphrt": graphrt}
    exec(printed.splitlines()[-1], namespace)
    z, actions = (
        np.load(models / "world_model_observations.npy")[0, 0, :-1, :4],
        np.load(models / "world_model_actions.npy")[0, 0],
    )
    found = [namespace["encoder"](step) for step in np.hstack([z, actions])]
    assert_allclose(found, np.load(models / "world_model_mixtures.npy")[0, 0], atol=1e-5)


@pytest.mark.parametrize("engine", ENGINES)
def test_named_inputs_and_outputs(sess, tmp_path, engine):
    image, joints = tf.placeholder(tf.float32, [None, 2, 2, 1], "img"), tf.placeholder(tf.float32, [None, 4], "q")
    hidden = tf.layers.dense(tf.concat([tf.reshape(image, [-1, 4]), joints], 1), 8, tf.tanh)
    outputs = {
        "mean": tf.layers.dense(hidden, 2),
        "value": tf.layers.dense(hidden, 1)[:, 0],
        "best": tf.argmax(hidden, 1),
    }
    sess.run(tf.global_variables_initializer())
    frames = np.arange(0, 240, 20, np.uint8).reshape(3, 2, 2, 1)
    expected = sess.run(outputs, {image: frames / 255, joints: STEPS[0]})
    with pytest.raises(GraphrtError, match="input={'img': 'img', 'q': 'q'}"):
        load_encoder(sess, output=outputs)
    options = {"input": {"camera": "img", "joints": joints}, "preprocess": {"camera": [Scale(0, 1)]}}
    policy = load_encoder(sess, output=outputs, engine=engine, **options)
    one = policy({"camera": frames[1], "joints": STEPS[0, 1], "unused": None})
    path = tmp_path / {"session": "a", "litert": "a.tflite", "onnx": "a.onnx"}[engine]
    policy.save(path)
    for twin in (policy, load_encoder(path), pickle.loads(pickle.dumps(policy))):
        found = twin.batch({"camera": frames, "joints": STEPS[0]})
        assert list(found) == list(outputs) and twin.input_spec == {
            "camera": Spec((2, 2, 1), "uint8"),
            "joints": Spec((4,)),
        }
        for name in outputs:
            assert_allclose(found[name], expected[name], atol=1e-5)
            assert_allclose(one[name], expected[name][1], atol=1e-5)
    for given, message in [
        (frames, "a dict with the keys"),
        ({"camera": frames, "joints": STEPS[0, :2]}, "same number of rows"),
    ]:
        with pytest.raises(GraphrtError, match=message):
            policy.batch(given)


def test_a_build_function_with_several_inputs_and_state():
    def build(speed, goal, total):
        return {"gap": goal - total - speed, "next": total + speed}

    shapes = dict.fromkeys(["speed", "goal", "total"], (1,))
    rnn = load_encoder(build, input_shape=shapes, output="gap", state=[("total", "next")])
    assert [rnn({"speed": [2], "goal": [9]}).item() for _ in range(2)] == [7, 5]


def test_an_encoder_follows_a_runtime_while_it_trains(tmp_path):
    def build(obs):
        z = obs * tf.get_variable("scale", initializer=[1.0, 2.0])
        return {"encode": {"z": z}, "train": tf.train.GradientDescentOptimizer(1.0).minimize(-tf.reduce_sum(z))}

    with graphrt.Runtime({"obs": (None, 2)}, build) as runtime:
        encoder = load_encoder(runtime, output="encode/z")
        graph, before = encoder.graph, copy.deepcopy(encoder)
        for step in range(1, 4):
            runtime.run("train", [[1, 1]])
            assert encoder([1, 1]).tolist() == [1 + step, 2 + step]
        runtime.set_weights([[7, 8]])
        encoder.save(tmp_path / "now.pb")
        runtime.run("train", [[1, 1]])
    assert encoder([1, 1]).tolist() == [8, 9] and encoder.graph is graph
    assert before([1, 1]).tolist() == [1, 2] and load_encoder(tmp_path / "now.pb")([1, 1]).tolist() == [7, 8]
