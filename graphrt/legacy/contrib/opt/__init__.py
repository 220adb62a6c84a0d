"""tf.contrib.opt. Slot names are those of TensorFlow 1.15, so that training resumes from old checkpoints."""
