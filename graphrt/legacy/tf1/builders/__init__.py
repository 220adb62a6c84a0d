"""For old code, TensorFlow 1.15's own Python builds the ops, on today's kernels.

Functions such as `einsum`, `dropout` and `moments`, and all gradients, are plain Python over single ops. Running the
real ones gives 1.15's op count (and so its seeds), op names, static shapes, dtypes and errors, for any argument and
with no list of rules. Whatever holds state (graphs, variables, control flow, layers, datasets) stays today's.
"""

from __future__ import annotations

import functools

from graphrt._patching import hooks
from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import horizon, modules, pieces, routing


def install() -> None:
    for today, old in modules.BUILDERS.items():
        hooks.after_import(f"{modules.OPS}.{today}", functools.partial(routing.route_module, old_name=old))
    hooks.after_import(f"{modules.OPS}.math_ops", routing.route_operators)
    patch("tensorflow.python.framework.ops", "get_gradient_function", wrap=routing.with_old_gradients)
    pieces.install()
    horizon.install()
