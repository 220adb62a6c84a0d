"""The distributions that contrib added to those in tf.distributions."""
