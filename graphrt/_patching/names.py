"""Rows for the tables of old names, which drive the imports, the tests, `graphrt doctor` and the coverage page.

An API folder passes its tables to `restore` (or, if it resolves the names itself, to `record`) from its `install`.
Old names are spelled in full: "tensorflow.contrib.rnn.LSTMCell".
"""

from __future__ import annotations

import functools
import pkgutil
from collections.abc import Iterable
from types import ModuleType
from typing import Any, NamedTuple

from graphrt._patching import hooks, lazy
from graphrt._patching.missing import unsupported


class Moved(NamedTuple):
    """`new` is "package.module:attribute.path", or "package.module" for a module that imports by its old name."""

    old: str
    new: str

    def resolve(self) -> Any:
        return load(self.new)


class Unsupported(NamedTuple):
    """`way_forward` is a sentence. With module=True, `import old` gives the error too."""

    old: str
    way_forward: str
    module: bool = False

    def resolve(self) -> Any:
        raise unsupported(self.old, self.way_forward)


Row = Moved | Unsupported

_recorded: dict[str, Row] = {}


def load(target: str) -> Any:
    """The object named by "package.module" or "package.module:attribute.path"."""
    return pkgutil.resolve_name(target if ":" in target else f"{target}:")


def record(rows: Iterable[Row]) -> None:
    """List the rows for the tests and the coverage page, without acting on them."""
    _recorded.update((row.old, row) for row in rows)


def recorded() -> list[Row]:
    return sorted(_recorded.values(), key=lambda row: row.old)


def restore(rows: Iterable[Row]) -> None:
    """Record the rows, and make each an attribute of its parent module, resolved on first use.

    Imports nothing. An attribute that the module already has stays as it is.
    """
    by_parent: dict[str, list[Row]] = {}
    for row in rows:
        record([row])
        if isinstance(row, Moved) and ":" not in row.new:
            hooks.alias(row.old, row.new)
        elif isinstance(row, Unsupported) and row.module:
            hooks.provide(row.old, functools.partial(_refuse_import, row))
        if parent := row.old.rpartition(".")[0]:
            by_parent.setdefault(parent, []).append(row)
    for parent, children in by_parent.items():
        hooks.after_import(parent, functools.partial(attach, rows=children))


def attach(module: ModuleType, rows: Iterable[Row]) -> None:
    """Give `module` the last part of each row's old name as an attribute, resolved on first use."""
    lazy.add(module, {row.old.rpartition(".")[2]: row.resolve for row in rows})


def _refuse_import(row: Unsupported) -> None:
    raise unsupported(row.old, row.way_forward, importing=True)
