"""Keeps pandas, SciPy and requests out of the imports of TensorFlow and tf-keras, until they are used."""

from __future__ import annotations

import contextlib
import functools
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
