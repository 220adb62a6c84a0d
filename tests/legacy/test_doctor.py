import json
import subprocess
import sys

import pytest

from graphrt.legacy import project_files
from graphrt.legacy.audit import installation, sources

TRAIN = """\
import gym, helper, absent_package
import numpy as np
import tensorflow as tf
from tensorflow.contrib import layers

open("it-ran", "w")
slim = tf.contrib.slim
slim.conv2d, slim.no_such_layer, tf.placeholder, tf.app.flags.FLAGS.batch_size, np.int, np.irr
tf.contrib.no_such_module.python
gym.make("Pendulum-v0"), gym.make("Absent-v0"), gym.make("Mine-v0"), gym.make("helper:Other-v0")
gym.register(id="Mine-v0")
"""


def doctor(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "graphrt", "doctor", *arguments], cwd=folder, capture_output=True, text=True, timeout=600
    )


def test_lists_what_is_missing_without_running_anything(tmp_path):
    (tmp_path / "train.py").write_text(TRAIN, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "helper.py").write_text("open('it-ran', 'w')")
    (tmp_path / "older.py").write_text("import cPickle, numpy\nprint numpy.npv")
    process = doctor(tmp_path, ".")
    checks, _, report = process.stdout.partition("\n\n")
    assert "FAIL" not in checks
    assert "ok   A TensorFlow graph runs" in checks
    findings = {block.partition(":")[0]: block.splitlines()[-1].strip() for block in report.split("\n\n")[1:]}
    assert findings == {
        "Absent-v0": "train.py:10",
        "numpy.npv": "older.py:2",
        "absent_package": "train.py:1",
        "numpy.irr": "train.py:8",
        "tensorflow.contrib.slim.no_such_layer": "train.py:8",
        "tensorflow.contrib.no_such_module": "train.py:9",
    }
    assert process.returncode == 1
    assert not (tmp_path / "it-ran").exists()


def test_a_folder_without_python_is_an_error(tmp_path):
    assert "no .py or .ipynb file" in doctor(tmp_path, ".").stderr


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from a import b as c\nc.d", ["a.b", "a.b.d"]),
        ("from a import b\ndef f(b): b.append\n[b.x for b in ()]\nb.y", ["a.b", "a.b.y"]),
        ("try:\n import a.old\nexcept ImportError:\n import a.new", []),
        ("import a\nif a.__version__ < '1': a.old", ["a", "a.__version__"]),
        ("import a\na.mine = 1\na.mine", ["a"]),
        ("from . import a\na.b", []),
    ],
)
def test_names_that_count_as_used(tmp_path, source, expected):
    (tmp_path / "code.py").write_text(source)
    assert [use.name for use in sources.uses_in(tmp_path / "code.py")] == expected


def test_notebooks_and_broken_files(tmp_path):
    cells = [["%matplotlib inline\n", "import a"], ["%%bash\n", "ls -l ."], ["!ls\n", "a.b"]]
    (tmp_path / "n.ipynb").write_text(json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]}))
    (tmp_path / "cut.ipynb").write_text('{"cells": [')
    (tmp_path / "binary.py").write_bytes(b"\0\xff")
    uses = [use for file in project_files.walk(tmp_path) for use in sources.uses_in(file)]
    assert [use.kind for use in uses] == ["unreadable", "unreadable", "name", "name"]
    assert uses[-1].place.endswith("n.ipynb, cell 3:2")


def test_versions_that_do_not_fit_come_with_the_command(monkeypatch):
    real = installation._version
    unfit = {"numpy": "2.4.0", "tf-keras": "2.16.0"}
    monkeypatch.setattr(installation, "_version", lambda name: unfit.get(name) or real(name))
    problems = {package.name: package.problem for package in installation.packages()}
    assert "<2.4" in problems["numpy"]
    assert ("Must match" in (problems["tf-keras"] or "")) is not real("tensorflow").startswith("2.16.")
