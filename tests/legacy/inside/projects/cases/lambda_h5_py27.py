# ruff: noqa
# Expected output: TF 1.15 on Python 2.7, which wrote the file.
from __future__ import print_function
import numpy as np
from keras.models import load_model
model = load_model("lambda_h5_py27.h5")
print(" ".join("%.4f" % v for v in model.predict(np.array([[1.0, 2, 3, 4]]))[0]))
