import os
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.contrib import data, image, learn, lookup, nn
from tensorflow.contrib.factorization import KMeans
from tensorflow.contrib.learn.python.learn.datasets import base

from .probe import case, cases, given, no_gradient, numbers

DOCUMENTS = ["The cat's hat, the HTTPServer and the well-known CamelCase", "the hat and café", "", "and the cat's"]


@cases(
    batch=lambda pairs: pairs.apply(data.batch_and_drop_remainder(3)),
    padded=lambda pairs: pairs.map(lambda n, _: tf.range(n)).apply(data.padded_batch_and_drop_remainder(3, [None])),
    sliding=lambda pairs: pairs.apply(data.sliding_window_batch(2, window_shift=2, window_stride=2)),
    shapes=lambda pairs: pairs.batch(7).apply(
        data.assert_element_shape((tf.TensorShape([7]), {"x": tf.TensorShape([7])}))
    ),
    map_and_batch=lambda pairs: pairs.apply(data.map_and_batch(lambda n, rest: n * 2, 4)).apply(data.unbatch()),
)
def dataset(transform):
    pairs = tf.data.Dataset.from_tensor_slices((np.arange(7), {"x": numbers("x", 7)}))
    element = transform(pairs).make_one_shot_iterator().get_next()

    def run(session):
        elements = []
        try:
            while True:
                elements.append(session.run(element))
        except tf.errors.OutOfRangeError:
            return elements

    return run


@case
def record_files():
    folder = tempfile.TemporaryDirectory()
    path, slim = os.path.join(folder.name, "examples"), tf.contrib.slim
    with tf.io.TFRecordWriter(path) as writer:
        for number in (3, 5):
            example = tf.train.Example()
            example.features.feature["n"].int64_list.value.append(number)
            writer.write(example.SerializeToString())
    features = {"n": tf.FixedLenFeature([], tf.int64)}
    decoder = slim.tfexample_decoder.TFExampleDecoder(features, {"n": slim.tfexample_decoder.Tensor("n")})
    source = slim.dataset.Dataset([path], tf.TFRecordReader, decoder, 2, {})
    read = [
        slim.dataset_data_provider.DatasetDataProvider(source, shuffle=False).get(["n"]),
        data.read_batch_features(path, 3, features, randomize_input=False),
        data.reduce_dataset(
            tf.data.Dataset.range(5), data.Reducer(lambda _: np.int64(1), tf.add, lambda total: -total)
        ),
    ]

    def run(session):
        with folder, slim.queues.QueueRunners(session):
            return session.run(read)

    return run


@case
def tables():
    words, asked = tf.constant(["a", "b", "c"]), tf.constant(["c", "z", "a"])
    return [lookup.index_table_from_tensor(mapping=words, num_oov_buckets=5).lookup(asked),
            lookup.string_to_index(asked, words), lookup.index_to_string(tf.constant([1, 7], tf.int64), words),
            lookup.HashTable(lookup.KeyValueTensorInitializer(words, [4, 5, 6]), -1, "shared").lookup(asked)]


@cases(all_words=0, common_words=1)
def vocabulary(min_frequency):
    processor = learn.preprocessing.VocabularyProcessor(9, min_frequency)
    ids = list(processor.fit_transform(DOCUMENTS))
    as_bytes = list(learn.preprocessing.ByteProcessor(16).transform(DOCUMENTS))
    return lambda _: [
        ids,
        list(processor.reverse(ids)),
        len(processor.vocabulary_),
        list(processor.transform(["a hat"])),
        as_bytes,
    ]


@case
def csv_files():
    with tempfile.TemporaryDirectory() as folder:
        headed, plain = os.path.join(folder, "headed.csv"), os.path.join(folder, "plain.csv")
        for path, text in ((headed, "2,2,a,b\n1.5,2,0\n3,4e1,1\n"), (plain, "1,2.5,3\n4,5,6\n")):
            with open(path, "w") as file:
                file.write(text)
        loaded = [base.load_csv_with_header(headed, np.int32, np.float32), learn.datasets.load_iris(headed),
                  learn.datasets.base.load_csv_without_header(plain, np.int64, np.float64, target_column=0)]
    return lambda _: loaded


@case
def iris():
    return lambda _: learn.datasets.load_dataset("iris")


@case
def projective_transforms():
    images = given("images", 2, 5, 6, 2)
    both = image.compose_transforms(image.angles_to_projective_transforms([0.3, 1.0], 5.0, 6.0),
                                    image.translations_to_projective_transforms([[1.0, 0.0], [0.0, -2.0]]))
    return [image.rotate(images, [0.4, -2.0], "BILINEAR"), image.rotate(images[0], 0.7), both,
            image.translate(images[0, :, :, 0], [1.5, -1], "BILINEAR"),
            no_gradient(image.transform(images, both, output_shape=[3, 4]))]


@case
def warps():
    images = tf.reshape(given("images", 2, 5, 6, 2), [2, 5, 6, 2])
    points, moves = tf.reshape(given("points", 2, 4, 2), [2, 4, 2]) * 2 + 2, given("moves", 2, 4, 2)
    return [image.dense_image_warp(images, 2 * given("flow", 2, 5, 6, 2)),
            tf.contrib.resampler.resampler(images, 4 * given("warp", 2, 3, 7, 2) + 2),
            [no_gradient(image.interpolate_spline(points, moves, given("asked", 2, 3, 2), order, 0.1))
             for order in (1, 2, 3, 4)],
            no_gradient(image.sparse_image_warp(images, points + moves, points, num_boundary_points=2))]


@case
def activations():
    x, labels = given("x", 3, 4), tf.one_hot([1, 0, 3], 4)
    sparse = tf.contrib.sparsemax.sparsemax(2 * x)
    return [nn.alpha_dropout(x, 0.7, seed=1), nn.scaled_softplus(x, 0.5, 0.6), sparse, nn.nth_element(x, 1),
            tf.contrib.sparsemax.sparsemax_loss(2 * x, sparse, labels),
            nn.deprecated_flipped_sigmoid_cross_entropy_with_logits(x, labels),
            nn.deprecated_flipped_softmax_cross_entropy_with_logits(x, labels),
            nn.deprecated_flipped_sparse_softmax_cross_entropy_with_logits(x, [1, 0, 3])]


@case
def k_means():
    points = numbers("points", 20, 2)
    model = KMeans(tf.constant(points), 3, random_seed=5, distance_metric="cosine")
    _, nearest, scores, _, start, step = model.training_graph()
    return lambda session: [session.run(ops) for ops in (start, step, step, [nearest, scores])][-1]


@case
def saved_model_predictor():
    x = tf.placeholder(tf.float32, [None, 2])
    y = tf.layers.dense(x, 3)

    def run(session):
        with tempfile.TemporaryDirectory() as folder:
            tf.saved_model.simple_save(session, f"{folder}/model", {"x": x}, {"y": y})
            return tf.contrib.predictor.from_saved_model(f"{folder}/model")({"x": numbers("x", 4, 2)})

    return run


@case
def summaries():
    folder, summary, step = tempfile.TemporaryDirectory(), tf.contrib.summary, tf.train.get_or_create_global_step()
    with summary.create_file_writer(folder.name).as_default(), summary.record_summaries_every_n_global_steps(2):
        summary.scalar("half", step / 2)
        writes, flush, advance = summary.all_summary_ops(), summary.flush(), tf.assign_add(step, 1)

        def run(session):
            session.run(summary.summary_writer_initializer_op())
            for ops in [writes, advance] * 5 + [flush]:
                session.run(ops)
            with folder:
                events = tf.train.summary_iterator(os.path.join(folder.name, *os.listdir(folder.name)))
                return [
                    (event.step, value.tag, value.simple_value) for event in events for value in event.summary.value
                ]

    return run


@case
def eager_network():
    from tensorflow.python.eager.context import eager_mode

    class TwoLayers(tf.contrib.eager.Network):
        def __init__(self):
            super().__init__()
            self.last, self.first = (self.track_layer(tf.layers.Dense(n, kernel_initializer="ones")) for n in (1, 3))

        def call(self, x, scale):
            return self.last(self.first(x)) * scale

    with eager_mode():
        network = TwoLayers()
        pairs = tf.contrib.eager.implicit_gradients(network)(tf.constant(numbers("x", 2, 2)), scale=2.0)
        seen = {var.name: grad.numpy() for grad, var in pairs}, [var.name for var in network.variables]
    return lambda _: seen


@case
def eager_tools():
    from tensorflow.python.eager.context import eager_mode

    tfe = tf.contrib.eager
    with eager_mode(), tempfile.TemporaryDirectory() as folder:
        weight, mean, accuracy = tfe.Variable(2.0, name="weight"), tfe.metrics.Mean(), tfe.metrics.Accuracy()
        path = tfe.Saver([weight]).save(f"{folder}/model")
        for x in tfe.Iterator(tf.data.Dataset.from_tensor_slices([1.0, 3.0])):
            pairs = tfe.implicit_gradients(lambda x: (weight * x) ** 2)(x)
            tf.train.GradientDescentOptimizer(0.01).apply_gradients(pairs)
            mean(weight * [1, 2], weights=[1, x])
            accuracy([1, 2, 3], [1, int(x), 3])
        trained = weight.numpy()
        tfe.Saver([weight]).restore(path)
        slope = tfe.gradients_function(tfe.defun(lambda x: x**3))(2.0)[0]
        seen = [trained, *(each.numpy() for each in (weight, mean.result(), accuracy.result(), slope))]
    return lambda _: seen
