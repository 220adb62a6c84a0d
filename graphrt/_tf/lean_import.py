"""Makes `import tensorflow` load only the modules that the program touches.

TensorFlow's API files are generated lists of imports. Here they run without those lines, and each name is imported
when it is first used. But its modules also register things with each other as they load. So the lean state covers
only plain graphs, sessions and training, whose registrations are known; the first step outside loads the rest, by
importing the module WHOLE.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import FrameType, ModuleType
from typing import Any

from graphrt._patching import hooks, lazy
from graphrt._patching.callers import importer
from graphrt._patching.patches import patch
from graphrt._process import collector_paused
from graphrt._tf import heavy_imports

WHOLE = "graphrt._tf.whole"
_PYTHON = "tensorflow.python"

_API_IMPORT = re.compile(r"^from (tensorflow\._api\S*|\S+(?= .*# line: )) import (\w+)(?: as (\w+))?.*$", re.MULTILINE)
# The wrapper only warns and counts, and Keras loads when it is used.
_NOT_NEEDED = re.compile(
    r"^from \S+ import module_wrapper as .*|^if not isinstance\(_sys.modules.*(?:\n .*)+"
    r"|importlib.import_module\(\"\w*keras.src.optimizers\"\)",
    re.MULTILINE,
)
_LEAN = re.compile(
    r"tensorflow\.(_api|core|python$|python\.(checkpoint|client|compat|eager|framework|lib|module|platform|summary"
    r"|proto_exports|_?pywrap\w+|tf2|trackable|training(?!\.warm_starting_util|\.training$)|types|util"
    r"|ops(?!\.(numpy_ops|parallel_for|ragged|rnn|structured|weak_tensor))))"
)
# They give tensors and variables their operators, conversions and classes.
_CORE = "ops.math_ops ops.array_ops ops.ref_variable ops.resource_variable_ops ops.variable_v1 ops.variable_scope"
_COLLECTIONS = "ops.control_flow_ops training.queue_runner_impl training.saver"

_Function = Callable[..., object]

_origins: dict[str, dict[str, tuple[str, str]]] = {}
_lock = threading.RLock()


@functools.cache
def enable() -> None:
    """Call it before TensorFlow is imported, in a process that is graphrt's own or has asked for the layer."""
    heavy_imports.keep_out()
    if "tensorflow" in sys.modules:
        return
    hooks.choose_spec(_choose)
    hooks.around_import("tensorflow", collector_paused)
    hooks.after_import("tensorflow", _watch_registries)
    hooks.around_import("tensorflow.python.distribute.experimental.rpc.rpc_ops", _package_in_place_of_api)
    for package in ("tf_keras", "keras.src", "tensorflow_estimator"):
        hooks.around_import(package, _whole_first)


def is_lean() -> bool:
    return "tensorflow" in _origins and WHOLE not in sys.modules


def load_whole() -> None:
    """Does nothing in the midst of one of TensorFlow's own imports, whose circles would break."""
    if WHOLE in sys.modules or not any(map(_is_tensorflow_importing, traceback.walk_stack(sys._getframe()))):
        with _importing():
            importlib.import_module(WHOLE)


def _is_tensorflow_importing(entry: tuple[FrameType, int]) -> bool:
    return entry[0].f_code.co_name == "<module>" and str(entry[0].f_globals.get("__name__")).startswith(f"{_PYTHON}.")


def origin(module: ModuleType, name: str) -> str | None:
    """The module that an API name is yet to be imported from."""
    source = _origins.get(module.__name__, {}).get(name)
    return source[0] if source and name not in vars(module) else None


def loaded_with(source: str) -> str:
    """The import to wait for, before an API name from the module `source` can be used at no further cost."""
    return source if _LEAN.match(source) else WHOLE


def resolve(module: ModuleType, name: str) -> object:
    """The value that the API's own file gives a name."""
    return _resolve(*_origins[module.__name__][name])


@functools.cache
def implementation(name: str) -> ModuleType:
    """Kept, since the layer puts another module in the place of some."""
    return importlib.import_module(name)


def implementation_modules() -> Iterator[str]:
    """All that an ordinary `import tensorflow` imports, in its order."""
    seen: set[str] = set()

    def walk(api: str) -> Iterator[str]:
        for source, name in _origins.get(importlib.import_module(api).__name__, {}).values():
            path = f"{source}.{name}" if source.startswith("tensorflow._api") else source
            # The nested copies of the API hold nothing new.
            if path not in seen and path.count(".compat.") < 2:
                seen.add(path)
                yield from walk(path) if path != source else (path,)

    return walk("tensorflow")


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """TensorFlow's imports go in circles, so threads take turns. Not for ever: ours may hold a module's own lock."""
    locked = _lock.acquire(timeout=20)
    try:
        with collector_paused():
            yield
    finally:
        if locked:
            _lock.release()


@contextlib.contextmanager
def _whole_first() -> Iterator[None]:
    with collector_paused():
        importlib.import_module("tensorflow")
        load_whole()
        yield


def _package_in_place_of_api() -> contextlib.AbstractContextManager[object]:
    """Its `import tensorflow.distribute.experimental... as` counts on running before tf.distribute is there."""
    return patch(sys.modules["tensorflow"], "distribute", sys.modules["tensorflow.distribute"], why="For one import.")


def _choose(name: str, spec: ModuleSpec | None) -> ModuleSpec | None:
    if spec is None or not f"{name}.".startswith("tensorflow."):
        return spec
    file = spec.origin or ""
    if name == "tensorflow" or f"{os.sep}_api{os.sep}" in file:
        if type(spec.loader) is SourceFileLoader:
            spec.loader = _ApiLoader(name, file)
    elif is_lean() and name.startswith("tensorflow.python.") and not _LEAN.match(name) and _asked_from_outside():
        return hooks.supplying(name, functools.partial(_import_after_whole, name))
    return spec


def _asked_from_outside() -> bool:
    return not f"{importer().f_globals.get('__name__')}.".startswith(("tensorflow.", __name__))


def _import_after_whole(name: str) -> ModuleType:
    del sys.modules[name]
    load_whole()
    return importlib.import_module(name)


class _ApiLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        origins: dict[str, tuple[str, str]] = {}

        def note(line: re.Match[str]) -> str:
            origins[line[3] or line[2]] = line[1], line[2]
            return ""

        rest = _API_IMPORT.sub(note, self.get_source(self.name) or "")
        if not origins:  # An empty package, or a file of the user's that is called tensorflow.py.
            return super().exec_module(module)
        _origins[self.name] = origins
        lazy.add(module, {name: functools.partial(_resolve, *source) for name, source in origins.items()}, listed=True)
        exec(compile(_NOT_NEEDED.sub("pass", rest), self.path, "exec", dont_inherit=True), vars(module))
        vars(module)["__all__"] = [
            name for name in dir(module) if not name.startswith("_") or name in vars(module).get("__all__", ())
        ]
        for name in ("layers", "rnn_cell"):  # Keras's, whose loaders stand in their place.
            origins.pop(name, None)
        if self.name == "tensorflow":
            # Importing these packages later would put them in the place of the API modules of the same names.
            for name in ("distribute", "lite"):
                importlib.import_module(f"tensorflow.{name}")
                vars(module).pop(name, None)


def _resolve(source: str, name: str) -> object:
    with _importing():
        if source.startswith("tensorflow._api"):
            return importlib.import_module(f"{source}.{name}")
        if not _LEAN.match(source):
            load_whole()
        module = implementation(source)
        return getattr(module, name) if hasattr(module, name) else importlib.import_module(f"{source}.{name}")


def _watch_registries(_: ModuleType) -> None:
    if is_lean():
        _import_all(_CORE)
        # It refuses to load once the main thread has ended, when a script's other threads may still be at work.
        importlib.import_module("concurrent.futures.thread")
        patch(f"{_PYTHON}.framework.registry:Registry", "lookup", wrap=_loading_on_miss)
        patch(f"{_PYTHON}.framework.ops:RegisterGradient", "__call__", wrap=_after_own_gradients)
        patch(f"{_PYTHON}.framework.sparse_tensor:SparseTensor", "__init__", wrap=_with_sparse_ops)
        patch(f"{_PYTHON}.ops.ragged.ragged_tensor:RaggedTensor", "__init__", wrap=_with_ragged_ops)
        patch(f"{_PYTHON}.util.dispatch", "dispatch_for_api", wrap=_for_unpatched_function)


def _import_all(names: str) -> None:
    for name in names.split():
        if f"{_PYTHON}.{name}" not in sys.modules:
            with _importing():
                importlib.import_module(f"{_PYTHON}.{name}")


def _loading_on_miss(lookup: _Function) -> _Function:
    """A gradient, or the format of a collection, may be registered by a module that is not loaded yet."""

    def find(registry: Any, name: str) -> object:
        if is_lean() and name not in registry._registry:
            if registry is sys.modules[f"{_PYTHON}.framework.ops"]._proto_function_registry:
                _import_all(_COLLECTIONS)
            else:
                load_whole()
        return lookup(registry, name)

    return find


def _after_own_gradients(register: _Function) -> _Function:
    """A second gradient for one of TensorFlow's ops must fail at the program's line, not in a later import."""

    def call(registration: Any, gradient: _Function) -> object:
        is_foreign = not str(getattr(gradient, "__module__", "")).startswith("tensorflow.")
        op_type = registration._op_type
        if is_foreign and is_lean() and sys.modules[f"{_PYTHON}.framework.op_def_registry"].get(op_type):
            load_whole()
        return register(registration, gradient)

    return call


def _with_sparse_ops(construct: _Function) -> _Function:
    """Functions such as tf.abs take a SparseTensor only once its ops are loaded."""

    def __init__(*args: object, **kwargs: object) -> None:
        _import_all("ops.sparse_ops")
        construct(*args, **kwargs)

    return __init__


def _with_ragged_ops(construct: _Function) -> _Function:
    """Functions such as tf.add take a RaggedTensor only once its ops are loaded."""

    def __init__(*args: object, **kwargs: object) -> None:
        if is_lean():
            load_whole()
        construct(*args, **kwargs)

    return __init__


def _for_unpatched_function(dispatch_for_api: _Function) -> _Function:
    """A module that loads late names a function that may have been wrapped meanwhile."""

    def register(api: _Function, *signatures: object) -> object:
        known = sys.modules[f"{_PYTHON}.util.dispatch"]._TYPE_BASED_DISPATCH_SIGNATURES
        return dispatch_for_api(inspect.unwrap(api, stop=known.__contains__), *signatures)

    return register
