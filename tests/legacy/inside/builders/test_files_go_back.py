"""1.15 refuses a graph that has an op or attribute outside its own definitions, which the package holds."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from graphrt._tf import old_graph_defs


def unknown_to_tf115(graph_def):
    functions = {function.signature.name for function in graph_def.library.function}
    nodes = [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]
    old, found = old_graph_defs.old_ops(), set()
    for node in nodes:
        if node.op not in old:
            found |= {node.op} - functions
            continue
        known = {attribute.name for attribute in old[node.op].attr}
        found |= {f"{node.op}.{name}" for name in node.attr if name not in known and name[0] != "_"}
        found |= {"experimental_type"} if node.HasField("experimental_type") else set()
    return found


def test_checkpoint_saved_model_and_frozen_graph(tmp_path):
    with tf.Graph().as_default() as graph, tf.Session() as session:
        tf.set_random_seed(1)
        data = tf.data.Dataset.from_tensor_slices(np.ones((4, 4, 4, 1), np.float32)).shuffle(4).repeat()
        x = tf.placeholder_with_default(data.map(tf.tanh, 2).batch(2).prefetch(1).make_one_shot_iterator().get_next(),
                                        [None, 4, 4, 1])
        tf.parse_example(tf.placeholder(tf.string, [None]), {"a": tf.FixedLenFeature([], tf.float32)})
        y = tf.layers.batch_normalization(tf.layers.max_pooling2d(tf.layers.conv2d(x, 2, 2), 2, 1), training=True)
        y = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(3), y[:, 0], dtype=tf.float32)[0]
        y = tf.keras.layers.Dense(2)(tf.einsum("bij,bik->bjk", y, y))
        tf.train.AdamOptimizer().minimize(tf.reduce_mean(y))
        session.run(tf.global_variables_initializer())
        expected = session.run(y, {x: np.ones((1, 4, 4, 1))})
        tf.train.Saver().save(session, str(tmp_path / "model"))
        tf.saved_model.simple_save(session, str(tmp_path / "export"), {"x": x}, {"y": y})
        frozen = tf.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), [y.op.name])
        exported = saved_model_pb2.SavedModel.FromString((tmp_path / "export/saved_model.pb").read_bytes())
        written = [
            session.graph_def, frozen, tf.MetaGraphDef.FromString((tmp_path / "model.meta").read_bytes()).graph_def,
            exported.meta_graphs[0].graph_def,
        ]
    assert [unknown_to_tf115(graph_def) for graph_def in written] == [set()] * 4
    with tf.Session(graph=tf.Graph()) as session:
        tf.saved_model.load(session, ["serve"], str(tmp_path / "export"))
        np.testing.assert_allclose(session.run(y.name, {x.name: np.ones((1, 4, 4, 1))}), expected, rtol=1e-6)


def test_an_op_that_came_later_is_named():
    with tf.Graph().as_default():
        tf.raw_ops.Erfinv(x=tf.constant(0.5))
        with pytest.warns(UserWarning, match="will not load on the real TensorFlow 1.15, which lacks Erfinv"):
            tf.train.export_meta_graph()
