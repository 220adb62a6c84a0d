"""Loops that build ops give the same bits healed as unhealed, and stop reaching the stock path."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import tf_keras

STEPS = 16
LOOPS = []
# The fast run leaves small layers unfused, which changes a last bit on some processors.
UNFUSED = tf.ConfigProto(graph_options={"rewrite_options": {"remapping": "OFF"}})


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


@loop(healed=True)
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
    for step in range(STEPS + 4):
        if step % 14 == 0:
            model.set_weights([np.full(weight.shape, 0.1 + step / 50) for weight in model.weights])
        yield session.run(model(tf.constant(rows(step))))


@loop(healed=True)
def control_flow(session):
    for step in range(STEPS):
        x = tf.constant(float(step))
        picked = tf.cond(x > 6, lambda x=x: x * 2, lambda x=x: x - 1)
        yield session.run(tf.while_loop(lambda value, x=x: value < 3 * x, lambda value: value + 2, [picked]))


@loop(healed=True)
def constants_inside_branches(session):
    for step in range(STEPS):
        yield session.run(
            tf.cond(tf.constant(step % 2 == 0), lambda s=step: tf.constant(s), lambda s=step: tf.constant(-s))
        )


@loop(healed=None)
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


@loop(healed=True)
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


@loop(healed=None)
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


RANDOM_OPS = [
    lambda: tf.random_uniform([5], dtype=tf.float64),
    lambda: tf.random_uniform([2, 3], 3, 1000, tf.int64),
    lambda: tf.random_normal([7], seed=4),
    lambda: tf.truncated_normal([300]),
    lambda: tf.nn.dropout(tf.ones([9]), rate=0.5),
    lambda: tf.multinomial(np.zeros((40, 3), np.float32), 4),
    lambda: tf.random_shuffle(tf.range(100)),
    lambda: tf.random_gamma([3], 2.0),
    lambda: tf.random_poisson(30.0, [4]),
    lambda: tf.image.sample_distorted_bounding_box([50, 60, 3], [[[0.1, 0.1, 0.9, 0.9]]], seed=3)[0],
]


@loop(healed=True)
def every_random_op_and_its_later_runs(session):
    tf.set_random_seed(7)
    kept = []
    for group in (RANDOM_OPS[:5], RANDOM_OPS[5:]):
        for _ in range(STEPS):
            kept.append([build() for build in group])
            yield session.run(kept[-1])
    for _ in range(2):
        yield session.run(kept[10]), session.run(kept[-3])
    yield tf.Session().run(kept[11]), session.run(kept[11])


@loop(healed=True)
def a_random_op_in_a_branch_draws_only_if_that_is_taken(session):
    tf.set_random_seed(7)
    training, kept = tf.placeholder(tf.bool, []), []
    for step in range(STEPS):
        kept.append(tf.cond(training, lambda: tf.random_normal([3]), lambda: tf.zeros([3])))
        yield session.run(kept[-1], {training: step % 2 == 0})
    yield session.run(kept, {training: True})


@loop(healed=True)
def a_real_random_op_beside_a_while_loop(session):
    tf.set_random_seed(7)
    kept = []
    for _ in range(STEPS):
        kept.append(tf.while_loop(lambda total: total < 9, lambda total: total + 2, [tf.random_uniform([])]))
        yield session.run(kept[-1])
    yield session.run(kept)


@loop(healed=False)
def a_random_op_that_is_not_called_stateful(session):
    image = np.arange(400, dtype=np.float32).reshape(1, 20, 20, 1)
    for _ in range(8):
        yield session.run(tf.nn.fractional_max_pool(image, [1, 1.4, 1.4, 1], deterministic=True, seed=1, seed2=2)[1])


@loop(healed=True)
def assertions_and_initializers_that_tensorflow_wraps(session):
    x, counter = tf.placeholder(tf.float32, [2, 3]), tf.Variable(1.0)
    for step in range(STEPS):
        session.run(tf.variables_initializer([counter]))
        check = tf.Assert(tf.reduce_mean(x) < 100 + step, [x])
        check.mark_used()
        with tf.control_dependencies([check]):
            yield session.run(tf.assign_add(counter, tf.reduce_mean(x)), {x: rows(step)})
    session.run(check, {x: rows(0)}, options=tf.RunOptions())


@loop(healed=None)
def several_threads(session):
    x = tf.placeholder(tf.float32, [])

    def work(start):
        with session.graph.as_default():
            return [session.run(tf.tanh(x + start) * (step + 0.5), {x: step}) for step in range(STEPS)]

    with ThreadPoolExecutor(3) as pool:
        yield list(pool.map(work, [1.5, 2.5, 3.5]))


@loop(healed=True)
def regrouped_arithmetic_on_variables(session):
    for kind in (False, True):
        weight = tf.Variable(rows(0), use_resource=kind)
        session.run(weight.initializer)
        for step in range(STEPS):
            yield session.run(tf.assign(weight, (weight * (1.1 + step) * 0.3 + rows(step)) / (step + 3.0)))
            yield session.run(weight / (step + 2.5)), session.run(weight)


@loop(healed=True)
def gradients_per_step(session):
    x, weight = tf.placeholder(tf.float32, [None, 3]), tf.Variable(rows(1, 3))
    scores, optimizer = tf.tanh(tf.matmul(x, weight)), tf.train.AdamOptimizer()
    session.run(weight.initializer)
    for step in range(STEPS):
        yield session.run(tf.gradients(tf.reduce_mean(scores[:, step % 3]), x), {x: rows(step)})
        train = optimizer.minimize(tf.reduce_sum(tf.square(scores - rows(step))))
        if not step:
            session.run(tf.variables_initializer(optimizer.variables()))
        yield session.run(train, {x: rows(step)}), session.run(weight)


@loop(healed=True)
def get_next_per_step(session):
    iterator = tf.data.make_one_shot_iterator(tf.data.Dataset.range(STEPS))
    for _ in range(STEPS + 1):
        try:
            yield session.run(iterator.get_next())
        except tf.errors.OutOfRangeError as error:
            yield error.op.name


@loop(healed=None)
def a_keras_loss_and_function_per_step(session):
    backend = tf_keras.backend
    model = tf_keras.Sequential([tf_keras.layers.Dense(3, "softmax", input_shape=(3,))])
    model.set_weights([rows(0, 3), rows(1)[0]])
    for step in range(STEPS):
        loss = tf_keras.losses.categorical_crossentropy(tf.constant(abs(rows(step))), model.output)
        function = backend.function([model.input], [loss, *backend.gradients(loss, model.input)])
        yield [function([rows(step)]) for _ in range(30 if step == 9 else 1)]
        yield backend.eval(tf_keras.losses.mean_squared_error(rows(step), rows(step + 1)))


def frozen_model():
    with tf.Graph().as_default() as graph:
        hidden = tf.tanh(tf.matmul(tf.placeholder(tf.float32, [None, 3], "x"), rows(1, 3)) + 1.5)
        tf.identity(hidden + hidden + 2, "y")
    return graph.as_graph_def(add_shapes=True)


@loop(healed=True)
def an_import_per_step(session):
    model = frozen_model()
    for step in range(STEPS):
        x, y = tf.import_graph_def(model, return_elements=["x:0", "y:0"])
        yield y.name, str(y.shape), session.run(y, {x: rows(step)})
        (y,) = tf.import_graph_def(model, {"x": tf.constant(rows(step))}, ["y:0"], name="mapped")
        yield y.name, str(y.shape), session.run(y)
        (y,) = tf.import_graph_def(model, return_elements=["y"], name="")
        yield y.name, session.run("y:0", {"x:0": rows(step)})
    yield session.run("import_9/y:0", {"import_9/x:0": rows(0)})
    yield sorted(op.name for op in session.graph.get_operations())


@loop(healed=True)
def names_shapes_and_counts(session):
    x = tf.placeholder(tf.float32, [None, 6], "x")
    for step in range(40):
        with tf.name_scope("step"):
            y = tf.reshape(x * 2, [tf.shape(x)[0], step % 2 + 1, -1])[:, 0, : step % 3]
        y.set_shape([1, None])
        yield session.run(y, {x: np.ones((1, 6))}), session.graph.version, repr(y), type(y), y.graph is session.graph
        if step == 30:
            yield y.op.node_def, [op.name for op in y.op.inputs[0].consumers()]
            yield session.graph.is_feedable(y.op.inputs[1])
    yield session.run("step_7/mul:0", {x: np.ones((1, 6))}), session.graph.unique_name("step_7/mul")
    yield [op.name for op in session.graph.get_operations()], len(x.consumers())


@pytest.mark.parametrize(("steps", "healed"), LOOPS)
def test_loop(mode, assert_same, steps, healed):
    results, counts = {}, {}
    for name in ("stock", "heal"):
        with mode(name) as stock_runs, tf.Session(config=UNFUSED) as session:
            results[name], counts[name] = list(steps(session)), len(stock_runs)
    assert_same(results["heal"], results["stock"])
    assert healed is None or (counts["heal"] < counts["stock"] / 2) == healed


def test_functional_control_flow(mode):
    with mode("heal", control_flow_v2=True), tf.Session() as session:
        found = [session.run(tf.cond(tf.constant(True), lambda s=step: s * 2, lambda: 0)) for step in range(6)]
    assert found == [0, 2, 4, 6, 8, 10]
