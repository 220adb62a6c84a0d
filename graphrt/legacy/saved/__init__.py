"""What old programs saved: pickled functions and agents, Lambda layers, and NumPy files that hold objects."""

from __future__ import annotations

from graphrt._patching import hooks, names, overlay


def install() -> None:
    hooks.after_import("cloudpickle", lambda module: names.load(f"{__name__}.pickles:teach_cloudpickle")(module))
    hooks.after_import("dill", lambda module: names.load(f"{__name__}.pickles:teach_dill")(module))
    overlay.restore([names.Moved("numpy.load", f"{__name__}.arrays:load")])
    hooks.after_import("numpy.random", lambda module: names.load(f"{__name__}.arrays:add_old_constructor")(module))
