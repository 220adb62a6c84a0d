import base64
import contextlib
import io
import json
import marshal
import os
import pickle
import sys
import types
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

from graphrt.errors import InputError, ModelError
from graphrt.legacy.saved import lambdas

DATA = Path(__file__).with_name("data")
CASES = {
    f"{file.stem}-{name}": case
    for file in sorted(DATA.glob("functions-*.json")) for name, case in json.loads(file.read_text()).items()
}


@lambdas.also_old_functions
def load(code, defaults, closure, globs):
    return types.FunctionType(marshal.loads(base64.b64decode(code)), {"contextlib": contextlib, "np": np, "sys": sys})


@pytest.mark.parametrize("name", CASES)
def test_a_function_gives_what_its_own_python_gave(name):
    code, expected = CASES[name]
    assert json.dumps(load(code)()) == json.dumps(expected)


def test_todays_bytecode_is_left_alone():
    code = saved.__code__
    assert load(base64.b64encode(marshal.dumps(code)).decode()).__code__ == code


def test_damaged_bytecode_names_the_way_out():
    with pytest.raises(ModelError, match="load_weights"):
        load(CASES["functions-3.7-loops"][0][:100])


@pytest.mark.parametrize("python", ["2.7", "3.6", "3.7"])
def test_a_cloudpickle_loads_and_can_be_saved_again(python):
    loaded = cloudpickle.loads((DATA / f"pickled-{python}.pkl").read_bytes())
    for rate, policy, generator, array in (loaded, pickle.loads(cloudpickle.dumps(loaded))):
        assert (rate(0.25), rate(0.5), rate(1.0, steps=1)) == (0.125, 3.0, 2.0)
        assert policy(9).half == 4
        assert generator.rand() == np.random.RandomState(1).rand()
        assert array.tolist() == [0, -1, -2]


def saved(save, *args, **kwargs):
    file = io.BytesIO()
    save(file, *args, **kwargs)
    file.seek(0)
    return file


def test_np_load_reads_plain_objects_without_being_asked(tmp_path):
    np.save(tmp_path / "w.npy", {"fc": [np.ones(2), np.zeros(1)]})
    assert np.load(tmp_path / "w.npy", encoding="latin1").item()["fc"][0].tolist() == [1, 1]
    with np.load(saved(np.savez, x=np.array([[1], [2, 3]], object), y=[4])) as archive:
        assert (archive["x"].tolist(), archive["y"].tolist()) == ([[1], [2, 3]], [4])
    assert np.load(io.BytesIO(pickle.dumps([1, "a"]))) == [1, "a"]


def test_np_load_builds_other_objects_only_when_asked():
    with pytest.raises(InputError, match="getcwd.*allow_pickle=True"):
        np.load(saved(np.save, {"f": os.getcwd}))
    assert np.load(saved(np.save, {"f": os.getcwd}), allow_pickle=True).item() == {"f": os.getcwd}
    with pytest.raises(ValueError, match="allow_pickle=False"):
        np.load(saved(np.save, {"a": 1}), allow_pickle=False)
