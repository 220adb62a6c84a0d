"""The compatibility layer: old APIs, each restored when it is first imported. Importing this patches nothing."""

from __future__ import annotations

import importlib

from graphrt.errors import GraphrtError, InputError

TF_VERSIONS = (1, 2)
GYM_VERSIONS = ("0.15", "0.25", "0.26")

_enabled: tuple[int, str] | None = None


def enable_legacy(tf: int = 1, gym: str = "0.15") -> None:
    """Give this process, and the Python processes it starts, the APIs that `graphrt run` gives a script.

    Call it before importing TensorFlow or gym. It lasts until the process ends.

    tf: 1 for TensorFlow 1.15's API, 2 to leave TensorFlow alone.
    gym: "0.15" for the conventions of gym 0.9 to 0.21, or "0.25" or "0.26".
    """
    global _enabled
    if tf not in TF_VERSIONS:
        raise InputError(f"tf must be 1 (the API of 1.15) or 2 (leave TensorFlow alone), not {tf!r}.")
    if gym not in GYM_VERSIONS:
        raise InputError(f"gym must be '0.15' (for gym 0.9 to 0.21), '0.25' or '0.26', not {gym!r}.")
    if _enabled == (tf, gym):
        return
    if _enabled is not None:
        raise GraphrtError(
            f"The legacy layer is already on with tf={_enabled[0]}, gym={_enabled[1]!r}, and cannot change to "
            f"tf={tf}, gym={gym!r}. Start a new process (in a notebook, restart the kernel)."
        )
    _enabled = (tf, gym)

    from graphrt.compat import startup

    for area in ("python", "numpy", *(("tf1", "contrib") if tf == 1 else ())):
        importlib.import_module(f"{__name__}.{area}").install()
    importlib.import_module(f"{__name__}.gym").install(gym)
    startup.pass_to_children(startup.legacy(tf, gym))
