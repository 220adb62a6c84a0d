"""Makes the `tensorflow` module show the 1.15 API, in every import spelling.

The module object stays the same. Names on which the two versions disagree leave its dict and are answered by
`__getattr__`, which gives TensorFlow 2's to the libraries that were written for it.
"""

from __future__ import annotations

import collections
import functools
import importlib
import inspect
import sys
import warnings
from collections.abc import Iterable
from types import FrameType, ModuleType
from typing import Any

from tensorflow.python.platform import tf_logging
from tensorflow.python.util import deprecation, lazy_loader, module_wrapper

from graphrt._patching import hooks, names
from graphrt._patching.patches import Wrap, patch
from graphrt._tf.legacy_layers import repair_slim

VERSION = "1.15.5"

_WRITTEN_FOR_TF2 = frozenset({
    "graphrt", "tensorflow", "tf_keras", "tensorboard", "tensorflow_estimator", "tensorflow_datasets",
    "tensorflow_text", "tensorflow_io", "tf2onnx", "transformers", "ai_edge_litert",
})
_LAZY_PACKAGES = ("contrib", "estimator", "examples")
# Packages with code of their own at the import path of an API module.
_REAL_PACKAGES = ("lite", "distribute")


def turn_back(tensorflow: ModuleType) -> ModuleType:
    """Returns the module that holds the old API, tf.compat.v1."""
    v1 = importlib.import_module("tensorflow._api.v2.compat.v1")
    _silence_deprecations()
    v1.disable_v2_behavior()
    repair_slim()
    _attach_keras(v1)
    _set_version(v1)
    _join_compat_copies(tensorflow, v1)
    for prefix in ("tensorflow", "tensorflow.compat.v1"):
        register_submodules(v1, prefix)
    _show_by_caller(tensorflow, v1)
    return v1


def patch_api(path: str, wrap: Wrap, *, why: str = "") -> None:
    """Wrap a function such as "math.top_k" under each name that the 1.15 API has for it. TensorFlow keeps its own."""
    today = names.load(f"tensorflow.compat.v1:{path}")
    wrap_once = functools.cache(wrap)
    for module, name in _spellings().get(inspect.unwrap(today), ()):
        patch(module, name, wrap=lambda _: wrap_once(today), why=why or (wrap.__doc__ or "").partition("\n")[0])
        # Pickle looks a function up by these.
        vars(module)[name].__module__, vars(module)[name].__qualname__ = module.__name__, name


@functools.cache
def _spellings() -> dict[object, list[tuple[ModuleType, str]]]:
    """By the innermost function, since TensorFlow decorates some spellings and not others."""
    found = collections.defaultdict(list)
    for path, module in list(sys.modules.items()):
        if path.startswith("tensorflow.compat.v1") and "api." in module.__name__:
            for name, value in vars(module).items():
                if inspect.isfunction(value):
                    found[inspect.unwrap(value)].append((module, name))
    return found


def add_names(rows: Iterable[names.Row]) -> None:
    """names.restore for TensorFlow's modules, whose wrappers pass a missing name on to the module inside."""
    by_parent = collections.defaultdict(list)
    for row in rows:
        parent = row.old.rpartition(".")[0]
        by_parent["tensorflow.compat.v1" if parent == "tensorflow" else parent].append(row)
        if isinstance(row, names.Moved) and ":" not in row.new:
            hooks.provide(row.old, row.resolve)
    for parent, children in by_parent.items():
        hooks.after_import(parent, functools.partial(_attach, rows=children))


def _attach(module: ModuleType, rows: list[names.Row]) -> None:
    names.attach(vars(module).get("_tfmw_wrapped_module", module), rows)


def _silence_deprecations() -> None:
    """The old API is what was asked for, so advice to leave it is noise."""
    deprecation._PRINT_DEPRECATION_WARNINGS = False
    module_wrapper._PER_MODULE_WARNING_LIMIT = 0
    warnings.filterwarnings("ignore", r"`[\w.]+`.* (is deprecated and )?will be removed (in a future version|after)")
    tf_logging.get_logger().addFilter(lambda record: "This class is equivalent as" not in str(record.msg))
    warnings.filterwarnings("ignore", "You are saving your model as an HDF5 file|The `lr` argument is deprecated")


def _attach_keras(v1: Any) -> None:
    """Replaces the lazy loaders, which hold Keras 3 if TensorFlow was imported before the layer was on."""
    v1.keras = importlib.import_module("tf_keras.api._v1.keras")
    v1.layers = importlib.import_module("tf_keras.api._v1.keras.__internal__.legacy.layers")
    v1.nn.rnn_cell = importlib.import_module("tf_keras.api._v1.keras.__internal__.legacy.rnn_cell")


def _set_version(v1: Any) -> None:
    v1.__version__ = v1.VERSION = v1.version.VERSION = VERSION
    v1.keras.__version__ = "2.2.4-tf"


def _join_compat_copies(tensorflow: Any, v1: Any) -> None:
    """TensorFlow runs compat/v1/__init__.py once for each path to it; a name added to one copy must be in all."""
    v2 = importlib.import_module("tensorflow.compat.v2")
    for compat in (tensorflow.compat, v1.compat):
        compat.v1, compat.v2 = v1, v2
    sys.modules["tensorflow.compat"] = v1.compat
    sys.modules["tensorflow.compat.v1"] = v1


def register_submodules(module: ModuleType, prefix: str) -> None:
    for name, child in list(vars(module).items()):
        if name.startswith("_") or not isinstance(child, ModuleType):
            continue
        path = f"{prefix}.{name}"
        if prefix == "tensorflow" and name in _REAL_PACKAGES:
            vars(importlib.import_module(path))["__getattr__"] = child.__getattribute__
            continue
        sys.modules[path] = child
        if name != "compat" and "api." in vars(child).get("__name__", ""):
            register_submodules(child, path)


def _wants_tf2(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module.partition(".")[0] in _WRITTEN_FOR_TF2 and not module.startswith("graphrt.legacy.")


def _show_by_caller(tensorflow: ModuleType, v1: ModuleType) -> None:
    shown = vars(tensorflow)
    v2_names = {name: shown.pop(name) for name in list(shown) if name[0] != "_" or name == "__version__"}
    del shown["__all__"]
    # TensorFlow's own loaders would write what they load back into the module's dict.
    v2_names["keras"] = lazy_loader.KerasLazyLoader(v2_names)
    for name in ("initializers", "losses", "metrics", "optimizers"):
        v2_names[name] = lazy_loader.KerasLazyLoader(v2_names, submodule=name, name=name)
    # Scripts look for TensorFlow's folder in __path__[0], where Keras's has been put.
    home = tensorflow.__spec__.submodule_search_locations[0]  # type: ignore[union-attr, index]
    tensorflow.__path__ = [home, *(folder for folder in tensorflow.__path__ if folder and folder != home)]

    def __getattr__(name: str) -> Any:
        if name in v2_names and _wants_tf2(sys._getframe(1)):
            return v2_names[name]
        try:
            return getattr(v1, name)
        except AttributeError:
            if name in v2_names:
                return v2_names[name]
            if name in ("python", "core"):
                return sys.modules[f"tensorflow.{name}"]
            raise

    def v1_getattr(name: str) -> Any:
        if name in _LAZY_PACKAGES:
            return importlib.import_module(f"tensorflow.{name}")
        raise AttributeError(f"module 'tensorflow' has no attribute {name!r}")

    shown["__getattr__"] = __getattr__
    shown["__dir__"] = lambda: sorted({*shown, *dir(v1)})
    vars(v1._tfmw_wrapped_module)["__getattr__"] = v1_getattr
