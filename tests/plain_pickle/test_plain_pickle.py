import argparse
import collections
import io
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

from graphrt import _plain_pickle as plain

DATA = Path(__file__).with_name("data")
ARRAYS = [
    np.arange(6.0).reshape(2, 3), np.arange(6).reshape(2, 3).T, np.arange(3, dtype=">i2"), np.array(["é", "ab"]),
    np.arange(24).reshape(2, 3, 4).transpose(1, 0, 2), np.array([b"a"]), np.array([1, "a", None], object),
    np.zeros((0, 2)), np.float32(2), np.str_(""), np.array(["2019-01-02"], "M8[D]"),
    np.ones(2, [("a", "f4", (2,)), ("b", "i1")]),
]
CONTAINERS = [
    {1, 2}, frozenset("a"), b"\xff", b"", bytearray(b"\xfe"), 1j, collections.OrderedDict(b=1, a=[2]),
    collections.defaultdict(list, a=[1]), collections.Counter("aab"), collections.deque([1], 3), np.dtype("f2"),
]


class Calls:
    def __init__(self, *reduced):
        self._reduced = reduced

    def __reduce__(self):
        return self._reduced


@pytest.mark.parametrize("protocol", range(6))
def test_plain_values_come_back_as_pickle_gives_them(protocol):
    content = pickle.dumps([ARRAYS, CONTAINERS], protocol)
    assert repr(plain.loads(content)) == repr(pickle.loads(content))


@pytest.mark.parametrize("name", ["python2-0.pickle", "python2-2.pickle", "python2.npy"])
@pytest.mark.parametrize(("encoding", "w", "step"), [("latin1", "w", "step"), ("bytes", b"w", b"step")])
def test_python_2_files(name, encoding, w, step):
    with open(DATA / name, "rb") as file:
        is_npy = name.endswith("npy")
        found = plain.load_npy(file, encoding=encoding).item() if is_npy else plain.load(file, encoding=encoding)
    assert found[w].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert (found[w].dtype, found[step]) == (np.float32, 200)


def test_an_npy_of_numbers():
    file = io.BytesIO()
    np.save(file, np.arange(3))
    file.seek(0)
    assert plain.load_npy(file).tolist() == [0, 1, 2]


def test_a_function_is_named_and_never_called(tmp_path):
    content = pickle.dumps([Calls(os.mkdir, (str(tmp_path / "made"),)), argparse.Namespace(size=np.arange(2))])
    with pytest.raises(plain.NotPlainError, match="mkdir"):
        plain.loads(content)
    call, options = plain.loads(content, opaque=True)
    assert call.args == (str(tmp_path / "made"),)
    assert (options.name, options.state["size"].tolist()) == ("argparse.Namespace", [0, 1])
    assert not (tmp_path / "made").exists()


def test_bytes_never_become_pointers():
    passes_for_numbers = Calls(np.dtype, ("O8", False, True), (3, "|", None, None, None, -1, -1, 0))
    array = Calls(*np.zeros(1).__reduce__()[:2], (1, (1,), passes_for_numbers, False, b"12345678"))
    with pytest.raises(plain.NotPlainError):
        plain.loads(pickle.dumps(array))


def test_every_cut_gives_our_error():
    content = pickle.dumps(ARRAYS[:4], 2)
    for size in range(len(content)):
        with pytest.raises(plain.NotPlainError):
            plain.loads(content[:size])
