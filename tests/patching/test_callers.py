import json
import os
import pickle
import sys

import pytest

import graphrt
from graphrt._patching import callers, distributions

PURE, COMPILED = "Tag: py3-none-any", "Tag: cp311-cp311-manylinux2014_x86_64"


@pytest.fixture
def is_old(tmp_path, monkeypatch):
    """Installs a distribution `sample` into a folder on sys.path, and judges its package."""
    folder = tmp_path / "any name"

    def judge(fields="", wheel=PURE, checkout=None, started_in=tmp_path):
        info = folder / "sample_dist-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: sample-dist\nVersion: 1.0\n{fields}\n")
        (info / "WHEEL").write_text(wheel)
        (info / "RECORD").write_text("sample.pth,,\n" if checkout else "sample/__init__.py,,\n")
        if checkout:
            origin = {"url": checkout.as_uri(), "dir_info": {"editable": True}}
            (info / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.setattr(sys, "path", [str(folder), *sys.path])
        monkeypatch.setattr(distributions, "_STARTED_IN", [str(started_in)])
        distributions._modern_checkouts.cache_clear()
        return callers.IS_OLD[str((checkout or folder) / "sample" / "__init__.py")]

    yield judge
    distributions._modern_checkouts.cache_clear()


@pytest.mark.parametrize(
    ("fields", "wheel", "expected"),
    [
        ("", PURE, True),
        ("Requires-Python: >=3.7", PURE, True),
        ("Requires-Python: >=2.7, !=3.0.*, <3.10", PURE, True),
        ("Requires-Python: >=3.8", PURE, False),
        ("Requires-Python: <4,>=3.10", PURE, False),
        ("", COMPILED, False),
        ("Requires-Dist: tensorflow (>=1.8,<2)", COMPILED, True),
        ("Requires-Dist: tensorflow-gpu==1.15\nRequires-Python: >=3.8", PURE, True),
        ("Requires-Dist: tensorflow<2.16\nRequires-Python: >=3.8", PURE, False),
        ("Requires-Dist: tf-keras>=2.14", PURE, False),
        ("Requires-Dist: tensorflow>=2; extra == 'tf'", PURE, True),
    ],
)
def test_a_distribution_is_judged_by_its_metadata(is_old, fields, wheel, expected):
    assert is_old(fields, wheel) is expected


def test_an_editable_install_of_a_modern_library_is_modern(is_old, tmp_path):
    assert not is_old("Requires-Python: >=3.10", checkout=tmp_path / "my líbrary")


def test_an_editable_install_of_an_old_library_is_old(is_old, tmp_path):
    assert is_old("", COMPILED, checkout=tmp_path / "baselines")


def test_the_checkout_that_holds_the_program_is_the_users_project(is_old, tmp_path):
    assert is_old("Requires-Python: >=3.10", checkout=tmp_path / "paper", started_in=tmp_path / "paper" / "train.py")


def test_files_outside_any_distribution():
    vendored = os.path.join(os.path.dirname(graphrt.__file__), "_vendor", "gym-0.15.7", "gym", "core.py")
    assert all(callers.IS_OLD[file] for file in (__file__, "<string>", "script.py", vendored))
    assert not any(callers.IS_OLD[file] for file in (pickle.__file__, graphrt.__file__, "<frozen os>"))
