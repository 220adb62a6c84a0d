"""Keras's models as YAML. It has the two functions of the yaml module that Keras calls."""

from __future__ import annotations

import yaml


class _TupleLoader(yaml.SafeLoader):
    """Old files tag their shapes as tuples. No other Python tag is let through, since those run code."""


_TupleLoader.add_constructor(
    "tag:yaml.org,2002:python/tuple", lambda loader, node: tuple(loader.construct_sequence(node, deep=True))
)
dump = yaml.dump


def load(text: str, Loader: object = None) -> object:
    return yaml.load(text, _TupleLoader)
