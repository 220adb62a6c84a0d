"""Which of TensorFlow 1.15's contrib names resolve, by which import paths, and what the rest say."""

import importlib
import json
import re
from pathlib import Path

import pytest
import tensorflow as tf

from graphrt._patching import names
from graphrt._patching.missing import UnsupportedError
from graphrt.legacy.contrib import inner_paths, table

RECORDED = {area: listed.split() for area, listed
            in json.loads((Path(__file__).parent / "data" / "names.json").read_text(encoding="utf-8")).items()}
DOCS = Path(__file__).parents[4] / "docs" / "old-contrib.md"


def resolving(area):
    return [name for name in RECORDED[area] if hasattr(getattr(tf.contrib, area), name)]


def coverage_section():
    shares = {area: (len(resolving(area)), len(RECORDED[area])) for area in sorted(RECORDED)}
    rows = [
        f"| `{area}` | {found} of {total} | {100 * found // total}% |"
        for area, (found, total) in shares.items()
        if found
    ]
    absent = ", ".join(f"`{area}` ({total})" for area, (found, total) in shares.items() if not found)
    return "\n".join([*rows, "", f"No name resolves in {absent}."])


def test_the_docs_state_each_modules_share():
    expected = coverage_section()
    assert (
        expected.split() == re.search(r"\| `autograph` .*?\)\.", DOCS.read_text(encoding="utf-8"), re.S)[0].split()
    ), f"{DOCS.name} should say:\n{expected}"


@pytest.mark.parametrize("area", table.AREAS)
def test_every_row_resolves_by_its_old_name(area):
    module = importlib.import_module(f"tensorflow.contrib.{area}")
    for name, target in table.names_of(area).items():
        assert getattr(module, name) == names.load(target), name


def test_every_other_name_gets_the_error_with_the_users_line():
    for area, listed in RECORDED.items():
        for name in set(listed) - set(resolving(area)):
            with pytest.raises(
                UnsupportedError, match=rf"(?s)contrib\.{area}\.{name} is an old API.*test_names.py:\d+"
            ):
                getattr(getattr(tf.contrib, area), name)


def test_inner_paths_show_their_modules_names():
    for path, area in inner_paths.VIEWS.items():
        inner, top = (importlib.import_module(f"tensorflow.contrib.{each}") for each in (path, area))
        assert all(getattr(inner, name) is getattr(top, name) for name in table.names_of(area))
    for path, module in inner_paths.SAME_MODULES.items():
        assert importlib.import_module(f"tensorflow.contrib.{path}") is importlib.import_module(module)


def test_importing_a_file_does_not_hide_the_function_of_the_same_name():
    from tensorflow.contrib.framework.python.ops.arg_scope import arg_scope as from_the_file  # noqa: I001
    from tensorflow.contrib.framework.python.ops import arg_scope

    assert arg_scope is from_the_file is tf.contrib.slim.arg_scope


@pytest.mark.parametrize("statement, name", [
    ("from tensorflow.contrib.rnn import *", "LayerNormBasicLSTMCell"),
    ("import tensorflow.contrib.slim.nets; vgg = tensorflow.contrib.slim.nets.vgg.vgg_16", "vgg"),
    ("from tensorflow.contrib.slim.nets import inception, resnet_v1", "resnet_v1"),
    ("from tensorflow.contrib.layers.python import layers; conv = layers.conv2d", "conv"),
    ("from tensorflow.contrib.layers.python.layers import utils, batch_norm", "utils"),
    ("from tensorflow.contrib.learn.python.learn.datasets.mnist import read_data_sets", "read_data_sets"),
    ("from tensorflow.contrib.tensorboard.plugins import projector; config = projector.ProjectorConfig()", "config"),
    ("from tensorflow.contrib.keras.api.keras.layers import Dense", "Dense"),
    ("from tensorflow.contrib import quantize", "quantize"),
])
def test_import_spellings(statement, name):
    namespace = {}
    exec(statement, namespace)
    assert namespace[name] is not None


@pytest.mark.parametrize("statement, kind, advice", [
    ("tf.contrib.tensor_forest.RandomForestGraphs", AttributeError, "scikit-learn"),
    ("tf.contrib.layers.crossed_column", AttributeError, "tf.feature_column"),
    ("from tensorflow.contrib.cudnn_rnn import CudnnLSTM", ImportError, "CudnnCompatibleLSTMCell"),
    ("import tensorflow.contrib.boosted_trees.proto", ImportError, "scikit-learn"),
    ("from tensorflow.contrib.distributions.python.ops import wishart", ImportError, "TensorFlow Probability"),
    ("tf.contrib.training.HParams(a=1).to_proto()", UnsupportedError, "to_json"),
    ("tf.contrib.learn.datasets.load_boston()", UnsupportedError, "data_path"),
])
def test_the_error_names_a_way_forward(statement, kind, advice):
    with pytest.raises(kind, match=advice) as caught:
        exec(statement, {"tf": tf})
    assert isinstance(caught.value, UnsupportedError)
