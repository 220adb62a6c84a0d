"""Recognises the errors that Python 2 code gives on Python 3."""

from __future__ import annotations

import linecache
import re

ADVICE = (
    "This is Python 2 code, and graphrt runs Python 3 only. "
    "Convert a copy first: `pip install fissix`, then `python -m fissix -w FOLDER`."
)

MODULES = frozenset({
    "BaseHTTPServer", "ConfigParser", "Queue", "SocketServer", "StringIO", "Tkinter", "__builtin__", "cPickle",
    "cStringIO", "commands", "copy_reg", "httplib", "thread", "urllib2", "urlparse",
})
BUILTINS = frozenset({"basestring", "execfile", "raw_input", "unichr", "unicode", "xrange"})

_SYNTAX = re.compile(
    r"""(^|:)\s*(print|exec)(\s+[^\s(=]|["'])"""
    r"|^\s*except\s+(\(.*\)|[\w.]+)\s*,\s*\w+\s*:"
    r"|^\s*raise\s+[\w.]+\s*,"
    r"""|\bur["']|\b\d+L\b|<>|`.+`|\blambda\s*\(|[(,=]\s*0[0-7]{3}\b"""
)
_DICT_METHODS = re.compile(r"'(dict|\w+\.\w*[dD]ict)' object has no attribute '(iter(items|keys|values)|has_key)'")


def explains(error: BaseException) -> bool:
    if isinstance(error, SyntaxError):
        return bool(_SYNTAX.search(error.text or linecache.getline(error.filename or "", error.lineno or 0)))
    if isinstance(error, ModuleNotFoundError):
        return error.name in MODULES
    if isinstance(error, NameError):
        return error.name in BUILTINS
    return isinstance(error, AttributeError) and bool(_DICT_METHODS.match(str(error)))
