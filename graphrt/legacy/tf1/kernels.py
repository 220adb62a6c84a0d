"""Kernels that answer otherwise today get a few ops around them, which give old code 1.15's answer.

The extra ops lie in scopes of their own, so the program's ops keep their names, and they do not count towards seeds.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from tensorflow.python.eager import context
from tensorflow.python.framework import constant_op, dtypes, ops, tensor_util
from tensorflow.python.framework import tensor as tensor_lib
from tensorflow.python.ops import gen_array_ops, gen_logging_ops, gen_math_ops

from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import ledger, routing
from graphrt.legacy.tf1.builders.ledger import Function

if TYPE_CHECKING:
    from tensorflow import Operation, Tensor

_SCOPE = "as_tf115"


def restore() -> None:
    old_kernels: tuple[tuple[str, str, Function], ...] = (
        ("math", "maximum", functools.partial(_skipping_nan_in_second, -math.inf)),
        ("math", "minimum", functools.partial(_skipping_nan_in_second, math.inf)),
        ("math", "_max", functools.partial(_skipping_nan_in_reduction, -math.inf)),
        ("math", "_min", functools.partial(_skipping_nan_in_reduction, math.inf)),
        *(("math", reduction, _each_axis_once) for reduction in "_sum mean prod _max _min _all _any".split()),
        ("math", "sign", _sign),
        ("nn", "conv2d_backprop_input", _shaped_as_asked),
        *(("candidate_sampling", f"{kind}_candidate_sampler", functools.partial(_any_true_class, kind))
          for kind in ("uniform", "fixed_unigram")),
        ("linalg", "cholesky", _cholesky),
        ("linalg", "matrix_triangular_solve", _triangular_solve),
        ("linalg", "tridiagonal_solve", _tridiagonal_solve),
    )
    for module, name, old in old_kernels:
        routing.intercept(f"gen_{module}_ops:{name}", old)
    patch(ops, "get_gradient_function", wrap=_passing_through)


@contextlib.contextmanager
def _aside() -> Iterator[None]:
    with ledger.counted_as(0), ops.name_scope(_SCOPE):
        yield


def _passing_through(find: Function) -> Function:
    """The ops that replace a NaN pass the gradient on as it is, and build nothing."""

    def get_gradient_function(op: Operation) -> object:
        is_ours = op.type == "SelectV2" and op.name.rpartition("/")[0].rpartition("/")[2].startswith(_SCOPE)
        return (lambda _, grad: (None, grad, None)) if is_ours else find(op)

    return get_gradient_function


def _without_nan(value: object, substitute: float) -> object:
    if not (tensor_util.is_tf_type(value) and getattr(value, "dtype", None) and value.dtype.is_floating):  # type: ignore[attr-defined]
        return value
    if hasattr(value, "_as_graph_element") and not isinstance(value, tensor_lib.Tensor):  # A variable.
        value = ops.convert_to_tensor(value)
    if not isinstance(value, tensor_lib.Tensor):
        return value
    if not context.executing_eagerly() and ops.is_symbolic_tensor(value) and value.op.type == "Const":
        known = tensor_util.MakeNdarray(value.op.get_attr("value"))
        if not np.isnan(known).any():
            return value
    with _in_graph_of(value), _aside():
        stand_in = constant_op.constant(substitute, value.dtype.base_dtype)
        return gen_math_ops.select_v2(gen_math_ops.equal(value, value), value, stand_in)


def _in_graph_of(value: Tensor) -> contextlib.AbstractContextManager[object]:
    is_foreign = ops.is_symbolic_tensor(value) and not ops.inside_function()
    return value.graph.as_default() if is_foreign else contextlib.nullcontext()


def _skipping_nan_in_second(loser: float, today: Function, x: object, y: object, name: str | None = None) -> Tensor:
    """maximum(1, nan) was 1, and maximum(nan, 1) was nan."""
    return today(x, _without_nan(y, loser), name)


def _skipping_nan_in_reduction(loser: float, today: Function, input: object, *args: object, **kwargs: object) -> Tensor:
    return today(_without_nan(input, loser), *args, **kwargs)


def _each_axis_once(today: Function, input: object, axis: object, *args: object, **kwargs: object) -> Tensor:
    """An axis could be named twice, as [1, -1] does for a matrix."""
    if isinstance(axis, list | tuple) and len(axis) > 1 and all(isinstance(one, int) for one in axis):
        rank = input.shape.rank if tensor_util.is_tf_type(input) else getattr(input, "ndim", None)  # type: ignore[attr-defined]
        distinct = {one + rank if rank and one < 0 else one for one in axis}
        axis = sorted(distinct) if len(distinct) < len(axis) else axis
    return today(input, axis, *args, **kwargs)


def _sign(today: Function, x: object, name: str | None = None) -> Tensor:
    """The sign of NaN was 0."""
    return today(_without_nan(x, 0.0), name)


def _shaped_as_asked(today: Function, input_sizes: object, *args: object, **kwargs: object) -> Tensor:
    """A transposed convolution had its output_shape, even if the batch size of its input was unknown."""
    result = today(input_sizes, *args, **kwargs)
    if ops.is_symbolic_tensor(result):
        asked = tensor_util.constant_value_as_shape(result.op.inputs[0])
        if result.shape.is_compatible_with(asked):
            result.set_shape(asked)
    return result


def _any_true_class(
    kind: str, today: Function, true_classes: object, num_true: int, num_sampled: int, unique: bool, range_max: int,
    *args: object, **kwargs: object,
) -> object:
    """A true class outside the range was no error. The samples do not depend on it."""
    given = ops.convert_to_tensor(true_classes, dtypes.int64, name="true_classes")
    with _in_graph_of(given), _aside():
        clipped = gen_math_ops.minimum(gen_math_ops.maximum(given, 0), range_max - 1)
    result = today(clipped, num_true, num_sampled, unique, range_max, *args, **kwargs)
    if kind == "uniform":
        return result
    with _in_graph_of(given), _aside():
        is_inside = gen_math_ops.cast(gen_math_ops.equal(given, clipped), dtypes.float32)
        return result._replace(true_expected_count=result.true_expected_count * is_inside)


def _cholesky(today: Function, input: object, name: str | None = None) -> Tensor:
    """A matrix that is not positive definite raised an error, which programs catch to add jitter. It now gives NaN."""
    if hasattr(input, "to_dense"):  # A LinearOperator.
        return today(input, name)
    with ops.name_scope(name, "Cholesky", [input]) as scope:
        matrix = ops.convert_to_tensor(input, name="input")
        message = "Cholesky decomposition was not successful. The input might not be valid."
        with _only_if(lambda: _makes_no_nan(today(matrix), matrix), message):
            return today(matrix, scope)


def _tridiagonal_solve(
    today: Function, diagonals: object, rhs: object, *args: object, name: str | None = None, **kwargs: object
) -> Tensor:
    with ops.name_scope(name, "TridiagonalSolve", [diagonals, rhs]) as scope:
        given = ops.convert_to_tensor(diagonals, name="diagonals"), ops.convert_to_tensor(rhs, name="rhs")
        with _only_if(lambda: _makes_no_nan(today(*given, *args, **kwargs), *given), "The matrix is not invertible."):
            return today(*given, *args, name=scope, **kwargs)


def _triangular_solve(
    today: Function, matrix: object, rhs: object, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    with ops.name_scope(name, "MatrixTriangularSolve", [matrix, rhs]) as scope:
        tensor = ops.convert_to_tensor(matrix, name="matrix")
        with _only_if(lambda: _all(gen_math_ops.not_equal(gen_array_ops.matrix_diag_part(tensor), 0)),
                      "Input matrix is not invertible."):
            return today(tensor, rhs, lower, adjoint, scope)


@contextlib.contextmanager
def _only_if(holds: Callable[[], Tensor], message: str) -> Iterator[None]:
    """The op in the block keeps its name and its gradient, and waits for the check."""
    with _aside():
        check = gen_logging_ops._assert(holds(), [constant_op.constant(message)])
    with ops.control_dependencies([check]):
        yield


def _makes_no_nan(result: Tensor, *inputs: Tensor) -> Tensor:
    """A NaN in the input was passed on."""
    holds = _all(gen_math_ops.equal(result, result))
    for tensor in inputs:
        holds = gen_math_ops.logical_or(holds, gen_math_ops.logical_not(_all(gen_math_ops.equal(tensor, tensor))))
    return holds


def _all(mask: Tensor) -> Tensor:
    return gen_math_ops._all(gen_array_ops.reshape(mask, [-1]), 0)
