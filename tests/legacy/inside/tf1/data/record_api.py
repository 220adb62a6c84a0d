"""Run on real TensorFlow 1.15 with Keras 2.2.4: writes each public name, with its parameters, to *_api.txt."""
import importlib
import inspect
import os
import types

import keras
import tensorflow as tf

HERE = os.path.dirname(os.path.abspath(__file__))
# contrib is measured on its own; the two compat trees repeat this API and TensorFlow 2's.
ELSEWHERE = {"contrib", "compat.v1", "compat.v2"}
NOT_API = {"absolute_import", "division", "print_function", "unicode_literals"}
KERAS_MODULES = [
    "activations",
    "applications",
    "backend",
    "callbacks",
    "constraints",
    "datasets",
    "engine",
    "initializers",
    "layers",
    "losses",
    "metrics",
    "models",
    "optimizers",
    "preprocessing.image",
    "preprocessing.sequence",
    "preprocessing.text",
    "regularizers",
    "utils",
    "wrappers.scikit_learn",
]


def parameters(value):
    if not callable(value):
        return ""
    try:
        found = inspect.signature(value.__init__ if inspect.isclass(value) else value).parameters.values()
    except (TypeError, ValueError):
        return ""
    return " ".join(p.name for p in found if p.kind == p.POSITIONAL_OR_KEYWORD and p.name != "self")


def members(module):
    return [(name, getattr(module, name)) for name in dir(module) if name[0] != "_" and name not in NOT_API]


def tensorflow_names(module, prefix=""):
    for name in dir(module):
        path = prefix + name
        if name[0] == "_" or name in NOT_API or path in ELSEWHERE:
            continue
        value = getattr(module, name)
        yield path, parameters(value)
        if isinstance(value, types.ModuleType) and ("api" in value.__name__ or name in ("keras", "estimator")):
            yield from tensorflow_names(value, path + ".")


def keras_names():
    for path in KERAS_MODULES:
        for name, value in members(importlib.import_module("keras." + path)):
            origin = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
            if (origin or "").startswith("keras"):
                yield path + "." + name, parameters(value)


if __name__ == "__main__":
    for file, rows in [("tf115_api.txt", tensorflow_names(tf)), ("keras224_api.txt", keras_names())]:
        with open(os.path.join(HERE, file), "w") as out:
            out.writelines(" ".join(row).strip() + "\n" for row in sorted(rows))
    print(tf.__version__, keras.__version__)
