"""The deferred ops of one graph, from the call that builds each until it is needed in the graph or long dropped."""

from __future__ import annotations

import gc
import sys
import weakref
from collections import deque
from collections.abc import Iterable, Mapping, Sequence

import tensorflow.compat.v1 as tf
from tensorflow.python.client.pywrap_tf_session import PyGraph
from tensorflow.python.framework import ops
from tensorflow.python.ops import control_flow_ops

from graphrt._frames import SourceLine, is_library_frame
from graphrt._tf import listener
from graphrt._tf.deferred import blueprint as blueprints
from graphrt._tf.deferred import shapes
from graphrt._tf.deferred.blueprint import Blueprint
from graphrt._tf.deferred.journal import Journal
from graphrt._tf.deferred.names import NamesInUse
from graphrt._tf.deferred.op import DeferredOp, edge_of, is_deferred, name_of
from graphrt._tf.direct_run import real_version
from graphrt.errors import GraphrtError

BACKLOG = "_graphrt_backlog"
LARGE_VALUE_BYTES = 2048
_BATCH_OPS = 256
_OPS_BEFORE_COLLECTING = 1500
_VARIANT = tf.variant.as_datatype_enum
# Library code that writes a tensor's name into a file.
_EXPORTERS = ("saved_model", "export", ".lite.", ".tools.")

real_operation = PyGraph._get_operation_by_name


class _Held(weakref.ref[DeferredOp]):
    __slots__ = ("blueprint",)
    blueprint: Blueprint


def backlog_of(graph: tf.Graph) -> Backlog | None:
    return getattr(graph, BACKLOG, None)


class Backlog:
    def __init__(self, graph: tf.Graph) -> None:
        self.graph, self.lock = graph, graph._lock
        self.version_shift = 0  # What the program would count, less what is there.
        self.hidden: set[str] = set()  # Nodes of graphrt's own.
        self.materialized: dict[str, DeferredOp] = {}
        self.newly_materialized: deque[DeferredOp] = deque()
        self._count = 0
        self._held: dict[str, _Held] = {}
        self._released: deque[_Held] = deque()
        self._dropped: dict[str, Blueprint] = {}
        self._last_batch: dict[str, Blueprint] = {}
        self._journal = Journal()
        self._readers: dict[str, dict[str, None]] = {}
        self._latest: list[DeferredOp] = []  # What was built last is there for anything that looks.
        self._large: list[Blueprint] = []
        self._named: set[str] = set()  # The program knows these names, and may look for them in a saved graph.
        self._listed: list[DeferredOp] = []
        self._collect_at = _OPS_BEFORE_COLLECTING
        with self.lock:
            graph._names_in_use = NamesInUse(graph._names_in_use)
            setattr(graph, BACKLOG, self)

    def draft(
        self, op_type: str, inputs: Sequence[tf.Tensor], given: Mapping[str, tf.AttrValue], line: SourceLine
    ) -> Blueprint | None:
        """An op without a name yet. None if it has to be real, or is wrong and for TensorFlow to explain."""
        facts = blueprints.facts_of(op_type)
        if facts is None or facts.has_functions or any(tensor.graph is not self.graph for tensor in inputs):
            return None
        attributes = {**facts.defaults, **blueprints.serialize(given)}
        try:
            if op_type == "Const":
                outputs = [shapes.constant_output(given["value"])]
            else:
                outputs = shapes.infer(op_type, attributes, inputs)
        except (ValueError, KeyError, TypeError, tf.errors.OpError):
            return None
        if any(output.dtype == _VARIANT for output in outputs):
            return None
        return Blueprint("", op_type, attributes, list(map(edge_of, inputs)), [], outputs, line=line)

    def create(
        self,
        line: SourceLine,
        op_type: str,
        inputs: Sequence[tf.Tensor],
        dtypes: object = None,
        input_types: Sequence[tf.DType] | None = None,
        name: str | None = None,
        attrs: Mapping[str, tf.AttrValue] | None = None,
        op_def: object = None,
        compute_device: bool = True,
    ) -> DeferredOp | None:
        """Graph._create_op_internal. None, with nothing changed, if the op must be built for real."""
        graph, name = self.graph, op_type if name is None else name
        context = graph._control_flow_context
        if graph._finalized or (context and not _is_deferred_branch(context)):
            return None
        if input_types and not all(t.is_compatible_with(x.dtype) for t, x in zip(input_types, inputs, strict=False)):
            return None
        is_whole = name.endswith("/")
        asked = name[:-1] if is_whole else f"{graph._name_stack}/{name}".removeprefix("/")
        if not ops._VALID_OP_NAME_REGEX.match(asked):
            return None
        with self.lock:
            blueprint = self.draft(op_type, inputs, attrs or {}, line)
            if blueprint is None or (is_whole and self._is_taken(asked)):
                return None
            blueprint.name = asked if is_whole else graph.unique_name(name)
            controls = graph._control_dependencies_for_inputs({tensor.op for tensor in inputs})
            controls = list(dict.fromkeys(getattr(control, "op", control) for control in controls))
            blueprint.controls = list(map(name_of, controls))
            op = DeferredOp(self, graph, blueprint, list(inputs), controls)
            self.adopt(op)
        op._original_op, op._control_flow_context = graph._default_original_op, context
        listener.announce_op(op, imported=False)
        op._control_flow_post_processing(input_tensors=inputs)
        graph._create_op_helper(op, compute_device=compute_device)
        return op

    def _is_taken(self, name: str) -> bool:
        if name in self._held or name in self._dropped:
            self.materialize(self.find(name))
        try:
            real_operation(self.graph, name)
        except KeyError:
            return False
        return True

    def adopt(self, op: DeferredOp) -> None:
        self._count += 1
        self.version_shift += 1
        op.blueprint.order = real_version(self.graph), self._count
        op._id_value += self._count
        self._hold(op)
        self._latest.append(op)
        if len(op.blueprint.attributes.get("value", b"")) > LARGE_VALUE_BYTES:
            self._large.append(op.blueprint)
        # A name with no number from TensorFlow in it is the very one that the program chose.
        if not any(self._is_numbered(op.blueprint.name[:end]) for end in _scope_ends(op.blueprint.name)):
            self._named.add(op.blueprint.name)

    def _is_numbered(self, scope: str) -> bool:
        stem, _, number = scope.lower().rpartition("_")
        return number.isdigit() and stem in self.graph._names_in_use

    def _hold(self, op: DeferredOp) -> None:
        held = self._held[op.blueprint.name] = _Held(op, self._released.append)
        held.blueprint = op.blueprint
        self.note_readers(op.blueprint)

    def note_readers(self, blueprint: Blueprint) -> None:
        for name in _sources(blueprint):
            self._readers.setdefault(name, {})[blueprint.name] = None

    def _release(self, blueprint: Blueprint) -> None:
        del self._held[blueprint.name]
        if blueprint.name not in self.materialized:
            self._readers.pop(blueprint.name, None)
        for name in _sources(blueprint):
            self._readers.get(name, {}).pop(blueprint.name, None)

    def readers_of(self, name: str) -> list[DeferredOp]:
        with self.lock:
            readers = self._readers.get(name, {})
            for gone in [reader for reader in readers if reader not in self._held]:
                del readers[gone]
            return [op for reader in readers if (op := self._held[reader]()) is not None]

    def note_name_read(self, name: str) -> None:
        frame = sys._getframe(2)
        if not is_library_frame(frame) or any(part in frame.f_globals["__name__"] for part in _EXPORTERS):
            self._named.add(name)

    def begin_step(self) -> None:
        """Something has run since the last op was built. Moves what is no longer held out of memory."""
        with self.lock:
            self._latest = []
            large, self._large = self._large, []
            for blueprint in large:
                self._store_value(blueprint)
            if len(self._held) - len(self._released) > self._collect_at:
                # A cond's ops and its context hold each other, and Python looks for old cycles only rarely.
                gc.collect()
                self._collect_at = 2 * (len(self._held) - len(self._released)) + _OPS_BEFORE_COLLECTING
            self._sweep()
            if len(self._dropped) >= _BATCH_OPS:
                self._journal.add_batch(self._dropped)
                self._dropped, self._last_batch = {}, {}

    def _store_value(self, blueprint: Blueprint) -> None:
        if "value" in blueprint.attributes:
            blueprint.stored_value = self._journal.add_value(blueprint.attributes["value"])
            if blueprint.stored_value is not None:
                blueprint.attributes = {key: value for key, value in blueprint.attributes.items() if key != "value"}

    def _sweep(self) -> None:
        while self._released:
            held = self._released.popleft()
            blueprint = held.blueprint
            if self._held.get(blueprint.name) is held:
                self._release(blueprint)
                self._dropped[blueprint.name] = blueprint
                is_old = not any(blueprint is recent for recent in self._large)
                if len(blueprint.attributes.get("value", b"")) > LARGE_VALUE_BYTES and is_old:
                    del blueprint.attributes["value"]
                    blueprint.stored_value = -1
                    self._named.discard(blueprint.name)

    def stored_value(self, blueprint: Blueprint) -> bytes:
        if blueprint.stored_value is None or blueprint.stored_value < 0:
            raise GraphrtError(
                f"The constant {blueprint.name} from {blueprint.line} is gone: that loop made more constants than a "
                "graph can hold, and the program had dropped this one. Keep the tensor itself instead of its name."
            )
        return self._journal.read(blueprint.stored_value)

    def _recall(self, name: str) -> Blueprint | None:
        if name in self._held:
            return self._held[name].blueprint
        if name in self._dropped:
            return self._dropped[name]
        if name not in self._last_batch and name.lower() in self.graph._names_in_use:
            self._last_batch = self._journal.batch_with(name)
        return self._last_batch.get(name)

    def _at_hand(self, name: str) -> tf.Operation | None:
        if name in self._held:
            return self._held[name]()
        try:
            return self.materialized.get(name) or real_operation(self.graph, name)
        except KeyError:
            return None

    def find(self, name: str) -> tf.Operation:
        """The op that the program knows by this name, made anew with its inputs if it was dropped."""
        with self.lock:
            found: dict[str, tf.Operation] = {}
            pending: list[tuple[str, Blueprint | None]] = [(name, None)]
            while pending:
                next_name, blueprint = pending.pop()
                if next_name in found:
                    continue
                if blueprint is not None:
                    inputs = [found[source].outputs[port] for source, port in blueprint.inputs]
                    controls = [found[control] for control in blueprint.controls]
                    found[next_name] = DeferredOp(self, self.graph, blueprint, inputs, controls)
                    self._dropped.pop(next_name, None)
                    self._hold(found[next_name])
                elif (op := self._at_hand(next_name)) is not None:
                    found[next_name] = op
                elif blueprint := self._recall(next_name):
                    pending += [(next_name, blueprint), *((source, None) for source in _sources(blueprint))]
                else:
                    raise KeyError(name)
            return found[name]

    def materialize(self, op: DeferredOp) -> tf.Operation:
        """The real node, which is added now, with its inputs, if it isn't there."""
        if is_deferred(op):
            with self.lock:
                for each in deferred_ancestors([op]):
                    self._add_to_graph(each)
        return op.twin

    def _add_to_graph(self, op: DeferredOp) -> None:
        blueprint = op.blueprint
        node = blueprints.new_node(blueprint.name, blueprint.type, op.attributes, blueprint.device)
        twin = blueprints.add_node(self.graph, node, op.inputs, op.control_inputs)
        for tensor, output in zip(twin.outputs, blueprint.outputs, strict=True):
            tensor.set_shape(output.shape)
        self.version_shift -= 1
        self.materialized[blueprint.name] = op
        self._release(blueprint)
        op.become(twin)
        if blueprint.draws:
            self.newly_materialized.append(op)

    def add_hidden(self, drafts: Sequence[Blueprint]) -> dict[str, tf.Operation]:
        """Adds nodes that the program must never notice."""
        with self.lock:
            before = real_version(self.graph)
            self.hidden.update(draft.name for draft in drafts)
            try:
                return blueprints.add_blueprints(self.graph, drafts, self.find)
            finally:
                self.version_shift -= real_version(self.graph) - before

    def nameable(self, also: Iterable[str] = ()) -> list[DeferredOp]:
        """What a saved graph must have: the ops that the program holds or knows by name, and their inputs."""
        with self.lock:
            roots = [op for held in list(self._held.values()) if (op := held()) is not None]
            for name in (*self._named, *also):
                if self._at_hand(name) is None and self._recall(name):
                    roots.append(self.find(name))
            return sorted(deferred_ancestors(roots), key=lambda op: op.blueprint.order)

    def everything(self) -> list[DeferredOp]:
        """Every deferred op that there ever was. Having been asked for, they are held from now on."""
        with self.lock:
            self._sweep()
            journaled = {name: each for batch in self._journal.take_batches() for name, each in batch.items()}
            self._dropped = journaled | self._dropped
            revived = [self.find(name) for name in list(self._dropped)]
            self._dropped = {}
            self._listed = [op for held in list(self._held.values()) if (op := held()) is not None]
            del revived
            return self._listed


def _is_deferred_branch(context: control_flow_ops.ControlFlowContext) -> bool:
    """A real cond's context is saved with the graph, and names all its ops. A while loop needs a cycle."""
    return context.IsCondContext() and not context.GetWhileContext() and is_deferred(context.pivot.op)


def _sources(blueprint: Blueprint) -> list[str]:
    return [name for name, _ in blueprint.inputs] + blueprint.controls


def _scope_ends(name: str) -> list[int]:
    return [index for index, character in enumerate(name + "/") if character == "/"]


def deferred_ancestors(roots: Iterable[tf.Operation]) -> list[DeferredOp]:
    """Those of the roots and their ancestors that are deferred, each after its inputs."""
    ordered: dict[DeferredOp, None] = {}
    seen: set[DeferredOp] = set()
    pending = [(op, False) for op in roots]
    while pending:
        op, has_inputs = pending.pop()
        if has_inputs:
            ordered[op] = None
        elif is_deferred(op) and op not in seen:
            seen.add(op)
            pending.append((op, True))
            pending += [(source, False) for source in (*(tensor.op for tensor in op.inputs), *op.control_inputs)]
    return list(ordered)
