"""tf.contrib.learn: data sets, text preprocessing and run settings."""
