# ruff: noqa
# A training library walks back from the initializer whenever it makes a session.
import tensorflow as tf
from tensorflow.contrib.graph_editor import get_backward_walk_ops
c = tf.add(tf.constant(1, name="a"), tf.constant(2, name="b"), name="c")
print(sorted(op.name for op in get_backward_walk_ops(tf.group(c, name="g"), control_inputs=True)))
