"""Keras's model files: old bytecode in Lambda layers, and YAML."""

from __future__ import annotations

import sys
from types import ModuleType

from graphrt._patching.patches import patch, patch_everywhere
from graphrt.legacy.saved import lambdas, portable_lambdas, yaml_models


def restore(keras: ModuleType) -> None:
    patch_everywhere(
        keras.utils.generic_utils.func_load, lambdas.also_old_functions, within="keras",
        why="A Lambda layer may hold the bytecode of an older Python.",
    )
    patch(keras.layers.core, "func_dump", wrap=portable_lambdas.for_python_37)
    patch(
        sys.modules[keras.models.model_from_yaml.__module__], "yaml", yaml_models,
        why="PyYAML now wants to be told which tags to accept.",
    )
