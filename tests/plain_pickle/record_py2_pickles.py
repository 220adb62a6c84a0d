"""Writes data/python2-*.pickle and data/python2.npy, with Python 2.7 and NumPy 1.16."""

import collections
import os
import pickle

import numpy as np

DATA = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data")
WEIGHTS = collections.OrderedDict([("w", np.arange(6, dtype="float32").reshape(2, 3).T), ("step", np.int64(200))])

for protocol in (0, 2):
    with open(os.path.join(DATA, "python2-" + str(protocol) + ".pickle"), "wb") as file:
        pickle.dump(WEIGHTS, file, protocol)
np.save(os.path.join(DATA, "python2.npy"), dict(WEIGHTS))
