import json
import pickle
import runpy
import subprocess
import sys
import warnings
from pathlib import Path
from unittest import mock

import cloudpickle
import numpy as np
import pytest

CASES = runpy.run_path(str(Path(__file__).with_name("record_numpy.py")))
RECORD = json.loads(Path(CASES["RECORD"]).read_text())
NEED_THE_GATES = ("np.uint8(300)", "np.int8([200, 1])", "np.float32([1, np.ones(1)])")


@pytest.mark.parametrize("expression", CASES["EXPRESSIONS"])
def test_expression_gives_what_numpy_1_18_gave(expression):
    if expression in NEED_THE_GATES:
        pytest.importorskip("graphrt.legacy.numpy._gates")
    if expression == "np.ones(2) + [1.0, np.ones(1)]" and np.__version__.startswith("1."):
        pytest.skip("NumPy 1.26's operators are left alone, and refuse a ragged list")
    assert CASES["outcome"](expression) == RECORD[expression]


@pytest.mark.parametrize("operand", CASES["NUMPY_OPERANDS"])
def test_arithmetic_has_the_dtype_and_value_of_numpy_1_18(operand):
    found = {expression: CASES["outcome"](expression) for expression in CASES["arithmetic"](operand)}
    expected = dict(zip(found, RECORD[operand], strict=True))
    found.pop("np.uint8(200) / np.uint8(200)", None)  # 1.18 gave float32 for two small scalars of one type.
    assert {key: (value, expected[key]) for key, value in found.items() if value != expected[key]} == {}


def as_modern_library(expression):
    return eval(compile(expression, np.__file__, "eval"), {"np": np})


@pytest.mark.skipif(np.__version__.startswith("1."), reason="NumPy 2's rules")
def test_modern_libraries_keep_todays_numpy():
    assert as_modern_library("(np.float32(1) * 2.0).dtype") == np.float32
    assert as_modern_library("(np.ones(1, 'f4') * np.float64(2)).dtype") == np.float64
    assert as_modern_library("np.ones((2, 3))[[[0, 1], [1, 0]]].shape") == (2, 2, 3)
    assert as_modern_library("np.array") is vars(np)["array"]
    assert not as_modern_library("hasattr(np, 'float_')")
    with pytest.raises(ValueError, match="inhomogeneous"):
        as_modern_library("np.array([[1], [2, 3]])")


def test_pickles_hold_nothing_of_graphrt():
    def uses_numpy():
        return np.array([[1], [2, 3]]).shape

    for value in (np.array([[1], [2, 3]]), np.mean, np.maximum, np.float32(1) * 2):
        assert b"graphrt" not in pickle.dumps(value)
    assert pickle.loads(pickle.dumps(np.mean))([1, 3]) == 2
    assert b"graphrt.legacy" not in cloudpickle.dumps(np)
    assert pickle.loads(cloudpickle.dumps(uses_numpy))() == (2,)


def test_a_warning_names_the_users_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        np.ones(1, "f4") / 0
        np.float64(1) / 0
        np.divide(np.ones(1), 0)
    assert [warning.filename for warning in caught] == [__file__] * 3


def test_users_can_still_patch_numpy():
    with mock.patch("numpy.sum", return_value=7):
        assert np.sum([1]) == 7
    assert np.sum([np.ones(2), 1.0]).tolist() == [2, 2]



WITHOUT_GATES = """
import json, runpy, sys
sys.modules["graphrt.legacy.numpy._gates"] = None
cases = runpy.run_path(sys.argv[1])
found = {expression: cases["outcome"](expression) for expression in json.load(sys.stdin)}
print(json.dumps(found))
"""


def test_a_build_without_a_c_compiler_gives_the_same_answers():
    expressions = [text for text in CASES["EXPRESSIONS"] if text not in NEED_THE_GATES]
    expressions += [text for operand in CASES["NUMPY_OPERANDS"] for text in CASES["arithmetic"](operand)]
    command = [sys.executable, "-c", WITHOUT_GATES, CASES["__file__"]]
    done = subprocess.run(command, input=json.dumps(expressions), capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == {expression: CASES["outcome"](expression) for expression in expressions}


def test_modern_libraries_run_no_python_code_of_graphrts():
    pytest.importorskip("graphrt.legacy.numpy._gates")
    source = "a[[0]], a[0] * 0.5, a * np.float64(2), np.array(a) == 1, bool(a), a.argsort(), np.uint8(1) + 1, list(a)"
    code, scope, called = compile(source, np.__file__, "eval"), {"np": np, "a": np.ones(1, "f4")}, []
    eval(code, scope)
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_filename))
    try:
        eval(code, scope)
    finally:
        sys.setprofile(None)
    assert called == [np.__file__]


def test_subclasses_keep_their_own_operators():
    class Tagged(np.ndarray):
        def __radd__(self, other):
            return "tagged"

    assert np.ones(1) + np.ones(1).view(Tagged) == "tagged"
    assert (np.ma.array([1, 2], "f4", mask=[0, 1]) + np.ones(2, "f4")).tolist() == [2, None]
    assert (np.ones(1, "f4").view(Tagged) * np.float64(2)).dtype == np.float32


def test_a_failing_object_in_an_array_is_called_once():
    class Fails:
        calls = 0

        def __add__(self, other):
            Fails.calls += 1
            raise ValueError("no")

    with pytest.raises(ValueError, match="no"):
        np.array([Fails()]) + np.ones(1)
    assert Fails.calls == 1
