"""What healing knows about each type of op."""

from __future__ import annotations

import functools

from graphrt._tf.deferred.blueprint import facts_of

# A first run with (seed, seed2) equals the stateless op with key [seed] and counter [0, seed2], bit for bit.
STATELESS_TWINS = {
    "RandomUniform": "StatelessRandomUniformV2",
    "RandomUniformInt": "StatelessRandomUniformIntV2",
    "RandomStandardNormal": "StatelessRandomNormalV2",
    "TruncatedNormal": "StatelessTruncatedNormalV2",
}
# How far a run moves their stream depends only on the shapes of their inputs, and on small inputs.
RANDOM = frozenset({
    *STATELESS_TWINS, "Multinomial", "RandomShuffle", "RandomGamma", "RandomPoissonV2", "SampleDistortedBoundingBoxV2",
})
VARIABLES = frozenset({"Variable", "VariableV2", "VarHandleOp"})
OVERWRITES = frozenset({"Assign", "AssignVariableOp"})
READS = frozenset({"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape"})

# Stateful by TensorFlow's book, but what state there is belongs to one run, or to a variable that is an input.
_ON_VARIABLES = (
    *READS, "Assign", "ResourceApply", "ResourceSparseApply", "ResourceScatter", "ResourceStridedSliceAssign",
    "VarIsInitializedOp", "IsVariableInitialized", "Assert", "CheckNumerics", "TensorArray", "Stack",
)
_ON_FILES = ("SaveV2", "RestoreV2", "MergeV2Checkpoints", "ReadFile", "WriteFile", "PrintV2")
_ON_OTHER_STATE = (
    "IteratorGetNext", "QueueDequeue", "QueueEnqueue", "QueueSize", "LookupTableFind", "LookupTableSize",
    "LookupTableInsert",
)


@functools.cache
def obstacle(op_type: str) -> str | None:
    """Why no other op of this type could stand in for a new one."""
    facts = facts_of(op_type)
    if "PyFunc" in op_type:
        return "a new py_func"
    if facts is None or facts.has_functions:
        return "a new function"
    if op_type in VARIABLES:
        return "a new variable"
    has_no_state = op_type in RANDOM or op_type.startswith((*_ON_VARIABLES, *_ON_FILES, *_ON_OTHER_STATE))
    # FractionalMaxPool has a random stream, though TensorFlow doesn't call it stateful.
    has_state = facts.is_stateful or "seed2" in facts.defaults
    if (has_state and not has_no_state) or "SessionHandle" in op_type or "SessionTensor" in op_type:
        return f"a new {op_type} op, which has state"
    return None


@functools.cache
def keeps_only_variables(op_type: str) -> bool:
    """Whether nothing but variables and random streams can remain of it in a Session."""
    return op_type in VARIABLES or not (obstacle(op_type) or op_type.startswith(_ON_OTHER_STATE))


def touches_files(op_type: str) -> bool:
    return op_type.startswith(_ON_FILES)
