"""Runs the probes in data/, and compares each result with the one that the real thing gave."""

import json
import runpy
from pathlib import Path

import pytest

DATA = Path(__file__).with_name("data")
RECORDER = runpy.run_path(str(DATA / "record_probes.py"))
PROBES = RECORDER["all_probes"]()
RECORDED = json.loads((DATA / "probes.json").read_text())


def roughly(value):
    if isinstance(value, dict):
        return {key: roughly(item) for key, item in value.items()}
    if isinstance(value, list):
        return [roughly(item) for item in value]
    return pytest.approx(value, rel=1e-4, abs=1e-5, nan_ok=True) if isinstance(value, float) else value


@pytest.mark.parametrize("name", PROBES)
def test_probe(name):
    assert RECORDER["result_of"](PROBES[name]) == roughly(RECORDED[name])
