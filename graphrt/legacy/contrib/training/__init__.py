"""The parts of tf.contrib.training that tf-slim did not take over."""
