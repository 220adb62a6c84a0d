"""Tells whether a program is Python 2, from its own files and then from the rest of its project."""

from __future__ import annotations

import ast
import enum
import itertools
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from graphrt.legacy import project_files

_MOST_FILES = 1000
_SAMPLE = 100  # Every run pays for reading these.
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
_OLD_STATEMENT = re.compile(rb"""print[ \t]*["'>]|print[ \t]+[\w\[]+[(.,\[\r\n]|except [\w.]+ ?, ?\w+ ?:""")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]*(\([^)]*\)|.*)")


class Weight(enum.IntEnum):
    HINT = 0  # Such as xrange in a function, which may never be called.
    STRONG = 1  # Such as `import cPickle`, which fails on the other Python.
    SYNTAX = 2  # The file does not parse as the other Python.


class Sign(NamedTuple):
    python: int
    file: Path
    line: int
    weight: Weight


class Verdict(NamedTuple):
    python: int
    sign_of_python_2: Sign | None = None  # What decided it, or else what leaves a doubt.


def decide(script: Path | None, folder: Path) -> Verdict:
    """`folder` is the first place that the program's imports look in."""
    root = _root(folder)
    first = sign(script, is_script=True) if script else None
    if first and first.weight == Weight.SYNTAX:
        return Verdict(2, first) if first.python == 2 else Verdict(3)
    imported = list(_reachable(script, [folder, root]))[1:] if script else []
    files = _sample_of(root)
    suspects = [file for file in files if _OLD_STATEMENT.search(_read(file))]
    if not (suspects or first and first.python == 2 or any(map(_is_suspect, imported))):
        return Verdict(3)
    signs = [found for found in (first, *map(sign, imported)) if found]
    deciding = [found for found in signs if found.weight == max(other.weight for other in signs)]
    if deciding and all(found.python == 2 for found in deciding):
        return Verdict(2, deciding[0])
    if deciding and deciding[0].weight > Weight.HINT:
        return Verdict(3)
    return _by_the_whole_project(root, files, suspects)


def _by_the_whole_project(root: Path, files: list[Path], suspects: list[Path]) -> Verdict:
    """A stray script must not decide it, so most of the signs must agree."""
    old = [found for file in suspects if not _parses(_read(file)) and (found := sign(file))]
    if not old:
        return Verdict(3)
    if len(old) * 10 >= len(files):
        new = [found for found in map(sign, files) if found and found.python == 3 and found.weight > Weight.HINT]
        if len(old) > 2 * len(new):
            return Verdict(2, old[0])
    return Verdict(3, old[0] if _is_root(root) else None)


def _sample_of(root: Path) -> list[Path]:
    """The files nearest the top. A folder with no mark of a project may be a home, so only its own files count."""
    everything = project_files.walk(root, most_folders=_SAMPLE if _is_root(root) else 1)
    return list(itertools.islice((file for file in everything if file.suffix == ".py"), _SAMPLE))


def _is_root(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in _ROOT_MARKS)


def explains(error: BaseException) -> bool:
    """Whether Python 2 code gives this error on Python 3."""
    if isinstance(error, SyntaxError):
        found = sign(Path(error.filename or ""))
        return found is not None and found.python == 2
    if isinstance(error, ModuleNotFoundError | NameError):
        return error.name in _ONLY_MODULES | _ONLY_BUILTINS
    is_of_a_dict = isinstance(error, AttributeError) and isinstance(error.obj, dict)
    return is_of_a_dict and error.name in {*_ONLY_METHODS, "has_key"}  # type: ignore[attr-defined]


def sign(file: Path, *, is_script: bool = False) -> Sign | None:
    content = _read(file)
    try:
        tree = _parse(content)
    except (SyntaxError, ValueError) as error:
        return Sign(2, file, getattr(error, "lineno", 1) or 1, Weight.SYNTAX) if is_only_python_2(content) else None
    has_print_function = b"print_function" in content
    for node in ast.walk(tree):
        if _is_new_syntax(node, has_print_function):
            return Sign(3, file, node.lineno, Weight.SYNTAX)  # type: ignore[attr-defined]
    if shebang := re.match(rb"#!.*python([23])", content):
        return Sign(int(shebang[1]), file, 1, Weight.STRONG)
    if re.search(rb"version_info|sys\.version|\bsix\b|\bPY[23]\b|\bpast\b|\bbuiltins\b", content):
        return None  # It is written for both.
    return _sign_in_names(tree, file, content, Weight.STRONG if is_script else Weight.HINT)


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


def _sign_in_names(tree: ast.Module, file: Path, content: bytes, of_a_name: Weight) -> Sign | None:
    nodes = list(ast.walk(tree))
    guarded = {
        id(inner) for node in nodes if isinstance(node, ast.Try) and len(node.body) <= 3 for inner in ast.walk(node)
    }
    bound = {
        getattr(node, "asname", None) or getattr(node, "name", None) or getattr(node, "arg", None) for node in nodes
    }
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    signs = []
    for node in nodes:
        if id(node) in guarded:
            continue
        match node:
            case ast.Call(func=ast.Name(id="super"), args=[]):
                return Sign(3, file, node.lineno, Weight.STRONG)
            case ast.Call(func=ast.Name(id="open") | ast.Attribute(attr="load" | "makedirs"), keywords=keywords) if (
                {"encoding", "exist_ok"} & {keyword.arg for keyword in keywords} and "open" not in bound
            ):
                return Sign(3, file, node.lineno, Weight.STRONG)
            case ast.Import(names=[ast.alias(name=module), *_]) | ast.ImportFrom(module=module, level=0):
                if module in _ONLY_IN_PYTHON_3:
                    return Sign(3, file, node.lineno, Weight.STRONG)
                if module in _ONLY_MODULES:
                    signs.append(Sign(2, file, node.lineno, Weight.STRONG))
            case ast.Name(id=name) if name in _ONLY_BUILTINS and name not in bound and "*" not in bound:
                signs.append(Sign(2, file, node.lineno, of_a_name))
            case ast.Call(func=ast.Attribute(attr=name), args=[]) if name in _ONLY_METHODS and b"pandas" not in content:
                signs.append(Sign(2, file, node.lineno, of_a_name))
            case ast.Call(func=ast.Name(id="print"), args=[_, _, *_]) if b"print_function" not in content:
                signs.append(Sign(3, file, node.lineno, Weight.HINT))  # Python 2 would print a tuple.
    return max(signs, key=lambda found: (found.weight, found.python), default=None)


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
        if _is_root(place):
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
