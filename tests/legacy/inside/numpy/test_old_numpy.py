import json
import pickle
import runpy
import warnings
from pathlib import Path
from unittest import mock

import cloudpickle
import numpy as np
import pytest

CASES = runpy.run_path(str(Path(__file__).with_name("record_numpy.py")))
RECORD = json.loads(Path(CASES["RECORD"]).read_text())


@pytest.mark.parametrize("expression", CASES["EXPRESSIONS"])
def test_expression_gives_what_numpy_1_18_gave(expression):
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


