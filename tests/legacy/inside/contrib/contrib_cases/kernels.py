"""Functions that called contrib's compiled ops."""

import numpy as np
import tensorflow as tf
from tensorflow.contrib import image, layers
from tensorflow.contrib.image.python.ops.distort_image_ops import adjust_hsv_in_yiq
from tensorflow.contrib.layers.python.ops.sparse_feature_cross_op import sparse_feature_cross

from .probe import case, cases, given, no_gradient, numbers


@case
def hue_in_yiq():
    return no_gradient(adjust_hsv_in_yiq(numbers("pixels", 2, 3, 3), 0.7, 1.3, 0.8))


@case
def matching():
    distances = numbers("distances", 4, 3)
    return [image.bipartite_match(distances, rows, top) for rows, top in ((-1, -1), (2, -1), (4, 1), (0, -1))]


@case
def components():
    return [image.connected_components(np.int32(numbers("areas", 2, 9, 7) * 1.9)), image.connected_components([[True]])]


@case
def resampling():
    return tf.contrib.resampler.resampler(given("data", 2, 3, 4, 2), 3 * given("warp", 2, 5, 2, 2) + 1)


@cases(
    text={}, hashed={"hashed_output": True}, buckets={"hashed_output": True, "num_buckets": 100},
    keyed={"hashed_output": True, "num_buckets": 100, "hash_key": 7},
)
def crosses(options):
    words = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], ["a", "bb", "c"], [2, 2])
    crossed = sparse_feature_cross([words, tf.constant([[3], [-4]], tf.int64)], **options)
    return crossed.indices, tf.as_string(crossed.values) if options else crossed.values


@case
def old_feature_columns():
    city = layers.sparse_column_with_hash_bucket("city", 5)
    age = layers.bucketized_column(layers.real_valued_column("age"), [20, 40])
    features = {"city": tf.SparseTensor([[0, 0], [1, 0]], ["a", "b"], [2, 1]), "age": tf.constant([[10.0], [50.0]])}
    return (
        layers.input_from_feature_columns(features, [layers.embedding_column(city, 2), age]),
        layers.weighted_sum_from_feature_columns(features, [layers.crossed_column([city, age], 11)], 1)[0],
    )


@case
def later_draws():
    tf.set_random_seed(1)
    ids = tf.zeros([2, 1, 2], tf.int32)
    tf.contrib.seq2seq.gather_tree(ids, ids, [2], 1)
    return no_gradient(tf.random_uniform([2]))


@case
def gradient_checkpointing():
    editor = tf.contrib.graph_editor
    weights = given("w", 2, 2)
    kept = tf.tanh(tf.matmul([[0.1, 0.2]], weights))
    loss = tf.reduce_sum(tf.square(tf.sin(kept)))
    after = editor.get_forward_walk_ops([kept.op], inclusive=False)
    between = [op for op in editor.get_backward_walk_ops([loss.op], stop_at_ts=[kept]) if op in after]
    cut = tf.stop_gradient(kept)
    _, info = editor.copy_with_input_replacements(editor.sgv(between), {})
    editor.reroute_ts([cut], [kept], can_modify=[info.transformed(op) for op in between])
    replaced = editor.graph_replace(loss, {kept: 2 * cut})
    return no_gradient([tf.gradients(kept, weights, tf.gradients(info.transformed(loss), cut)), replaced])


@case
def differential_equation():
    return no_gradient(tf.contrib.integrate.odeint(lambda y, _: -y, [1.0, 2.0], [0.0, 0.5]))


@case
def quantization_aware_training():
    output = layers.conv2d(given("x", 2, 4, 4, 1), 2, 3, normalizer_fn=layers.batch_norm, activation_fn=tf.nn.relu6)
    tf.contrib.quantize.create_training_graph()
    return tf.identity(output)
