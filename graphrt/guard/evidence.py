"""What the stack and the op say about an event: the user's line, and which kinds of growth it could be."""

from __future__ import annotations

import ast
import functools
import linecache
import re
import sys
import warnings
from types import FrameType
from typing import NamedTuple

from graphrt._frames import SourceLine, is_library_frame
from graphrt._patching.callers import IS_OLD
from graphrt.guard import kinds
from graphrt.guard.kinds import Kind

# Searched in "module:function" of each library frame between the user's line and the event.
_CALLS = {
    kinds.MODEL_LOADED: r":(load_model|load_encoder|import_meta_graph|import_graph_def|model_from_\w+)$"
                        r"|saved_model\.(loader_impl|load):|^graphrt\.(loading|model).*:reload$",
    kinds.SAVER: r"training\.saver:|\.checkpoint\.checkpoint:",
    kinds.GRADIENTS: r":(gradients|gradients_v2|gradient|compute_gradients|apply_gradients|minimize)$",
    kinds.KERAS_FUNCTION: r"keras.*\.backend:function$",
    kinds.ITERATOR: r"\.data\.ops\.",
    kinds.SUMMARY: r"\.summary\.summary:|\.summary_ops_v2:",
    kinds.INITIALIZER: r":(variables_initializer|tables_initializer|report_uninitialized_variables)$",
    kinds.MODEL_CALL: r"(base_layer\w*|layers\.layer|layers\.base|\.template):__call__$",
    kinds.ASSIGN: r":(assign|assign_add|assign_sub|scatter_(nd_)?(update|add|sub))$",
}
_PREPARING_CALLS = re.compile(
    r"training\.(saver|session_manager):|\.checkpoint\.checkpoint:|saved_model\.|convert_to_constants"
    r"|:(_initialize_variables|batch_set_value|set_value|batch_get_value|load|load_model|load_encoder)$"
    r"|^graphrt\.(runtime|loading|model|envs|_tf.session).*:(__init__|_start|reload)$"
)
_TRACES_BY_DESIGN = re.compile(r"\.data\.ops\.")
_LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BUILDING_HOOKS = ("create", "import_graph_def")
_MOST_CALLERS = 20

VARIABLE_OPS = frozenset({"Variable", "VariableV2", "VarHandleOp"})
OP_KINDS = {
    **dict.fromkeys(VARIABLE_OPS, kinds.MODEL_REBUILT),
    **dict.fromkeys(("Assign", "AssignVariableOp"), kinds.ASSIGN),
    **dict.fromkeys(("IsVariableInitialized", "VarIsInitializedOp"), kinds.INITIALIZER),
    **dict.fromkeys(("MatMul", "Conv2D", "Conv3D", "DepthwiseConv2dNative"), kinds.MODEL_CALL),
}


class Origin(NamedTuple):
    """Holds a frame, so it must not be kept beyond the event."""

    frame: FrameType
    calls: list[tuple[str, str]]

    @property
    def line(self) -> SourceLine:
        return SourceLine(self.frame.f_code.co_filename, self.frame.f_lineno)

    @property
    def kind(self) -> Kind | None:
        """The outermost call that says something: what the user asked for, not how the library does it."""
        return next(filter(None, map(_kind_of_call, reversed(self.calls))), None)

    @property
    def prepares(self) -> bool:
        """Whether the library call initializes, loads or saves a model rather than uses it."""
        return any(_matches(_PREPARING_CALLS, call) for call in self.calls)

    @property
    def traces_by_design(self) -> bool:
        """tf.data traces the function of each new dataset, and frees it with the dataset."""
        return any(_matches(_TRACES_BY_DESIGN, call) for call in self.calls)


def origin() -> Origin:
    frame, calls = sys._getframe(1), []
    while frame.f_back is not None and is_library_frame(frame):
        calls.append((frame.f_globals["__name__"], frame.f_code.co_name))
        frame = frame.f_back
    return Origin(frame, calls)


def call_path() -> int:
    """Equal for events that a loop repeats; different when one helper is called from different places."""
    frame: FrameType | None = sys._getframe(1)
    lines: set[tuple[str, int]] = set()  # A set, so that a loop written as a recursion repeats too.
    while frame is not None:
        if frame.f_code.co_name in _BUILDING_HOOKS and frame.f_globals.get("__name__") == "graphrt._tf.event_sources":
            lines.clear()  # What lies beneath differs once a loop is healed.
        lines.add((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return hash(frozenset(lines))


def callers() -> tuple[SourceLine, ...]:
    """The program's own lines that led to the user's line, innermost first."""
    found: list[SourceLine] = []
    frame = origin().frame.f_back
    while frame is not None and len(found) < _MOST_CALLERS:
        if not is_library_frame(frame) and IS_OLD[frame.f_code.co_filename]:
            found.append(SourceLine(frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return tuple(found)


def is_in_loop(line: SourceLine) -> bool:
    """Within the function that holds it."""
    around = [node for node in _blocks(line.file) if node.lineno <= line.number <= (node.end_lineno or 0)]
    return bool(around) and isinstance(max(around, key=lambda node: node.lineno), _LOOPS)


@functools.lru_cache(32)
def _blocks(file: str) -> list[ast.stmt | ast.expr]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, (*_LOOPS, ast.FunctionDef, ast.AsyncFunctionDef))]


@functools.cache
def _kind_of_call(call: tuple[str, str]) -> Kind | None:
    return next((kind for kind, pattern in _CALLS.items() if re.search(pattern, ":".join(call))), None)


@functools.cache
def _matches(pattern: re.Pattern[str], call: tuple[str, str]) -> bool:
    return pattern.search(":".join(call)) is not None
