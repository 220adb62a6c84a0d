"""Run on Python 3.7 with NumPy 1.18 to write data/numpy_1_18.json. The test runs the same cases under the layer."""

import collections
import io
import itertools
import json
import os
import warnings

import numpy as np

RECORD = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "numpy_1_18.json")

NUMPY_OPERANDS = [
    "np.array([200, 3], 'u1')", "np.array([100, -3], 'i1')", "np.array([70000, 3], 'i4')", "np.array([5, 3])",
    "np.array([0.1, 3], 'f4')", "np.array([0.1, 3], 'f2')", "np.array([0.1, 3])", "np.array([True, True])",
    "np.uint8(200)", "np.int32(2000000000)", "np.int64(300)", "np.float32(0.1)", "np.float64(0.7)",
    "np.array(0.3, 'f4')", "np.array(7)",
]
PYTHON_OPERANDS = ["100", "300", "(-1)", "100000", "0.99", "1e40"]
FORMS = ["{} + {}", "{} - {}", "{} * {}", "{} / {}", "np.maximum({}, {})"]
FORMS += ["{} // {}", "{} % {}", "{} > {}", "{} == {}", "np.fmin({}, {})"]

TRANSITIONS = "[(np.ones(2), 1, 0.5, np.zeros(2), False), (np.zeros(2), 0, 1.0, np.ones(2), True)]"
EXPRESSIONS = [
    *(f"np.{function}({TRANSITIONS})" for function in ("array", "asarray", "shape", "transpose", "copy", "ravel")),
    f"np.reshape({TRANSITIONS}, newshape=[5, 2])",
    f"np.vstack({TRANSITIONS})",
    f"np.stack(np.array({TRANSITIONS})[:, 3])",
    f"np.array(collections.deque({TRANSITIONS}))",
    f"np.random.RandomState(0).permutation({TRANSITIONS})",
    f"saved_and_loaded({TRANSITIONS})",
    "np.array([[1, 2], [3]])", "np.array([[[1], [2, 3]], [[4], [5]]])", "np.array([np.ones((2, 2)), np.ones((3, 2))])",
    "np.array([np.ones(2), None])", "np.array([[1, 2], [3]], dtype=float)", "np.array([[], [1]], ndmin=2)",
    "np.hstack((np.ones(2), [1, np.array([0.5])]))", "np.append([1.0], [[1, 2], 3])", "np.sum([np.ones(2), 1.0])",
    "np.array([1, 2], copy=False)", "np.array(np.ones(2), dtype='f4', copy=False)", "np.array([-1, 256], np.uint8)",
    "np.stack(np.ones(2) * i for i in range(2))", "np.hstack(map(np.ones, [1, 2]))", "np.vstack({1: [2]}.values())",
    "np.arange(6).reshape(2, 3)[[[0, 1], [2, 0]]]", "np.arange(6).reshape(2, 3)[[slice(None), 1]]",
    "np.arange(6).reshape(2, 3)[[np.arange(2), np.array([1, 2])]]", "np.arange(6).reshape(2, 3)[[1, 0]]",
    "np.arange(3)[[None, Ellipsis]]", "assigned(np.zeros((2, 2)), [[0, 1], [1, 0]], 5)",
    "assigned(np.zeros(2), 0, np.array([3.0]))", "float(np.array([2.5]))",
    "sum(np.array([200, 200], 'u1'))", "np.uint8(1) << 8", "np.uint8(20) ** 2", "2 ** np.uint8(9)",
    "np.float32(3) // 2",
    "np.array([2], 'f4') ** np.float64(2)", "np.float64(2) ** np.array([2], 'f4')", "int(np.array([7], 'u1') % 300)",
    *(f"np.array(20, '{dtype}') ** {exponent}" for dtype in ("f2", "f4", "u1") for exponent in (1, 2, 0.5, 2.0, 3)),
    "np.uint8(1) / np.uint8(3)", "np.int16(1) / np.uint8(3)", "np.uint8(1) / np.int16(3)",
    "[0] * np.int32(2)", "np.int64(2) * [0]", "json.dumps(np.float32(0.5) * 2)", "pow(np.int64(2), 3)",
    "in_place(np.array([1], 'u1'), np.int64(2))", "in_place(np.array([1], 'f4'), np.float64(0.1))",
    "np.clip(np.array([3], 'f4'), np.float64(0), np.float64(1))", "np.clip(np.float32(3), -1, 1)",
    "np.clip(np.array([3], 'f4'), a_min=None, a_max=np.float64(1))",
    "np.where([True], np.ones(1, 'f4'), np.float64(2))",
    "np.add.reduce([1, 2])", "isinstance(np.add, np.ufunc)", "np.matrix([[1, 2]], 'f4') * np.float64(2)",
    "np.ones(2) == 'terminal'", "np.ones(2) != 'terminal'", "np.ones(2) == []", "np.ones(2) == np.ones(2)",
    "np.array(['a', 'b']) == 'a'", "bool(np.array([]))", "bool(np.ones(2))", "str([np.float64(1.5), np.int32(2)])",
    "np.fromstring(b'ab', np.uint8)", "np.fromstring('1 2', sep=' ')", "np.arange(2, dtype='u1').tostring()",
    "np.array([1, 5]).ptp()", "np.array([1], '<u2').newbyteorder().tolist()", "item_set(3, 9)", "item_set((0, 1), 9)",
    "np.histogram([1, 2, 2], 2, normed=True)", "np.unique([[2, 1], [1, 1]], return_inverse=True)", "np.nonzero(1)",
    "np.linspace(np.float32(0), np.float32(1), 3)", "np.zeros(1, np.int)", "np.float('1.5')", "np.bool(2)",
    "np.zeros(1, np.object)", "np.asscalar(np.ones(1))", "np.asfarray([1])", "np.cast['f4'](1)", "np.product([2, 3])",
    "np.NINF", "np.math.factorial(3)", "np.alen([1, 2])", "np.msort([2, 1])", "np.lib.pad([1], 1, 'constant')",
    "str(np.find_common_type(['f4'], ['f8']))", "str(np.find_common_type(['i4'], ['f4']))", "np.issctype(np.int8)",
    "np.array([[1, np.ones(1)], [2, np.ones((1, 1))]], 'f4')", "np.array([1, np.ones(2)], 'f4')",
    "assigned(np.zeros((2, 2)), 0, (1, np.array([2.0])))", "assigned(np.zeros(2, 'u1'), 0, 300)",
    "assigned(np.zeros(2), 0, [1, 2])", "assigned(np.zeros(2), slice(None), [1, 2, 3])", "np.median([1, np.ones(1)])",
    "np.floor(3)", "np.ceil(np.array([3], 'u1'))", "np.floor(2.5)", "np.issubdtype(np.float32, float)",
    "np.linalg.solve(np.ones((2, 1, 1)) * np.eye(2), np.array([[1, 2], [3, 4]]))", "np.zeros(1, 'float_')",
    "np.float32(0.1) == 0.1", "0.1 < np.float32(0.1)", "{np.float32(0.5): 1}[0.5]",
    "np.issubsctype(np.ones(1), np.floating)", "after_star_import('max(-1, 0), round(1.5), Inf, mat([1])')",
    "np.arange(9).reshape(3, 3)[cells()]", "[row for row in np.eye(2)]", "np.uint64(5) - 6", "np.uint8(300)",
    "np.int8([200, 1])", "np.float32([1, np.ones(1)])", "np.ones(2) + [1.0, np.ones(1)]", "np.array([5], 'u8') - 6",
    "np.array([5], 'u8') + -1", "np.array([5]) + np.uint64(1)", "np.int64(1) + 2 ** 70",
    "divmod(SINGLE, np.float64(2))",
    "BYTES.clip(-1, 300) * 2", "SINGLE.clip(max=np.float64(1))", "np.uint8(200).clip(2, 300)",
    "np.clip(0.7, SINGLE, 3)",
    "np.clip(SINGLE, np.nan, 1)", "np.select([BYTES > 100], [BYTES], -1)",
    "np.choose([0, 1, 0], [SINGLE, np.float64(3)])",
    "np.linspace(-5, 5, 4, dtype=int)", "np.linspace(-5, 5, 4, True, True, int)",
    "np.linspace(SINGLE, np.float64(3), 2)",
    "np.zeros(2, [('a', 'f', 1), ('b', 'S', 1), ('c', 'f', 2)]).dtype.descr", "np.dtype([('a', 'f', 1)])['a'].shape",
    "np.ones(1, dtype=[('a', [('b', 'f', 1)])])['a']['b']", "isinstance(SINGLE.dtype, np.dtype)",
    "np.greater(SINGLE, np.float64(0.1))", "np.float64(0.1) in SINGLE",
    "np.isclose(SINGLE, np.float64(0.1), 0, 0)", "np.hypot(SINGLE, np.float64(0))", "np.bitwise_and(BYTES, 300)",
    "BYTES & np.int64(6)", "BYTES << 300", "np.kron(SINGLE, np.float64(2))", "np.union1d(SINGLE, np.float64(2))",
    "str(np.result_type(SINGLE, np.float64(1)))", "str(np.result_type(BYTES, -1))", "str(np.result_type('f4', 'i4'))",
    "np.can_cast(100, 'i1')", "np.can_cast(300, 'u1')", "np.fft.fft(SINGLE).dtype.name", "np.fft.rfft([1j, 2])",
    "np.percentile(SINGLE, 50)", "np.quantile(SINGLE, [0.5], interpolation='lower')",
    "np.percentile([True, False], 50)",
    "np.unwrap(SINGLE).dtype.name", "np.fix([1])", "np.sign(1 + 2j)", "np.unique([np.nan, np.nan, 1])",
    "type(np.meshgrid([1], [2]))", "type(np.gradient(np.eye(2)))", "type(np.count_nonzero([1]))", "np.where(1)",
    "np.full(2, 300, 'u1')", "np.full_like(BYTES, fill_value=-1)", "np.insert(BYTES, 1, 300)",
    "called(BYTES, 'fill', -1)", "called(BYTES, 'put', [0], [300])", "np.delete(BYTES, np.array([]))",
    "np.delete(BYTES, [0.0])", "np.delete(BYTES, [False, False, True])", "np.delete(BYTES, [0, 9])",
    "round(np.float64(2.5))", "round(np.float32(1.26), 1)", "round(np.int32(7))", "['a', 'b'][np.float64(1) > 0]",
    "np.loadtxt(['a'], converters={0: {b'a': 1}.get})",
    "np.genfromtxt(['a,1'], dtype=None, delimiter=',').tolist()", "np.linalg.lstsq(np.diag([1, 3e-16]), [1, 1])[2]",
    *(form.format(ties) for ties in ("TIES", "TIES.astype('f4')", "(TIES / 2)", "(TIES + 2 ** 60)") for form in (
        "np.argsort({})", "(-{}).argsort()", "np.argsort({}.reshape(2, -1))", "np.argsort(list({}))",
        "np.argpartition({}, 20)", "np.partition({}, -7)", "called({}, 'partition', 9)",
    )),
]
SINGLE = np.array([0.1, 2.5, 1.25], "f4")
BYTES = np.array([200, 3, 7], "u1")
TIES = np.random.RandomState(0).randint(0, 9, 70)


def cells():
    return [np.array([0, 1]), np.array([2, 0])]


def called(array, method, *args):
    array = array.copy()
    getattr(array, method)(*args)
    return array


def saved_and_loaded(value):
    file = io.BytesIO()
    np.save(file, value)
    file.seek(0)
    return np.load(file, allow_pickle=True)


def assigned(array, index, value):
    array[index] = value
    return array


def in_place(array, value):
    array += value
    return array


def item_set(*args):
    array = np.zeros((2, 2))
    array.itemset(*args)
    return array


def after_star_import(expression):
    namespace = {}
    exec("from numpy import *", namespace)
    return eval(expression, namespace)


def describe(value):
    if isinstance(value, (np.ndarray, np.generic)):
        items = [describe(item) for item in value.flat] if value.dtype == object else value.tolist()
        return f"{value.dtype.str[1:]}{list(value.shape) if value.ndim > 1 else ''} {items}"
    if isinstance(value, (list, tuple)):
        return f"{type(value).__name__}({', '.join(map(describe, value))})"
    return repr(value)


def outcome(expression):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return describe(eval(expression, dict(globals(), collections=collections)))
        except (TypeError, ValueError):
            return "error"


def arithmetic(left):
    pairs = [(left, right) for right in NUMPY_OPERANDS + PYTHON_OPERANDS] + [(right, left) for right in PYTHON_OPERANDS]
    return [form.format(*pair) for pair, form in itertools.product(pairs, FORMS)]


if __name__ == "__main__":
    record = {expression: outcome(expression) for expression in EXPRESSIONS}
    record.update({left: [outcome(expression) for expression in arithmetic(left)] for left in NUMPY_OPERANDS})
    with open(RECORD, "w") as file:
        file.write("{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(record[key])}" for key in record) + "\n}\n")
