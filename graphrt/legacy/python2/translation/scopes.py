"""Python 2's rules for where a name lives: in comprehensions, handlers, parameters, exec and `global`."""

from __future__ import annotations

import ast
import itertools

from graphrt.legacy.python2.translation import nodes
from graphrt.legacy.python2.translation.nodes import expression, in_scope, load, placed, statements
from graphrt.legacy.python2.translation.syntax import RESERVED
from graphrt.legacy.python2.vocabulary import TAKE_BYTES

_DYNAMIC = "_py2_locals"  # A function's names that exec or `import *` made.
_READERS = ("locals()", "vars()")
_CAUGHT = "_py2_error"


def restore(tree: ast.Module, is_whole: bool) -> None:
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.ExceptHandler):
            _keep_the_error(node)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef):
            _unpack_parameters(node)
            _leak_loop_variables(node, always=False)
            _allow_dynamic_names(node)
            _show_local_variables(node)
            _declare_globals_first(node)
        elif isinstance(node, ast.ClassDef):
            _show_class_variables(node)
    _leak_loop_variables(tree, always=not is_whole)
    _declare_globals_first(tree)
    _restore_reserved_words(tree)


def _keep_the_error(handler: ast.ExceptHandler) -> None:
    """The name of a caught error outlived its handler."""
    match handler:
        case ast.ExceptHandler(type=ast.Call(func=ast.Name(id="_py2_target"), args=[kind, target])):
            handler.type = kind
        case ast.ExceptHandler(name=str(name)):
            target = load(name)
        case _:
            return
    handler.name = _CAUGHT
    # An error could be indexed and unpacked like its arguments.
    for node in ast.walk(handler):
        if isinstance(node, ast.Subscript) and ast.unparse(node.value) == ast.unparse(target):
            node.value = placed(ast.Attribute(node.value, "args", ast.Load()), node)
    binding = nodes.assign(target, _CAUGHT, handler)
    if isinstance(target, ast.Tuple | ast.List):
        binding.value = placed(ast.Attribute(binding.value, "args", ast.Load()), handler)
    handler.body.insert(0, binding)


def _unpack_parameters(function: ast.FunctionDef) -> None:
    for parameter in function.args.args:
        if parameter.annotation:
            unpacking = nodes.assign(parameter.annotation, parameter.arg, parameter)
            function.body.insert(nodes.after_docstring(function.body), unpacking)
            parameter.annotation = None


def _leak_loop_variables(scope: ast.Module | ast.FunctionDef, always: bool) -> None:
    """The variable of a list comprehension belonged to the scope around it. Only one that is read there must."""
    body = ast.Module(scope.body, [])
    comprehensions = [node for node in in_scope(body) if isinstance(node, ast.ListComp)]
    if not comprehensions:
        return
    read = _read_outside_comprehensions(body, set())
    count = itertools.count()
    # Python allows no := in what a comprehension loops over.
    iterables = [loop.iter for node in comprehensions for loop in node.generators]
    barred = {id(node) for iterable in iterables for node in ast.walk(iterable)}
    for node in comprehensions:
        for loop in node.generators if id(node) not in barred else ():
            names = [name for name in ast.walk(loop.target) if isinstance(name, ast.Name) and nodes.bound_by(name)]
            leaks: list[ast.expr] = []
            for name in names:
                if always or name.id in read:
                    inner = f"_py2_loop_{next(count)}"
                    leaks.append(ast.NamedExpr(ast.Name(name.id, ast.Store()), load(inner)))
                    name.id = inner
            if leaks:
                loop.ifs.insert(0, placed(ast.List(leaks, ast.Load()), loop.target))


def _read_outside_comprehensions(tree: ast.AST, hidden: set[str]) -> set[str]:
    read, pending = set(), [(tree, hidden)]
    while pending:
        node, hidden = pending.pop()
        if isinstance(node, ast.Name) and node.id not in hidden and not isinstance(node.ctx, ast.Store):
            read.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            read.add(node.target.id)
        elif isinstance(node, ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp):
            pending.append((node.generators[0].iter, hidden))
            targets = (part for loop in node.generators for part in ast.walk(loop.target))
            hidden = hidden | {name for part in targets for name in nodes.bound_by(part)}
        elif isinstance(node, ast.FunctionDef | ast.Lambda):
            hidden = hidden | _locals(node)
        pending += ((child, hidden) for child in ast.iter_child_nodes(node))
    return read


def _locals(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    inside = list(in_scope(function))
    shared = {name for node in inside if isinstance(node, ast.Global) for name in node.names}
    return {name for node in inside for name in nodes.bound_by(node)} - shared - {"*"}


def _show_class_variables(cls: ast.ClassDef) -> None:
    """A list comprehension in a class's body saw the class's variables."""
    defined: set[str] = set()

    class Wrapper(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if not isinstance(node, ast.ListComp):
                return node if isinstance(node, nodes.SCOPES) else self.generic_visit(node)
            names = sorted(defined & _read_outside_comprehensions(node, set()))
            parameters = ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])
            return placed(ast.Call(ast.Lambda(parameters, node), [*map(load, names)], []), node) if names else node

    for statement in cls.body:
        Wrapper().visit(statement)
        inside = in_scope(ast.Module([statement], []), (*nodes.SCOPES, ast.ListComp))
        defined.update(name for node in inside for name in nodes.bound_by(node))


def _show_local_variables(function: ast.FunctionDef) -> None:
    """eval() and locals() in a list comprehension saw the function's variables."""
    for node in [node for node in in_scope(function, (*nodes.SCOPES, ast.ListComp)) if isinstance(node, ast.ListComp)]:
        calls = [call for call in in_scope(node) if isinstance(call, ast.Call) and isinstance(call.func, ast.Name)]
        for call in calls:
            if call.func.id == "eval" and len(call.args) == 1:  # type: ignore[attr-defined]
                call.args += [expression("globals()", call), expression("locals()", call)]
        readers = [call for call in in_scope(node) if isinstance(call, ast.Call) and ast.unparse(call) in _READERS]
        for call in readers:
            call.func = expression("(lambda inner: lambda: {**_py2_outer, **inner})(locals())", call)
        if readers:
            # The first iterable is the one part that the function itself evaluates.
            outer = ast.comprehension(ast.Name("_py2_outer", ast.Store()), expression("[locals()]", node), [], 0)
            node.generators.insert(0, placed(outer, node))


def _allow_dynamic_names(function: ast.FunctionDef) -> None:
    """exec and `import *` could bind a function's local names, which Python 3 fixes when it compiles."""
    if not any(_binds_dynamically(node) for node in in_scope(function)):
        return
    own = sorted(_locals(function))
    shared = {name for node in in_scope(function) if isinstance(node, ast.Global) for name in node.names}
    inner = {name for node in ast.walk(function) for name in nodes.bound_by(node)}

    class Rewriter(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                return node
            if isinstance(node, ast.ImportFrom) and _binds_dynamically(node):
                text = f"from {'.' * node.level}{node.module or ''} import *"
                node = statements(f"_py2_exec({text!r})", node)[0]
            self.generic_visit(node)
            match node:
                case ast.Expr(value=ast.Call(args=arguments)) if _binds_dynamically(node):
                    arguments[1:] = [expression(source, node) for source in ("globals()", _SCOPE)]
                    copies = "".join(f"if {name!r} in {_DYNAMIC}: {name} = {_DYNAMIC}.pop({name!r})\n" for name in own)
                    return [node, *statements(copies, node)]
                case ast.Call(func=ast.Name(id="eval"), args=[_] as arguments):
                    arguments += [expression(source, node) for source in ("globals()", _VIEW)]
                case ast.Name(id=name, ctx=ast.Load()) if name not in inner | shared | _KEPT and "_py2_" not in name:
                    return expression(f"{_DYNAMIC}[{name!r}] if {name!r} in {_DYNAMIC} else {name}", node)
            return node

    body = ast.Module(function.body, [])
    Rewriter().generic_visit(body)
    function.body.insert(nodes.after_docstring(function.body), statements(f"{_DYNAMIC} = {{}}", function.body[0])[0])


_SCOPE = f"_py2_merged({_DYNAMIC}, locals())"
_VIEW = f"{{**{_DYNAMIC}, **locals()}}"
# Calls of these are recognised by name.
_KEPT = {"eval", "execfile", "globals", "locals", "str", "unicode", "bytes", *TAKE_BYTES}


def _binds_dynamically(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Name(id="_py2_exec" | "execfile"), args=[code, *scopes])):
            is_own = [*map(ast.unparse, scopes)] in ([], ["locals()"], ["globals()", "locals()"])
            return is_own and not isinstance(code, ast.Tuple)
        case ast.ImportFrom(names=[ast.alias(name="*")]):
            return True
    return False


def _declare_globals_first(scope: ast.Module | ast.FunctionDef) -> None:
    """`global` could follow a use of the name."""
    names: list[str] = []
    for node in in_scope(scope):
        if isinstance(node, ast.Global):
            names += node.names
            node.__class__ = ast.Pass  # type: ignore[assignment]
    if names:
        futures = sum(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in scope.body)
        scope.body.insert(nodes.after_docstring(scope.body) + futures, placed(ast.Global(names), scope.body[0]))


def _restore_reserved_words(tree: ast.Module) -> None:
    """A tree, unlike text, may use `async` as a name. True and False keep their mark, as they cannot be bound."""
    for node in ast.walk(tree):
        for field in ("id", "attr", "arg", "name", "asname", "module"):
            name = getattr(node, field, None)
            if isinstance(name, str) and RESERVED in name and (field == "attr" or not name.endswith(("True", "False"))):
                setattr(node, field, name.replace(RESERVED, ""))
