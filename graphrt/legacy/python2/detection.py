"""Tells whether a program is Python 2, from its own files and then from the rest of its project."""

from __future__ import annotations

import ast
import itertools
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from graphrt.legacy import project_files

_MOST_FILES = 1000
_ROOT_MARKS = (".git", ".graphrt", "graphrt.lock", "setup.py", "requirements.txt")
_ONLY_MODULES = set(
    "BaseHTTPServer ConfigParser Queue SocketServer StringIO Tkinter __builtin__ cPickle cStringIO copy_reg httplib "
    "urllib2 urlparse".split()
)
_ONLY_BUILTINS = {"xrange", "raw_input", "basestring", "execfile", "unichr", "unicode"}
_ONLY_METHODS = {"iteritems", "itervalues", "iterkeys"}
_ONLY_IN_PYTHON_3 = {"urllib.request", "urllib.parse", "queue", "configparser", "_pickle", "asyncio", "dataclasses"}
# Quick, and true of nearly every file that shows itself to be Python 2. Most programs need no more than this.
_SUSPECT = re.compile(
    rb"\b(?:(?:print|exec)(?:[ \t]+[^ \t(=]|[\"'])|except\b[^:\n]*,[ \t]*\w+[ \t]*:|raise[ \t]+[\w.]+[ \t]*,|ur[\"']"
    rb"|\d+L\b|lambda[ \t]*\(|def \w+\([^)=]*\(|python2|" + "|".join(
        sorted(_ONLY_MODULES | _ONLY_BUILTINS | _ONLY_METHODS)
    ).encode() + rb")|<>|[(,=] ?0[0-7]{3}\b|\n *\t|print.*,[ \t]*\r?\n"
)
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]*(\([^)]*\)|.*)")


class Sign(NamedTuple):
    python: int
    file: Path
    line: int
    is_syntax: bool  # The file does not parse as the other Python.


def sign_of_python_2(script: Path | None, folder: Path) -> Sign | None:
    """Why the program is Python 2, if it is. `folder` is the first place that its imports look in."""
    root = _root(folder)
    own = list(_reachable(script, [folder, root])) if script else []
    first = sign(script) if script and (_is_suspect(script) or not _parses(_read(script))) else None
    if first and first.is_syntax:
        return first if first.python == 2 else None
    if any(map(_is_suspect, own)):
        signs = [found for found in map(sign, own) if found]
        for is_syntax in (True, False):
            deciding = [found for found in signs if found.is_syntax == is_syntax]
            if deciding:
                return deciding[0] if all(found.python == 2 for found in deciding) else None
    # What the program imports could be either. A stray script must not decide it, so most of the signs must agree.
    is_project = any((root / mark).exists() for mark in _ROOT_MARKS)
    everything = project_files.walk(root) if is_project else root.glob("*.py")
    files = [file for file in itertools.islice(everything, _MOST_FILES) if file.suffix == ".py"]
    suspects = (sign(file) for file in files if _is_suspect(file) and not _parses(_read(file)))
    old = [found for found in suspects if found and found.python == 2]
    if len(old) * 10 < len(files) or not old or any(found and found.python == 3 for found in map(sign, own)):
        return None
    new = [found for found in map(sign, files) if found and found.python == 3]
    return old[0] if len(old) > 2 * len(new) else None


def explains(error: BaseException) -> bool:
    """Whether Python 2 code gives this error on Python 3."""
    if isinstance(error, SyntaxError):
        found = sign(Path(error.filename or ""))
        return found is not None and found.python == 2
    if isinstance(error, ModuleNotFoundError | NameError):
        return error.name in _ONLY_MODULES | _ONLY_BUILTINS
    is_of_a_dict = isinstance(error, AttributeError) and isinstance(error.obj, dict)
    return is_of_a_dict and error.name in {*_ONLY_METHODS, "has_key"}  # type: ignore[attr-defined]


def sign(file: Path) -> Sign | None:
    content = _read(file)
    try:
        tree = _parse(content)
    except (SyntaxError, ValueError) as error:
        return Sign(2, file, getattr(error, "lineno", 1) or 1, True) if is_only_python_2(content) else None
    has_print_function = b"print_function" in content
    for node in ast.walk(tree):
        if _is_new_syntax(node, has_print_function):
            return Sign(3, file, node.lineno, True)  # type: ignore[attr-defined]
    if shebang := re.match(rb"#!.*python([23])", content):
        return Sign(int(shebang[1]), file, 1, False)
    if re.search(rb"version_info|sys\.version|\bsix\b|\bPY[23]\b|\bpast\b|\bbuiltins\b", content):
        return None  # It is written for both.
    return _sign_in_names(tree, file, content)


def _is_new_syntax(node: ast.AST, has_print_function: bool) -> bool:
    match node:
        case ast.JoinedStr() | ast.AnnAssign() | ast.Nonlocal() | ast.YieldFrom() | ast.NamedExpr() | ast.Await():
            return True
        case ast.AsyncFunctionDef() | ast.Match() | ast.BinOp(op=ast.MatMult()) | ast.Raise(cause=ast.expr()):
            return True
        case ast.arg(annotation=ast.expr()) | ast.FunctionDef(returns=ast.expr()) | ast.ClassDef(keywords=[_, *_]):
            return True
        case ast.FunctionDef(args=ast.arguments(kwonlyargs=[_, *_])):
            return True
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            return any(isinstance(item, ast.Starred) for item in items)
        case ast.Dict(keys=keys):
            return None in keys
        case ast.Call(func=ast.Name(id="print"), args=arguments, keywords=keywords) if not has_print_function:
            return bool(keywords) or any(isinstance(argument, ast.Starred) for argument in arguments)
    return False


def _sign_in_names(tree: ast.Module, file: Path, content: bytes) -> Sign | None:
    nodes = list(ast.walk(tree))
    guarded = {
        id(inner) for node in nodes if isinstance(node, ast.Try) and len(node.body) <= 3 for inner in ast.walk(node)
    }
    bound = {
        getattr(node, "asname", None) or getattr(node, "name", None) or getattr(node, "arg", None) for node in nodes
    }
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    old = None
    for node in nodes:
        if id(node) in guarded:
            continue
        match node:
            case ast.Call(func=ast.Name(id="super"), args=[]):
                return Sign(3, file, node.lineno, False)
            case ast.Call(func=ast.Name(id="open") | ast.Attribute(attr="load" | "makedirs"), keywords=keywords) if (
                {"encoding", "exist_ok"} & {keyword.arg for keyword in keywords} and "open" not in bound
            ):
                return Sign(3, file, node.lineno, False)
            case ast.Import(names=[ast.alias(name=module), *_]) | ast.ImportFrom(module=module, level=0):
                if module in _ONLY_IN_PYTHON_3:
                    return Sign(3, file, node.lineno, False)
                if module in _ONLY_MODULES:
                    old = old or Sign(2, file, node.lineno, False)
            case ast.Name(id=name) if name in _ONLY_BUILTINS and name not in bound and "*" not in bound:
                old = old or Sign(2, file, node.lineno, False)
            case ast.Call(func=ast.Attribute(attr=name), args=[]) if name in _ONLY_METHODS and b"pandas" not in content:
                old = old or Sign(2, file, node.lineno, False)
    return old


def parse_either(content: bytes) -> ast.Module:
    """The tree of a file of either Python. Raises Python 3's error if it is neither."""
    try:
        return _parse(content)
    except (SyntaxError, ValueError) as error:
        from graphrt.legacy.python2 import compiling, translation

        try:
            source, encoding = compiling.decode(content)
            return translation.parse(source, "", encoding)[0]
        except (SyntaxError, ValueError):
            raise error from None


def is_only_python_2(content: bytes) -> bool:
    return not _parses(content) and _parses(content, parse_either)


def _parse(content: bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(content)


def _parses(content: bytes, parse: Callable[[bytes], object] = _parse) -> bool:
    try:
        parse(content)
    except (SyntaxError, ValueError):
        return False
    return True


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""


def _is_suspect(file: Path) -> bool:
    return bool(_SUSPECT.search(_read(file)))


def _root(folder: Path) -> Path:
    home = Path.home()
    for place in (folder, *folder.parents):
        if place == home or place == place.parent:
            break
        if any((place / mark).exists() for mark in _ROOT_MARKS):
            return place
    return folder


def _reachable(script: Path, folders: list[Path]) -> Iterator[Path]:
    """The script, and the project's files that it imports."""
    pending, seen = [script], {script}
    while pending and len(seen) < _MOST_FILES:
        file = pending.pop(0)
        yield file
        for dots, package, listed in _IMPORT.findall(_read(file).decode("latin-1")):
            bases = list(file.parents[len(dots) - 1:len(dots)]) if dots else dict.fromkeys([file.parent, *folders])
            for name in re.findall(r"(?:^|[,(])\s*([\w.*]+)", listed):
                parts = [part for part in f"{package}.{name}".split(".") if part]
                for found in (path for base in bases for path in module_files(base, parts) if path not in seen):
                    seen.add(found)
                    pending.append(found)


def module_files(base: Path, parts: list[str]) -> Iterator[Path]:
    """The files that importing the dotted name `parts` from the folder `base` runs."""
    for part in parts:
        base = base / part
        yield from (file for file in (base / "__init__.py", base.with_name(f"{part}.py")) if file.is_file())
        if not base.is_dir():
            return
