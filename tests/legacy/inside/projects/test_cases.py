"""Small programs that stand for faults met in the period's libraries, with what the old stack printed."""

import re
import runpy
from pathlib import Path

import keras
import matplotlib
import pytest
import tensorflow as tf

CASES = Path(__file__).with_name("cases")
NUMBER = re.compile(r"-?\d+\.\d+")


@pytest.mark.parametrize("case", sorted(CASES.glob("*.py")), ids=lambda case: case.stem)
def test_case_prints_what_the_old_stack_printed(case, capsys, monkeypatch):
    monkeypatch.chdir(CASES)
    keras.backend.clear_session()  # It keeps one Session, which an earlier test may have made for another graph.
    with tf.Graph().as_default(), matplotlib.rc_context():
        runpy.run_path(str(case))
    found, expected = capsys.readouterr().out, case.with_suffix(".expected").read_text()
    assert NUMBER.sub("", found) == NUMBER.sub("", expected)
    assert [*map(float, NUMBER.findall(found))] == pytest.approx([*map(float, NUMBER.findall(expected))], abs=1e-4)
