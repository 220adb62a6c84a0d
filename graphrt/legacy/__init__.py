"""The compatibility layer: old APIs, each restored when it is first imported. Importing this patches nothing."""

from __future__ import annotations

import importlib

from graphrt import _process
from graphrt.errors import GraphrtError, InputError

TF_VERSIONS = (1, 2)
GYM_VERSIONS = ("0.15", "0.25", "0.26")
NUMPY_VERSIONS = (1, 2)

_enabled: str | None = None


def enable_legacy(tf: int = 1, gym: str = "0.15", numpy: int = 1, heal: bool = True) -> None:
    """Give this process, and the Python processes it starts, the APIs that `graphrt run` gives a script.

    Call it before importing TensorFlow or gym. It lasts until the process ends.

    tf: 1 for TensorFlow 1.15's API, 2 to leave TensorFlow alone.
    gym: "0.15" for the conventions of gym 0.9 to 0.21, or "0.25" or "0.26".
    numpy: 1 for NumPy 1's arithmetic and indexing, 2 to leave its operators alone. Old names work with both.
    heal: also speed up Session.run, and keep loops that build ops flat in time and memory, with the same numbers.
        False turns both off.
    """
    global _enabled
    if tf not in TF_VERSIONS:
        raise InputError(f"tf must be 1 (the API of 1.15) or 2 (leave TensorFlow alone), not {tf!r}.")
    if gym not in GYM_VERSIONS:
        raise InputError(f"gym must be '0.15' (for gym 0.9 to 0.21), '0.25' or '0.26', not {gym!r}.")
    if numpy not in NUMPY_VERSIONS:
        raise InputError(f"numpy must be 1 (its old arithmetic) or 2 (today's), not {numpy!r}.")
    settings = f"tf={tf}, gym={gym!r}, numpy={numpy}"
    if _enabled == settings:
        return
    if _enabled is not None:
        raise GraphrtError(
            f"The legacy layer is already on with {_enabled}, and cannot change to {settings}. "
            "Start a new process (in a notebook, restart the kernel)."
        )
    _enabled = settings

    from graphrt._patching import startup

    _process.share_pools()
    _install("tracebacks", tf, gym)
    _install("python")
    _install("libraries")
    _install("pandas")
    _install("numpy", numpy == 1)
    if tf == 1:
        _install("tf1")
        startup.make(startup.Startup(f"{__name__}.seeds:restore", after_import="tensorflow"))
        _install("contrib")
        _install("keras")
    _install("gym", gym)
    if heal:
        startup.make(startup.Startup("graphrt.speedup:speed_up", {"heal": True}, after_import="tensorflow"))
    startup.pass_to_children(startup.legacy(tf, gym, numpy, heal))


def _install(area: str, *arguments: object) -> None:
    importlib.import_module(f"{__name__}.{area}").install(*arguments)
