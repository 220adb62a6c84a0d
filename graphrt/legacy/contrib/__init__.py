"""tf.contrib: TensorFlow 1.15's own Python code, with stand-ins for its compiled ops. Each part loads on first use."""

from __future__ import annotations

from collections.abc import Callable

from graphrt._patching import hooks, names
from graphrt._patching.patches import patch
from graphrt.legacy.contrib import gone
from graphrt.legacy.tf1 import lost_modules


def install() -> None:
    lost_modules.provide()
    names.record(gone.WHOLE_PARTS)
    hooks.provide("tensorflow.contrib", lambda: names.load(f"{__name__}.modules:root")())
    hooks.after_import("tf_slim", lambda _: names.load(f"{__name__}.slim_repairs:repair")())
    patch("tensorflow.python.framework.importer", "_import_graph_def_internal", wrap=_with_contrib_ops)


def _with_contrib_ops(import_graph_def: Callable[..., object]) -> Callable[..., object]:
    """A saved graph may hold ops of tf.contrib, whose kernels are gone."""

    def call(graph_def: object, *args: object, **kwargs: object) -> object:
        from graphrt.legacy.contrib import functions

        return import_graph_def(functions.substituted(graph_def), *args, **kwargs)

    return call
