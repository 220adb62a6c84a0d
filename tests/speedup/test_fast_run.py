"""Each program runs on stock TensorFlow and with the fast run, and the two must not be told apart."""

import collections
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import tf_keras
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorflow.python.client.session import BaseSession

from graphrt.speedup import fast_run, prepared, state, switch

Pair = collections.namedtuple("Pair", "left right")
REPEATS = 20  # Past the trial of the pool against inline.
PROGRAMS = []


def program(served):
    """`served` says whether the fast path is expected to take most of its runs."""
    return lambda function: PROGRAMS.append(pytest.param(function, served, id=function.__name__))


def outcome(call, *args, **kwargs):
    try:
        return call(*args, **kwargs)
    except Exception as error:
        return type(error), getattr(getattr(error, "op", None), "name", None)


@program(served=True)
def denormal_numbers_are_zero_on_any_thread(session):
    x = tf.placeholder(tf.float32, [])
    tiny = x * x
    for _ in range(REPEATS):
        yield session.run(tiny, {x: 1e-20}), np.float32(1e-20) * np.float32(1e-20)


@program(served=True)
def a_long_tiny_training_keeps_its_bits_its_stream_and_its_own_arrays(session):
    tf.set_random_seed(1)
    x, weight = tf.placeholder(tf.float32, [None, 64]), tf.Variable(tf.random_normal([64, 64]), use_resource=False)
    loss = tf.reduce_mean(tf.square(tf.matmul(x, weight) - tf.random_normal([64])))
    fetches = [tf.train.AdamOptimizer().minimize(tf.check_numerics(loss, "loss")), loss, tf.identity(x)]
    session.run(tf.global_variables_initializer())
    for step in range(prepared.RUNS_BEFORE_CALLABLE + 30):
        rows = np.random.default_rng(step).normal(size=(128 if step % 9 else 200, 64)).astype(np.float32)
        results, weights = session.run(fetches, {x: rows}), session.run(weight)
        rows[:], total = 0, weights.sum()
        weights[:] = 0
        yield results, total
    yield outcome(session.run, fetches, {x: rows + np.nan})[0]


@program(served=True)
def nested_fetches(session):
    x = tf.placeholder(tf.float32, [2], "x")
    total, text, nothing = tf.reduce_sum(x, name="total"), tf.constant("é"), tf.no_op(name="nothing")
    sparse, slices = tf.sparse.from_dense(x), tf.IndexedSlices(x * 1, tf.constant([0, 1]))
    for fetches in [
        total,
        "total:0",
        "nothing",
        nothing,
        [total, nothing, total],
        (text,),
        Pair(total, [text, ()]),
        {"b": total, 1: {"c": "total:0"}},
        collections.OrderedDict(z=sparse, a=slices),
    ]:
        for step in range(REPEATS):
            yield session.run(fetches, {"x" + ":0": [step, 1]})


@program(served=True)
def containers_changed_in_place(session):
    one, two = tf.constant(1), tf.constant(2)
    as_list, as_dict = [one, [one]], {"a": one}
    for step in range(60):
        as_list[1][0] = two if step % 4 else one
        yield session.run(as_list), session.run(as_dict)
        as_dict.clear()
        as_dict["ab"[step % 2]] = as_list[1][0]


@program(served=True)
def tuple_and_variable_feeds(session):
    cell = Pair(tf.placeholder(tf.float32), tf.placeholder(tf.int32))
    scale = tf.Variable(2.0, use_resource=False)
    result = cell.left * tf.cast(cell.right, tf.float32) * scale
    for step in range(REPEATS):
        yield session.run(result, {cell: Pair(step, np.array([1, 2])), scale: 3})
    yield outcome(session.run, result, {cell: (1, 2, 3), scale: 3})


@program(served=False)
def what_only_stock_serves(session):
    x, sparse = tf.placeholder(tf.float32), tf.sparse_placeholder(tf.float32)
    dense, double, handle = tf.sparse.to_dense(sparse), x * 2, tf.get_session_handle(tf.constant(3.0))
    for step in range(5):
        metadata = tf.RunMetadata()
        yield session.run(dense, {sparse: tf.SparseTensorValue([[1]], [step], [2])})
        yield (
            session.run([x, double], {x: step}),
            session.run([]),
            session.run(collections.defaultdict(int, a=x), {x: 1}),
        )
        yield session.run(double, {x: session.run(handle)})
        yield session.run(double, {x: 1}, tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), metadata)
        yield bool(metadata.step_stats.dev_stats), outcome(session.run, None), outcome(session.run, "no:0")


@program(served=True)
def errors(session):
    index = tf.placeholder(tf.int32, [])
    picked = tf.gather([1, 2], index, name="picked")
    for step in range(REPEATS):
        yield outcome(session.run, picked, {index: step % 3}), outcome(session.run, picked)
    for bad in ([0], 2**40, "a", None, picked):
        yield outcome(session.run, picked, {index: bad})
    session.close()
    yield outcome(session.run, picked, {index: 0})


@program(served=True)
def restrictions_without_a_new_op(session):
    x = tf.placeholder(tf.float32)
    double = x * 2
    for restrict in (lambda: x.set_shape([1]), lambda: session.graph.prevent_feeding(x)):
        yield [session.run(double, {x: [1]}) for _ in range(REPEATS)]
        restrict()
        yield outcome(session.run, double, {x: [1, 2]}), outcome(session.run, double, {x: [1]})


@program(served=True)
def nothing_is_shared(session):
    x = tf.placeholder(tf.float32, [16])
    variables = [tf.Variable(np.ones(16, np.float32), use_resource=kind) for kind in (False, True)]
    fetches = [tf.identity(x), tf.reshape(x, [4, 4]), tf.constant(np.ones(16)), *variables]
    session.run(tf.global_variables_initializer())
    buffer = np.ones(32, np.float32)
    aligned = buffer[-buffer.ctypes.data % 64 // 4 :][:16]
    for step in range(REPEATS):
        aligned[:] = step
        results = session.run(fetches, {x: aligned})
        aligned[:] = -1
        yield [result.copy() for result in results]
        for result in results:
            result[:] = 7
        yield aligned.copy()


@program(served=True)
def random_ops_continue_one_stream_as_the_graph_grows(session):
    tf.set_random_seed(1)
    noise = tf.random_normal([2])
    for step in range(90):
        yield session.run(noise) if step % 7 else session.run([noise])
        if step % 30 == 29:
            yield session.run(noise + step)


@program(served=True)
def queues_py_func_and_threads(session):
    queue, item = tf.FIFOQueue(1, tf.int64), tf.placeholder(tf.int64)
    put, get = queue.enqueue(item), tf.py_func(lambda value: value * 2, [queue.dequeue()], tf.int64)
    square = item * item
    producer = threading.Thread(target=lambda: [put.run({item: step}, session) for step in range(40)])
    producer.start()
    yield [get.eval() for _ in range(40)]
    producer.join()
    with ThreadPoolExecutor(8) as pool:
        yield list(pool.map(lambda value: session.run(square, {item: value}), range(400)))


@program(served=True)
def time_outs(session):
    limit = tf.placeholder(tf.int64)
    loop = tf.while_loop(lambda count: count < limit, lambda count: count + 1, [np.int64(0)])
    with tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=1500)) as impatient:
        yield [impatient.run(loop, {limit: 3}) for _ in range(REPEATS)]
        yield outcome(impatient.run, loop, {limit: 2**60})[0]


@pytest.mark.parametrize(("steps", "served"), PROGRAMS)
def test_program(mode, assert_same, steps, served):
    results, counts = {}, {}
    for name in ("stock", "fast", "heal"):
        with mode(name) as stock_runs, tf.Session() as session:
            results[name], counts[name] = list(steps(session)), len(stock_runs)
    assert_same(results["fast"], results["stock"])
    assert_same(results["heal"], results["stock"])
    assert (counts["fast"] < counts["stock"] / 2) == served


FORMS = [
    lambda a: a,
    np.ndarray.tolist,
    np.asfortranarray,
    lambda a: a.astype(">f8"),
    lambda a: a.astype(np.uint8),
    lambda a: a[::-1],
    lambda a: a + 0.5,
    lambda a: a[0],
    lambda a: a.astype(bool),
    lambda a: a.astype(str),
    lambda a: a.astype(object),
    np.ma.array,
    lambda a: int(a.sum()) * 1000,
    lambda a: (a * 1000).tolist(),
    lambda a: a.astype(np.float32),
    lambda a: float(a.sum()),
    lambda a: a[:0],
]
fetch_trees = st.recursive(
    st.integers(0, 4),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.builds(Pair, inner, inner),
        st.dictionaries(st.sampled_from("abc"), inner, max_size=2),
    ),
    max_leaves=5,
)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([tf.float32, tf.float64, tf.float16, tf.int32, tf.uint8, tf.bool, tf.string]),
    st.sampled_from([None, [None, 2], [2, 2], []]),
    fetch_trees,
    st.lists(st.sampled_from(FORMS), min_size=6, max_size=16),
)
def test_generated_feeds_and_fetches(mode, assert_same, dtype, shape, tree, forms):
    results = {}
    for name in ("stock", "fast"):
        with mode(name), tf.Session() as session:
            x = tf.placeholder(dtype, shape)
            same, calls = tf.identity(x), tf.Variable(0)
            leaves = [same, tf.size(x), same.name, same.op, tf.assign_add(calls, 1)]
            fetches = tf.nest.map_structure(leaves.__getitem__, tree)
            session.run(calls.initializer)
            results[name] = [outcome(session.run, fetches, {x: form(np.arange(4).reshape(2, 2))}) for form in forms]
    assert_same(results["fast"], results["stock"])


def test_keras_trains_to_the_same_weights(mode, assert_same):
    data = np.random.default_rng(0).normal(size=(16, 4))
    weights = {}
    for name in ("stock", "fast"):
        with mode(name), tf.Session():
            model = tf_keras.Sequential([tf_keras.layers.Dense(4, input_shape=(4,), kernel_initializer="identity")])
            model.compile("sgd", "mse")
            model.fit(data, data[::-1], epochs=5, shuffle=False, verbose=0)
            weights[name] = model.get_weights()
    assert_same(weights["fast"], weights["stock"], 1e-6)


def test_the_cache_is_bounded_and_keeps_no_session_alive(mode):
    with mode("fast"):
        one, session = tf.constant(1), tf.Session()
        for index in range(fast_run.MOST_PLANS + 50):
            assert session.run({str(index): one}) == session.run({str(index): one}) == {str(index): 1}
        assert 0 < len(state.state_of(session).backend.plans) <= fast_run.MOST_PLANS
        gc.disable()
        try:
            alive, session = weakref.ref(session), None
            assert alive() is None
        finally:
            gc.enable()


def test_a_moved_private_api_leaves_stock_in_place(monkeypatch):
    stock = BaseSession.run
    monkeypatch.delattr(BaseSession, "_make_callable_from_options")
    with pytest.warns(UserWarning, match="left as it is"):
        switch.turn_on(heal=True)
    assert BaseSession.run is stock
