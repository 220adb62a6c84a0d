"""TensorFlow 1.15 and Keras 2.2 on today's TensorFlow. Nothing here loads until the program imports one of them."""

from __future__ import annotations

import os
from types import ModuleType

from graphrt.compat import hooks


def install() -> None:
    # Read by TensorFlow while it is imported; Keras 3 has no graph mode.
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    hooks.after_import("tensorflow", _turn_back)
    hooks.alias("tensorflow_core", "tensorflow")


def _turn_back(tensorflow: ModuleType) -> None:
    from graphrt.compat.tf1 import namespace

    namespace.turn_back(tensorflow)
