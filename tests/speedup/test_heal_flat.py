"""What a healed loop leaves behind: no nodes, small saved graphs, and nothing of a closed Session."""

import gc
import os
import subprocess
import sys
import tracemalloc
import weakref
from pathlib import Path

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

import graphrt
from graphrt._tf import direct_run
from graphrt._tf.deferred import journal
from graphrt._tf.deferred.names import NamesInUse
from graphrt.speedup import switch

CASES = Path(__file__).with_name("cases")


def baking(session, steps, size=20_000):
    target = tf.Variable(tf.zeros([size]), name="target", use_resource=False)
    session.run(target.initializer)
    for step in range(steps):
        session.run(target.assign(np.arange(size, dtype=np.float32) + step + 2))
        yield step, target


def test_ops_and_constants_stay_out_of_the_graph_and_of_memory(mode):
    with mode("heal"), tf.Session() as session:
        for step, _ in baking(session, 400):
            if step == 100:
                nodes = direct_run.real_version(session.graph)
                tracemalloc.start()
        grown = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert direct_run.real_version(session.graph) == nodes
        assert grown < 300 * 2000
        assert session.run("Assign_50/value:0")[0] == 52


def test_a_constant_beyond_the_journals_limit_is_an_error_that_says_so(mode, monkeypatch):
    monkeypatch.setattr(journal, "MOST_VALUE_BYTES", 200_000)
    with mode("heal"), tf.Session() as session:
        find = session.graph.get_tensor_by_name
        kept = [find("Assign_12/value:0") for step, _ in baking(session, 20) if step == 12]
        assert session.run(kept[0])[0] == 14
        with pytest.raises(graphrt.GraphrtError, match="Assign_15/value .* is gone"):
            session.run("Assign_15/value:0")


def test_a_saver_per_save_writes_graphs_of_one_size_that_restore(mode, tmp_path):
    with mode("heal") as stock_runs, tf.Session() as session:
        paths = [tf.train.Saver().save(session, str(tmp_path / f"model{step:02}")) for step, _ in baking(session, 30)]
    sizes = [os.path.getsize(path + ".meta") for path in paths]
    assert max(sizes[10:]) < 1.01 * sizes[10] and len(stock_runs) < 12
    with tf.Graph().as_default() as graph, tf.Session() as session:
        tf.train.import_meta_graph(paths[25] + ".meta").restore(session, paths[25])
        assert session.run("target:0")[0] == 27
        assert not [op.name for op in graph.get_operations() if "graphrt" in op.name]


def test_a_saved_graph_has_what_the_program_can_still_name(mode):
    with mode("heal"), tf.Session() as session:
        x, names = tf.placeholder(tf.float32, [], "x"), []
        for step in range(12):
            picked = tf.cond(x > 0, lambda step=step: x + step, lambda: x)
            session.run([picked, tf.negative(x, name=f"chosen{step}")], {x: 1})
            if step == 7:
                held = picked
            if step == 8:
                names.append(tf.saved_model.build_tensor_info(picked).name)
        saved = tf.train.export_meta_graph()
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(saved)
        assert session.run([held._name, *names, "chosen9:0"], {"x:0": 1}) == [8, 9, -1]


@pytest.fixture
def checkpoints(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        weight, bias = tf.Variable(0.0, name="weight", use_resource=False), tf.Variable(0.5, name="bias")
        tf.add(tf.placeholder(tf.float32, [], "x") * weight, bias, name="y")
        saver, paths = tf.train.Saver(max_to_keep=None), []
        session.run(bias.initializer)
        for value in (2.0, 3.0):
            weight.load(value)
            paths.append(saver.save(session, str(tmp_path / f"weight{value}")))
    return paths


def test_an_import_a_session_and_a_restore_per_prediction(mode, checkpoints):
    with mode("heal"):
        for step in range(20):
            with tf.Session() as session:
                tf.train.import_meta_graph(checkpoints[0] + ".meta").restore(session, checkpoints[step % 2])
                assert session.run("y:0", {"x:0": step}) == step * (2 + step % 2) + 0.5
            if step == 8:
                nodes = direct_run.real_version(session.graph)
        assert direct_run.real_version(session.graph) == nodes
        assert len(tf.global_variables()) == 40
        with pytest.raises(RuntimeError, match="closed Session"):
            session.run("weight:0")
        report = switch.fast_run.loops.report.text()
    assert "Import the graph once" in report


@pytest.mark.parametrize("first", ["nothing", "a restore that fails", "a restore of a part"])
def test_a_new_session_never_sees_the_values_of_a_closed_one(mode, checkpoints, first):
    with mode("heal"):
        saver = tf.train.import_meta_graph(checkpoints[0] + ".meta")
        part = tf.train.Saver(tf.global_variables()[1:])
        for _ in range(8):
            with tf.Session() as session:
                saver.restore(session, checkpoints[0])
        assert "Open one Session" in switch.fast_run.loops.report.text()
        with tf.Session() as session:
            if first == "a restore that fails":
                with pytest.raises(tf.errors.NotFoundError):
                    session.run(saver.saver_def.restore_op_name, {saver.saver_def.filename_tensor_name: "missing"})
            elif first == "a restore of a part":
                part.restore(session, checkpoints[0])
            with pytest.raises(tf.errors.FailedPreconditionError):
                session.run("weight:0")


def test_a_healed_graph_is_freed(mode):
    with mode("heal") as stock_runs:
        with tf.Graph().as_default() as graph:
            for step in range(10):
                with tf.Session() as session:
                    session.run(tf.constant(step) + 1)
        alive = weakref.ref(graph)
        del graph, session, stock_runs[:]
        gc.collect()
        assert alive() is None


def test_compact_names_answer_as_the_plain_table_does():
    plain, compact = tf.Graph(), tf.Graph()
    compact._names_in_use = NamesInUse({})
    generator = np.random.default_rng(0)
    for name in generator.choice(["add", "Add", "add_17", "add_17/y", "a_12/b_300", "a_99999999", "a_007"], 3000):
        assert compact.unique_name(str(name)) == plain.unique_name(str(name))
    assert len(compact._names_in_use) < 100


def test_the_report_is_absent_for_a_clean_script_and_shows_escapes_as_text(mode, tmp_path):
    script = tmp_path / "train.py"
    script.write_text("for step in range(steps):\n    loss = '\x1b[31m%d' % session.run(tf.constant(step) + 1)\n")
    for steps in (3, 9):
        with mode("heal"), tf.Session() as session:
            exec(compile(script.read_text(), script, "exec"), {"tf": tf, "session": session, "steps": steps})
            report = switch.fast_run.loops.report.text()
        assert bool(report) == (steps == 9)
    assert "train.py:2: healed 4 runs" in report and "\\x1b[31m" in report and "\x1b" not in report


def test_scripts_heal_with_no_flag_and_give_the_numbers_of_tf115(tmp_path):
    scripts = sorted(CASES.glob("*.py"))
    each = "import runpy, sys, tensorflow as tf\nfor f in sys.argv[1:]: tf.reset_default_graph(); runpy.run_path(f)"
    command = [sys.executable, "-m", "graphrt", "run", "-c", each, *scripts]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "".join(script.with_suffix(".expected").read_text() for script in scripts), done.stderr
    assert "same_draws.py:" in done.stderr
