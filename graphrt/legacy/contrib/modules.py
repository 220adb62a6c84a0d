"""Mounts the old package at `tensorflow.contrib`, and replaces the modules of it that cannot run as they are."""

from __future__ import annotations

import functools
import importlib
import pkgutil
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from graphrt import _vendor
from graphrt._patching import hooks, lazy, names
from graphrt._patching.callers import called_by_old_code
from graphrt._patching.missing import unsupported
from graphrt._patching.patches import patch
from graphrt._tf import lean_import
from graphrt.legacy.contrib import gone, operations

ROOT = "tensorflow.contrib"

# What the real __init__, which imports everything, binds to another module than the package of that name.
_FRONTS = {
    "eager": "eager.python.tfe",
    "optimizer_v2": "optimizer_v2.optimizer_v2_symbols",
    "receptive_field": "receptive_field.receptive_field_api",
    "recurrent": "recurrent.python.recurrent_api",
    "specs": "specs.python",
    "summary": "summary.summary",
}
_ALIASES = {
    "autograph": "tensorflow.python.autograph",
    "keras": "tensorflow.keras",
    "keras.api.keras": "tensorflow.keras",
    "keras.python.keras": "tensorflow.keras",
    # The address from which it downloads no longer answers.
    "learn.python.learn.datasets.mnist": "graphrt.legacy.tf1.mnist",
    # Where TensorFlow 1.0 and 1.1 kept the core cells.
    "rnn.python.ops.core_rnn": "tensorflow.python.ops.rnn",
}
_CORE_CELLS = f"{ROOT}.rnn.python.ops.core_rnn_cell_impl"
_EARLIER_NAMES = [
    *(names.Moved(f"{ROOT}.data.{name}", f"tensorflow.compat.v1:data.{name}")
      for name in ("Dataset", "FixedLengthRecordDataset", "Iterator", "TFRecordDataset", "TextLineDataset")),
    names.Moved(f"{ROOT}.distributions.kl", "tensorflow.compat.v1:distributions.kl_divergence"),
    *(names.Moved(f"{ROOT}.rnn.python.ops.core_rnn_cell.{name}", f"tensorflow.compat.v1:nn.rnn_cell.{name}")
      for name in ("BasicLSTMCell", "BasicRNNCell", "DropoutWrapper", "GRUCell", "LSTMCell", "LSTMStateTuple",
                   "MultiRNNCell")),
]


class _Root(lazy.LazyModule):
    def __setattr__(self, name: str, value: object) -> None:
        # Importing tensorflow.contrib.eager.python must not hide the front.
        if name not in _FRONTS or getattr(value, "__name__", None) != f"{ROOT}.{name}":
            super().__setattr__(name, value)


def root() -> ModuleType:
    lean_import.load_whole()  # Contrib takes layers and cells from tensorflow.python, which are stale until then.
    folder = Path(_vendor.folder("tensorflow-1.15.5"), "tensorflow_core", "contrib")
    parts = sorted(part.name for part in pkgutil.iter_modules([str(folder)]))

    def find(name: str) -> ModuleType:
        if name not in parts:
            raise unsupported(f"{ROOT}.{name}", "TensorFlow 1.15 did not have it either.")
        return importlib.import_module(f"{ROOT}.{_FRONTS.get(name, name)}")

    module = _Root(ROOT, find, lambda: parts)
    module.__path__ = [str(folder)]
    module.__file__ = str(folder / "__init__.py")
    for file in folder.rglob("gen_*.py"):
        path = ".".join([ROOT, *file.relative_to(folder).with_suffix("").parts])
        hooks.provide(path, functools.partial(_op_wrappers, path, file))
    for old, new in _ALIASES.items():
        hooks.alias(f"{ROOT}.{old}", new)
    for package, front in _FRONTS.items():
        hooks.after_import(f"{ROOT}.{package}", functools.partial(_show_front, f"{ROOT}.{front}"))
    for inner in ("api", "python"):
        hooks.provide(f"{ROOT}.keras.{inner}", functools.partial(ModuleType, f"{ROOT}.keras.{inner}"))
    hooks.provide(_CORE_CELLS, lambda: lazy.LazyModule(_CORE_CELLS, _core_cell))
    names.restore(_EARLIER_NAMES)
    gone.fill_in()
    patch(f"{ROOT}.util.loader", "load_op_library", wrap=_unless_part_of_contrib(folder))
    patch("tensorflow.python.util.all_util", "remove_undocumented", wrap=_only_in_contrib)
    patch("tensorflow.python.framework.ops:RegisterGradient", "__call__", wrap=_first_one_stays)
    hooks.after_import(
        f"{ROOT}.cudnn_rnn.python.ops.cudnn_rnn_ops", lambda ops: names.load(f"{__package__}.cudnn:use_on_cpu")(ops)
    )
    return module


def _show_front(front: str, package: ModuleType) -> None:
    """For `from tensorflow.contrib.eager import Network`."""

    def find(name: str) -> object:
        if name.startswith("__") or front.startswith(f"{package.__name__}.{name}"):
            raise lazy.no_attribute(package, name)
        return names.load(f"{front}:{name}")

    patch(package, "__getattr__", find, why=f"Shows the names of {front}.")


def _core_cell(name: str) -> object:
    wrappers = importlib.import_module(f"{ROOT}.rnn.python.ops.core_rnn_cell")
    return getattr(wrappers, name, None) or names.load(f"tensorflow.python.ops.rnn_cell_impl:{name}")


def _op_wrappers(path: str, file: Path) -> ModuleType:
    """In place of a generated module, which calls ops that only contrib's compiled libraries registered."""

    @functools.cache
    def listed() -> list[str]:
        return re.findall(r"^def ([a-z]\w*)\(", file.read_text(encoding="utf-8"), re.MULTILINE)

    def find(name: str) -> object:
        if name not in listed():
            raise lazy.no_attribute(module, name)
        return operations.BY_NAME.get(name) or gone.refusal(f"{path}.{name}")

    module = lazy.LazyModule(path, find, listed)
    return module


def _unless_part_of_contrib(folder: Path) -> Callable[[Callable[[str], object]], Callable[[str], object]]:
    def wrap(load: Callable[[str], object]) -> Callable[[str], object]:
        """Contrib's compiled libraries were built for TensorFlow 1.15 alone."""

        def load_op_library(path: str) -> object:
            if folder in Path(path).parents:
                return lazy.LazyModule(path, lambda name: gone.refusal(f"{ROOT}.{Path(path).parts[-4]}.{name}"))
            return load(path)

        return load_op_library

    return wrap


def _only_in_contrib(remove: Callable[..., None]) -> Callable[..., None]:
    """Contrib also strips modules of TensorFlow itself, such as nest, of names that they now need."""

    def remove_undocumented(module_name: str, *args: object, **kwargs: object) -> None:
        if not module_name.startswith("tensorflow.python."):
            remove(module_name, *args, **kwargs)

    return remove_undocumented


def _first_one_stays(register: Callable[..., object]) -> Callable[..., object]:
    """Some of contrib's ops have moved into TensorFlow, with their gradients."""

    def __call__(self: object, gradient: Callable[..., object]) -> object:
        try:
            return register(self, gradient)
        except KeyError:
            if called_by_old_code() and gradient.__module__.startswith(f"{ROOT}."):
                return gradient
            raise

    return __call__
