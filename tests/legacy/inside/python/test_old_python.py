import collections
import importlib
import json
import runpy
import time
from pathlib import Path

import h5py
import matplotlib
import numpy as np
import pandas as pd
import pytest

from graphrt._patching import names
from graphrt.legacy.libraries import table as libraries
from graphrt.legacy.numpy import table as numpy
from graphrt.legacy.python import table as python

CASES = runpy.run_path(str(Path(__file__).with_name("record_python.py")))
RECORD = json.loads(Path(CASES["RECORD"]).read_text())


@pytest.mark.parametrize("expression", CASES["EXPRESSIONS"])
def test_expression_gives_what_the_old_stack_gave(expression):
    assert CASES["outcome"](expression) == RECORD[expression]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("row", [*python.NAMES, *numpy.NAMES, *libraries.NAMES], ids=lambda row: row.old)
def test_every_name_resolves_or_says_what_to_do(row):
    parent, _, name = row.old.rpartition(".")
    module = pytest.importorskip(parent)
    if isinstance(row, names.Moved):
        assert getattr(module, name) is row.resolve()
    else:
        with pytest.raises(AttributeError) as caught:
            getattr(module, name)
        assert row.way_forward in str(caught.value)


@pytest.mark.parametrize("row", [*python.MEMBERS, *libraries.MEMBERS], ids=lambda row: row.old)
def test_every_member_resolves(row):
    module, cls, name = row.old.rsplit(".", 2)
    assert getattr(getattr(pytest.importorskip(module), cls), name) is row.resolve()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("row", [*python.MODULES, *numpy.MODULES, *libraries.MODULES], ids=lambda row: row.old)
def test_every_module_imports(row):
    assert importlib.import_module(row.old).__name__ in (row.old, row.new)


def test_modern_libraries_see_none_of_it():
    probe = "hasattr(collections, 'Iterable'), hasattr(time, 'clock'), hasattr(pd.DataFrame(), 'append')"
    modules = {"collections": collections, "time": time, "pd": pd}
    assert eval(probe, modules) == (True, True, True)
    assert eval(compile(probe, pd.__file__, "eval"), modules) == (False, False, False)


def test_old_plots(tmp_path):
    matplotlib.use("Agg")
    import matplotlib.pyplot as plt
    from mpl_toolkits.mplot3d import Axes3D

    plt.style.use("seaborn-darkgrid")
    assert plt.rcParams["axes.grid"]
    figure = plt.figure(figsize=(1, 1), dpi=20)
    assert plt.hist([0, 1, 1, 2], bins=2, normed=True)[0].tolist() == [0.25, 0.75]
    assert plt.gca().hist([0, 1, 1, 2], bins=2, normed=1)[0].tolist() == [0.25, 0.75]
    assert figure.gca(projection="3d") is plt.gca(projection="3d")
    assert Axes3D(figure) in figure.axes
    figure.canvas.set_window_title("title")
    assert figure.canvas.manager.get_window_title() == "title"
    figure.canvas.draw()
    assert np.fromstring(figure.canvas.tostring_rgb(), dtype=np.uint8).shape == (20 * 20 * 3,)


def test_old_file_readers(tmp_path):
    import yaml

    assert yaml.load("size: !!python/tuple [1, 2]") == {"size": (1, 2)}
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["x"] = [1, 2]
        assert file["x"].value.tolist() == [1, 2]


def test_stand_ins_for_removed_modules(tmp_path):
    from sklearn.utils.linear_assignment_ import linear_assignment

    from graphrt.legacy.python import imp, pkg_resources

    (tmp_path / "settings.cfg").write_text("rate = 0.5")
    assert imp.load_source("old_settings", str(tmp_path / "settings.cfg")).rate == 0.5
    assert pkg_resources.get_distribution("numpy").version == np.__version__
    assert pkg_resources.resource_filename("json", "tool.py") == importlib.import_module("json.tool").__file__
    assert linear_assignment([[5, 1], [1, 5]]).tolist() == [[0, 1], [1, 0]]
    with pytest.raises(ImportError, match="model_selection.KFold"):
        from sklearn.cross_validation import KFold  # noqa: F401


def test_rolling_functions_keep_the_kind_of_their_argument():
    found = pd.rolling_mean(np.array([1, 3, 7]), 2)
    assert type(found) is np.ndarray
    np.testing.assert_equal(found, [np.nan, 2, 5])
    assert pd.rolling_max(pd.Series([4, 1, 2], index=list("abc")), 2, 1).to_dict() == {"a": 4, "b": 4, "c": 2}
