"""TensorFlow 1.15 and Keras 2.2 on today's TensorFlow. Nothing here loads until the program imports one of them."""

from __future__ import annotations

import importlib
import os
from types import ModuleType

from graphrt._patching import hooks, names
from graphrt._tf import lean_import
from graphrt._tf.quiet import quiet_startup
from graphrt._tf.support import private_api, require_fitting_numpy
from graphrt.legacy.tf1 import tables


def install() -> None:
    # Read by TensorFlow while it is imported; Keras 3 has no graph mode.
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    lean_import.enable()
    hooks.around_import("tensorflow", quiet_startup)
    hooks.after_import("tensorflow", _turn_back)
    hooks.alias("tensorflow_core", "tensorflow")
    names.record(tables.ALL)


@private_api("TensorFlow 1.15's API")
def _turn_back(tensorflow: ModuleType) -> None:
    require_fitting_numpy()
    from graphrt.legacy.tf1 import behaviour, estimator, namespace, signatures

    v1 = namespace.turn_back(tensorflow)
    hooks.after_import("tf_keras", _turn_keras_back)
    behaviour.restore(v1)
    signatures.restore()
    estimator.provide()
    _provide_examples()
    namespace.add_names(tables.PUBLIC + tables.PRE_1_0 + tables.INTERNAL)
    # The rest of TensorFlow brings along its stale copy of Keras, which a script must never meet.
    hooks.after_import(lean_import.WHOLE, lambda _: importlib.import_module("tf_keras"))
    # Our repairs run at the end of tf-keras's import, so none of their modules may be what began it.
    hooks.after_import(f"{__name__}.keras", lambda _: importlib.import_module("tf_keras"))
    if not lean_import.is_lean():
        lean_import.load_whole()


@private_api("TensorFlow 1.15's Keras")
def _turn_keras_back(_: ModuleType) -> None:
    from graphrt._tf.legacy_layers import repair_slim
    from graphrt.legacy.tf1 import internals, namespace

    keras = namespace.attach_keras()
    repair_slim()
    internals.restore()
    names.load("graphrt.legacy.tf1.keras.repairs:restore")(keras)


def _provide_examples() -> None:
    def package(name: str) -> None:
        hooks.provide(name, lambda: ModuleType(name))

    for name in ("examples", "examples.tutorials", "examples.tutorials.mnist"):
        package(f"tensorflow.{name}")
    names.restore(tables.MODULES)
