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

from tensorflow.python.platform import tf_logging
from tensorflow.python.util import lazy_loader

from graphrt._patching import hooks, lazy, names
from graphrt._patching.callers import IS_OLD
from graphrt._patching.missing import UnsupportedError
from graphrt._patching.patches import Wrap, patch, reason
from graphrt._tf import lean_import

VERSION = "1.15.5"

_V1 = "tensorflow._api.v2.compat.v1"
_KERAS = "tf_keras.api._v1.keras"
_FROM_KERAS = {
    "keras": _KERAS,
    "layers": f"{_KERAS}.__internal__.legacy.layers",
    "nn.rnn_cell": f"{_KERAS}.__internal__.legacy.rnn_cell",
}
_LAZY_PACKAGES = ("contrib", "estimator", "examples")
# Packages with code of their own at the import path of an API module.
_REAL_PACKAGES = ("lite", "distribute")


def turn_back(tensorflow: ModuleType) -> ModuleType:
    """Returns the module that holds the old API, tf.compat.v1."""
    v1 = importlib.import_module(_V1)
    _silence_deprecations()
    v1.disable_v2_behavior()
    for owner, name in ((v1, "__version__"), (v1, "VERSION"), (v1.version, "VERSION")):
        patch(owner, name, VERSION, why="Programs choose their code by the version.")
    _offer_keras()
    _join_compat_copies(tensorflow, v1)
    _offer_submodules(v1)
    _show_by_caller(tensorflow, v1)
    return v1


def attach_keras() -> ModuleType:
    """Call once tf-keras is imported. Returns tf.keras."""
    for path, source in _FROM_KERAS.items():
        module = importlib.import_module(source)
        parent, _, name = f"{_V1}.{path}".rpartition(".")
        patch(parent, name, module, why="Keras 3 has no graph mode.")
        for prefix in ("tensorflow", "tensorflow.compat.v1"):
            sys.modules[f"{prefix}.{path}"] = module
            register_submodules(module, f"{prefix}.{path}")
    patch(_KERAS, "__version__", "2.2.4-tf", why="Programs choose their code by the version.")
    return sys.modules[_KERAS]


def patch_api(path: str, wrap: Wrap, *, why: str = "") -> None:
    """Wrap a function such as "math.top_k" under each name that the 1.15 API has for it. TensorFlow keeps its own.

    For a class, it is the `__init__` that is wrapped. Either waits until the module that defines it is loaded.
    """
    why = why or reason(wrap)

    def apply(_: object = None) -> None:
        today = names.load(f"{_V1}:{path}")
        if inspect.isclass(today):
            patch(today, "__init__", wrap=wrap, why=why)
            return
        wrap_once = functools.cache(wrap)
        marks = vars(inspect.unwrap(today))
        exported = [*marks.get("_tf_api_names_v1", ()), *marks.get("_keras_api_names_v1", ())]
        for spelling in dict.fromkeys([*exported, path]):
            parent, _, name = f"{_V1}.{spelling}".rpartition(".")
            module = functools.reduce(getattr, parent.split(".")[5:], sys.modules[_V1])
            patch(module, name, wrap=lambda _: wrap_once(today), why=why)
            # Pickle looks a function up by these.
            vars(module)[name].__module__, vars(module)[name].__qualname__ = module.__name__, name

    parent, _, name = f"{_V1}.{path}".rpartition(".")
    if path.startswith(tuple(f"{root}." for root in _FROM_KERAS)):
        hooks.after_import("tf_keras", apply)
    elif source := lean_import.origin(importlib.import_module(parent), name):
        hooks.after_import(lean_import.loaded_with(source), apply)
    else:
        apply()


def add_names(rows: Iterable[names.Row]) -> None:
    """names.restore for TensorFlow's modules, whose wrappers pass a missing name on to the module inside."""
    by_parent = collections.defaultdict(list)
    for row in rows:
        parent = row.old.rpartition(".")[0]
        by_parent[_home(parent)].append(row)
        if parent.startswith(tuple(f"tensorflow.{name}." for name in _REAL_PACKAGES)):
            by_parent[parent].append(row)
        if isinstance(row, names.Moved) and ":" not in row.new:
            hooks.provide(row.old, row.resolve)
    for parent, children in by_parent.items():
        hooks.after_import(parent, functools.partial(_attach, rows=children))


def register_submodules(module: ModuleType, prefix: str) -> None:
    """Makes the loaded API modules under `module` importable under `prefix`."""
    for name, child in list(vars(module).items()):
        if not name.startswith("_") and isinstance(child, ModuleType):
            sys.modules[f"{prefix}.{name}"] = child
            if "api." in vars(child).get("__name__", ""):
                register_submodules(child, f"{prefix}.{name}")


def _home(module: str) -> str:
    """The name under which a module of the old API is first imported."""
    path = module.removeprefix("tensorflow.compat.v1").removeprefix("tensorflow")
    for root, source in _FROM_KERAS.items():
        if f"{path}.".startswith(f".{root}."):
            return source + path.removeprefix(f".{root}")
    first = f"{path}.".split(".")[1]
    return _V1 + path if not first or first in _submodules(sys.modules[_V1]) else module


def _inner(module: ModuleType) -> ModuleType:
    return vars(module).get("_tfmw_wrapped_module", module)


def _attach(module: ModuleType, rows: list[names.Row]) -> None:
    names.attach(_inner(module), [row for row in rows if not lean_import.origin(module, row.old.rpartition(".")[2])])


def _silence_deprecations() -> None:
    why = "The old API is what was asked for, so advice to leave it is noise."
    patch("tensorflow.python.util.deprecation", "_PRINT_DEPRECATION_WARNINGS", False, why=why)
    patch("tensorflow.python.util.module_wrapper", "_PER_MODULE_WARNING_LIMIT", 0, why=why)
    warnings.filterwarnings("ignore", r"`[\w.]+`.* (is deprecated and )?will be removed (in a future version|after)")
    tf_logging.get_logger().addFilter(lambda record: "This class is equivalent as" not in str(record.msg))
    warnings.filterwarnings("ignore", "You are saving your model as an HDF5 file|The `lr` argument is deprecated")


def _part_of_keras(source: str) -> ModuleType:
    # A thread that began with Keras would hold its import lock, which one that loads the whole is going to need.
    lean_import.load_whole()
    return importlib.import_module(source)


def _offer_keras() -> None:
    """TensorFlow's own loaders would give stand-ins, and Keras 3 if they were used before the layer was on."""
    for path, source in _FROM_KERAS.items():
        parent, _, name = f"{_V1}.{path}".rpartition(".")
        module, load = sys.modules[parent], functools.partial(_part_of_keras, source)
        delattr(module, name)
        lazy.add(_inner(module), {name: load}, listed=True)
        for prefix in ("tensorflow", "tensorflow.compat.v1"):
            hooks.provide(f"{prefix}.{path}", load)


def _join_compat_copies(tensorflow: ModuleType, v1: ModuleType) -> None:
    why = "TensorFlow runs compat/v1/__init__.py once for each path to it; a name added to one copy must be in all."
    v2 = importlib.import_module("tensorflow.compat.v2")
    for compat in (tensorflow.compat, v1.compat):
        patch(compat, "v1", v1, why=why)
        patch(compat, "v2", v2, why=why)
    sys.modules["tensorflow.compat"] = v1.compat
    sys.modules["tensorflow.compat.v1"] = v1


@functools.cache
def _submodules(v1: ModuleType) -> frozenset[str]:
    loaded = {name for name, value in vars(v1).items() if isinstance(value, ModuleType)}
    waiting = {name for name in dir(v1) if lean_import.origin(v1, name) == _V1}
    return frozenset(name for name in loaded | waiting if not name.startswith("_"))


def _offer_submodules(v1: ModuleType) -> None:
    """`import tensorflow.nn` and the like."""
    for name in _submodules(v1) - {"compat", *_FROM_KERAS}:
        for prefix in ("tensorflow", "tensorflow.compat.v1"):
            if prefix == "tensorflow" and name in _REAL_PACKAGES:
                package = importlib.import_module(f"tensorflow.{name}")
                find = functools.partial(lambda path, attribute: names.load(f"{path}:{attribute}"), f"{_V1}.{name}")
                patch(package, "__getattr__", find, why="This package lies at the import path of an API module.")
            else:
                hooks.alias(f"{prefix}.{name}", vars(v1)[name].__name__ if name in vars(v1) else f"{_V1}.{name}")
    for prefix in ("tensorflow", "tensorflow.compat.v1"):
        hooks.alias(f"{prefix}.app.flags", v1.flags.__name__)


def _wants_tf2(frame: FrameType, name: str) -> bool:
    # By the module's file, since generated code has none of its own.
    file, module = frame.f_globals.get("__file__") or frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
    if IS_OLD[str(file)] or module.startswith("graphrt.legacy."):
        return False
    # pickle, mock and readers of configuration files look a name up for the program, and have no use for it themselves.
    tensorflow = sys.modules["tensorflow"]
    return name in frame.f_code.co_names or any(value is tensorflow for value in list(frame.f_globals.values()))


class _Tensorflow(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        # Importing tensorflow.nn would otherwise fix the name, for old code and modern libraries alike.
        is_import = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
        if not (is_import and name in vars(self)["_by_caller"]):
            super().__setattr__(name, value)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return importlib.import_module, (self.__name__,)


def _show_by_caller(tensorflow: ModuleType, v1: ModuleType) -> None:
    shown = vars(tensorflow)
    v2_listed = frozenset(name for name in dir(tensorflow) if name[0] != "_" or name == "__version__")
    v2_names = {name: shown.pop(name) for name in v2_listed if name in shown}
    del shown["__all__"]
    # TensorFlow's own loaders would write what they load back into the module's dict.
    v2_names["keras"] = lazy_loader.KerasLazyLoader(v2_names)
    for name in ("initializers", "losses", "metrics", "optimizers"):
        v2_names[name] = lazy_loader.KerasLazyLoader(v2_names, submodule=name, name=name)
    # Scripts look for TensorFlow's folder in __path__[0], where Keras's has been put.
    home = tensorflow.__spec__.submodule_search_locations[0]  # type: ignore[union-attr, index]
    shown["__path__"] = [home, *(folder for folder in tensorflow.__path__ if folder and folder != home)]

    def v2(name: str) -> object:
        if name not in v2_names:
            v2_names[name] = lean_import.resolve(tensorflow, name)
        return v2_names[name]

    def __getattr__(name: str) -> object:
        if name in v2_listed and _wants_tf2(sys._getframe(1), name):
            return v2(name)
        try:
            return getattr(v1, name)
        except AttributeError as error:
            if name in v2_listed or lean_import.origin(tensorflow, name):
                return v2(name)
            if name in ("python", "core"):
                lean_import.load_whole()  # Scripts go on to tf.python.ops.nn_ops, without importing it.
                return sys.modules[f"tensorflow.{name}"]
            if isinstance(error, UnsupportedError) or _V1 not in str(error):
                raise
        raise lazy.no_attribute(tensorflow, name)

    shown.update(__getattr__=__getattr__, __dir__=lambda: sorted({*shown, *dir(v1)}), _by_caller=v2_listed)
    patch(tensorflow, "__class__", _Tensorflow, why="Old code sees 1.15's API, and modern libraries today's.")
    packages = {name: functools.partial(importlib.import_module, f"tensorflow.{name}") for name in _LAZY_PACKAGES}
    lazy.add(_inner(v1), packages)
    v1.__all__.extend(name for name in ("estimator", "keras", "layers") if name not in v1.__all__)
