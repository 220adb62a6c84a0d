"""What a step touches, and reading and writing variables without adding an op, which would shift later seeds."""

from __future__ import absolute_import

import collections
import re

MOST_INNER_TENSORS = 400

_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_TRAINS = re.compile("Apply|^(Resource)?Scatter(Nd)?(Add|Sub|Update)|^Assign(Add|Sub)|PartitionedCall")
_WRITES = re.compile(_TRAINS.pattern + "|^Assign|^(Resource)?Scatter|CountUpTo|^(If|While)$")
_SOURCES = re.compile("^IteratorGetNext|^QueueDequeue|PyFunc")
RANDOM = re.compile("^Random(?!ShuffleQueue)|TruncatedNormal|^Multinomial|CandidateSampler|^SampleDistorted")


def ancestors(ops, fed=()):
    """In the order in which they were built."""
    found, waiting = set(), list(ops)
    while waiting:
        op = waiting.pop()
        if op not in found:
            found.add(op)
            waiting.extend(tensor.op for tensor in op.inputs if tensor.name not in fed)
            waiting.extend(op.control_inputs)
    return sorted(found, key=lambda op: op._id)


def has_plain_value(tensor):
    kind = tensor.dtype.base_dtype
    is_number = kind.is_floating or kind.is_integer or kind.is_complex or kind.is_bool
    return (is_number and kind.name != "bfloat16") or (kind.name == "string" and "Summary" not in tensor.op.type)


def variable_read_by(tensor):
    """The variable's op, if the tensor is no more than its value."""
    op = tensor.op
    while op.type in ("Identity", "ReadVariableOp", "Assign"):
        op = op.inputs[0].op
    return op if op.type in _VARIABLES else None


def _own_control_inputs(op):
    """An order that graphrt has added is a race on the reference, and both sides must settle it alike."""
    return [] if getattr(op, "_ordered_by_graphrt", False) else list(op.control_inputs)


def _racing_reads(ops, fed):
    """Reads of a variable that an op may use before or after the step's own update, as the threads happen to run."""
    bits = dict((op, 1 << place) for place, op in enumerate(ops) if op.type in _VARIABLES)
    writes = dict((op, bits.get(op.inputs[0].op, 0)) for op in ops if _WRITES.search(op.type) and len(op.inputs))
    if not any(writes.values()):
        return {}
    earlier = dict((op, [t.op for t in op.inputs if t.name not in fed] + _own_control_inputs(op)) for op in ops)
    follows, precedes, written = collections.defaultdict(int), collections.defaultdict(int), 0
    for op in ops:
        written |= writes.get(op, 0)
        for other in earlier[op]:
            follows[op] |= follows[other] | writes.get(other, 0)
    for op in reversed(ops):
        precedes[op] |= writes.get(op, 0)
        for other in earlier[op]:
            precedes[other] |= precedes[op]
    racing = {}
    for op in ops:
        bit = bits.get(op.inputs[0].op, 0) & written if op.type in ("Identity", "ReadVariableOp") else 0
        if bit and op._get_control_flow_context() is None and op.outputs[0].name not in fed and not op.control_inputs:
            users = [user for user in op.outputs[0].consumers() if user in earlier]
            if not any(follows[user] & bit for user in users) and not all(precedes[user] & bit for user in users):
                racing[op.outputs[0]] = op.inputs[0].op
    return racing


class Plan(object):
    def __init__(self, tensors, targets, fed):
        self.fed = frozenset(tensor.name for tensor in fed)
        self.ops = ancestors([tensor.op for tensor in tensors if tensor.name not in self.fed] + targets, self.fed)
        self.variables = [op for op in self.ops if op.type in _VARIABLES]
        self.writes = any(_WRITES.search(op.type) for op in self.ops)
        self.random = [op for op in self.ops if RANDOM.search(op.type)]
        self.racing = _racing_reads(self.ops, self.fed)
        self.runs = 0

        def contextless(op):
            return op._get_control_flow_context() is None

        # An imported graph does not say which of its ops lie in a branch, where a fetch could fail.
        is_opaque = any(op.type == "Merge" and all(contextless(t.op) for t in op.inputs) for op in self.ops)
        used = set(t.name for op in self.ops for t in op.inputs).union(t.name for t in tensors) - self.fed
        reachable = [
            tensor for op in self.ops if contextless(op) and not is_opaque and "Switch" not in op.type
            for tensor in op.outputs if tensor.name in used and has_plain_value(tensor) and op.graph.is_fetchable(op)
        ]
        self.sources = [tensor for tensor in reachable if _SOURCES.search(tensor.op.type)]
        self.inner = [
            tensor for tensor in reachable
            if tensor.dtype.name != "string" and not variable_read_by(tensor) and not _WRITES.search(tensor.op.type)
        ][:MOST_INNER_TENSORS]
        self.may_wait = any(_SOURCES.search(op.type) and not set(op.outputs) & set(self.sources) for op in self.ops)

        # Keras, Estimators and Supervisors also ask what is initialized, save, and look at counters, each version in
        # its own way. Such steps compute no float and take no input.
        computed = [t for t in tensors if has_plain_value(t) and t.dtype.name != "string" and not variable_read_by(t)]
        behind = ancestors([tensor.op for tensor in computed], self.fed)
        self.is_bookkeeping = not (
            any(_TRAINS.search(op.type) for op in self.ops)
            or any(_SOURCES.search(op.type) for op in self.ops)
            or (computed and self.fed)
            or any(t.dtype.is_floating for op in behind if op.type not in _VARIABLES for t in op.outputs)
        )

    def seeds(self):
        return [[op.type, op.get_attr("seed"), op.get_attr("seed2")] for op in self.random]


def _own_op(variable, types):
    found = [op for op in variable.outputs[0].consumers()
             if op.type in types and op.inputs[0].op is variable and op._get_control_flow_context() is None]
    return min(found, key=lambda op: (bool(op.control_inputs), op._id)) if found else None


def initializer(variable):
    return _own_op(variable, ("Assign", "AssignVariableOp"))


def _reader(variable):
    op = _own_op(variable, ("ReadVariableOp",)) if variable.type == "VarHandleOp" else variable
    return op.outputs[0] if op is not None and has_plain_value(op.outputs[0]) else None


def run_plainly(session, fetches, targets, feeds):
    """Past whatever wraps Session.run, and past its refusal to feed a tensor whose constant value was used."""
    feeds = dict((tensor.ref() if hasattr(tensor, "ref") else tensor, value) for tensor, value in feeds.items())
    return session._do_run(None, targets, fetches, feeds, None, None)


def read(session, variables):
    """The values of those that are initialized, by op."""
    from tensorflow.python.framework import errors

    variables = [op for op in variables if _reader(op) is not None]
    try:
        values = run_plainly(session, [_reader(op) for op in variables], [], {}) if variables else []
        return dict((op, value.copy()) for op, value in zip(variables, values))
    except (errors.FailedPreconditionError, errors.NotFoundError):
        if len(variables) == 1:
            return {}
    half = len(variables) // 2
    found = read(session, variables[:half])
    found.update(read(session, variables[half:]))
    return found


def write(session, values):
    assigns = [(initializer(op), value) for op, value in values.items() if initializer(op) is not None]
    while assigns:
        # Variables may share an initial value, and one tensor can be fed only once in a run.
        now = dict((op.inputs[1], (op, value)) for op, value in assigns)
        feeds = dict((tensor, value.copy()) for tensor, (_, value) in now.items())
        targets = [op for op, _ in now.values()]
        run_plainly(session, [], targets, feeds)
        assigns = [pair for pair in assigns if pair[0] not in targets]
