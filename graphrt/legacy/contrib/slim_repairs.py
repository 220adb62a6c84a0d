"""Undoes the ways in which the tf-slim package departs from old contrib."""

from __future__ import annotations

import contextlib
import importlib

import tensorflow.compat.v1 as tf
from tensorflow.python.autograph.core import config

from graphrt._patching.patches import patch


def repair() -> None:
    rules = (config.DoNotConvert("tf_slim"), *config.CONVERSION_RULES)
    patch(config, "CONVERSION_RULES", rules, why="AutoGraph takes a second for each layer; old contrib was exempt.")
    layers = importlib.import_module("tf_slim.layers.layers")
    # GDN still asks for this gradient by name, but tf-slim no longer registers it.
    with contextlib.suppress(KeyError):  # A release that registers it again.
        tf.RegisterGradient("GDNLowerBound")(layers.GDN._lower_bound_grad)
