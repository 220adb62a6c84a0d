"""Runs modules of the real TensorFlow 1.15 beside today's, without letting them register anything with it.

They are not in sys.modules. Their imports give each other, and otherwise today's modules, all loaded on first use.
"""

from __future__ import annotations

import ast
import builtins
import functools
import importlib
import os
import sys
import threading
import tokenize
import warnings
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import SourceFileLoader
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

from graphrt import _vendor
from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import horizon
from graphrt.legacy.tf1.builders.modules import OLD, OPS

T = TypeVar("T")
_PYTHON = "tensorflow.python"

# By the names that 1.15 gave them in its API, those of version 1 under "compat.v1.".
exported: dict[str, object] = {}
gradients: dict[str, Callable[..., object] | None] = {}
operators: dict[str, Callable[..., object]] = {}
_loaded: dict[str, ModuleType] = {}
_lock = threading.RLock()


@functools.cache
def root() -> str:
    return os.path.join(_vendor.folder("tensorflow-1.15.5"), "tensorflow_core")


def load(name: str) -> ModuleType:
    """A module of OLD."""
    with _lock:
        if name not in _loaded:
            _run(name)
        return _loaded[name]


def _run(name: str) -> None:
    from tensorflow.python.framework import sparse_tensor, tensor

    full_name = f"{OPS}.{name}"
    module = _loaded[name] = ModuleType(full_name)
    vars(module).update(__file__=f"{_path(full_name)}.py", __builtins__=_builtins())
    why = "Loading must leave today's operators alone."
    try:
        with warnings.catch_warnings(), \
                patch(tensor.Tensor, "_override_operator", staticmethod(operators.__setitem__), why=why), \
                patch(sparse_tensor.SparseTensor, "_override_operator", staticmethod(_ignore), why=why):
            warnings.simplefilter("ignore")  # About escapes in docstrings.
            exec(SourceFileLoader(full_name, vars(module)["__file__"]).get_code(full_name), vars(module))  # type: ignore[arg-type]
    except BaseException:
        del _loaded[name]
        raise
    if "_resource_variable_type" in vars(module):  # 1.15's variables filled this in.
        vars(module)["_resource_variable_type"] = sys.modules[f"{OPS}.resource_variable_ops"].ResourceVariable
    # Programs pass today's FixedLenFeature and the like, which the old functions must recognize.
    today = vars(importlib.import_module(full_name))
    for key, value in list(vars(module).items()):
        if isinstance(value, type) and any(value is other for other in exported.values()):
            vars(module)[key] = today.get(key, value)


def definition(module: str, name: str, today: ModuleType) -> FunctionType:
    """A function or a "Class.method" of a module that cannot run whole. Its other globals are those of `today`."""
    node, scope = _parsed(module, today)
    for part in name.split("."):
        node = next(child for child in node.body if getattr(child, "name", None) == part)
    node.decorator_list = []
    made: dict[str, FunctionType] = {}
    exec(compile(ast.Module([node], []), scope["__file__"], "exec", dont_inherit=True), scope, made)
    return made[node.name]


@functools.cache
def _parsed(module: str, today: ModuleType) -> tuple[Any, dict[str, Any]]:
    name = f"{_PYTHON}.{module}"
    file = f"{_path(name)}.py"
    with tokenize.open(file) as text, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About escapes in docstrings.
        tree = ast.parse(text.read())
    scope = {**vars(today), "__name__": name, "__file__": file, "__builtins__": _builtins()}
    imports: list[ast.stmt] = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    exec(compile(ast.Module(imports, []), file, "exec", dont_inherit=True), scope)
    return tree, scope


def _builtins() -> dict[str, object]:
    return {**vars(builtins), "__import__": _import}


def _path(module: str) -> str:
    return os.path.join(root(), *module.split(".")[1:])


def _ignore(*_: object, **__: object) -> None:
    return None


def _unchanged(value: T) -> T:
    return value


def _no_decorator(*_: object, **__: object) -> Callable[[T], T]:
    def keep(function: T) -> T:
        function.__doc__ = function.__doc__ or ""  # The modules go on to edit it.
        return function

    return keep


class _Export:
    def __init__(self, *names: str, v1: Sequence[str] | None = None, **_: object) -> None:
        self._names = [*names, *(f"compat.v1.{name}" for name in (names if v1 is None else v1))]

    def __call__(self, value: T) -> T:
        exported.update(dict.fromkeys(self._names, value))
        return value

    export_constant = _ignore


def _register_gradient(op_type: str) -> Callable[[Callable[..., object]], Callable[..., object]]:
    return lambda function: gradients.setdefault(op_type, function) or function


def _evaluate_constant(graph: Any, output: object) -> object:
    from tensorflow.python.client import pywrap_tf_session

    with graph.get() as handle:
        return pywrap_tf_session.TF_TryEvaluateConstant_wrapper(handle, output)


def _with_name_at(place: int, module: str, function: str) -> Callable[..., object]:
    """For generated functions in which another parameter now comes before the name."""

    def call(*args: object, **kwargs: object) -> object:
        name = {"name": args[place]} if len(args) > place else {}
        return getattr(importlib.import_module(f"{OPS}.{module}"), function)(*args[:place], **name, **kwargs)

    return call


@functools.cache
def _stand_ins() -> dict[str, dict[str, object]]:
    from tensorflow.python.framework import ops, tensor
    from tensorflow.python.ops import gen_special_math_ops

    return {
        "compat.compat": {"forward_compatible": horizon.forward_compatible},
        "framework.common_shapes": {"rank": lambda x: x.shape.rank if isinstance(x, tensor.Tensor) else None},
        "framework.ops": {
            "Tensor": tensor.Tensor, "RegisterGradient": _register_gradient, "NotDifferentiable": gradients.setdefault,
            "NoGradient": gradients.setdefault, "RegisterStatistics": _no_decorator, "RegisterShape": _no_decorator,
            "register_tensor_conversion_function": _ignore,
            "name_scope": functools.partial(ops.name_scope, skip_on_eager=False),
        },
        "ops.gen_math_ops": {name: getattr(gen_special_math_ops, name) for name in ("bessel_i0e", "bessel_i1e")},
        "ops.linalg_ops": {"tridiagonal_solve": _with_name_at(3, "gen_linalg_ops", "tridiagonal_solve")},
        "ops.gen_spectral_ops": {
            name: _with_name_at(2, "gen_spectral_ops", name)
            for name in "rfft rfft2d rfft3d irfft irfft2d irfft3d".split()
        },
        "pywrap_tensorflow": {"TF_TryEvaluateConstant_wrapper": _evaluate_constant},
        "util.deprecation": dict.fromkeys(
            ("deprecated", "deprecated_args", "deprecated_arg_values", "deprecated_endpoints"), _no_decorator),
        # Ragged and sparse tensors are dispatched by today's functions, before the old ones are reached.
        "util.dispatch": {"add_dispatch_support": _unchanged, "OpDispatcher": type("Idle", (), {"register": _ignore})},
        "util.tf_export": {"tf_export": _Export},
    }


class _Module:
    """What old code holds in place of a module. It remembers no value, since patches come and go."""

    __name__: str
    _module: ModuleType | None

    def __init__(self, name: str) -> None:
        vars(self).update(_stand_ins().get(name.removeprefix(f"{_PYTHON}."), {}), __name__=name, _module=None)

    def __getattr__(self, attribute: str) -> object:
        module = self._module
        if module is None:
            short = self.__name__.removeprefix(f"{OPS}.")
            module = self._module = load(short) if short in OLD else importlib.import_module(self.__name__)
        if attribute == "__all__":
            return [name for name in (*vars(module), *vars(self)) if not name.startswith("_")]
        return getattr(module, attribute)


def _import(
    name: str, scope: Mapping[str, object] | None = None, local: object = None, wanted: Sequence[str] = (),
    level: int = 0,
) -> object:
    if not (f"{name}.".startswith(f"{_PYTHON}.") and wanted):
        return builtins.__import__(name, scope, None, wanted, level)
    if os.path.isdir(_path(name)):
        return SimpleNamespace(**{child: _Module(f"{name}.{child}") for child in wanted})
    return _Module(name)
