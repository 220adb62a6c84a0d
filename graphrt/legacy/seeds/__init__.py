"""Gives random ops the seeds that TensorFlow 1.15 gave them.

An op without a seed of its own took the number of ops in its graph. Today's functions build other ops, so the
ledger keeps the count that 1.15 would have reached, and the rules tell it where the two part.
"""

from __future__ import annotations

import functools
import importlib
import warnings

from graphrt._patching import hooks

# Each part waits for the module that it patches, so that a program loads only what it uses of TensorFlow.
_PARTS = {
    "rules": "tensorflow.python.framework.ops",
    "loops": "tensorflow.python.ops.control_flow_ops",
    "gradients": "tensorflow.python.ops.gradients_impl",
    "layer_rules": "tf_keras",
    "numpy_seeds": "tf_keras",
}


def restore() -> None:
    """Call once TensorFlow shows its 1.15 API."""
    _call("ledger", "derive_seeds_from_count")
    for part, module in _PARTS.items():
        hooks.after_import(module, functools.partial(_call, part, "apply"))


def _call(part: str, function: str, _module: object = None) -> None:
    try:
        getattr(importlib.import_module(f"{__name__}.{part}"), function)()
    except (AttributeError, ImportError, KeyError) as error:
        warnings.warn(f"graphrt's seed rules do not fit this version of TensorFlow ({error!r}). Seeded runs will "
                      "repeat each other, but not TensorFlow 1.15's numbers.", stacklevel=2)
