"""tf.contrib.seq2seq (a loop in the graph) and tf.contrib.legacy_seq2seq (unrolled, on lists of steps)."""
