"""Stand-alone Keras: the real 2.2.4, or the project's own 2.0 to 2.3, with the few repairs that today's stack needs."""

from __future__ import annotations

import importlib
import sys

from graphrt import _vendor
from graphrt._patching import hooks


def install() -> None:
    for release in _vendor.KERAS:
        _vendor.prefer(release)
    # TensorFlow imports Keras 3 by itself, if it was imported before the layer was on.
    if "keras.src" in sys.modules:
        for name in [name for name in sys.modules if name.partition(".")[0] == "keras"]:
            del sys.modules[name]
    hooks.after_import("h5py", lambda h5py: importlib.import_module(f"{__name__}.hdf5").restore(h5py))
    hooks.after_import("keras", lambda keras: importlib.import_module(f"{__name__}.files").restore(keras))
