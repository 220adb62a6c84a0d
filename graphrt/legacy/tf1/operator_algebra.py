"""LinearOperators ask 1.15's registry again, in which libraries put the short cuts of their own operators."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

from graphrt._patching import hooks
from graphrt._patching.patches import patch

_LINALG = "tensorflow.python.ops.linalg"
_Method = Callable[..., object]


def restore() -> None:
    hooks.after_import(f"{_LINALG}.linear_operator_algebra", _consult)


def _consult(algebra: ModuleType) -> None:
    for name in ("adjoint", "cholesky", "inverse", "matmul", "solve"):
        patch(f"{_LINALG}.linear_operator:LinearOperator", name, wrap=functools.partial(_registered, algebra, name))


def _registered(algebra: ModuleType, name: str, today: _Method) -> _Method:
    """A function that was registered for these kinds of operator takes the call."""
    find, operands = getattr(algebra, f"_registered_{name}"), 2 if name in ("matmul", "solve") else 1

    def method(*args: Any, **kwargs: object) -> object:
        is_plain = len(args) == operands and not (kwargs.get("adjoint") or kwargs.get("adjoint_arg"))
        own = find(*map(type, args)) if is_plain and not _is_refused(name, args[0]) else None
        return today(*args, **kwargs) if own is None else own(*args)

    return method


def _is_refused(name: str, operator: Any) -> bool:
    if name == "cholesky":
        return not operator._can_use_cholesky()
    return name in ("inverse", "solve") and False in (operator.is_non_singular, operator.is_square)
