"""Model files."""

from __future__ import annotations

import sys
from typing import Any

from graphrt.legacy.tf1.keras.old_bytecode import also_old_functions


def restore(keras: Any) -> None:
    if "keras.backend.tensorflow_backend" in sys.modules:
        keras.layers.core.func_load = also_old_functions(keras.layers.core.func_load)
