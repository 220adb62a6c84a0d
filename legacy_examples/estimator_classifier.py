"""A custom Estimator that tells the inside of a circle from the outside, exported as a SavedModel."""
from __future__ import print_function

import tempfile

import numpy as np
import tensorflow as tf

tf.flags.DEFINE_integer("steps", 300, "Training steps.")
Modes = tf.estimator.ModeKeys


def circle(count, **options):
    points = np.random.uniform(-1, 1, (count, 2)).astype(np.float32)
    inside = (np.square(points).sum(1) < 0.6).astype(np.int32)
    return tf.estimator.inputs.numpy_input_fn({"point": points}, inside, shuffle=False, **options)


def model_fn(features, labels, mode, params):
    net = tf.feature_column.input_layer(features, params["columns"])
    logits = tf.layers.dense(tf.layers.dense(net, 32, tf.nn.relu), 2)
    classes = tf.argmax(logits, 1)
    if mode == Modes.PREDICT:
        return tf.estimator.EstimatorSpec(mode, predictions={"inside": classes})
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    train = tf.train.AdamOptimizer(0.02).minimize(loss, tf.train.get_global_step())
    metrics = {"accuracy": tf.metrics.accuracy(labels, classes)}
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train, eval_metric_ops=metrics)


def main(_):
    np.random.seed(0)
    folder = tempfile.mkdtemp()
    config = tf.estimator.RunConfig(model_dir=folder, tf_random_seed=0)
    columns = [tf.feature_column.numeric_column("point", shape=[2])]
    estimator = tf.estimator.Estimator(model_fn, config=config, params={"columns": columns})
    estimator.train(circle(1000, num_epochs=None), steps=tf.flags.FLAGS.steps)
    accuracy = estimator.evaluate(circle(500))["accuracy"]

    served = {"point": tf.placeholder(tf.float32, [None, 2])}
    export = estimator.export_savedmodel(folder, tf.estimator.export.build_raw_serving_input_receiver_fn(served))
    with tf.Session(graph=tf.Graph()) as sess:
        signature = tf.saved_model.loader.load(sess, ["serve"], export).signature_def["serving_default"]
        answers = sess.run(signature.outputs["inside"].name, {signature.inputs["point"].name: [[0, 0], [1, 1]]})
    tf.gfile.DeleteRecursively(folder)
    print("centre and corner:", answers)
    print("accuracy: %.2f" % accuracy)


if __name__ == "__main__":
    tf.app.run()
