"""Turns each operation whose meaning has changed since Python 2 into a call of a helper in runtime/."""

from __future__ import annotations

import ast

from graphrt.legacy.python2 import vocabulary
from graphrt.legacy.python2.translation import nodes
from graphrt.legacy.python2.translation.nodes import PREFIX, helper, placed

_ORDER = {ast.Lt: "less", ast.LtE: "at_most", ast.Gt: "greater", ast.GtE: "at_least"}


class Meaning(ast.NodeTransformer):
    def __init__(self, tree: ast.Module, futures: set[str], is_whole: bool) -> None:
        self._futures = futures
        self._bound = {name for node in ast.walk(tree) for name in nodes.bound_by(node)}
        self._knows_all_names = is_whole and "*" not in self._bound

    def visit_Name(self, node: ast.Name) -> ast.AST:
        # The module's __builtins__ has these too, but a function that is pickled leaves that behind.
        if node.id in vocabulary.BUILTINS and node.id not in self._bound and self._knows_all_names:
            node.id = f"{PREFIX}builtin_{node.id}"
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return helper("string", node, at=node) if isinstance(node.value, bytes) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        # A loop, since a sum of a thousand terms nests that deep.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        result = self.visit(chain[-1].left)
        for link in reversed(chain):
            link.left, link.right = result, self.visit(link.right)
            result = link
            if isinstance(link.op, ast.Div) and "division" not in self._futures:
                result = helper("divide", link.left, link.right, at=link)
            elif isinstance(link.op, ast.Mod) and not _is_number(link.right):
                result = helper("modulo", link.left, link.right, at=link)
        return result

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Div) or "division" in self._futures:
            return node
        if isinstance(node.target, ast.Name):
            quotient = helper("divide_in_place", nodes.load(node.target.id), node.value, at=node)
            return placed(ast.Assign([node.target], quotient), node)
        node.target.value = helper("holder", node.target.value, at=node.target)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        operands, kind = [node.left, *node.comparators], type(node.ops[0])
        if len(node.ops) == 1 and kind in _ORDER:
            return helper(_ORDER[kind], *operands, at=node)
        if all(type(operator) in _ORDER for operator in node.ops):
            node.left, *node.comparators = (helper("ordered", operand, at=operand) for operand in operands)
        elif kind in (ast.Eq, ast.NotEq, ast.In, ast.NotIn) and len(operands) == 2:
            if _is_text(operands[1]) and not _is_text(node.left):
                node.left = helper("compared", node.left, at=node.left)
            elif _is_text(node.left) and kind in (ast.Eq, ast.NotEq):
                node.comparators = [helper("compared", operands[1], at=operands[1])]
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr in vocabulary.ATTRIBUTES and isinstance(node.ctx, ast.Load):
            return helper("attribute", node.value, ast.Constant(node.attr), at=node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        is_read = isinstance(node.ctx, ast.Load) and _is_a_bytes_list(node.value)
        self.generic_visit(node)
        return helper("result", node, at=node) if is_read else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id="str" | "unicode" | "bytes" as name)) if name not in self._bound:
                # The names themselves must stay the real types, for isinstance and dtype=.
                node.func = placed(nodes.load(PREFIX + name), node.func)
            case ast.Call(func=ast.Attribute(attr=name) as method, keywords=[]) if (
                name in vocabulary.STRING_METHODS and all(isinstance(argument, ast.Constant) for argument in node.args)
            ):
                # The commonest calls in text processing, so they take a shorter way.
                method.value = helper("receiver", self.visit(method.value), at=method.value)
                for argument in node.args:
                    if isinstance(argument, ast.Constant) and isinstance(argument.value, bytes):
                        argument.value = argument.value.decode("utf-8", "surrogateescape")
                return node
            case ast.Call(func=ast.Name(id="_py2_print"), args=[file, *before, last]) if _calls(node.args[2:]):
                # Each item was printed before the next was computed. The helper gives the file back.
                start = ast.Call(
                    nodes.load(f"{PREFIX}print"), [file, *before], [ast.keyword("end", ast.Constant(False))]
                )
                node.args = [placed(start, node), last]
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        takes_bytes = name in vocabulary.TAKE_BYTES or _is_a_bytes_list(getattr(node.func, "value", None))
        self.generic_visit(node)
        if takes_bytes and len(node.args) + len(node.keywords) == 1:
            node.args = [
                part if isinstance(part, ast.Starred) else helper("binary", part, at=part) for part in node.args
            ]
            for keyword in node.keywords:
                keyword.value = helper("binary", keyword.value, at=keyword.value) if keyword.arg else keyword.value
        if name in ("keys", "values", "items"):
            return helper("listed", node, at=node)
        return helper("result", node, at=node) if name in vocabulary.GIVE_BYTES else node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        for index, statement in enumerate(node.body):
            match statement:
                case ast.Assign(targets=[ast.Name(id="__metaclass__")], value=metaclass):
                    node.keywords.append(placed(ast.keyword("metaclass", metaclass), statement))
                    node.body[index] = placed(ast.Pass(), statement)
        self.generic_visit(node)
        node.decorator_list.append(placed(nodes.load(f"{PREFIX}class"), node))
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        if any(isinstance(inner, ast.Yield) for inner in nodes.in_scope(node)):
            # StopIteration ended a generator.
            start = nodes.after_docstring(node.body)
            handler = ast.ExceptHandler(nodes.load("StopIteration"), None, [ast.Return()])
            node.body[start:] = [placed(ast.Try(node.body[start:], [handler], [], []), node.body[start])]
        return node


def _calls(values: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Call) for value in values for node in ast.walk(value))


def _is_number(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return bool(node.elts) and all(map(_is_text, node.elts))
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _is_a_bytes_list(node: object) -> bool:
    match node:
        case ast.Attribute(value=ast.Attribute(attr="bytes_list"), attr="value"):
            return True
    return False
