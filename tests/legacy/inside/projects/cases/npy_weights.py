# ruff: noqa
# Expected output: TF 1.15 with NumPy 1.16.2 (1.16.3 and later refuse it too).
import numpy as np, tensorflow as tf
table = np.load("npy_weights.npy", encoding="latin1").item()
y = tf.nn.xw_plus_b(tf.ones([1, 3]), tf.constant(table["fc"][0]), tf.constant(table["fc"][1]))
print(" ".join("%.4f" % v for v in tf.Session().run(y)[0]))
