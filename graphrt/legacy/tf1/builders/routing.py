"""Sends old code's calls of today's functions on to 1.15's.

A function object stays the same and only its code changes. So every name for it is covered, however early it was
imported, and TensorFlow's dispatch for ragged tensors, pickling and Keras's tables of functions are undisturbed.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import TYPE_CHECKING

from graphrt import _vendor
from graphrt._patching import hooks
from graphrt._patching.callers import IS_OLD
from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import modules, source

if TYPE_CHECKING:
    from tensorflow import Operation

Function = Callable[..., object]
Route = Callable[[tuple[object, ...], dict[str, object]], object]

# These build on behalf of whoever called them.
_GO_BETWEENS = ("tensorflow.", "tf_keras.", "tensorflow_estimator.", "tf_slim.", "graphrt.legacy.", "graphrt._tf.",
                "graphrt._patching.", "graphrt.speedup.", "graphrt.guard.", "contextlib.", "functools.", "threading.",
                "graphrt.verify.", "unittest.")
_WRAPPERS = ("tensorflow.python.util.", f"{modules.OPS}.weak_tensor_ops", "graphrt.legacy.tf1.", "graphrt._patching.")

_verdicts: dict[str, bool | None] = {}


def verdict(frame: FrameType) -> bool | None:
    """Whether the frame's code is old, or None for a go-between."""
    file = frame.f_code.co_filename
    if file not in _verdicts:
        module = f"{frame.f_globals.get('__name__')}."
        passes_on = file == __file__ or module.startswith(_GO_BETWEENS) and not file.startswith(_vendor.ROOT)
        _verdicts[file] = None if passes_on else IS_OLD[file]
    return _verdicts[file]


def for_old_code() -> bool:
    """Whether the op that is being built was asked for by old code, and not by graphrt or a modern library."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if (is_old := verdict(frame)) is not None:
            return is_old
        frame = frame.f_back
    return True


@functools.cache
def _passing_on(cells: int) -> CodeType:
    """Code that hands its arguments to `_route`. It must fit the closure of the function that gets it."""
    names = [f"cell{number}" for number in range(cells)]
    text = (f"def outer({', '.join(names)}):\n"
            f"    def passing_on(*args, _route, **kwargs):\n"
            f"        if False: [{', '.join(names)}]\n"
            f"        return _route(args, kwargs)\n"
            f"    return passing_on.__code__\n")
    scope: dict[str, Callable[..., CodeType]] = {}
    text = "\n" * (sys._getframe().f_lineno - 7) + text  # So that tracebacks show those lines.
    exec(compile(text, __file__, "exec"), scope)
    return scope["outer"](*names)


def _divert(function: Function, make_route: Callable[[FunctionType], Route]) -> None:
    """From now on `function` calls make_route(a copy of it as it was)."""
    target: FunctionType = inspect.unwrap(function)
    today = FunctionType(target.__code__, target.__globals__, target.__name__, target.__defaults__, target.__closure__)
    today.__kwdefaults__ = target.__kwdefaults__
    vars(today)["__signature__"] = vars(target)["__signature__"] = inspect.signature(target)
    target.__code__ = _passing_on(len(target.__closure__ or ())).replace(co_name=target.__name__)
    target.__defaults__, target.__kwdefaults__ = None, {"_route": make_route(today)}


def route_operators(math_ops: ModuleType) -> None:
    """Today's leave it to each function to convert a number on the right, which 1.15's functions do not expect."""
    tensor = sys.modules["tensorflow.python.framework.tensor"].Tensor

    def make_route(name: str, today: FunctionType) -> Route:
        def operate(args: tuple[object, ...], kwargs: dict[str, object]) -> object:
            # In eager mode Keras builds models from stand-ins for tensors, which only today's operators know.
            if kwargs or any(hasattr(type(value), "_to_placeholder") for value in args) or not for_old_code():
                return today(*args, **kwargs)
            if name not in source.operators:
                source.load("math_ops")
            # A ragged tensor no longer raises the TypeError on which 1.15's operators stood back.
            return NotImplemented if hasattr(args[-1], "ragged_rank") else source.operators[name](*args)

        return operate

    for name in modules.OPERATORS:
        _divert(vars(tensor)[name], functools.partial(make_route, name))


def intercept(path: str, old: Function) -> None:
    """Old code's calls of "module:function", under tensorflow.python.ops, become old(the function as it was, ...)."""
    module, _, name = path.partition(":")

    def make_route(today: FunctionType) -> Route:
        return lambda args, kwargs: old(today, *args, **kwargs) if for_old_code() else today(*args, **kwargs)

    hooks.after_import(f"{modules.OPS}.{module}", lambda found: _divert(getattr(found, name), make_route))


def route(function: Function, find_old: Callable[[], FunctionType | None]) -> None:
    """Old code's calls of `function` go to the one of 1.15, which is looked for at the first call."""
    _divert(function, functools.partial(_Router, find_old))


def route_module(module: ModuleType, old_name: str) -> None:
    for name, value in list(vars(module).items()):
        target = inspect.unwrap(value) if isinstance(value, FunctionType) else None
        if not isinstance(target, FunctionType) or target.__globals__ is not vars(module):
            continue
        spellings = [*(f"compat.v1.{api}" for api in vars(target).get("_tf_api_names_v1", ())),
                     *vars(target).get("_tf_api_names", ())]
        if (spellings or name in modules.INNER_FUNCTIONS) and "_route" not in (target.__kwdefaults__ or ()):
            route(target, functools.partial(_counterpart, old_name, spellings, target))

    earlier = vars(module).get("__getattr__")

    def __getattr__(name: str) -> object:
        """Old code builds its ops with TensorFlow 1.15's own functions."""
        try:
            if earlier is not None:
                return earlier(name)
        except AttributeError:
            pass
        if not name.startswith("__") and _called_by_old_code():
            old = vars(source.load(old_name))
            if name in old:
                return old[name]
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    patch(module, "__getattr__", __getattr__)


def _counterpart(old_module: str, spellings: list[str], today: FunctionType) -> FunctionType | None:
    names = vars(source.load(old_module))
    found = next((source.exported[api] for api in spellings if api in source.exported), None)
    # Some were single ops then, which the old module has from today's generated one.
    old = found or names.get(today.__name__)
    if not isinstance(old, FunctionType) or (found is None and any(old is it for it in source.exported.values())):
        return None
    # An op that came later may have the name of today's function.
    return old if found or _shared_parameters(old, inspect.signature(today).parameters) else None


def _shared_parameters(old: FunctionType, today: Iterable[str]) -> int:
    parameters = inspect.signature(old).parameters
    order = zip([name for name in parameters if name != "_sentinel"], today, strict=False)
    return next((place for place, (then, now) in enumerate(order) if then != now), len(parameters))


class _Router:
    def __init__(self, find_old: Callable[[], FunctionType | None], today: FunctionType) -> None:
        self._find_old, self._today = find_old, today

    @functools.cached_property
    def _old(self) -> tuple[Function, int, frozenset[str] | None] | None:
        """1.15's function, how many leading parameters it shares with today's, and its keywords (None for any)."""
        if (old := self._find_old()) is None:
            return None
        parameters, shared = inspect.signature(old).parameters, _shared_parameters(old, self._parameters)
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        return old, 0 if "_sentinel" in parameters else shared, None if takes_any else frozenset(parameters)

    @functools.cached_property
    def _parameters(self) -> dict[str, object]:
        return {name: parameter.default for name, parameter in inspect.signature(self._today).parameters.items()}

    def __call__(self, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        if not for_old_code() or self._old is None or len(args) > len(self._parameters):
            return self._today(*args, **kwargs)
        old, shared, keywords = self._old
        named = {**dict(zip(list(self._parameters)[shared:], args[shared:], strict=False)), **kwargs}
        for name in named.keys() - keywords if keywords is not None else ():
            if named.pop(name) is not self._parameters.get(name, self):  # An option that 1.15 did not have.
                return self._today(*args, **kwargs)
        try:
            return old(*args[:shared], **named)
        except (TypeError, ValueError) as refusal:
            is_ragged = any(hasattr(value, "ragged_rank") for value in (*args, *kwargs.values()))
            if _called_by_old_code() and not is_ragged:
                raise
            # Today's classes, and ragged tensors, may count on what today's function accepts.
            try:
                return self._today(*args, **kwargs)
            except (TypeError, ValueError):
                raise refusal from None


def _called_by_old_code() -> bool:
    frame = sys._getframe(1)
    while frame.f_back and (
        frame.f_code.co_filename == __file__ or str(frame.f_globals.get("__name__")).startswith(_WRAPPERS)
    ):
        frame = frame.f_back
    return IS_OLD[frame.f_code.co_filename]


def with_old_gradients(find: Callable[[Operation], Function | None]) -> Callable[[Operation], Function | None]:
    """Old code gets TensorFlow 1.15's own gradients."""

    def get_gradient_function(op: Operation) -> Function | None:
        today = find(op)
        old_name = modules.GRADIENTS.get(str(getattr(today, "__module__", "")).removeprefix(f"{modules.OPS}."))
        if old_name is None or op._gradient_function or not for_old_code():
            return today
        source.load(old_name)
        graph = sys.modules["tensorflow.python.framework.ops"].get_default_graph()
        for cache in ("_bcast_grad_args_cache", "_reduced_shape_cache"):  # The gradients keep shapes in these.
            if not hasattr(graph, cache):
                setattr(graph, cache, {})
        try:
            op_type = op.get_attr("_gradient_op_type").decode()
        except ValueError:
            op_type = op.type
        return source.gradients.get(op_type, today)

    return get_gradient_function
