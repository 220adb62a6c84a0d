"""tf.contrib of TensorFlow 1.15. Each name loads its implementation when it is first used."""

from __future__ import annotations

import importlib

from graphrt._patching import hooks, names
from graphrt.legacy.contrib import modules, table


def install() -> None:
    modules.provide_all()
    names.restore(table.rows())
    hooks.after_import("tf_slim", lambda _: importlib.import_module(f"{__name__}.slim_repairs").repair())
