"""tf.contrib.rnn: the cells and wrappers that never moved to tf.nn.rnn_cell."""
