"""The one finder: act when a module is imported, supply a module, give one a second name, or choose its file."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from graphrt._patching.callers import IS_OLD, importer

_callbacks: dict[str, list[Callable[[Any], object]]] = {}
_contexts: dict[str, list[Callable[[], contextlib.AbstractContextManager[Any]]]] = {}
_factories: dict[str, Callable[[], Any]] = {}
_fallbacks: dict[str, Callable[[], Any]] = {}
_last_resorts: dict[str, Callable[[str], object]] = {}
_aliases: dict[str, str] = {}
_running: set[str] = set()
_choosers: dict[str | None, list[Callable[[str, ModuleSpec | None], ModuleSpec | None]]] = {}


def after_import(name: str, callback: Callable[[Any], object]) -> None:
    """Call callback(module) once `name` is imported, at once if it is already. Callbacks run in the order given."""
    if sys.modules.get(name) is not None and name not in _callbacks and name not in _contexts:
        callback(sys.modules[name])
    else:
        _callbacks.setdefault(name, []).append(callback)
        _activate()


def around_import(name: str, context: Callable[[], contextlib.AbstractContextManager[Any]]) -> None:
    """Run the first import of `name`, with its after_import callbacks, inside `with context():`."""
    _contexts.setdefault(name, []).append(context)
    _activate()


def provide(name: str, factory: Callable[[], Any]) -> None:
    """Make `import name` give factory(), even if such a module is installed. The parent must be importable."""
    _factories[name] = factory
    _take_over(name)


def provide_if_missing(name: str, factory: Callable[[], Any]) -> None:
    """As `provide`, but an installed module wins, and a modern library that looks for it finds none."""
    _fallbacks[name] = factory
    _open_parent(name)


def provide_under(package: str, factory: Callable[[str], object]) -> None:
    """Give factory(name), which may raise, for each import under `package` that nothing else serves."""
    _last_resorts[package] = factory
    _activate()


def choose_spec(choose: Callable[[str, ModuleSpec | None], ModuleSpec | None], name: str | None = None) -> None:
    """Import choose(name, the spec that Python found or None): another file, or the same through another loader.

    With no `name` it is asked about every module. The other hooks apply to what it chose.
    """
    _choosers.setdefault(name, []).append(choose)
    _activate()


def supplied() -> list[str]:
    return sorted({*_factories, *_fallbacks, *_aliases, *filter(None, _choosers)})


def alias(old: str, new: str) -> None:
    """Make `import old` and `import old.sub` give the very modules `new` and `new.sub`."""
    _aliases[old] = new
    if old in sys.modules:
        for loaded in [name for name in sys.modules if name.startswith(old + ".")]:
            del sys.modules[loaded]
    _take_over(old)


def _take_over(name: str) -> None:
    sys.modules.pop(name, None)
    _open_parent(name)


def _open_parent(name: str) -> None:
    _activate()
    parent = name.rpartition(".")[0]
    if parent:
        after_import(parent, _make_package)


def _make_package(module: ModuleType) -> None:
    # Python asks the finders for `a.b` only if `a` has a __path__.
    if "__path__" not in vars(module):
        module.__path__ = []


def _activate() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def _alias_target(name: str) -> str | None:
    prefix = name
    while prefix:
        if prefix in _aliases:
            return _aliases[prefix] + name[len(prefix):]
        prefix = prefix.rpartition(".")[0]
    return None


def _exists(name: str) -> bool:
    try:
        return name in sys.modules or importlib.util.find_spec(name) is not None
    except ModuleNotFoundError:
        return False


def _load(name: str, execute: Callable[[], None]) -> None:
    with contextlib.ExitStack() as stack:
        for context in _contexts.get(name, ()):
            stack.enter_context(context())
        execute()
        # The list may grow meanwhile. It stays if a callback fails, so a second import is never left unpatched.
        for callback in _callbacks.get(name, ()):
            callback(sys.modules[name])
        _callbacks.pop(name, None)
        _contexts.pop(name, None)


class _SupplyingLoader:
    def __init__(self, factory: Callable[[], Any]) -> None:
        self._factory = factory

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        name = placeholder.__name__

        def swap() -> None:
            # Swapped in afterwards, because Python would overwrite the __spec__ of a module from create_module.
            module = sys.modules[name] = self._factory()
            if isinstance(module, ModuleType) and vars(module).get("__spec__") is None:
                module.__spec__ = placeholder.__spec__

        placeholder.__path__ = []  # Lets the factory import submodules.
        _load(name, swap)


class _WatchingLoader:
    """Stands in for a module's real loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        name = self._spec.name
        self._spec.loader = module.__loader__ = self._loader
        # cv2 imports its compiled part under its own name, and the hooks are meant for the package.
        if sys.modules.get(name) is not module or name in _running:
            self._loader.exec_module(module)
            return
        _running.add(name)
        try:
            _load(name, lambda: self._loader.exec_module(module))
        finally:
            _running.discard(name)


class _Finder:
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if name in _factories:
            return supplying(name, _factories[name])
        new = _alias_target(name)
        if new is not None and _exists(new):
            return supplying(name, lambda: importlib.import_module(new))
        last_resort = next((factory for root, factory in _last_resorts.items() if name.startswith(f"{root}.")), None)
        watched = name in _callbacks or name in _contexts
        choosers = [*_choosers.get(name, ()), *_choosers.get(None, ())]
        if not (watched or choosers or last_resort or name in _fallbacks):
            return None
        later = (finder for finder in sys.meta_path[sys.meta_path.index(cls) + 1:] if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        for choose in choosers:
            spec = choose(name, spec)
        if spec is not None:
            if watched and spec.loader is not None:
                spec.loader = _WatchingLoader(spec)  # type: ignore[assignment]
            return spec
        if name in _fallbacks and IS_OLD[importer().f_code.co_filename]:
            return supplying(name, _fallbacks[name])
        return supplying(name, lambda: last_resort(name)) if last_resort else None


def supplying(name: str, factory: Callable[[], object]) -> ModuleSpec:
    """The spec of a module that factory() gives."""
    return ModuleSpec(name, _SupplyingLoader(factory))  # type: ignore[arg-type]
