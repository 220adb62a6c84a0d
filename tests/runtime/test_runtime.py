import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import tf_keras
from numpy.testing import assert_allclose, assert_array_equal

from graphrt import GraphGrowthError, GraphrtError, Runtime, Spec

STATES = np.random.default_rng(0).normal(size=(32, 3))
GOALS = STATES @ [[1], [2], [3]]


def dqn(state, goal):
    online, target = (tf.layers.dense(state, 1, name=name) for name in ("online", "target"))
    loss = tf.losses.mean_squared_error(goal, online)
    step = tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.create_global_step())
    pairs = zip(tf.trainable_variables("target"), tf.trainable_variables("online"), strict=True)
    return {
        "predict": {"online": online, "target": target},
        "train": [loss, step],
        "sync": tf.group([tf.assign(to, source) for to, source in pairs]),
    }


def make(**options):
    return Runtime({"state": (None, 3), "goal": tf.TensorSpec((None, 1))}, dqn, **options)


def test_train_sync_save_restore_add_no_op(tmp_path):
    with make(seed=0) as runtime:
        size = len(runtime.graph.get_operations())
        assert runtime.get_weights()["global_step"] == 0, "warming up must not train"
        for _ in range(200):
            loss, nothing = runtime.run("train", state=STATES, goal=GOALS)
        assert loss < 1e-3 and isinstance(loss, np.float32) and nothing is None
        assert runtime.run("sync") is None
        assert_allclose(runtime.run("predict", STATES)["target"], GOALS, atol=0.05)
        trained = runtime.get_weights()
        runtime.save(tmp_path / "new folder" / "model")
        runtime.set_weights({name: np.zeros_like(value) for name, value in trained.items()})
        runtime.restore(tmp_path / "new folder", scope="target")
        predicted = runtime.run("predict", STATES)
        assert not predicted["online"].any() and predicted["target"].any()
        assert runtime.graph.finalized and len(runtime.graph.get_operations()) == size
    np.testing.assert_equal(make(weights=tmp_path / "new folder").get_weights(), trained)
    assert_array_equal(tf.train.load_variable(str(tmp_path / "new folder"), "online/kernel"), trained["online/kernel"])


def test_seed_repeats_the_initial_weights():
    first, again, other = (make(seed=seed).get_weights()["online/kernel"] for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_bad_calls():
    runtime = make()
    before = runtime.get_weights()
    for call, message in [
        (lambda: runtime.run("fit"), "predict, train, sync"),
        (lambda: runtime(STATES), "Name the entry point"),
        (lambda: runtime.run("train", STATES), r"takes \(state, goal\)"),
        (lambda: runtime.run("predict", STATES, state=STATES), "once"),
        (lambda: runtime.run("predict", stat=STATES), "no input 'stat'"),
        (lambda: runtime.run("predict", STATES[0]), r"x\[None\]"),
        (lambda: runtime.run("train", STATES, GOALS[:5]), "could not run 'train'"),
        (lambda: runtime.set_weights({"online/bias": [9], "online/kernel": [1]}), r"\(3, 1\)"),
        (lambda: runtime.set_weights({"bias": [9]}), "no variable 'bias'"),
        (lambda: make(weights={"online/bias": [9]}), "no value for online/kernel"),
        (lambda: copy.copy(runtime), "cannot be pickled"),
        (lambda: Runtime({"x": (2,)}, lambda x: x * tf.placeholder(tf.float32, name="rate")), "'rate'.*`inputs`"),
        (lambda: Runtime({"x": (2,)}, lambda x: None), "found None"),
        (lambda: Runtime({"x": 2}, lambda x: x), "shape such as"),
    ]:
        with pytest.raises(GraphrtError, match=message) as raised:
            call()
        assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    np.testing.assert_equal(runtime.get_weights(), before)
    runtime.close()
    runtime.close()
    for call in (lambda: runtime.run("sync"), runtime.get_weights):
        with pytest.raises(GraphrtError, match=r"after close\(\)"):
            call()


@pytest.mark.skipif(bool(tf.config.list_physical_devices("GPU")), reason="there is a GPU")
def test_a_missing_gpu_is_an_error():
    with pytest.raises(GraphrtError, match="no GPU"):
        make(device="gpu")


def test_an_accidental_op_names_the_line():
    kept = []
    graph = Runtime({"x": (2,)}, lambda x: kept.append(x) or x).graph
    with (
        pytest.raises(GraphGrowthError, match=r"(?s)test_runtime.py:\d+.*kept\[0\] \* 2.*build function"),
        graph.as_default(),
    ):
        kept[0] * 2


@pytest.mark.parametrize("use_resource", [False, True])
def test_arrays_never_share_memory_with_the_session(use_resource):
    def build(x):
        store = tf.get_variable("store", initializer=np.ones(64, np.float32), use_resource=use_resource)
        return {"get": [store, tf.constant(np.ones(64)), x, x], "put": tf.assign(store, x).op}

    runtime = Runtime({"x": (64,)}, build)
    buffer = np.ones(80, np.float32)
    given = buffer[-buffer.ctypes.data % 64 // 4 :][:64]
    for write in (lambda: runtime.set_weights([given]), lambda: runtime.run("put", given)):
        given[:] = 1
        write()
        for result in [*runtime.run("get", given), runtime.get_weights()["store"]]:
            result[:] = 5
        assert (given == 1).all()
        given[:] = 9
        assert all((result == 1).all() for result in runtime.run("get", np.ones(64)))


def test_threads_lose_no_update():
    def build():
        count = tf.Variable(0)
        return tf.assign(count, count + 1)

    with Runtime({}, build) as runtime, ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda _: runtime(), range(2000))) == list(range(1, 2001))


def test_close_wakes_a_waiting_call():
    def build(item):
        queue = tf.FIFOQueue(2, tf.string)
        return {"put": queue.enqueue(item), "get": (queue.dequeue(), tf.Variable(0))}

    with ThreadPoolExecutor(1) as pool, Runtime({"item": Spec((), tf.string)}, build) as runtime:
        waiting = pool.submit(runtime.run, "get")
        runtime.run("put", "é")
        assert waiting.result(30)[0] == "é".encode()
        waiting = pool.submit(runtime.run, "get")
    with pytest.raises(GraphrtError, match="close"):
        waiting.result(30)


def test_keras_weights_are_never_replaced_by_random_ones():
    def loading(library):
        def build(x):
            layer = library.layers.Dense(1)
            result = layer(x)
            layer.set_weights([np.float32([[1], [2]]), np.float32([3])])
            return result

        return build

    assert Runtime({"x": (None, 2)}, loading(tf_keras))([[1, 1]]) == 6
    with pytest.raises(GraphrtError, match="Keras 3"):
        Runtime({"x": (None, 2)}, loading(keras))
    for library in (keras, tf_keras):
        trained = library.Sequential([library.Input((2,)), library.layers.Dense(1)])
        with pytest.raises(GraphrtError, match="load_encoder"):
            Runtime({"x": (None, 2)}, lambda x, model=trained: model(x))


def test_the_users_defaults_are_left_alone():
    with tf.Graph().as_default() as graph, tf.Session() as session:
        make().run("predict", STATES)
        assert tf.get_default_graph() is graph and tf.get_default_session() is session
        assert not graph.get_operations() and not graph.finalized


def test_import_is_light_and_thread_pools_stay_the_users(run_python):
    run_python("""
        import sys
        import graphrt
        assert not {"tensorflow", "gym", "gymnasium"} & set(sys.modules)
        import psutil, tensorflow as tf
        runtime = graphrt.Runtime({"x": (2,)}, lambda x: x + 1)
        runtime([1, 2])
        tf.config.threading.set_intra_op_parallelism_threads(3)  # Raises once the eager context has started.
        before = psutil.Process().num_threads()
        config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=37, inter_op_parallelism_threads=41)
        session = tf.compat.v1.Session(config=config)
        assert psutil.Process().num_threads() >= before + 37 + 41
    """)
