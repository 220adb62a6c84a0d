"""`pytest --finalize-graph`. Inert by default; even in use, it leaves importing TensorFlow to the tests."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from graphrt import _process
from graphrt.errors import GraphGrowthError, InputError

if TYPE_CHECKING:
    from graphrt.guard.scope import Guard

_process.share_pools()

# Attributes of a test item: this module is loaded into every pytest, and pytest 6 has no stash.
_GUARD, _ENDING = "_graphrt_guard", "_graphrt_ending"
_MARKERS = ("finalize_graph", "allow_growth")
_RECURRING_HELP = "fail each test in which a line adds TensorFlow ops again and again between runs"
_STRICT_HELP = "finalize each graph at its first real run, so that any new op fails the test"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("graphrt")
    for flag, mode, text in (
        ("--finalize-graph", "recurring", _RECURRING_HELP),
        ("--finalize-graph-strict", "strict", _STRICT_HELP),
        ("--no-finalize-graph", "off", "guard only the tests that ask for it, whatever the ini file says"),
    ):
        group.addoption(flag, dest="finalize_graph", action="append_const", const=mode, help=text)
    parser.addini("finalize_graph", _RECURRING_HELP, type="bool", default=False)
    parser.addini("finalize_graph_strict", _STRICT_HELP, type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "finalize_graph(strict=..., budget=...): fail this test if a TensorFlow graph keeps growing"
    )
    config.addinivalue_line("markers", "allow_growth: exempt this test from --finalize-graph")
    try:
        _mode(config)
    except (TypeError, ValueError, pytest.UsageError) as error:
        raise pytest.UsageError(f"finalize_graph and finalize_graph_strict must be true or false: {error}") from error


def _mode(config: pytest.Config) -> str:
    flags = config.getoption("finalize_graph")
    if flags:
        if flags[-1] == "off":
            return "off"
        return "strict" if "strict" in flags else "recurring"
    if config.getini("finalize_graph_strict"):
        return "strict"
    return "recurring" if config.getini("finalize_graph") else "off"


def _guard_for(item: pytest.Item) -> Guard | None:
    mode = _mode(item.config)
    marker = next((marker for marker in item.iter_markers() if marker.name in _MARKERS), None)
    has_fixture = "graph_guard" in getattr(item, "fixturenames", ())
    exempt = mode == "off" if marker is None else marker.name == "allow_growth"
    if exempt and not has_fixture:
        return None

    from graphrt.guard.scope import Guard, finalize_graph

    if marker is None:
        return finalize_graph(strict=mode == "strict")
    if exempt:
        return Guard(None, "record")
    if marker.args or set(marker.kwargs) - {"strict", "budget"}:
        raise InputError("pytest.mark.finalize_graph takes only the keywords strict= and budget=.")
    return finalize_graph(**{"strict": mode == "strict", **marker.kwargs})


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    try:
        guard = _guard_for(item)
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    if guard is not None:
        setattr(item, _GUARD, guard)


@pytest.fixture
def graph_guard(request: pytest.FixtureRequest) -> Guard:
    """Guards the test against graph growth. `graph_guard.findings` lists what has been found so far."""
    if getattr(request.node, _GUARD, None) is None:
        pytest.fail("Name graph_guard as an argument: getfixturevalue comes too late to guard the test.", pytrace=False)
    return getattr(request.node, _GUARD)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    guard = getattr(item, _GUARD, None)
    if guard is None:
        yield
        return
    guard.start()
    outcome = yield
    setattr(item, _ENDING, None)
    try:
        guard.__exit__(*(outcome.excinfo or (None, None, None)))
    except GraphGrowthError:
        setattr(item, _ENDING, sys.exc_info())
    except Warning:
        pass  # With -W error. The test has failed for another reason, and the summary lists the finding.


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo) -> Generator[None, Any, None]:
    if not hasattr(item, _ENDING):  # Also for each subtest, which is reported while the test goes on.
        yield
        return
    guard, error = vars(item).pop(_GUARD), vars(item).pop(_ENDING)
    if error is not None:
        from _pytest._code import ExceptionInfo

        call.excinfo = ExceptionInfo.from_exc_info(error)
    report = (yield).get_result()
    # Plain data on the report is what xdist carries to the main process.
    report.graph_growth = [dataclasses.asdict(finding) for finding in guard.findings]
    stopped = report.failed and call.excinfo is not None and call.excinfo.errisinstance(GraphGrowthError)
    if stopped and not item.config.getoption("fulltrace", False):
        _drop_library_frames(item, call, report)


def _drop_library_frames(item: pytest.Item, call: pytest.CallInfo, report: pytest.TestReport) -> None:
    """TensorFlow's frames would bury the finding under pages of docstrings."""
    from graphrt._frames import is_library_frame

    kept = call.excinfo.traceback.filter(lambda entry: not is_library_frame(entry.frame.raw))
    file = str(getattr(item, "path", None) or item.fspath)
    start = next((index for index, entry in enumerate(kept) if str(entry.path) == file), None)
    if start is not None:
        call.excinfo.traceback = kept[start:]
        style = item.config.getoption("tbstyle", "auto")
        report.longrepr = call.excinfo.getrepr(style="short" if style == "auto" else style, tbfilter=False)
    else:
        report.longrepr = f"GraphGrowthError: {call.excinfo.value}"  # Raised after the test had returned.


def pytest_terminal_summary(terminalreporter: Any) -> None:
    guarded = [report for reports in terminalreporter.stats.values() for report in reports
               if hasattr(report, "graph_growth")]
    if not guarded:
        return

    from graphrt._frames import short_path
    from graphrt._terminal import printable
    from graphrt.guard.findings import Finding, cost_text

    grown = sorted((report for report in guarded if report.graph_growth), key=lambda report: report.nodeid)
    terminalreporter.section("graph growth")
    for report in grown:
        terminalreporter.line(report.nodeid)
        for finding in (Finding(**fields) for fields in report.graph_growth):
            place = f"{printable(short_path(finding.file))}:{finding.line}"
            terminalreporter.line(f"  {place} [{finding.kind}] {cost_text(finding)}")
    terminalreporter.line(f"Growth in {len(grown)} of {len(guarded)} guarded tests.")
