# ruff: noqa
# Gradient checkpointing: copy a stretch of the forward pass behind a stop_gradient and differentiate the copy.
import numpy as np, tensorflow as tf
import tensorflow.contrib.graph_editor as ge
x = tf.constant([[0.1, 0.2]])
w = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
kept = tf.tanh(tf.matmul(x, w))
loss = tf.reduce_sum(tf.square(tf.sin(kept)))
between = [op for op in ge.get_backward_walk_ops([loss.op], stop_at_ts=[kept]) if op in ge.get_forward_walk_ops([kept.op], inclusive=False)]
cut = tf.stop_gradient(kept)
_, info = ge.copy_with_input_replacements(ge.sgv(between), {})
ge.reroute_ts([cut], [kept], can_modify=[info.transformed(op) for op in between])
grad = tf.gradients(kept, w, tf.gradients(info.transformed(loss), cut))[0]
with tf.Session() as sess:
    sess.run(w.initializer)
    print(np.round(sess.run(grad).astype(float), 4).tolist())
