"""Run on real TensorFlow 1.15 with Keras 2.2.4: writes the results of the probes to probes.json."""
import functools
import json
import os
import runpy

import keras
import numpy as np
import tensorflow as tf

HERE = os.path.dirname(os.path.abspath(__file__))


def all_probes():
    found = {probe.__name__: probe for probe in runpy.run_path(os.path.join(HERE, "tf_probes.py"))["PROBES"]}
    listed = runpy.run_path(os.path.join(HERE, "keras_probes.py"))
    for name, package, probes in [
        ("tf.keras", tf.keras, listed["BOTH"]),
        ("keras", keras, listed["BOTH"] + listed["STANDALONE"]),
    ]:
        found.update({name + "." + probe.__name__: functools.partial(probe, package) for probe in probes})
    return found


def result_of(probe):
    keras.backend.clear_session()
    tf.keras.backend.clear_session()
    return json.loads(json.dumps(probe(), default=lambda value: np.asarray(value).tolist()))


if __name__ == "__main__":
    lines = ["{}: {}".format(json.dumps(name), json.dumps(result_of(probe))) for name, probe in all_probes().items()]
    with open(os.path.join(HERE, "probes.json"), "w") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")
