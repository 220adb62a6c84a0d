"""Cuts what TensorFlow's and tf-keras's imports spend on other things: garbage collection, pandas, SciPy, requests."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from types import ModuleType

from graphrt._patching import hooks
from graphrt._patching.lazy import LazyModule

# Each of these imports a large library at its top, for a case that few programs meet.
_IMPORTERS = {
    "tensorflow.python.distribute.failure_handling.failure_handling_util": "requests",
    "tensorflow.python.keras.callbacks": "requests",
    "tensorflow.python.keras.engine.training_arrays_v1": "scipy.sparse",
    "tensorflow.python.keras.engine.training_v1": "scipy.sparse",
    "tensorflow_estimator.python.estimator.inputs.pandas_io": "pandas",
    "tensorflow_estimator.python.estimator.inputs.queues.feeding_functions": "pandas",
    "tf_keras.src.callbacks": "requests",
    "tf_keras.src.distribute.distributed_file_utils": "requests",
    "tf_keras.src.engine.data_adapter": "pandas",
    "tf_keras.src.engine.training_arrays_v1": "scipy.sparse",
    "tf_keras.src.engine.training_v1": "scipy.sparse",
    "tf_keras.src.preprocessing.image": "scipy.linalg scipy.ndimage",
}


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """An import makes hundreds of thousands of objects and no garbage. This is safe in anyone's process."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def keep_out() -> None:
    for module, libraries in _IMPORTERS.items():
        for library in libraries.split():
            hooks.around_import(module, functools.partial(_standing_in, library))


@contextlib.contextmanager
def _standing_in(library: str) -> Iterator[None]:
    """Meanwhile, `import library` gives a module that loads the real one when it is first used."""
    if library in sys.modules or importlib.util.find_spec(library.partition(".")[0]) is None:
        yield
        return

    def withdraw() -> None:
        if sys.modules.get(library) is stand_in:
            del sys.modules[library]

    def find(name: str) -> object:
        if name == "issparse":
            return _is_sparse
        withdraw()
        return getattr(importlib.import_module(library), name)

    stand_in: ModuleType = sys.modules.setdefault(library, LazyModule(library, find))
    try:
        yield
    finally:
        withdraw()


def _is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value)
