import os
import tempfile

import tensorflow as tf
import tensorflow.contrib.slim as slim
from tensorflow.contrib import framework, layers, losses, metrics
from tensorflow.contrib.framework.python.ops import arg_scope
from tensorflow.contrib.slim.nets import resnet_utils
from tensorflow.contrib.slim.python.slim.nets import resnet_v2

from .probe import case, cases, given, no_gradient, numbers


@cases(
    convolutions=lambda x: [
        layers.conv2d(x, 3, 2, rate=2),
        layers.conv2d_transpose(x, 2, 3, 2),
        layers.separable_conv2d(x, 3, 2, 2),
        layers.conv2d_in_plane(x, 2),
        layers.conv1d(x[0], 2, 2),
        layers.conv3d(x[..., None], 2, 2),
        layers.conv3d_transpose(x[..., None], 1, 2),
    ],
    dense=lambda x: [
        layers.fully_connected(x, 3),
        layers.stack(layers.flatten(x), layers.linear, [3, 2]),
        layers.repeat(x, 2, layers.relu6, 2),
        layers.bias_add(x),
        layers.legacy_linear(x[0, 0], 2),
    ],
    norms=lambda x: [
        layers.layer_norm(x),
        layers.instance_norm(x),
        layers.group_norm(x[:2] + tf.zeros([2, 4, 4, 4]), 2),
        layers.unit_norm(x, 3),
        layers.gdn(tf.abs(x)),
    ],
    pools=lambda x: [
        layers.max_pool2d(x, 2),
        layers.avg_pool2d(x, 3, 1, "SAME"),
        layers.maxout(x, 2),
        layers.softmax(x),
        layers.spatial_softmax(x),
        layers.dropout(x, 0.6, seed=1),
        layers.dropout(x, is_training=False),
        layers.one_hot_encoding([1, 0], 3),
        layers.scale_gradient(x, 0.25),
    ],
    initializers=lambda x: [
        tf.get_variable(f"v{n}", [3, 3, 2, 5], initializer=initializer)
        for n, initializer in enumerate(
            [
                layers.xavier_initializer(),
                layers.xavier_initializer(False),
                layers.variance_scaling_initializer(),
                layers.variance_scaling_initializer(1.0, "FAN_OUT", True),
            ]
        )
    ],
    recomputed=lambda x: layers.recompute_grad(tf.tanh)(tf.identity(x)),
)
def layer(build):
    return build(given("x", 2, 4, 4, 4))


@cases(
    fused={},
    unfused={"fused": False, "scale": True},
    renorm={"renorm": True},
    in_place={"updates_collections": None},
    debiased={"zero_debias_moving_mean": True},
    switched={"is_training": None},
)
def batch_norm(options):
    training = tf.placeholder_with_default(True, []) if "is_training" in options else True
    outputs = [layers.batch_norm(x, 0.8, **{**options, "is_training": training})
               for x in (given("x", 3, 2, 2, 2), given("y", 4, 3))]

    def run(session):
        steps = [session.run([outputs, tf.group(tf.get_collection(tf.GraphKeys.UPDATE_OPS))])[0] for _ in range(2)]
        return steps, session.run(tf.global_variables()), [output.shape.ndims for output in outputs]

    return run


@case
def scopes_regularizers_and_losses():
    with arg_scope([slim.fully_connected], weights_regularizer=slim.l1_l2_regularizer(0.1, 0.2), activation_fn=None):
        logits = slim.fully_connected(given("x", 2, 3), 3, scope="head")
    labels = slim.one_hot_encoding([2, 0], 3)
    return [losses.softmax_cross_entropy(logits, labels, label_smoothing=0.1), losses.hinge_loss(logits, labels),
            slim.losses.mean_squared_error(logits, labels, 2.0), losses.sigmoid_cross_entropy(logits, labels),
            losses.mean_pairwise_squared_error(logits, labels), slim.losses.get_total_loss(),
            layers.apply_regularization(layers.l2_regularizer(0.5), slim.get_variables("head")),
            losses.metric_learning.triplet_semihard_loss(tf.constant([0, 1, 0, 1]), given("embedded", 4, 3))]


@case
def embeddings():
    ids = tf.constant([[1, 3, 1], [0, 2, 2]])
    return [
        layers.embed_sequence(ids, 4, 2, scope="words"),
        layers.embed_sequence(ids, unique=True, scope="words", reuse=True),
        layers.bow_encoder(ids - 1, 4, 2),
        layers.bow_encoder(ids, 4, 2, sparse_lookup=False),
    ]


@case
def residual_network():
    blocks = [resnet_v2.resnet_v2_block("block", base_depth=1, num_units=2, stride=2)]
    with slim.arg_scope(resnet_utils.resnet_arg_scope()):
        logits, ends = resnet_v2.resnet_v2(
            given("x", 2, 9, 9, 1), blocks, 3, False, include_root_block=False, scope="net"
        )
    return no_gradient([logits, sorted(ends)])


@case
def streaming_metrics():
    scores, labels = tf.constant(abs(numbers("scores", 20))), tf.constant(numbers("labels", 20) > 0)
    floats, guesses = tf.to_float(labels), tf.to_int32(scores > 0.5)
    pairs = [
        metrics.streaming_accuracy(scores > 0.5, labels),
        metrics.streaming_auc(scores, labels),
        metrics.streaming_pearson_correlation(scores, floats),
        metrics.streaming_concat(scores),
        metrics.f1_score(labels, scores),
        metrics.streaming_dynamic_auc(labels, scores),
        metrics.count(scores),
        metrics.streaming_mean_iou(guesses, tf.to_int32(labels), 2),
        metrics.cohen_kappa(tf.to_int32(labels), guesses, 2),
        slim.metrics.streaming_recall_at_k(tf.stack([scores, 1 - scores], 1), tf.to_int32(labels), 1),
    ]
    values, updates = metrics.aggregate_metrics(*pairs)
    return lambda session: [session.run(step) for step in (updates, updates, values)][-1]


@case
def training_loop_and_restoring():
    loss = tf.reduce_sum(slim.fully_connected(tf.constant(numbers("x", 2, 3)), 2, tf.tanh,
                                              weights_initializer=tf.ones_initializer()))
    step = slim.learning.create_train_op(loss, tf.train.MomentumOptimizer(0.1, 0.5), clip_gradient_norm=0.5)

    def run(session):
        with tempfile.TemporaryDirectory() as folder:
            last = slim.learning.train(step, folder, number_of_steps=3, save_summaries_secs=0)
            path = os.path.join(folder, "model.ckpt-3")
            session.graph._unsafe_unfinalize()
            slim.assign_from_checkpoint_fn(path, slim.get_variables_to_restore(exclude=["global_step"]))(session)
            return last, session.run(slim.get_model_variables()), str(framework.list_variables(path))

    return run


@case
def optimize_loss():
    loss = tf.reduce_sum(given("x", 3) ** 2)
    step = layers.optimize_loss(loss, tf.train.get_or_create_global_step(), 0.1, "Adam", clip_gradients=0.5)
    return lambda session: [session.run(step) for _ in range(3)]


@case
def framework_functions():
    x, y = given("x", 2, 3), given("y", 2, 3, 1)
    with tf.name_scope("outer"):
        scope = framework.get_name_scope()
    return [framework.with_shape([2, 3], x), framework.with_same_shape(x, y[..., 0]), framework.reduce_sum_n([x, y]),
            framework.remove_squeezable_dimensions(y, x), framework.sort(x), framework.nest.flatten({"a": x}), scope]
