import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from graphrt.preprocessing import __file__ as graphrt_file

RECORDER = runpy.run_path(str(Path(__file__).with_name("record_old_answers.py")))
ANSWERS = json.loads(Path(RECORDER["ANSWERS"]).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", RECORDER["PROBES"])
def test_answer_is_that_of_tf115(name):
    ours = RECORDER["answer"](name)
    tf.nest.assert_same_structure(ours, ANSWERS[name])
    assert tf.nest.flatten(ours) == [
        pytest.approx(leaf, rel=1e-5, nan_ok=True) if isinstance(leaf, float) else leaf
        for leaf in tf.nest.flatten(ANSWERS[name])
    ]


def test_modern_code_keeps_todays_functions():
    source = "def build(x): return tf.einsum('ij,jk->ik', x, x)"
    found = []
    for file in (graphrt_file + ".probe", __file__):
        scope = {"tf": tf.compat.v1, "__name__": "graphrt.probe" if file != __file__ else "program"}
        exec(compile(source, file, "exec"), scope)
        with tf.Graph().as_default():
            found.append(scope["build"](tf.constant(np.eye(2))).op.type)
    assert found == ["Einsum", "MatMul"]


def test_an_option_that_came_later_still_works():
    with tf.Graph().as_default(), tf.Session():
        assert tf.argmax(tf.linspace([0.0, 3], [1.0, 2], 3, axis=0)).eval().tolist() == [2, 0]
