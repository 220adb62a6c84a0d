"""Small programs whose results record_probes.py takes from real TensorFlow 1.15. Each starts on an empty graph."""
import glob
import os
import socket
import tempfile

import numpy as np
import tensorflow as tf

PROBES = []


def probe(function):
    PROBES.append(function)
    return function


def numbers(*shape):
    return np.random.RandomState(sum(shape)).uniform(-1, 1, shape).astype(np.float32)


def run(fetches, feed=None):
    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
        for variable in tf.trainable_variables():
            variable.load(numbers(*variable.shape.as_list()))
        return sess.run(fetches, feed)


def variable_names():
    return [variable.name for variable in tf.global_variables()]


def error_of(function):
    try:
        function()
    except Exception as error:
        return [kind.__name__ for kind in (ValueError, TypeError, AttributeError) if isinstance(error, kind)]
    return None


@probe
def tensors():
    x, variable = tf.placeholder(tf.float32, [None, 3]), tf.Variable(1.0)
    kinds = (
        type(x) is tf.Tensor,
        type(x + 1) is tf.Tensor,
        isinstance(variable, tf.Tensor),
        isinstance(variable, tf.Variable),
    )
    kinds += (
        isinstance(tf.Variable(1.0, use_resource=True), tf.Variable),
        isinstance(tf.keras.backend.ones(1), tf.Variable),
    )
    shown = str(type(x)), repr(x), repr(x.shape), repr(variable), x.shape[1].value, x.shape[0].value
    return kinds, shown, x == x, {x: 1}[x], error_of(lambda: bool(x)), tf.executing_eagerly(), tf.__version__


@probe
def eager_tensors_in_a_graph():
    return run(tf.py_function(lambda x: isinstance(x, tf.Tensor), [1.0], tf.bool))


@probe
def names_of_results():
    x, image = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32, [None, 4, 4, 3])
    labels, flag = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.bool, [])
    results = [
        tf.nn.dropout(x, 0.5), tf.nn.dropout(x, tf.placeholder(tf.float32), name="drop"), tf.nn.dropout(x, 1.0),
        tf.layers.dropout(x, training=True), tf.layers.dropout(x, training=flag, name="switched"),
        tf.layers.dense(x, 2, tf.nn.relu), tf.layers.dense(image, 2), tf.layers.flatten(image),
        tf.layers.conv2d(image, 2, 3), tf.layers.conv2d_transpose(image, 2, 3), tf.layers.max_pooling2d(image, 2, 2),
        tf.layers.conv1d(image[0], 2, 2), tf.layers.separable_conv2d(image, 2, 2),
        tf.layers.batch_normalization(x), tf.layers.batch_normalization(image, training=flag),
        tf.nn.softmax(x), tf.nn.softmax(image), tf.nn.softmax(image, 1), tf.nn.log_softmax(x), tf.nn.leaky_relu(x),
        tf.nn.l2_normalize(x), tf.nn.softmax_cross_entropy_with_logits(labels=x, logits=x),
        tf.nn.sigmoid_cross_entropy_with_logits(labels=x, logits=x),
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=x),
        tf.losses.mean_squared_error(x, x), tf.losses.huber_loss(x, x), tf.losses.softmax_cross_entropy(x, x),
        x + 1, x - 1, x * 2, x / 2, x ** 2, -x, x[0], x > 0, x // 2, x % 2, abs(x), tf.add(x, x), tf.div(x, x),
        tf.divide(x, x), tf.maximum(x, x), tf.minimum(x, x), tf.reduce_max(x), tf.reduce_min(x, 1), tf.argmax(x, 1),
        tf.reduce_mean(x), tf.norm(x), tf.clip_by_value(x, 0, 1), tf.clip_by_norm(x, 1),
        tf.where(x > 0, x, x), tf.one_hot(labels, 3), tf.gather(x, labels), tf.nn.embedding_lookup(x, labels),
        tf.random_uniform([2], name="z"), tf.random_uniform([2], 1, 3), tf.random_normal([2]), tf.multinomial(x, 1),
        tf.cond(flag, lambda: x, lambda: -x), tf.map_fn(tf.square, x), tf.nn.moments(x, 0)[1], tf.zeros_like(x),
        tf.ones_like(x), tf.tensordot(x, x, [1, 1]), tf.boolean_mask(x, labels > 0),
        tf.image.resize_images(image, [2, 2]), tf.cast(x, tf.float32),
        tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(2), image[0], dtype=tf.float32)[0], tf.nn.top_k(x, 1, True, "best")[0],
    ]
    return {"{} {}".format(i, result.name.split("/")[0].split(":")[0]): [result.name, str(result.shape)]
            for i, result in enumerate(results)}, variable_names()


@probe
def nan_in_extremes():
    x = tf.placeholder(tf.float32, [None])
    ones = tf.ones_like(x)
    pairs = [tf.maximum(x, ones), tf.maximum(1.0, x), tf.minimum(x, 1.0), tf.math.minimum(ones, y=x)]
    reduced = [tf.reduce_max(x), tf.math.reduce_min(x, keep_dims=True), tf.clip_by_value(x, 0, 1)]
    return run([pairs, reduced, tf.gradients(tf.reduce_max(x), x)], {x: [0.5, np.nan, 2]})


@probe
def bools_in_messages():
    config = tf.ConfigProto(device_count={"GPU": False}, allow_soft_placement=True, inter_op_parallelism_threads=True)
    value = tf.Summary.Value(tag="x", simple_value=np.float32(2))
    return str(config), list(tf.train.Int64List(value=[True, np.int64(2)]).value), value.simple_value


@probe
def losses_need_named_arguments():
    x = tf.constant(numbers(2, 3))
    return (error_of(lambda: tf.nn.softmax_cross_entropy_with_logits(x, x)),
            run(tf.nn.sigmoid_cross_entropy_with_logits(None, tf.abs(x), x)))


@probe
def loose_arguments():
    x, size = tf.constant(numbers(2, 3)), tf.placeholder(tf.float32, [None, 3]).shape[1]
    attempts = {
        "numpy dimension": lambda: tf.placeholder(tf.float32, [None, np.int64(3)]),
        "float dimension": lambda: tf.placeholder(tf.float32, [None, 3.0]),
        "array dimension": lambda: tf.placeholder(tf.float32, [None, np.array([3])]),
        "float in get_variable": lambda: tf.get_variable("a", [4 / 2, 3]),
        "float units": lambda: tf.layers.dense(x, 4 / 2),
        "Dimension units": lambda: tf.layers.dense(x, size),
        "float filters": lambda: tf.layers.conv1d(x[None], 4 / 2, 1),
        "Dimension in reshape": lambda: tf.reshape(x, [-1, size]),
        "Dimension in zeros": lambda: tf.zeros([size, 2]),
        "Dimension in random": lambda: tf.random_normal([2, size]),
        "Dimension product": lambda: tf.reshape(x, [-1, np.prod(x.shape[1:])]),
        "Dimension in range": lambda: range(size),
        "Dimension in cell": lambda: tf.nn.rnn_cell.LSTMCell(size).zero_state(2, tf.float32),
        "int as float": lambda: x * np.int64(2) + np.ones(3, int),
        "double on the left": lambda: np.float64(2) * x + np.ones(3) * x,
        "bool as number": lambda: x * True,
        "python dtype": lambda: [tf.cast(x, kind) for kind in (float, "float", "int32", bool, np.int64)],
        "float as int": lambda: tf.constant(1.5, tf.int32),
        "whole float as int": lambda: tf.constant(1.0, tf.int32),
        "short constant": lambda: tf.constant([1, 2], shape=[4]),
        "empty fetch": lambda: run([]),
        "numpy seed": lambda: (tf.set_random_seed(np.int64(3)), tf.random_normal([1], seed=np.int32(1))),
        "tensor to numpy": lambda: np.array(x),
        "iterating": lambda: list(x),
        "len": lambda: len(x),
        "tuple as axis": lambda: tf.reduce_sum(x, (0, 1)),
        "range as axis": lambda: tf.nn.moments(x, range(1)),
        "keys as variables": lambda: tf.train.Saver({"v": tf.Variable(1)}.values()),
        "int loss scale": lambda: tf.train.AdamOptimizer(1).minimize(tf.Variable(1.0) ** 2),
        "dropout of one": lambda: tf.layers.dropout(x, 1, training=False),
        "tensor rate": lambda: tf.layers.dropout(x, tf.placeholder(tf.float32), training=True),
        "int as training": lambda: tf.layers.batch_normalization(x, training=1),
        "initializer class": lambda: tf.layers.dense(x, 1, kernel_initializer=tf.zeros_initializer),
        "scope with space": lambda: tf.summary.scalar("a b", 1),
        "big python int": lambda: tf.constant(300, tf.uint8),
        "negative unsigned": lambda: tf.constant(-1, tf.uint8),
        "feeding a wide int": lambda: run(fed, {fed: 300}),
        "feeding a list of arrays": lambda: run(x, {x: [np.ones(3), [np.ones(1), 1, 1]]}),
    }
    fed = tf.placeholder(tf.uint8)
    return {name: error_of(attempt) is None for name, attempt in attempts.items()}


@probe
def layers_and_cells():
    cells = tf.nn.rnn_cell
    x = tf.layers.batch_normalization(tf.layers.conv1d(tf.constant(numbers(2, 4, 3)), 2, 2), training=True)
    stack = [cells.BasicLSTMCell(2), cells.DropoutWrapper(cells.GRUCell(2)), cells.LSTMCell(3, True, num_proj=2)]
    output, state = tf.nn.dynamic_rnn(cells.MultiRNNCell(stack), x, [3, 2], dtype=tf.float32)
    output = tf.layers.Dense(1).apply(output)
    tf.train.AdamOptimizer().minimize(output)
    return run([output, state]), variable_names(), len(tf.get_collection(tf.GraphKeys.UPDATE_OPS))


@probe
def regularizers():
    tf.get_variable("weight", [2], regularizer=tf.nn.l2_loss)
    tf.layers.dense(tf.ones([1, 2]), 1, kernel_regularizer=tf.nn.l2_loss, activity_regularizer=tf.nn.l2_loss)
    penalties = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    saved = tf.train.export_meta_graph().collection_def["regularization_losses"].node_list.value
    return [penalty.op.name for penalty in penalties], run(sum(penalties)), len(saved)


@probe
def internals():
    from tensorflow.python import keras, pywrap_tensorflow
    from tensorflow.python.framework import graph_util, ops, tensor_shape
    from tensorflow.python.keras import backend
    from tensorflow.python.keras.engine.base_layer import Layer
    from tensorflow.python.keras.layers import LSTM
    from tensorflow.python.keras.layers.core import Dense
    from tensorflow.python.keras.optimizer_v2.adam import Adam
    from tensorflow.python.layers import base, core, normalization
    from tensorflow.python.ops import array_ops, control_flow_ops, rnn_cell, rnn_cell_impl
    from tensorflow.python.training import training_ops
    from tensorflow.python.training.tracking import base as tracking
    from tensorflow.python.util import nest

    same = [
        ops.Tensor is tf.Tensor,
        core.Dense is tf.layers.Dense,
        base.Layer is tf.layers.Layer,
        Adam is tf.keras.optimizers.Adam,
        normalization.BatchNormalization is tf.layers.BatchNormalization,
        Layer is tf.keras.layers.Layer,
        rnn_cell_impl.RNNCell is tf.nn.rnn_cell.RNNCell,
        rnn_cell.LSTMStateTuple is tf.nn.rnn_cell.LSTMStateTuple,
        rnn_cell_impl.DropoutWrapper is tf.nn.rnn_cell.DropoutWrapper,
        Dense is tf.keras.layers.Dense,
        LSTM is tf.keras.layers.LSTM,
        backend.get_session is tf.keras.backend.get_session,
        keras.Sequential is tf.keras.Sequential,
        isinstance(Dense(1), tracking.Trackable),
    ]
    weight = tf.Variable(2.0, name="weight")
    result = control_flow_ops.cond(weight > 0, lambda: array_ops.stack([weight]), lambda: tf.zeros(1), name="out")
    with tf.Session() as sess, tempfile.TemporaryDirectory() as folder:
        sess.run(weight.initializer)
        sess.run(training_ops.apply_gradient_descent(weight, 0.5, 1.0))
        reader = pywrap_tensorflow.NewCheckpointReader(tf.train.Saver().save(sess, folder + "/model"))
        frozen = graph_util.convert_variables_to_constants(sess, sess.graph_def, [result.op.name])
        saved = reader.get_tensor("weight")
    return same, saved, [node.op for node in frozen.node][:2], nest.is_sequence([]), str(tensor_shape.scalar())


@probe
def feature_columns():
    columns = tf.feature_column
    word = columns.categorical_column_with_vocabulary_list("word", ["a", "b"])
    features = {"word": [["b"], ["a"]], "size": [[1.0], [2.0]]}
    size = columns.numeric_column("size")
    dense = columns.input_layer(features, [size, columns.embedding_column(word, 2)])
    return run([dense, columns.linear_model(features, [size, word])]), variable_names()


@probe
def queues_and_records():
    with tempfile.TemporaryDirectory() as folder:
        with tf.python_io.TFRecordWriter(folder + "/data") as writer:
            for index in range(5):
                feature = {"i": tf.train.Feature(int64_list=tf.train.Int64List(value=[index]))}
                writer.write(tf.train.Example(features=tf.train.Features(feature=feature)).SerializeToString())
        _, record = tf.TFRecordReader().read(tf.train.string_input_producer([folder + "/data"], num_epochs=1))
        batch = tf.train.batch([tf.parse_single_example(record, {"i": tf.FixedLenFeature([], tf.int64)})["i"]], 2)
        batches = []
        with tf.train.MonitoredTrainingSession() as sess:
            while not sess.should_stop():
                batches.append(sess.run(batch))
    return batches


@probe
def datasets():
    data = tf.data.Dataset.range(5).map(lambda x: x * 2).batch(2).repeat()
    batch = data.make_one_shot_iterator().get_next()
    with tf.Session() as sess:
        return [sess.run(batch) for _ in range(4)], str(data.output_shapes)


@probe
def supervisor_and_summaries():
    step = tf.train.get_or_create_global_step()
    advance = step.assign_add(1)
    summary = tf.summary.merge([tf.summary.scalar("step", step), tf.summary.histogram("all", [1.0, 2.0])])
    with tempfile.TemporaryDirectory() as folder:
        supervisor = tf.train.Supervisor(logdir=folder, summary_op=None, save_model_secs=0)
        with supervisor.managed_session() as sess:
            sess.run(advance)
            supervisor.summary_computed(sess, sess.run(summary))
            supervisor.saver.save(sess, supervisor.save_path, step)
        events = [e for path in glob.glob(folder + "/events*") for e in tf.train.summary_iterator(path)]
        values = [(e.step, value.tag, value.simple_value) for e in events for value in e.summary.value]
        # The Supervisor's timer thread writes this one whenever it gets its turn.
        values = [value for value in values if value[1] != "global_step/sec"]
        return values, os.path.basename(tf.train.latest_checkpoint(folder))


def free_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{listener.getsockname()[1]}"


@probe
def cluster_on_loopback():
    cluster = tf.train.ClusterSpec({"ps": [free_address()], "worker": [free_address()]})
    servers = [tf.train.Server(cluster, job_name=job, task_index=0) for job in ("ps", "worker")]
    with tf.device(tf.train.replica_device_setter(cluster=cluster)):
        weight = tf.Variable(4.0)
        train = tf.train.GradientDescentOptimizer(0.25).minimize(weight ** 2, tf.train.get_or_create_global_step())
    with tf.train.MonitoredTrainingSession(servers[1].target, hooks=[tf.train.StopAtStepHook(2)]) as sess:
        while not sess.should_stop():
            sess.run(train)
    with tf.Session(servers[0].target) as sess:
        return weight.device, sess.run(weight)


@probe
def flags():
    values = tf.flags.FlagValues()
    tf.app.flags.DEFINE_integer("steps", 3, "", flag_values=values)
    tf.flags.DEFINE_boolean(flag_name="fast", default_value=False, docstring="", flag_values=values)
    return values(["program", "--fast", "rest"]), values.steps, values.fast, tf.app.flags.FLAGS is tf.flags.FLAGS


def estimator_input(**options):
    return tf.estimator.inputs.numpy_input_fn({"x": numbers(8, 3)}, np.arange(8)[:, None] % 2, shuffle=False, **options)


@probe
def canned_estimator():
    with tempfile.TemporaryDirectory() as folder:
        model = tf.estimator.LinearClassifier([tf.feature_column.numeric_column("x", [3])], folder)
        model.train(estimator_input(num_epochs=None, batch_size=8), steps=3)
        return model.evaluate(estimator_input())["loss"], model.get_variable_names()


@probe
def tpu_estimator_on_a_cpu():
    def model_fn(features, labels, mode, params):
        loss = tf.losses.mean_squared_error(
            labels, tf.layers.dense(features, 1, kernel_initializer=tf.ones_initializer())
        )
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_global_step())
        return tf.estimator.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train)

    with tempfile.TemporaryDirectory() as folder:
        config = tf.estimator.tpu.RunConfig(model_dir=folder)
        model = tf.estimator.tpu.TPUEstimator(model_fn, config=config, use_tpu=False, train_batch_size=8)
        model.train(lambda params: tf.data.Dataset.from_tensors((numbers(8, 3), numbers(8, 1))).repeat(), steps=2)
        return model.get_variable_value("dense/kernel")


@probe
def estimator_from_keras():
    model = tf.keras.Sequential([tf.keras.layers.InputLayer((3,), name="x"), tf.keras.layers.Dense(1)])
    model.set_weights([numbers(3, 1), numbers(1)])
    model.compile(tf.keras.optimizers.SGD(0.1), "mse")
    with tempfile.TemporaryDirectory() as folder:
        estimator = tf.keras.estimator.model_to_estimator(model, model_dir=folder)
        train = tf.estimator.TrainSpec(estimator_input(num_epochs=None, batch_size=8), 2)
        return tf.estimator.train_and_evaluate(estimator, train, tf.estimator.EvalSpec(estimator_input()))[0]["loss"]


@probe
def peephole_cell():
    model = tf.keras.Sequential([tf.keras.layers.RNN(tf.keras.experimental.PeepholeLSTMCell(2), input_shape=(3, 2))])
    model.set_weights([numbers(*weight.shape) + i / 9 for i, weight in enumerate(model.get_weights())])
    return model.predict(numbers(2, 3, 2)), [weight.name for weight in model.weights]


@probe
def variable_device_chooser():
    chooser = tf.contrib.framework.VariableDeviceChooser(num_tasks=2)
    return [tf.contrib.framework.variable(name, [], device=chooser).device for name in "abc"]
