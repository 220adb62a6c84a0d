"""Tables of old names that only old code sees. A modern library gets the real one, or none, as before."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from types import ModuleType

from graphrt._patching import hooks, names
from graphrt._patching.patches import patch


def restore(rows: Iterable[names.Row]) -> None:
    """As names.restore, but attributes show to old code only, and replace those that have changed their meaning."""
    for row in rows:
        parent = row.old.rpartition(".")[0]
        if isinstance(row, names.Unsupported) or not parent:
            names.restore([row])
        else:
            names.record([row])
            _patch(parent, row)


def restore_modules(rows: Iterable[names.Moved]) -> None:
    """Make each old module importable, unless it is still there."""
    for row in rows:
        names.record([row])
        hooks.provide_if_missing(row.old, row.resolve)


def restore_members(rows: Iterable[names.Moved]) -> None:
    """As `restore`, for methods and properties: each old name is "module.Class.member"."""
    for row in rows:
        names.record([row])
        hooks.after_import(row.old.rsplit(".", 2)[0], functools.partial(_patch_member, row=row))


def _patch_member(module: ModuleType, row: names.Moved) -> None:
    cls = getattr(module, row.old.split(".")[-2], None)
    if cls is not None:  # Otherwise it is the user's own module of that name.
        _patch(cls, row)


def _patch(owner: object, row: names.Moved) -> None:
    why = f"Removed or changed since; old code gets {row.new}."
    patch(owner, row.old.rpartition(".")[2], wrap=lambda _: row.resolve(), why=why, old_only=True)
