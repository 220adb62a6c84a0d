"""TensorFlow 1.15 and Keras 2.2 on today's TensorFlow. Nothing here loads until the program imports one of them."""

from __future__ import annotations

import os
from types import ModuleType

from graphrt._patching import hooks, names
from graphrt._tf.quiet import quiet_startup
from graphrt._tf.support import private_api, require_fitting_numpy
from graphrt.legacy import seeds
from graphrt.legacy.tf1 import tables


def install() -> None:
    # Read by TensorFlow while it is imported; Keras 3 has no graph mode.
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    hooks.around_import("tensorflow", quiet_startup)
    hooks.after_import("tensorflow", _turn_back)
    hooks.alias("tensorflow_core", "tensorflow")
    names.record(tables.ALL)


@private_api("TensorFlow 1.15's API")
def _turn_back(tensorflow: ModuleType) -> None:
    require_fitting_numpy()
    from graphrt.legacy.tf1 import behaviour, estimator, internals, namespace, signatures
    from graphrt.legacy.tf1.keras import repairs

    v1 = namespace.turn_back(tensorflow)
    behaviour.restore(v1)
    signatures.restore()
    internals.restore()
    repairs.restore(v1.keras)
    seeds.restore()
    estimator.provide()
    _provide_examples()
    namespace.add_names(tables.PUBLIC + tables.PRE_1_0 + tables.INTERNAL)


def _provide_examples() -> None:
    def package(name: str) -> None:
        hooks.provide(name, lambda: ModuleType(name))

    for name in ("examples", "examples.tutorials", "examples.tutorials.mnist"):
        package(f"tensorflow.{name}")
    names.restore(tables.MODULES)
