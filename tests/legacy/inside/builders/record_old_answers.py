"""Programs whose answer changed without a message. Run on the real TensorFlow 1.15.5, it writes answers.json."""

import gc
import importlib
import json
import os
import tempfile
import time

import h5py
import numpy as np
import tensorflow as tf
from tensorflow.python.data.experimental.ops import threading_options
from tensorflow.python.eager import context
from tensorflow.python.ops import control_flow_ops, math_ops

NAN = float("nan")
ANSWERS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "answers.json")
PROBES = {}
Dataset = tf.data.Dataset


def probe(function):
    PROBES[function.__name__] = function
    return function


def answer(name):
    with tf.Graph().as_default(), tf.Session().as_default():
        try:
            value = PROBES[name]()
        except (tf.errors.OpError, TypeError, ValueError) as error:
            value = type(error).__name__
    return json.loads(json.dumps(value, default=lambda x: x.decode() if isinstance(x, bytes) else x.tolist()))


def run(fetches, feeds=None):
    return tf.get_default_session().run(fetches, feeds)


def fed(value, dtype=np.float32):
    value = np.asarray(value, dtype)
    return tf.placeholder_with_default(value, value.shape)


def drain(dataset, most=400):
    following, found = dataset.make_one_shot_iterator().get_next(), []
    try:
        while len(found) < most:
            found.append(run(following))
    except tf.errors.OutOfRangeError:
        pass
    return found


@probe
def cholesky_of_a_bad_matrix():
    return run(tf.cholesky([[1.0, 2], [2, 1]]))


@probe
def singular_triangle():
    return run(tf.matrix_triangular_solve([[1.0, 0], [2, 0]], [[1.0], [1]]))


@probe
def singular_tridiagonal():
    return run(tf.linalg.tridiagonal_solve(fed([[3, 0], [1, 3], [0, 1]]), fed([1, 4])))


@probe
def true_class_out_of_range():
    return run(tf.nn.fixed_unigram_candidate_sampler([[7], [1]], 1, 2, False, 3, unigrams=[1, 2, 3], seed=1))


@probe
def stacked_array_and_resource_variable():
    weight = tf.Variable([1.0, 2], use_resource=True)
    copy = tf.Variable(weight.initialized_value() * 2)
    run(copy.initializer)
    return tf.TensorArray(tf.float32, 2).unstack(copy).stack().shape.as_list(), run(copy)


@probe
def cholesky_and_its_gradient():
    matrix = fed([[[2, 1], [1, 2]]])
    root = tf.cholesky(matrix)
    return root.name, run([root, tf.gradients(root, matrix)])


@probe
def seed_after_einsum():
    tf.set_random_seed(1)
    tf.einsum("bij,jk->bik", tf.placeholder(tf.float32, [None, 2, 5]), tf.ones([5, 3]))
    return run(tf.random_uniform([4], 0, 100, tf.int32))


@probe
def seed_set_after_the_layers():
    tf.gradients(tf.layers.flatten(tf.layers.conv2d(tf.placeholder(tf.float32, [None, 4, 4, 1]), 2, 2)),
                 tf.trainable_variables())
    tf.set_random_seed(1)
    return run(tf.random_uniform([4], 0, 100, tf.int32))


@probe
def shuffle_and_repeat():
    found = []
    for seed, length, size, count in ((3, 6, 6, 1), (3, 6, 6, 2), (None, 6, 6, 2), (3, 150, 20, 3), (4, 7, 1000, None),
                                      (5, 300, 200, 2), (5, 9, 1, 2), (5, 9, 2, 30), (5, 0, 4, None)):
        tf.set_random_seed(1)
        found.append(drain(Dataset.range(length).shuffle(size, seed=seed).repeat(count).batch(100), 7))
    return found, run(tf.random_uniform([]))


@probe
def shuffle_of_any_structure():
    rows = Dataset.range(5).map(lambda n: ({"row": tf.range(n), "text": tf.as_string(n)}, n))
    pairs = Dataset.from_tensor_slices((np.eye(3), np.arange(3)))
    return [drain(rows.shuffle(tf.constant(3, tf.int64), seed=1).repeat(2)), drain(pairs.shuffle(3, seed=1).repeat(2)),
            drain(pairs.apply(tf.data.experimental.shuffle_and_repeat(3, 2, seed=1)))]


@probe
def shuffle_that_is_not_fused():
    numbers = Dataset.range(6)
    return [drain(numbers.shuffle(6, 1).batch(2).repeat(3)), drain(numbers.shuffle(6, 1, False).repeat(2)),
            drain(numbers.repeat(2).shuffle(4, 1))]


@probe
def shuffle_after_each_initializer():
    found = []
    for dataset in (Dataset.range(6).shuffle(6, 1), Dataset.range(6).shuffle(6, 1).repeat(2)):
        iterator = dataset.batch(12).make_initializable_iterator()
        following = iterator.get_next()
        for _ in range(3):
            run(iterator.initializer)
            found.append(run(following))
    return found


@probe
def nan_in_comparisons():
    values, others = fed([NAN, 1, -2]), fed([1, NAN, 3])
    backend = tf.keras.backend
    return run([tf.sign(values), backend.max(values), backend.min(others), tf.maximum(values, others),
                backend.maximum(values, others), tf.clip_by_value(values, 0, 1), tf.reduce_logsumexp(others)])


@probe
def batch_norm_of_volumes():
    volumes = fed(np.arange(16).reshape(2, 2, 2, 1, 2) ** 2)
    tf.layers.batch_normalization(volumes, momentum=0.5, training=True)
    layer = tf.keras.layers.BatchNormalization(momentum=0.5)
    layer(volumes, training=True)
    run(tf.global_variables_initializer())
    run(tf.get_collection(tf.GraphKeys.UPDATE_OPS) + layer.updates)
    return run(tf.global_variables())


@probe
def inner_names():
    x = fed(np.ones((2, 2, 3)))
    return [tensor.name for tensor in (
        tf.einsum("bij,bkj->bik", x, x), tf.reduce_logsumexp(x), tf.image.per_image_standardization(x),
        tf.nn.dropout(x, 0.5), tf.random_uniform([2], name="z"), tf.maximum(x, x), x + 1, tf.sign(x))]


@probe
def integer_statistics():
    numbers = fed([[1, 4], [2, 9]], np.int32)
    pixels = fed(np.arange(12).reshape(2, 2, 3) * 20, np.uint8)
    return run([tf.math.reduce_variance(numbers), tf.image.per_image_standardization(pixels), tf.angle(fed([-1, 1]))])


@probe
def unknown_rank():
    x = tf.placeholder(tf.float32)
    mean = tf.reduce_mean(x * x)
    return run([mean, tf.gradients(mean, x), tf.reduce_max(x)], {x: [[1, 2], [3, 4]]})


@probe
def static_shapes():
    x = tf.placeholder(tf.float32, [None, 2, 2, 3])
    return [tensor.shape.as_list() for tensor in (
        tf.nn.conv2d_transpose(x, tf.ones([3, 3, 5, 3]), [4, 4, 4, 5], [1, 2, 2, 1]), tf.zeros([tf.shape(x)[0], 2]))]


@probe
def ragged_and_sparse_operands():
    ragged, sparse = tf.ragged.constant([[1.0], [2.0, 3.0]]), tf.SparseTensor([[0]], [-2.0], [2])
    return (run(tf.constant(2.0) * ragged + 1).to_list(), run(tf.reduce_max(ragged, 1)), run(tf.abs(sparse).values),
            run((tf.ones([2]) * sparse).values))


def refusal(function, *args, **kwargs):
    """The kind of error that building and running gives, or None."""
    try:
        result = function(*args, **kwargs)
        if isinstance(result, tf.Tensor):
            run(result)
    except Exception as error:
        return type(error).__name__


@probe
def variables_of_a_lambda():
    layer = tf.keras.layers.Lambda(lambda x: x * tf.Variable(3.0, name="scale") + tf.Variable(1.0, False, name="shift"))
    results = layer(fed([1, 2])), layer(fed([3]))
    run(tf.global_variables_initializer())
    return run(results), [weight.name for weight in layer.weights], len(layer.trainable_weights)


@probe
def training_for_layers_that_take_none():
    x = fed(np.ones((1, 2, 2, 1)))
    with tf.keras.backend.learning_phase_scope(1):
        return [layer(x, **given).shape.as_list() for given in ({}, {"training": True})
                for layer in (tf.keras.layers.Flatten(), tf.layers.Flatten(), tf.keras.layers.Conv2DTranspose(1, 2))]


@probe
def merge_of_one():
    return [refusal(merge, [fed([[1]])]) for merge in (tf.keras.layers.add, tf.keras.layers.concatenate)]


@probe
def scalars_of_an_eager_model():
    with context.eager_mode():
        model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[1])])
        model.compile("sgd", "mse", run_eagerly=True)
        x = np.ones((2, 1), np.float32)
        return [model.evaluate(x, x, verbose=0).shape, model.test_on_batch(x, x).shape]


@probe
def op_named_in_an_error():
    try:
        tf.matmul(fed([[1, 2]]), fed([[1, 2]]), name="product")
    except ValueError as error:
        return str(error)


@probe
def options_of_a_dataset():
    options = tf.data.Options()
    options.experimental_threading = threading_options.ThreadingOptions()
    options.experimental_optimization.autotune = False
    options.experimental_optimization.map_vectorization.enabled = True
    options.experimental_distribute.auto_shard = False
    dataset = Dataset.range(3).with_options(options)
    kept = dataset.options()
    return drain(dataset), kept.experimental_optimization.autotune, kept.experimental_distribute.auto_shard


@probe
def step_of_a_strategy():
    strategy = tf.distribute.OneDeviceStrategy("/cpu:0")
    loss = strategy.experimental_run_v2(tf.nn.compute_average_loss, (fed([1, 2, 6]),))
    return run(loss), loss.op.type


@probe
def functions_by_their_inner_path():
    return run(math_ops.bincount([1, 1, 3], minlength=5)), run(control_flow_ops.case_v2([(fed(1) > 0, lambda: fed(2))]))


@probe
def resampler_with_another_batch():
    return refusal(tf.contrib.resampler.resampler, fed(np.ones((2, 3, 3, 1))), fed(np.ones((4, 1, 2))))


@probe
def identity_of_a_constant():
    count = tf.identity(2)
    unknown = [tf.get_static_value(x) for x in (count, tf.stop_gradient(1), tf.unstack([1, 2])[0])]
    return unknown, run(tf.range(count), {count: 3})


@probe
def tensor_times_input_in_eager_mode():
    with context.eager_mode():
        x = tf.keras.Input([1])
        return tf.keras.Model(x, tf.constant(2.0) * x + 0.5 * x - x / 4)(tf.ones([1, 1])).numpy()


@probe
def structure_of_an_optional():
    full = tf.data.experimental.Optional.from_value(fed([1, 2]))
    empty = tf.data.experimental.Optional.none_from_structure(full.value_structure)
    return run(empty.has_value()), empty.value_structure.shape.as_list()


@probe
def labels_of_fields():
    return [field.label for field in tf.NodeDef.DESCRIPTOR.fields[:3]]


@probe
def hdf5_files():
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.h5")
        tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[1])]).save(path)
        with h5py.File(path, "a") as file:
            file["rows"] = np.arange(6)
            version, is_open = file.attrs["keras_version"], bool(file.fid.valid)
        rows = tf.keras.utils.HDF5Matrix(path, "rows", 1, 4)
        return isinstance(version, str), is_open, rows[1:3], refusal(rows.__getitem__, slice(1, 4))


@probe
def inner_modules_of_keras():
    paths = """layers.normalization_v2:BatchNormalization layers.rnn_cell_wrapper_v2:ResidualWrapper
               layers.recurrent_v2:GRU saving.save:load_model"""
    return [
        getattr(importlib.import_module("tensorflow.python.keras." + module), name).__name__
        for module, name in (path.split(":") for path in paths.split())
    ]


@probe
def decoded_paths():
    scores = fed(np.eye(3)[np.array([[0, 0, 2, 1], [1, 2, 2, 2]])] * 0.7 + 0.1)
    return [run(tf.keras.backend.ctc_decode(scores, [4, 4], greedy)) for greedy in (True, False)]


@probe
def bilinear_upsampling():
    return run(tf.keras.layers.UpSampling2D(interpolation="bilinear")(fed([[[[0], [4]]]])))


@probe
def smoothed_labels_of_sequences():
    truth, guess = fed([np.eye(3)[:2]]), fed([[[0.5, 0.3, 0.2], [0.1, 0.8, 0.1]]])
    return run([tf.keras.losses.categorical_crossentropy(truth, guess, label_smoothing=0.3),
                tf.keras.losses.CategoricalCrossentropy(label_smoothing=0.3)(truth, guess)])


@probe
def cross_entropy_that_broadcasts():
    return run(tf.keras.backend.categorical_crossentropy(fed([[0, 1]]), fed([[0.5, 0.5], [0.2, 0.8]])))


@probe
def softmax_of_a_matrix_by_columns():
    return run(tf.keras.activations.softmax(fed([[0, 1], [2, 5]]), axis=0))


@probe
def locally_connected_twice():
    layer = tf.keras.layers.LocallyConnected1D(2, 3, padding="same", data_format="channels_first", implementation=2)
    x = tf.keras.Input([4, 5])
    model = tf.keras.Model(x, layer(x))
    model.compile("rmsprop", "mse", weighted_metrics=["acc"])
    return len(model.train_on_batch(np.ones((2, 4, 5)), np.ones((2, 2, 5))))


@probe
def learning_phase_first_used_in_a_loop():
    for step in range(30):
        run(tf.cast(tf.keras.backend.learning_phase() if step == 20 else step, tf.float32) + 1)
    gc.collect()
    return run(tf.keras.backend.learning_phase())


@probe
def a_dataset_reads_no_further_than_asked():
    draws, step = np.random.RandomState(0), tf.Variable(0, use_resource=True)
    drawn = Dataset.from_generator(lambda: iter(lambda: draws.randint(100), None), tf.int64).batch(1)
    steps = Dataset.range(9).map(lambda _: step.read_value())
    own, shared = steps.make_initializable_iterator(), tf.data.Iterator.from_structure(tf.int32)
    run(step.initializer)
    run([own.initializer, shared.make_initializer(steps)])
    elements = [iterator.get_next() for iterator in (drawn.make_one_shot_iterator(), own, shared)]
    advance, seen = step.assign_add(1), []
    for _ in range(4):
        seen.append(run(elements))
        time.sleep(0.05)  # For a thread that would read ahead.
        seen.append([draws.randint(100), run(advance)])
    return seen


@probe
def identity_column_out_of_range():
    column = tf.feature_column.indicator_column(tf.feature_column.categorical_column_with_identity("id", 3))
    return run(tf.feature_column.input_layer({"id": fed([[1], [3]], np.int64)}, [column]))


@probe
def interleaving_cycles_over_the_cores():
    def order(cycle_length):
        return drain(Dataset.range(9).interleave(lambda i: Dataset.from_tensors(i).repeat(2), cycle_length, 1, 1))

    return order(tf.data.experimental.AUTOTUNE) == order(len(os.sched_getaffinity(0)))


@probe
def iterator_goes_on_in_an_imported_graph():
    iterator = Dataset.range(9).flat_map(lambda i: Dataset.range(i, 9)).make_initializable_iterator()
    tf.add_to_collection(tf.GraphKeys.SAVEABLE_OBJECTS, tf.data.experimental.make_saveable_from_iterator(iterator))
    following = iterator.get_next()
    run(iterator.initializer)
    seen = [run(following) for _ in range(3)]
    with tempfile.TemporaryDirectory() as folder:
        prefix = tf.train.Saver().save(tf.get_default_session(), os.path.join(folder, "model"))
        threads = tf.ConfigProto(use_per_session_threads=True, inter_op_parallelism_threads=2)  # With one, 1.15 hangs.
        with tf.Graph().as_default(), tf.Session(config=threads) as session:
            saver = tf.train.import_meta_graph(prefix + ".meta")
            session.run(iterator.initializer.name)
            saver.restore(session, prefix)
            return [*seen, session.run(following.name)]


@probe
def dilated_transpose_to_a_computed_shape():
    x = fed(np.ones([1, 2, 2, 1]))
    return run(tf.nn.atrous_conv2d_transpose(x, tf.ones([2, 2, 1, 1]), tf.unstack(tf.shape(x)), 2, "SAME"))


@probe
def model_called_on_another_shape():
    x = tf.keras.Input([10])
    return run(tf.keras.Model(x, tf.keras.layers.ReLU()(x))(fed([[-1, 2]])))


@probe
def custom_layer_helpers():
    from tensorflow.python.keras.utils import tf_utils

    return run(tf_utils.smart_cond(fed(True, bool), lambda: 1, lambda: 2)), tf_utils.constant_value(1)


@probe
def history_keys_in_eager_mode():
    with context.eager_mode():
        model = tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=[1])])
        model.compile("sgd", "mse", ["mae", "accuracy"], weighted_metrics=["mse"])
        return sorted(model.fit(np.ones((2, 1)), np.ones((2, 2)), verbose=0).history)


@probe
def a_registered_inverse_is_used():
    from tensorflow.python.ops.linalg import linear_operator_algebra

    class Doubling(tf.linalg.LinearOperatorDiag):
        pass

    linear_operator_algebra.RegisterInverse(Doubling)(lambda _: "own")
    return Doubling([2.0]).inverse(), run(tf.linalg.LinearOperatorDiag([2.0]).inverse().to_dense())


@probe
def a_map_keeps_the_cardinality_and_may_end_early():
    def two(i):
        if i == 2:
            raise StopIteration
        return i

    mapped = [Dataset.range(5).map(lambda i: i + 1, calls) for calls in (None, 2)]
    ending = Dataset.range(5).map(lambda i: tf.py_func(two, [i], tf.int64))
    return run([tf.data.experimental.cardinality(dataset) for dataset in mapped]), drain(ending)


@probe
def a_single_string_is_split_into_a_vector():
    return run(tf.strings.split("a b", result_type="RaggedTensor"))


@probe
def diagonals_beyond_the_horizon():
    with tf.compat.forward_compatibility_horizon(2019, 9, 1):
        later = tf.compat.forward_compatible(2019, 8, 31), run(tf.linalg.diag([1, 2], k=1))
    return later, tf.compat.forward_compatible(2019, 8, 31)


@probe
def weight_decay_of_a_layer_in_two_inner_models():
    shared = tf.keras.layers.Dense(1, kernel_initializer="ones", kernel_regularizer=tf.keras.regularizers.l2(0.5))
    x = tf.keras.Input([1])
    towers = [tf.keras.Sequential([tf.keras.layers.InputLayer([1]), shared])(x) for _ in range(2)]
    model = tf.keras.Model(x, tf.keras.layers.Add()(towers))
    model.compile("sgd", "mse")
    losses = [model.train_on_batch(np.ones((1, 1)), np.ones((1, 1))) for _ in range(2)]
    return len(model.losses), [round(float(loss), 4) for loss in losses]


@probe
def a_layer_that_takes_any_keyword():
    class Listing(tf.keras.layers.Layer):
        def call(self, inputs, **kwargs):
            return inputs + len(kwargs)

    with context.eager_mode():
        return Listing()(tf.zeros([])).numpy()


@probe
def a_slice_is_assigned_in_eager_mode():
    with context.eager_mode():
        variable = tf.Variable([1.0, 2.0])
        variable[0].assign(3.0)
        return variable.numpy()


@probe
def scipy_optimizes_a_variable_of_float32():
    found = []
    for method in ("SLSQP", "TNC"):
        x = tf.Variable([3.0])
        run(x.initializer)
        tf.contrib.opt.ScipyOptimizerInterface(tf.reduce_sum((x - 1) ** 2), [x], method=method).minimize()
        found.append(round(float(run(x)[0]), 3))
    return found


@probe
def an_axis_named_twice():
    x = fed([[1, 2], [3, 5]])
    mean = tf.reduce_mean(x, [1, -1])
    return run([mean, tf.gradients(mean, x)[0], tf.reduce_max(x, (0, 0)), tf.reduce_sum(x, [-2, -1, 0, 1])])


@probe
def keras_scales_a_loss():
    losses = []
    for scale in ("dynamic", 8, tf.train.experimental.FixedLossScale(4), tf.train.experimental.DynamicLossScale(2, 1)):
        model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=[1])])
        model.compile(tf.keras.mixed_precision.experimental.LossScaleOptimizer(tf.keras.optimizers.SGD(), scale), "mse")
        losses += [round(float(model.train_on_batch([[2.0]], [[0.0]])), 4) for _ in range(2)]
    return losses


@probe
def seeds_after_keras_regularizers_and_losses():
    tf.set_random_seed(1)
    x, seeds = fed([[1, -2]]), []
    for penalty in (tf.keras.regularizers.l1(0.5), tf.keras.regularizers.l2(0.5), lambda x: tf.keras.losses.mse(x, -x)):
        value = penalty(x)
        seeds.append([run(value), run(tf.gradients(value, x)), tf.get_seed(None)[1]])
    return seeds


if __name__ == "__main__":
    with open(ANSWERS, "w") as file:
        file.write("{\n%s\n}\n" % ",\n".join('"%s": %s' % (name, json.dumps(answer(name))) for name in PROBES))
