"""Programs that run both on TensorFlow 1.15 (Python 3.7) and under the layer."""
