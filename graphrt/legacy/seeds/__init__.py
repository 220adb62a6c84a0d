"""Gives random ops the seeds that TensorFlow 1.15 gave them.

An op without a seed of its own took the number of ops in its graph. 1.15's own functions build most ops
(tf1/builders), so the number is the same. For the classes that stay today's, the ledger keeps the count that 1.15
would have reached, and rules tell it where the two part.
"""

from __future__ import annotations

import functools
import importlib

from graphrt._patching import hooks
from graphrt._tf.support import private_api

# Each part waits for the module that it patches, so that a program loads only what it uses of TensorFlow.
_PARTS = {
    "audit": "tensorflow.python.framework.ops",
    "rules": "tensorflow.python.framework.ops",
    "loops": "tensorflow.python.ops.control_flow_ops",
    "shuffling": "tensorflow.python.data.ops.dataset_ops",
    "layer_rules": "tf_keras",
    "numpy_seeds": "tf_keras",
}


def restore() -> None:
    """Call once TensorFlow shows its 1.15 API."""
    for part, module in _PARTS.items():
        hooks.after_import(module, functools.partial(_apply, part))


@private_api("TensorFlow 1.15's seeds")
def _apply(part: str, _module: object) -> None:
    importlib.import_module(f"{__name__}.{part}").apply()
