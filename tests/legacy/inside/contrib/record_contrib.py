"""Run this with real TensorFlow 1.15. It records the cases' answers, contrib's public names and two pickles."""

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


if __name__ == "__main__":
    assert tf.__version__.startswith("1.15") and "graphrt" not in sys.modules
    write("names.json", {area: names for area, names in public_names().items() if names})
    write_pickles()
    write("answers.json", {name: observe(name) for name in CASES})
