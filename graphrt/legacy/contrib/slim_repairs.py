"""Undoes the ways in which tf-slim departs from old contrib."""

from __future__ import annotations

import contextlib
import importlib

import tensorflow.compat.v1 as tf


def repair() -> None:
    importlib.import_module("graphrt.legacy.contrib.tensors")  # Exempts tf-slim's layers from AutoGraph.
    layers = importlib.import_module("tf_slim.layers.layers")
    # GDN still asks for this gradient by name, but tf-slim no longer registers it.
    with contextlib.suppress(KeyError):  # A release that registers it again.
        tf.RegisterGradient("GDNLowerBound")(layers.GDN._lower_bound_grad)
