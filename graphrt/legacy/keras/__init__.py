"""Stand-alone Keras: the real 2.2.4, or the project's own 2.0 to 2.3, with the few repairs that today's stack needs."""

from __future__ import annotations

import importlib
import re
import sys
import warnings
from types import ModuleType

from graphrt import _vendor
from graphrt._patching import hooks, names
from graphrt.legacy.keras import channels_first

_KERAS_3 = "It belongs to Keras 3, and `keras` is 2.2.4 here. Run that code in a process of its own, or with --tf 2."


def install() -> None:
    hooks.choose_spec(_vendor.chooser("keras-2.2.4", "backend/tensorflow_backend.py"), "keras")
    for package, version in (("keras_applications", "1.0.8"), ("keras_preprocessing", "1.1.2")):
        hooks.choose_spec(_vendor.chooser(f"{package}-{version}", "__init__.py"), package)
    # Python warns of `is 0` and the like whenever it compiles these packages.
    warnings.filterwarnings("ignore", category=SyntaxWarning, module=re.escape(_vendor.ROOT))
    channels_first.install()
    # TensorFlow brings Keras 3 along if it was imported before the layer was on.
    if "keras.src" in sys.modules:
        for name in [name for name in sys.modules if name.partition(".")[0] == "keras"]:
            del sys.modules[name]
    hooks.after_import("h5py", lambda h5py: importlib.import_module(f"{__name__}.hdf5").restore(h5py))
    hooks.after_import("keras", _repair)
    names.restore(names.Unsupported(f"keras.{name}", _KERAS_3, module=True) for name in ("ops", "src"))


def _repair(keras: ModuleType) -> None:
    # Otherwise it is a file of the user's with that name, or it runs on Theano.
    if "keras.backend.tensorflow_backend" in sys.modules:
        for part in ("files", "neighbours", "training"):
            importlib.import_module(f"{__name__}.{part}").restore(keras)
