"""Rewrites Python 2's syntax as Python 3's. Every statement stays on its line."""

from __future__ import annotations

import codecs
import copy
import functools
import itertools
import re
import warnings
from importlib import resources
from typing import TypeAlias

from fissix.pgen2 import driver, grammar, parse, pgen, token, tokenize
from fissix.pytree import Leaf, Node, convert

RESERVED = "_py2_word_"  # Marks a name that is a keyword today.
TUPLE_PARAMETER = "_py2_tuple_"
_FUTURE_IMPORT = re.compile(r"(?m)^from[ \t]+__future__[ \t]+import[ \t]*(\([^)]*\)|(?:.*\\\n)*[^#\n]*)")
_LITERAL = re.compile(r"(?s)([A-Za-z]*)('''|\"\"\"|'|\")(.*)\2")

Tree: TypeAlias = Node | Leaf


def rewrite(source: str, file: str, encoding: str, futures: set[str]) -> tuple[str, set[str]]:
    """Python 3 text, and the names imported from __future__. Raises SyntaxError if `source` is not Python 2."""
    for names in _FUTURE_IMPORT.findall(source):
        futures = futures | set(re.findall(r"\w+", re.sub("#.*", "", names)))
    rules = _grammar("print_function" in futures)
    try:
        tree = driver.Driver(rules, convert=convert).parse_string(source + "\n")
        return _Writer(rules, encoding, "unicode_literals" in futures).write(tree), futures
    except parse.ParseError as error:
        message, (line, column) = "invalid Python 2 syntax", error.context[1]
    except tokenize.TokenError as error:
        message, (line, column) = error.args
    except SyntaxError as error:
        message, line, column = error.msg, error.lineno, error.offset or 0
    lines = source.split("\n")
    line = min(line, len(lines))
    raise SyntaxError(message, (file, line, column + 1, lines[line - 1]))


@functools.cache
def _grammar(print_is_function: bool) -> grammar.Grammar:
    if print_is_function:
        rules = copy.copy(_grammar(False))
        rules.keywords = {word: label for word, label in rules.keywords.items() if word != "print"}
        return rules
    # Not fissix.pygram, which needs a writable home folder.
    rules = pgen.generate_grammar(str(resources.files("fissix") / "Grammar.txt"))
    del rules.keywords["nonlocal"]
    return rules


class _Writer:
    def __init__(self, rules: grammar.Grammar, encoding: str, unicode_literals: bool) -> None:
        self._names = rules.number2symbol
        self._encoding = encoding.removesuffix("-sig")
        self._unicode_literals = unicode_literals
        self._count = itertools.count()

    def write(self, tree: Tree) -> str:
        if isinstance(tree, Leaf):
            return _space(tree) + self._leaf(tree)
        return getattr(self, f"_{self._kind(tree)}", self._children)(tree)

    def _kind(self, tree: Tree) -> str:
        return self._names.get(tree.type, "leaf")

    def _children(self, node: Node) -> str:
        return self._all(node.children)

    def _all(self, trees: list[Tree]) -> str:
        return "".join(map(self.write, trees))

    def _leaf(self, leaf: Leaf) -> str:
        text = leaf.value
        if leaf.type == token.STRING:
            return self._strings([leaf])
        if leaf.type == token.NUMBER:
            if "_" in text:
                raise _not_python_2(leaf)
            return re.sub(r"^0(?=\d+$)", "0o", text.rstrip("lL"))
        if leaf.type == token.NAME and text in ("async", "await", "nonlocal", "True", "False"):
            before, after = leaf.prev_sibling, leaf.next_sibling
            is_named = getattr(after, "value", "") == "=" and before is None or getattr(before, "value", "") == "."
            return RESERVED + text if text.islower() or is_named else text
        if text in (":=", "->", "@=") or leaf.type in (token.ASYNC, token.AWAIT):
            raise _not_python_2(leaf)
        if leaf.type == token.INDENT:
            return text.expandtabs(8)
        return "!=" if text == "<>" else text

    def _simple_stmt(self, node: Node) -> str:
        bare = [child for child in node.children if getattr(child, "value", "") == "print"]
        return "".join(_space(part) + "_py2_print(None)" if any(part is one for one in bare) else self.write(part)
                       for part in node.children)

    def _print_stmt(self, node: Node) -> str:
        word, *rest = node.children
        end = " end=False" if getattr(rest[-1], "value", "") == "," else ""
        if getattr(rest[0], "value", "") == ">>":
            return f"{_space(word)}_py2_print({_space(rest[0])}{self._all(rest[1:])}{end})"
        if any(self._kind(part) == "testlist_gexp" and self._has(part, "star_expr") for part in rest[0].children):
            raise _not_python_2(word)
        return f"{_space(word)}_py2_print(None,{self._all(rest)}{end})"

    def _exec_stmt(self, node: Node) -> str:
        word, *rest = node.children
        parts = (_space(part) + "," if getattr(part, "value", "") == "in" else self.write(part) for part in rest)
        return f"{_space(word)}_py2_exec({''.join(parts)})"

    def _raise_stmt(self, node: Node) -> str:
        word, *rest = node.children
        if len(rest) > 1 and rest[1].value == "from":
            raise _not_python_2(rest[1])
        return f"{_space(word)}raise _py2_exception({self._all(rest)})" if len(rest) > 1 else self._children(node)

    def _except_clause(self, node: Node) -> str:
        if len(node.children) < 4:
            return self._children(node)
        word, kind, comma, target = node.children
        if isinstance(target, Leaf):
            return f"{self._all([word, kind])}{_space(comma)} as {self.write(target)}"
        # Any target was allowed. It travels as an argument, until scopes.py assigns to it.
        return f"{self.write(word)} _py2_target({self.write(kind)},{_space(comma)}{self.write(target)})"

    def _atom(self, node: Node) -> str:
        first, *inside, last = node.children
        if first.type == token.STRING:
            return _space(first) + self._strings(node.children)
        if first.type == token.BACKQUOTE:
            return f"{_space(first)}(_py2_repr(({self._all(inside)}){_space(last)}))"
        return self._children(node)

    def _testlist_safe(self, node: Node) -> str:
        return f" ({self._children(node)})"

    def _comp_if(self, node: Node) -> str:
        word, test, *rest = node.children
        is_lambda = self._kind(test) == "old_lambdef"
        return f"{self.write(word)} ({self.write(test)}){self._all(rest)}" if is_lambda else self._children(node)

    def _tname(self, node: Node) -> str:
        raise _not_python_2(node.children[1])

    def _annassign(self, node: Node) -> str:
        raise _not_python_2(node.children[0])

    def _tfpdef(self, node: Node) -> str:
        if self._kind(node.parent) in ("tfplist", "tfpdef"):
            return self._children(node)
        if isinstance(node.children[1], Leaf):
            return "".join(_space(part) if part.value in "()" else self.write(part) for part in node.children)
        # The pattern travels as an annotation, until scopes.py unpacks into it.
        return f" {TUPLE_PARAMETER}{next(self._count)}: {self._children(node)}"

    def _lambdef(self, node: Node) -> str:
        word, *parameters, colon, body = node.children
        if parameters and self._kind(parameters[0]) == "varargslist":
            parameters = parameters[0].children
        head, loops = "", ""
        for parameter in parameters:
            if self._kind(parameter) != "vfpdef":
                head += self.write(parameter)
                continue
            pattern = self.write(parameter)
            name = f"{TUPLE_PARAMETER}{next(self._count)}"
            if isinstance(parameter.children[1], Leaf):
                name = self._leaf(parameter.children[1])
            else:
                flat = re.sub(r"[^\w(),]", "", pattern)
                loops += f" for {flat} in [{name}]"
            head += " \\\n" * pattern.count("\n") + f" {name}"
        result = f" _py2_only(({self.write(body)}){loops})" if loops else self.write(body)
        return f"{self.write(word)}{head}{self.write(colon)}{result}"

    _old_lambdef = _lambdef

    def _has(self, node: Node, kind: str) -> bool:
        return any(self._kind(child) == kind for child in node.children)

    def _strings(self, leaves: list[Leaf]) -> str:
        """Adjacent literals, as one. It is bytes if it says so, or holds what is not text."""
        literals = [_LITERAL.fullmatch(leaf.value).groups() for leaf in leaves]  # type: ignore[union-attr]
        if any("f" in prefix.lower() for prefix, _, _ in literals):
            raise _not_python_2(leaves[0])
        written = leaves[0].value + "".join(_space(leaf) + leaf.value for leaf in leaves[1:])
        if all(not prefix and body.isascii() and "\\" not in body for prefix, _, body in literals):
            return written
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Of escapes such as \d.
                values = [self._value(prefix.lower(), body) for prefix, _, body in literals]
        except ValueError as error:
            raise SyntaxError(str(error), ("", leaves[0].lineno, leaves[0].column, "")) from None
        value: str | bytes = "".join(
            part if isinstance(part, str) else part.decode("utf-8", "surrogateescape") for part in values
        )
        if all("b" in prefix.lower() for prefix, _, _ in literals):
            value = b"".join(part for part in values if isinstance(part, bytes))
        return f"({value!r}{written.count(chr(10)) * chr(10)})"

    def _value(self, prefix: str, body: str) -> str | bytes:
        if "u" in prefix or self._unicode_literals and "b" not in prefix:
            # An escaped backslash keeps a lone one from joining the escape of the letter after it.
            body = re.sub(r"(?<!\\)((?:\\\\)*)\\(?=[^\0-\xff])", r"\1\\u005c", body)
            return body.encode("raw_unicode_escape").decode("raw_unicode_escape" if "r" in prefix else "unicode_escape")
        content = body.encode(self._encoding, "surrogateescape")
        return content if "r" in prefix else codecs.escape_decode(content)[0]


def _space(tree: Tree) -> str:
    """What precedes a token. Python 2 took a tab for up to eight spaces, and let the two be mixed."""
    return re.sub("#.*", "#", tree.prefix).expandtabs(8)


def _not_python_2(leaf: Leaf) -> SyntaxError:
    return SyntaxError("invalid Python 2 syntax", ("", leaf.lineno, leaf.column, ""))
