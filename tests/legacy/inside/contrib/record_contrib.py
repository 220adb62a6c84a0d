"""With real TensorFlow 1.15, records the cases' answers, contrib's public names, two pickles and a graph."""

import __future__

import importlib
import json
import os
import pickle
import sys
import types

import tensorflow as tf
from contrib_cases import CASES, observe

DATA = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data")


def write(name, entries):
    lines = [json.dumps(key) + ":" + json.dumps(value, separators=(",", ":")) for key, value in entries.items()]
    with open(os.path.join(DATA, name), "w") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")


def is_own(value):
    """Some modules show everything that they import, which is no part of their API."""
    if isinstance(value, types.ModuleType):
        return value.__name__.startswith("tensorflow.contrib") and not value.__name__.endswith(".python")
    home = str(getattr(value, "__module__", "tensorflow"))
    return not isinstance(value, __future__._Feature) and home.startswith("tensorflow")


def public_names():
    contrib = importlib.import_module("tensorflow.contrib")
    modules = {name: getattr(contrib, name) for name in dir(contrib) if name[0] != "_"}
    return {area: " ".join(name for name in dir(module) if name[0] != "_" and is_own(getattr(module, name)))
            for area, module in modules.items()}


def write_pickles():
    processor = tf.contrib.learn.preprocessing.VocabularyProcessor(4).fit(["the cat in the hat"])
    processor.save(os.path.join(DATA, "vocabulary.pickle"))
    with open(os.path.join(DATA, "hparams.pickle"), "wb") as file:
        pickle.dump(tf.contrib.training.HParams(rate=0.1, sizes=[1]), file)


def write_graph():
    """Each of these ops of contrib's own, beside a constant that holds its result."""
    from tensorflow.contrib.image.ops.gen_image_ops import image_projective_transform

    with tf.Graph().as_default() as graph, tf.Session() as session:
        ids, image = tf.reshape(tf.range(6), [3, 1, 2]), tf.reshape(tf.range(12.0), [1, 3, 4, 1])
        results = {
            "beams": tf.contrib.seq2seq.gather_tree(ids, [[[0, 0]], [[1, 0]], [[1, 0]]], [3], 9),
            "resampled": tf.contrib.resampler.resampler(image, [[[0.5, 1.25], [3.5, 0.0]]]),
            "moved": image_projective_transform(image, [[1.0, 0, 0.5, 0, 1, 1, 0, 0]], "BILINEAR"),
        }
        for name, tensor in results.items():
            tf.constant(session.run(tf.identity(tensor, name)), name=name + "_by_tf115")
    with open(os.path.join(DATA, "contrib_ops.pb"), "wb") as file:
        file.write(graph.as_graph_def().SerializeToString(deterministic=True))


if __name__ == "__main__":
    assert tf.__version__.startswith("1.15") and "graphrt" not in sys.modules
    write("names.json", {area: names for area, names in public_names().items() if names})
    write_pickles()
    write_graph()
    write("answers.json", {name: observe(name) for name in CASES})
