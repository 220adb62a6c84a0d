"""tf.keras as it was in 1.15, and stand-alone Keras 2.2.4, both on the graph mode of tf-keras."""
