"""Each script in cases/ prints what it printed on the old stack."""

import re
import runpy
from pathlib import Path

import keras
import pytest
import tensorflow as tf

CASES = Path(__file__).with_name("cases")
NUMBER = re.compile(r"-?\d+\.\d*(?:e[-+]?\d+)?")


@pytest.mark.parametrize("expected", sorted(CASES.glob("*.expected")), ids=lambda path: path.stem)
def test_case(expected, capsys, monkeypatch):
    keras.backend.clear_session()
    tf.keras.backend.clear_session()
    monkeypatch.chdir(CASES)
    runpy.run_path(str(expected.with_suffix(".py")), run_name="__main__")
    printed, wanted = capsys.readouterr().out, expected.read_text()
    assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", wanted).split()
    numbers = [[float(number) for number in NUMBER.findall(text)] for text in (printed, wanted)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-4, abs=1e-4)
