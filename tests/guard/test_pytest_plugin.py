import pytest
import tensorflow  # noqa: F401  (pytester forgets the modules that a run imports, and these cannot load twice)

import graphrt.guard.scope  # noqa: F401

pytest_plugins = ["pytester"]

HELPERS = """
import contextlib, unittest
import pytest
import tensorflow.compat.v1 as tf

def grow(steps):
    with tf.Graph().as_default(), tf.Session() as sess:
        for step in range(steps):
            sess.run(tf.constant(step))
"""
SUITE = HELPERS + """
def test_clean(): grow(1)
def test_late(): grow(2)
def test_leak(): grow(6)

@pytest.mark.allow_growth
def test_exempt_leak(): grow(6)

@pytest.mark.finalize_graph
def test_marked_leak(): grow(6)

@pytest.mark.finalize_graph
def test_marked_late(): grow(2)

@pytest.mark.finalize_graph(strict=False)
def test_lenient_late(): grow(2)

@pytest.mark.finalize_graph(budget=5)
def test_within_budget(): grow(6)

@pytest.mark.finalize_graph(budget=1)
def test_over_budget(): grow(3)

def test_fixture_leak(graph_guard): grow(6)

@pytest.mark.allow_growth
def test_exempt_fixture_only_records(graph_guard):
    grow(6)
    assert [finding.kind for finding in graph_guard.findings] == ["small-ops"]

@pytest.mark.allow_growth
class TestExempt:
    def test_inherits(self): grow(6)

    @pytest.mark.finalize_graph(strict=True)
    def test_closest_marker(self): grow(2)
"""
OFF = {"marked_leak", "over_budget", "fixture_leak", "closest_marker"}
RECURRING = OFF | {"leak"}
STRICT = RECURRING | {"late", "marked_late"}


def failures(pytester, *arguments):
    reports = pytester.inline_run("--tb=line", *arguments).getreports("pytest_runtest_logreport")
    return {report.nodeid.rpartition("::test_")[2] for report in reports if report.failed}


@pytest.mark.parametrize(("ini", "flags", "expected"), [
    ("", [], OFF),
    ("", ["--finalize-graph"], RECURRING),
    ("", ["--finalize-graph-strict"], STRICT),
    ("", ["--finalize-graph-strict", "--finalize-graph"], STRICT),
    ("finalize_graph = true", [], RECURRING),
    ("finalize_graph_strict = true", [], STRICT),
    ("finalize_graph_strict = true", ["--finalize-graph"], RECURRING),
    ("finalize_graph = true", ["--no-finalize-graph"], OFF),
    ("addopts = --finalize-graph", ["--no-finalize-graph"], OFF),
])
def test_markers_beat_flags_and_flags_beat_the_ini_file(pytester, ini, flags, expected):
    pytester.makeini(f"[pytest]\n{ini}")
    # The path comes right after the flag, which must not take it for a value.
    assert failures(pytester, "--strict-markers", *flags, pytester.makepyfile(SUITE)) == expected


def test_a_finding_fails_its_own_test_however_it_ends(pytester):
    pytester.makepyfile(HELPERS + """
def test_swallowed():
    with contextlib.suppress(Exception):
        grow(6)

class Case(unittest.TestCase):
    def test_unittest(self):
        with contextlib.suppress(Exception):
            grow(6)

def test_clean(): grow(1)
""")
    assert failures(pytester, "--finalize-graph") == {"swallowed", "unittest"}


def test_tests_that_share_a_graph_do_not_affect_each_other(pytester):
    pytester.makepyfile(HELPERS + """
sess = tf.Session(graph=tf.Graph())

@pytest.mark.parametrize("value", range(8))
def test_one_op(value):
    with sess.graph.as_default():
        sess.run(tf.constant(value))
""")
    pytester.inline_run("--finalize-graph-strict").assertoutcome(passed=8)


def test_the_failure_shows_the_users_frames_only(pytester):
    pytester.makepyfile(HELPERS + "def test_late(): grow(2)")
    output = pytester.runpytest("--finalize-graph-strict").stdout.str()
    assert "[late-op]" in output and "sess.run(tf.constant(step))" in output
    assert "framework/ops.py" not in output


def test_wrong_settings_are_explained(pytester):
    pytester.makepyfile("import pytest\n@pytest.mark.finalize_graph(bugdet=1)\ndef test_a(): pass")
    result = pytester.runpytest()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*takes only the keywords strict= and budget=*"])
    pytester.runpytest("-o", "finalize_graph=maybe").stderr.fnmatch_lines(["*must be true or false*"])


@pytest.mark.slow
def test_the_summary_crosses_xdist(pytester):
    pytester.makepyfile(test_loop=HELPERS + "def test_leak(): grow(6)\ndef test_clean(): grow(1)")
    result = pytester.runpytest_subprocess("--finalize-graph", "-n1")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines([
        "*= graph growth =*", "test_loop.py::test_leak", "  test_loop.py:8 [[]small-ops[]] 1 op per step*",
        "Growth in 1 of 2 guarded tests.",
    ])


@pytest.mark.parametrize(("flags", "absent"), [([], "graphrt.guard.scope"), (["--finalize-graph"], "tensorflow")])
def test_nothing_is_imported_before_it_is_needed(pytester, flags, absent):
    pytester.makepyfile(f"import sys\ndef test_a(): assert not {{'tensorflow', {absent!r}}} & set(sys.modules)")
    result = pytester.runpytest_subprocess(*flags)
    result.assert_outcomes(passed=1)
    assert ("graph growth" in result.stdout.str()) == bool(flags)


def test_a_leak_in_a_subtest_is_in_the_summary(pytester):
    pytester.makepyfile(HELPERS + """
class Suite(unittest.TestCase):
    def test_sizes(self):
        for steps in (1, 6):
            with self.subTest(steps=steps):
                grow(steps)
""")
    result = pytester.runpytest_inprocess("--finalize-graph")
    result.stdout.fnmatch_lines(["*Suite::test_sizes", "*small-ops*", "Growth in 1 of 1 guarded tests."])
    assert result.ret == 1


def test_unasked_it_leaves_the_environment_alone(pytester, monkeypatch):
    monkeypatch.delenv("TF_OVERRIDE_GLOBAL_THREADPOOL", raising=False)
    pytester.makepyfile("""
import os, sys
def test_nothing():
    assert "TF_OVERRIDE_GLOBAL_THREADPOOL" not in os.environ and "tensorflow" not in sys.modules
""")
    pytester.runpytest_subprocess("-p", "no:graphrt_legacy").assert_outcomes(passed=1)
