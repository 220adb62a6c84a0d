"""tf.keras as it was in 1.15, on the graph mode of tf-keras."""
