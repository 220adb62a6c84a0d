"""import_graph_def, with the nodes deferred."""

from __future__ import annotations

import graphlib
from collections.abc import Mapping, Sequence

import tensorflow.compat.v1 as tf
from tensorflow.python.framework import importer, ops

from graphrt._frames import SourceLine
from graphrt._tf import listener
from graphrt._tf.deferred.backlog import Backlog
from graphrt._tf.deferred.blueprint import Edge
from graphrt._tf.deferred.op import DeferredOp, name_of

_OLDEST_PRODUCER = 22  # Before this, some shapes meant something else.


def _edge(name: str) -> Edge:
    op_name, _, port = name.removeprefix("^").partition(":")
    return op_name, int(port or 0)


def _is_plain(graph: tf.Graph) -> bool:
    """Whether no scope is open that would change the imported ops."""
    scopes = (
        graph._control_flow_context, graph._control_dependencies_stack, graph._device_function_stack, graph._container,
        graph._colocation_stack, graph._attr_scope_map, graph._op_to_kernel_label_map, graph._gradient_override_map,
        graph._gradient_function_map, graph._finalized,
    )
    return not any(scopes)


class Importer:
    def __init__(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self._last_numbers: dict[str, int] = {}

    def defer(
        self, line: SourceLine, graph_def: tf.GraphDef, input_map: Mapping[str, tf.Tensor], wanted: Sequence[str],
        scope: str | None, producer_op_list: object,
    ) -> list[tf.Tensor | tf.Operation] | None:
        """The wanted elements. None, with nothing changed, if TensorFlow has to do this import."""
        graph = self._backlog.graph
        scope = "import" if scope is None else scope
        if not isinstance(graph_def, tf.GraphDef) or not isinstance(input_map, dict):
            return None
        if graph_def.library.function or graph_def.versions.producer < _OLDEST_PRODUCER or not _is_plain(graph):
            return None
        if scope.endswith("/") or (scope and not ops._VALID_OP_NAME_REGEX.match(scope)):
            return None
        if producer_op_list is not None:
            importer._RemoveDefaultAttrs(producer_op_list, graph_def)
        with self._backlog.lock:
            try:
                names = self._names(graph_def, scope)
                made = self._draft(line, graph_def, names, input_map)
                mapped = {_edge(key): tensor for key, tensor in input_map.items()}
                found = [
                    mapped.get(_edge(name), made[_edge(name)[0]].outputs[_edge(name)[1]]) if ":" in name else made[name]
                    for name in wanted
                ]
            except (ValueError, KeyError, IndexError, TypeError, AttributeError):
                return None
            if scope:
                graph.unique_name(scope)
            for old_name, op in made.items():
                if not graph._names_in_use.get(names[old_name].lower()):
                    graph._names_in_use[names[old_name].lower()] = 1
                if not scope:
                    self._last_numbers[old_name] = int(names[old_name].rpartition("_")[2])
                self._backlog.adopt(op)
        for op in made.values():
            listener.announce_op(op, imported=True)
        return found

    def _names(self, graph_def: tf.GraphDef, scope: str) -> dict[str, str]:
        graph = self._backlog.graph
        if scope:
            prefix = graph.unique_name(scope, mark_as_used=False)
            names = {node.name: f"{prefix}/{node.name}" for node in graph_def.node}
        else:
            # Without a scope, each node takes the first number that no node has yet.
            names, taken = {}, set()
            for node in graph_def.node:
                number = self._last_numbers.get(node.name, 0) + 1
                self._backlog.find(node.name)
                while f"{node.name}_{number}" in taken or self._exists(f"{node.name}_{number}"):
                    number += 1
                names[node.name] = f"{node.name}_{number}"
                taken.add(names[node.name])
        if len(names) < len(graph_def.node) or any(name.lower() in graph._names_in_use for name in names.values()):
            raise ValueError("A name is taken.")
        return names

    def _exists(self, name: str) -> bool:
        try:
            self._backlog.find(name)
        except KeyError:
            return False
        return True

    def _draft(
        self, line: SourceLine, graph_def: tf.GraphDef, names: dict[str, str], input_map: Mapping[str, tf.Tensor]
    ) -> dict[str, DeferredOp]:
        backlog, nodes = self._backlog, {node.name: node for node in graph_def.node}
        mapped = {_edge(key): tensor for key, tensor in input_map.items()}
        sources = {name: [_edge(source)[0] for source in node.input] for name, node in nodes.items()}
        made: dict[str, DeferredOp] = {}
        for name in graphlib.TopologicalSorter(sources).static_order():
            node = nodes[name]
            edges = [_edge(source) for source in node.input if source[0] != "^"]
            inputs = [mapped.get(edge, made[edge[0]].outputs[edge[1]]) for edge in edges]
            controls = [made[source[1:]] for source in node.input if source[0] == "^"]
            attributes, device = dict(node.attr), node.device
            shapes = attributes.pop("_output_shapes", tf.AttrValue()).list.shape
            if "_class" in attributes:
                partners = [group.decode().removeprefix("loc:@") for group in attributes["_class"].list.s]
                groups = [f"loc:@{names[partner]}".encode() for partner in partners]
                attributes["_class"] = tf.AttrValue(list=tf.AttrValue.ListValue(s=groups))
                device = next((nodes[each].device for each in partners if each != name and nodes[each].device), device)
            blueprint = backlog.draft(node.op, inputs, attributes, line)
            if blueprint is None:
                raise ValueError(f"{name} has to be real.")
            blueprint.name, blueprint.controls = names[name], list(map(name_of, controls))
            blueprint.device = device and tf.DeviceSpec.from_string(device).to_string()
            made[name] = DeferredOp(backlog, backlog.graph, blueprint, inputs, controls)
            for index, shape in enumerate(shapes):
                made[name].refine_shape(index, tf.TensorShape(shape))
        for (name, port), tensor in mapped.items():
            if made[name].outputs[port].dtype != tensor.dtype or any(key[0] == "^" for key in input_map):
                raise ValueError(f"{name} cannot be mapped to this tensor.")
        return made

    def make_room(self, graph_def: tf.GraphDef, scope: str | None) -> None:
        """Before a real import with no scope, which picks free names by looking at the real nodes."""
        in_use = self._backlog.graph._names_in_use
        if scope == "" and any(node.name.lower() in in_use for node in getattr(graph_def, "node", ())):
            for op in self._backlog.everything():
                self._backlog.materialize(op)
