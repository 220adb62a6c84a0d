"""Keras's model files: old bytecode in Lambda layers, and YAML."""

from __future__ import annotations

import sys
from types import ModuleType, SimpleNamespace

import yaml

from graphrt._patching.patches import patch, patch_everywhere
from graphrt.legacy.saved import lambdas


class _TupleLoader(yaml.SafeLoader):
    """Old files tag their shapes as tuples. No other Python tag is let through, since those run code."""


_TupleLoader.add_constructor(
    "tag:yaml.org,2002:python/tuple", lambda loader, node: tuple(loader.construct_sequence(node, deep=True))
)


def read_yaml(text: str, Loader: object = None) -> object:
    return yaml.load(text, _TupleLoader)


def restore(keras: ModuleType) -> None:
    patch_everywhere(
        keras.utils.generic_utils.func_load, lambdas.also_old_functions, within="keras",
        why="A Lambda layer may hold the bytecode of an older Python.",
    )
    patch(
        sys.modules[keras.models.model_from_yaml.__module__], "yaml", SimpleNamespace(load=read_yaml, dump=yaml.dump),
        why="PyYAML now wants to be told which tags to accept.",
    )
