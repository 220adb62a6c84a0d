"""Each private part of TensorFlow and tf-keras that graphrt names exists, and the user is told if one doesn't."""

import ast
import importlib
import re
import sys
from importlib import metadata
from pathlib import Path

import pytest
import tensorflow.compat.v1 as tf
from packaging.requirements import Requirement

import graphrt
from graphrt._tf import graph_defs, support

PACKAGE = Path(graphrt.__file__).parent
PRIVATE = re.compile(r"tensorflow\.python|tf_keras\.src")


def private_names(file):
    """What the file imports from private modules, and the attributes that it reads straight from those."""
    tree, imported = ast.parse(file.read_text(encoding="utf-8")), {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and PRIVATE.match(node.module or ""):
            imported.update({name.asname or name.name: f"{node.module}.{name.name}" for name in node.names})
    reads = {
        f"{imported[node.value.id]}.{node.attr}"
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
        if getattr(node.value, "id", None) in imported
    }
    checked_first = {
        f"{imported[node.args[0].id]}.{getattr(node.args[1], 'value', None)}"
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "hasattr"
        if getattr(node.args[0], "id", None) in imported
    }
    return {*imported.values(), *reads} - checked_first


def exists(name):
    owner, _, last = name.rpartition(".")
    try:
        return hasattr(resolve(owner), last) or bool(importlib.import_module(name))
    except (ImportError, AttributeError):
        return False


def resolve(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        owner, _, last = name.rpartition(".")
        return getattr(resolve(owner), last)


OWN_FILES = [file for file in PACKAGE.rglob("*.py") if "_vendor" not in file.relative_to(PACKAGE).parts]
USES = {str(file.relative_to(PACKAGE)): names for file in OWN_FILES if (names := private_names(file))}


def test_private_names_stay_in_three_folders():
    # verify's recorder also runs on TensorFlow 1, where nothing else of graphrt is.
    assert {Path(file).parts[0] for file in USES} == {"_tf", "legacy", "verify"}


@pytest.mark.parametrize("file", sorted(USES))
def test_private_names_exist(file):
    moved = sorted(name for name in USES[file] if not exists(name))
    assert not moved, f"TensorFlow {tf.__version__} has moved what graphrt/{file} uses: {moved}"


def test_private_members_of_graphs_and_sessions_exist():
    with tf.Graph().as_default() as graph, tf.Session() as session:
        members = [
            (graph, ["_check_not_finalized", "_mutation_lock", "_building_function", "_handle_feeders"]),
            (tf.no_op(), ["_id", "_c_op", "_inputs_val", "_node_def"]),
            (tf.constant(1), ["_as_tf_output"]),
            (session, ["_session", "_closed", "_graph", "_make_callable_from_options", "_extend_graph"]),
            (session, ["_config", "_do_call"]),
            (tf.train.MonitoredSession, ["_tf_sess"]),
        ]
        assert [name for owner, names in members for name in names if not hasattr(owner, name)] == []


def test_the_guard_refuses_to_start_with_a_hook_missing(monkeypatch):
    from tensorflow.python.framework import importer

    run = tf.Session.run
    with monkeypatch.context() as patched:
        patched.delattr(importer, "_import_graph_def_internal")
        with pytest.raises(graphrt.GraphrtError, match="_import_graph_def_internal.*pip install"):
            graphrt.finalize_graph().__enter__()
    assert tf.Session.run is run
    with graphrt.finalize_graph():
        assert tf.Session.run is not run
    assert tf.Session.run is run


def test_a_loader_names_the_version_and_does_not_blame_the_file(models, monkeypatch):
    from tensorflow.python.framework import op_def_registry

    graph_defs.op_definition.cache_clear()
    monkeypatch.delattr(sys.modules["tensorflow.python.framework"], "op_def_registry")
    monkeypatch.setitem(sys.modules, op_def_registry.__name__, None)
    with pytest.raises(graphrt.GraphrtError, match="private part of TensorFlow.*op_def_registry"):
        graphrt.load_encoder(models / "mlp_vae/frozen.pb", output="mean")


def test_a_pair_that_would_crash_is_refused(models, monkeypatch):
    monkeypatch.setattr(sys.modules["tensorflow.python.framework.versions"], "VERSION", "2.22.0")
    monkeypatch.setattr("numpy.__version__", "1.26.4")
    with pytest.raises(graphrt.GraphrtError, match="does not work with NumPy 1.26.4"):
        graphrt.Runtime({}, tf.no_op)
    with pytest.raises(graphrt.GraphrtError, match="does not work with NumPy 1.26.4"):
        graphrt.load_encoder(models / "mlp_vae/frozen.pb", output="mean")


def test_the_advice_gives_the_declared_versions():
    declared = {found.name: found.specifier for found in map(Requirement, metadata.requires("graphrt"))}
    assert declared["tensorflow"] == declared["tf-keras"] == support.SUPPORTED
