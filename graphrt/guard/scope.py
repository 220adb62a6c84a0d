"""The guard's Python face: `finalize_graph` and `allow_growth`."""

from __future__ import annotations

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar, overload

from graphrt._tf import events
from graphrt.errors import GraphGrowthError, GraphGrowthWarning, GraphrtError, InputError
from graphrt.guard.detector import Detector, growth_allowed
from graphrt.guard.findings import Finding, describe

Decorated = TypeVar("Decorated", bound=Callable[..., Any])
Action = Literal["raise", "warn"]


class Guard:
    """Watches every graph in the process between start() and stop(). Made by `graphrt.finalize_graph`."""

    def __init__(self, budget: int | None, action: Action | Literal["record"]) -> None:
        self._budget, self._action = budget, action
        self._detector: Detector | None = None
        self._active = False
        self._warned: set[tuple[str, int]] = set()

    @property
    def findings(self) -> list[Finding]:
        """What has been found so far, in the order of the source. Still there after stop()."""
        return self._detector.findings() if self._detector else []

    def start(self) -> Guard:
        if self._active:
            raise GraphrtError("This guard is running already. Call graphrt.finalize_graph() again for another one.")
        self._detector, self._warned = Detector(self._on_growth, self._budget), set()
        events.subscribe(self._detector)
        self._active = True
        return self

    def stop(self) -> None:
        """Raises if anything was found, so also when the first error was swallowed or ended another thread."""
        self.__exit__(None, None, None)

    def __enter__(self) -> Guard:
        return self.start()

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        __tracebackhide__ = True
        if not self._active or self._detector is None:
            return
        self._active = False
        events.unsubscribe(self._detector)
        self._detector.finish()
        if not self.findings or self._action == "record" or isinstance(error, GraphGrowthError):
            return
        failed_anyway = error is not None and not isinstance(error, (SystemExit, GeneratorExit))
        if self._action == "warn" or failed_anyway:
            self._warn()
        else:
            raise GraphGrowthError(self._message())

    def __call__(self, target: Decorated) -> Decorated:
        """Guards each call of a function by itself, or each test method of a class."""
        return _decorate(target, lambda: Guard(self._budget, self._action))

    def _on_growth(self, detector: Detector) -> None:
        __tracebackhide__ = True
        if self._action == "warn":
            self._warn()
        elif self._action == "raise":
            detector.convict_accomplices()
            raise GraphGrowthError(self._message())

    def _message(self) -> str:
        spent = f"The budget of {self._budget:,} ops after the first run is spent.\n\n" if self._budget else ""
        return spent + describe(self.findings)

    def _warn(self) -> None:
        for finding in self.findings:
            if (finding.file, finding.line) not in self._warned:
                self._warned.add((finding.file, finding.line))
                warnings.warn_explicit(str(finding), GraphGrowthWarning, finding.file, finding.line)


@overload
def finalize_graph(target: Decorated, /) -> Decorated: ...
@overload
def finalize_graph(*, strict: bool = False, budget: int | None = None, action: Action = "raise") -> Guard: ...
def finalize_graph(
    target: Any = None, /, *, strict: bool = False, budget: int | None = None, action: Action = "raise"
) -> Any:
    """A context manager and decorator that objects when a line adds ops again and again between runs.

    strict: finalize each graph at its first real run, so that any new op raises at once.
    budget: as strict, but that many ops may come after the first real run.
    action: "raise" a GraphGrowthError, or "warn" once per line and carry on.
    """
    if action not in ("raise", "warn"):
        raise InputError(f"action must be 'raise' or 'warn', but it is {action!r}.")
    if not isinstance(strict, bool):
        raise InputError(f"strict must be True or False, but it is {strict!r}.")
    if budget is not None and (isinstance(budget, bool) or not isinstance(budget, int) or budget < 0):
        raise InputError(f"budget must be a number of ops, 0 or more, but it is {budget!r}.")
    guard = Guard(0 if strict and budget is None else budget, action)
    return guard if target is None else guard(target)


@contextlib.contextmanager
def allow_growth() -> Iterator[None]:
    """Inside this block, in this thread, no guard objects to new ops, Graphs, Sessions or traces."""
    token = growth_allowed.set(True)
    try:
        yield
    finally:
        growth_allowed.reset(token)


def _decorate(target: Any, new_guard: Callable[[], Guard]) -> Any:
    if inspect.isclass(target):
        tests = [name for name in dir(target)
                 if name.startswith("test") and inspect.isfunction(inspect.getattr_static(target, name))]
        if not tests:
            raise InputError(f"{target.__name__} has no test methods to guard. Decorate the method with the loop.")
        for name in tests:
            setattr(target, name, _decorate(getattr(target, name), new_guard))
        return target
    if not callable(target) or inspect.isasyncgenfunction(target):
        raise InputError(
            f"finalize_graph decorates a function or a test class, not a {type(target).__name__}. It watches every "
            "graph, so write `with graphrt.finalize_graph():` around the loop."
        )

    def guarded(*args: Any, **kwargs: Any) -> Any:
        with new_guard():
            return target(*args, **kwargs)

    def guarded_generator(*args: Any, **kwargs: Any) -> Any:
        with new_guard():
            return (yield from target(*args, **kwargs))

    async def guarded_coroutine(*args: Any, **kwargs: Any) -> Any:
        with new_guard():
            return await target(*args, **kwargs)

    if inspect.iscoroutinefunction(target):
        return functools.wraps(target)(guarded_coroutine)
    return functools.wraps(target)(guarded_generator if inspect.isgeneratorfunction(target) else guarded)
