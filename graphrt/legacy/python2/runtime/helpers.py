"""The names that translated code calls. They go into Python 3's builtins, where an unpickled function finds them."""

from __future__ import annotations

import atexit
import builtins
import functools
import io
import sys
from collections.abc import Iterable
from types import CodeType

from graphrt._patching import hooks
from graphrt.legacy.python2 import vocabulary
from graphrt.legacy.python2.runtime import (
    attributes,
    classes,
    division,
    evaluation,
    formatting,
    libraries,
    ordering,
    randomness,
    strings,
)
from graphrt.legacy.python2.runtime import builtins as old_builtins
from graphrt.legacy.python2.runtime.namespace import NAMES


def _only(values: Iterable[object]) -> object:
    (value,) = values
    return value


def _run(code: CodeType, namespace: dict[str, object], is_script: bool) -> None:
    old_builtins.refresh()
    namespace["__builtins__"] = NAMES
    if is_script:
        namespace.update(__spec__=None, __package__=None)
    exec(code, namespace)


def _command(source: str | None, namespace: dict[str, object]) -> None:
    """`python -c source`, or with None `python -`."""
    namespace["__builtins__"] = NAMES
    evaluation.execute(sys.stdin.read() if source is None else source, namespace)


_HELPERS = {
    "run": _run, "command": _command, "only": _only, "class": classes.adapt,
    "divide": division.divide, "divide_in_place": division.divide_in_place, "holder": division.Holder,
    "less": ordering.less, "at_most": ordering.at_most, "greater": ordering.greater, "at_least": ordering.at_least,
    "ordered": ordering.Ordered, "attribute": attributes.attribute, "listed": attributes.listed,
    "receiver": attributes.receiver,
    "result": attributes.result, "string": strings.string, "binary": strings.binary, "compared": strings.compared,
    "print": formatting.print_statement, "modulo": formatting.modulo, "str": formatting.to_str,
    "unicode": formatting.to_unicode, "bytes": formatting.to_bytes, "repr": formatting.to_repr,
    "exec": evaluation.execute, "merged": evaluation.merged, "exception": evaluation.exception,
    **{f"builtin_{name}": old_builtins.CHANGED[name] for name in vocabulary.BUILTINS},
}


@functools.cache
def install() -> None:
    vars(builtins).update({f"_py2_{name}": value for name, value in _HELPERS.items()})
    old_builtins.refresh()
    hooks.after_import("random", randomness.restore)
    libraries.restore()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Python 2 wrote a string's bytes, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    atexit.register(formatting.end_the_line)
