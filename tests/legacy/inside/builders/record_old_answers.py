"""Programs whose answer changed without a message. Run on the real TensorFlow 1.15.5, it writes answers.json."""

import json
import os

import numpy as np
import tensorflow as tf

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


if __name__ == "__main__":
    with open(ANSWERS, "w") as file:
        file.write("{\n%s\n}\n" % ",\n".join('"%s": %s' % (name, json.dumps(answer(name))) for name in PROBES))
