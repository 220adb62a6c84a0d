"""Loops that build ops give the same results healed as unhealed, and stop reaching the stock path."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import tf_keras
from hypothesis import given, settings
from hypothesis import strategies as st

from graphrt.speedup import healing, hooks

STEPS = 14
LOOPS = []


def loop(healed):
    return lambda function: LOOPS.append(pytest.param(function, healed, id=function.__name__))


def rows(step, count=2):
    return np.random.default_rng(step).normal(size=(count, 3)).astype(np.float32)


@loop(healed=True)
def constants_of_changing_size(session):
    for step in range(STEPS):
        given = tf.constant(rows(step, step % 4 + 1))
        yield session.run({"given": given, "mean": tf.reduce_mean(given, 0), "rows": tf.shape(given)[0]})


@loop(healed=True)
def a_bare_constant(session):
    for step in range(STEPS):
        yield session.run(tf.constant(step)), session.run(tf.constant(["a", str(step)]))


@loop(healed=True)
def constants_that_decide_shapes_and_axes(session):
    x = tf.placeholder(tf.float32, [2, 3])
    for step in range(STEPS):
        shaped = tf.reshape(x, [[1, 6], [2, 3], [3, 2], [6, 1]][step % 4])
        fetches = [
            tf.reduce_sum(shaped, step % 2),
            tf.shape(shaped),
            x[step % 2, : step % 3],
            tf.zeros([step]),
            tf.transpose(x, [step % 2, 1 - step % 2]),
            tf.concat([x, x], step % 2),
            tf.tile(x, [1, step % 3]),
        ]
        yield session.run(fetches, {x: rows(step)})


@loop(healed=True)
def constants_that_an_optimizer_would_fold_or_fuse(session):
    x = tf.placeholder(tf.float32, [2, 3])
    for step in range(STEPS):
        late = float(max(step - 4, 0))
        yield session.run([x * (1 + late), x + late, tf.pow(tf.abs(x), 1 + late)], {x: rows(step)})


@loop(healed=None)
def a_constant_that_onednn_fuses_into_a_leaky_relu(session):
    x = tf.placeholder(tf.float32, [2, 3])
    for step in range(STEPS):
        yield session.run(tf.maximum(x, x * (0.1 + step / 20)) + 1, {x: rows(step)})


@loop(healed=True)
def assigns(session):
    variables = [tf.Variable(rows(0), use_resource=kind) for kind in (False, True)]
    session.run(tf.global_variables_initializer())
    for step in range(2 * STEPS):
        for variable in variables:
            session.run(variable.assign(0.5 * variable + rows(step)))
        with tf.control_dependencies([tf.assign_add(variables[1], rows(-step % 5))]):
            yield session.run(variables[1].read_value() + 1)
        yield session.run(variables)


@loop(healed=True)
def new_placeholders_and_fed_intermediates(session):
    for step in range(STEPS):
        x, unused, bias = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.int32), tf.constant(1.0)
        middle = tf.placeholder(tf.float32) * step
        yield session.run(x * step + bias + middle, {x: rows(step), unused: 1, bias: step, middle: 2 * step})


@loop(healed=True)
def old_tensors_run_later(session):
    kept = []
    for step in range(2 * STEPS):
        kept.append(tf.constant(rows(step)) * 2)
        yield session.run(kept[-1]), session.run(kept[step // 2])
    yield session.run(kept)


@loop(healed=True)
def keras_model_per_step(session):
    model = tf_keras.Sequential(
        [tf_keras.layers.Dense(2, "tanh", input_shape=(3,)), tf_keras.layers.BatchNormalization()]
    )
    for step in range(2 * STEPS):
        if step % 20 == 0:
            model.set_weights([np.full(weight.shape, 0.1 + step / 50) for weight in model.weights])
        yield session.run(model(tf.constant(rows(step))))


@loop(healed=True)
def control_flow(session):
    for step in range(STEPS):
        x = tf.constant(float(step))
        picked = tf.cond(x > 6, lambda x=x: x * 2, lambda x=x: x - 1)
        yield session.run(tf.while_loop(lambda value, x=x: value < 3 * x, lambda value: value + 2, [picked]))


@loop(healed=False)
def constants_inside_branches(session):
    for step in range(STEPS):
        yield session.run(
            tf.cond(tf.constant(step % 2 == 0), lambda s=step: tf.constant(s), lambda s=step: tf.constant(-s))
        )


@loop(healed=False)
def chain_across_steps(session):
    total = tf.constant(0.0)
    for step in range(STEPS):
        total = total * 0.5 + step
        yield session.run(total)


@loop(healed=False)
def new_variables(session):
    counters = []
    for step in range(STEPS):
        counters.append(tf.Variable(step))
        session.run(counters[-1].initializer)
        yield session.run([tf.assign_add(counter, 1) for counter in counters[-2:]])


@loop(healed=False)
def py_func_closures(session):
    for step in range(STEPS):
        yield session.run(tf.py_func(lambda step=step: np.int64(step), [], tf.int64, stateful=False))


@loop(healed=False)
def explicit_seeds(session):
    for step in range(STEPS):
        tf.set_random_seed(None if step < 7 else 3)
        yield session.run(tf.random_uniform([2], seed=1)), session.run(tf.random_normal([2], seed=step))


@loop(healed=True)
def several_sessions(session):
    count, other = tf.Variable(0), tf.Session()
    for each in (session, other):
        each.run(count.initializer)
    for step in range(STEPS):
        yield session.run(tf.assign_add(count, step)), other.run(tf.assign_add(count, 100))


@loop(healed=True)
def a_session_per_step(session):
    x = tf.placeholder(tf.float32)
    shared = x * 2
    for step in range(STEPS):
        with tf.Session() as fresh:
            yield fresh.run(shared + rows(step), {x: step}), tf.argmax(rows(step)).eval()


@loop(healed=False)
def a_session_per_step_starts_from_nothing(session):
    tf.set_random_seed(2)
    count = tf.Variable(0)
    for _ in range(5):
        noise = tf.random_uniform([])
        for _ in range(2):
            with tf.Session() as fresh:
                yield fresh.run(noise)
                with pytest.raises(tf.errors.FailedPreconditionError):
                    fresh.run(count + 1)
                fresh.run(count.initializer)
                yield fresh.run(tf.assign_add(count, 1))


@loop(healed=True)
def errors(session):
    for step in range(2 * STEPS):
        x = tf.placeholder(tf.int32, [step % 2 + 1])
        try:
            yield session.run(
                tf.gather(rows(step), x * step), {x: [0, 1] if step == 20 else [step % 3] * (step % 2 + 1)}
            )
        except (ValueError, tf.errors.OpError) as error:
            yield type(error)


@pytest.mark.parametrize(("steps", "healed"), LOOPS)
def test_loop(mode, assert_same, steps, healed):
    results, counts = {}, {}
    for name in ("stock", "heal"):
        with mode(name) as stock_runs, tf.Session() as session:
            results[name], counts[name] = list(steps(session)), len(stock_runs)
    assert_same(results["heal"], results["stock"], 1e-6)
    assert healed is None or (counts["heal"] < counts["stock"] / 2) == healed


def test_functional_control_flow(mode):
    with mode("heal", control_flow_v2=True), tf.Session() as session:
        found = [session.run(tf.cond(tf.constant(True), lambda s=step: s * 2, lambda: 0)) for step in range(6)]
    assert found == [0, 2, 4, 6, 8, 10]


OPERATIONS = [
    lambda x, other, c: x + c,
    lambda x, other, c: x * c,
    lambda x, other, c: x - other,
    lambda x, other, c: tf.tanh(x),
    lambda x, other, c: tf.maximum(x, c * x),
    lambda x, other, c: x / (1 + c),
    lambda x, other, c: tf.reverse(x, [c % 2]),
    lambda x, other, c: x + tf.reduce_max(other, c % 2, keepdims=True),
    lambda x, other, c: x + other[c % 2],
    lambda x, other, c: tf.nn.relu(tf.nn.bias_add(tf.matmul(x, rows(c, 3)), rows(c)[0])),
    lambda x, other, c: tf.where(x > c, x, other),
    lambda x, other, c: tf.constant(rows(c)),
    lambda x, other, c: tf.cond(tf.constant(c) > 1, lambda: x, lambda: -other),
]
statements = st.tuples(
    st.sampled_from(OPERATIONS),
    st.integers(0, 9),
    st.integers(0, 9),
    st.integers(0, 3),
    st.sampled_from(["", "", "run", "assign", "carry", "now and then"]),
)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(statements, min_size=1, max_size=5), st.booleans())
def test_generated_loops(mode, assert_same, body, use_resource):
    results = {}
    for name in ("stock", "heal"):
        with mode(name), tf.Session() as session:
            x, store = tf.placeholder(tf.float32, [2, 3]), tf.Variable(rows(0), use_resource=use_resource)
            session.run(store.initializer)
            carried, seen = tf.zeros([2, 3]), []
            for step in range(9):
                values, feeds = [x, tf.identity(store) + 1, carried], {x: rows(step)}
                for operation, first, second, period, then in body:
                    values.append(
                        operation(values[~first % len(values)], values[second % len(values)], step % (period + 1))
                    )
                    if then == "run" or (then == "now and then" and step % 4 == 3):
                        seen.append(session.run(values[-1], feeds))
                    elif then == "assign":
                        session.run(tf.assign(store, tf.tanh(values[-1])), feeds)
                    elif then == "carry" and step % 3 == 0:
                        carried = values[-1]
                seen.append(session.run(values[-1], feeds))
            results[name] = [*seen, session.run(store)]
    assert_same(results["heal"], results["stock"], 1e-4)


@pytest.mark.parametrize("new_sessions", [False, True])
@pytest.mark.parametrize("seed", [None, 0, 5])
def test_random_ops_stay_independent_and_a_graph_seed_repeats(mode, seed, new_sessions):
    def draws():
        with mode("heal") as stock_runs, tf.Session() as session:
            tf.set_random_seed(seed)
            found = np.array(
                [
                    (tf.Session() if new_sessions else session).run(
                        [tf.random_normal([50], mean=step), tf.random_normal([50], mean=step)]
                    )
                    for step in range(40)
                ]
            )
            assert len(stock_runs) < 5
        return (found - np.arange(40)[:, None, None]).reshape(80, 50)

    first = draws()
    assert abs(first.mean()) < 0.1 and abs(first.std() - 1) < 0.1
    assert np.abs(np.corrcoef(first) - np.eye(80)).max() < 0.85
    assert np.array_equal(first, draws()) == (seed is not None)


def test_report_and_size_warning(mode, monkeypatch):
    monkeypatch.setattr(healing, "WARNING_BYTES", 40_000)
    with mode("heal"), tf.Session() as session, pytest.warns(RuntimeWarning, match="2 GiB") as caught:
        rate = tf.Variable(np.zeros(1000))
        session.run(rate.initializer)
        session.run(tf.assign(rate, np.full(1000, 9.5)))
        for step in range(12):
            session.run(tf.assign(rate, np.full(1000, step / 2)))
            session.run(tf.py_func(lambda: 1.0, [], tf.float64))
        report = hooks._runner.healer.ledger.report()
    assert len([warning for warning in caught if warning.filename == __file__]) == 1
    assert "step / 2" in report and "9.5" not in report and "Build the assign once" in report
    assert "12 runs were not healed, because they need a new py_func" in report


def test_command_line_keeps_the_checksum_of_tf115():
    script = Path(__file__).parents[2] / "benchmarks/loops/assign_in_loop.py"
    done = subprocess.run([sys.executable, "-m", "graphrt", "run", "--heal", script], capture_output=True, text=True)
    assert float(done.stdout.split()[-1].rstrip("}")) == pytest.approx(502.44661, rel=1e-6), done.stderr
    assert [line.split(":")[1] for line in done.stderr.splitlines() if ": healed" in line] == ["20", "23", "24"]
