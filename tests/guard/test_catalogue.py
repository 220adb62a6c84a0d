"""Every leaking program is caught on the right lines, no clean one is, and the docs' examples do as they say."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from graphrt.guard import kinds

CATALOGUE = Path(__file__).with_name("catalogue")
PAGE = (Path(__file__).parents[2] / "docs/graph-growth.md").read_text(encoding="utf-8")
CHANGES = dict(re.findall(r"^## ([\w-]+)\n.*?```diff\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))


def marked_lines(module):
    source = (CATALOGUE / f"{module}.py").read_text(encoding="utf-8")
    marks = [(number, line.partition("# found: ")[2]) for number, line in enumerate(source.splitlines(), 1)]
    return {
        node.name: {mark for mark in marks[node.lineno:node.end_lineno] if mark[1]}
        for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)
    }


LEAKING, CLEAN = marked_lines("leaking"), marked_lines("clean")


def example_name(kind, sign):
    return f"{'eager_' if kind == 'retracing' else ''}{kind}{sign}"


def example(kind, sign):
    preamble = "" if kind == "retracing" else re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    return preamble + "\n".join(line[1:] for line in CHANGES[kind].splitlines() if line[:1] in (sign, " "))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogue")
    examples = {example_name(kind, sign): example(kind, sign) for kind in CHANGES for sign in "-+"}
    process = subprocess.run([sys.executable, CATALOGUE / "run_all.py"], input=json.dumps(examples), cwd=folder,
                             capture_output=True, text=True, timeout=900)
    assert process.returncode == 0, process.stderr
    return json.loads((folder / "findings.json").read_text())


def found(results, name):
    assert isinstance(results[name], list), results[name]
    return results[name]


@pytest.mark.parametrize("name", LEAKING)
def test_a_leak_is_found_on_its_line(results, name):
    findings = found(results, f"leaking.{name}")
    assert {(finding["line"], finding["kind"]) for finding in findings} == LEAKING[name] != set()
    for finding in findings:
        assert finding["file"] == str(CATALOGUE / "leaking.py")
        assert finding["source"].endswith(f"# found: {finding['kind']}")


@pytest.mark.parametrize("name", CLEAN)
def test_late_ops_are_no_finding(results, name):
    assert found(results, f"clean.{name}") == []


def test_every_kind_is_in_the_catalogue_and_the_docs():
    names = {kind.name for kind in kinds.KINDS}
    assert {kind for marks in LEAKING.values() for _, kind in marks} == names - {"late-op"}
    assert set(CHANGES) == names


def test_a_finding_counts_ops_per_step(results):
    (finding,) = found(results, "leaking.argmax_per_step")
    assert (finding["ops_per_step"], finding["steps"], finding["steps_until_2gb"]) == (2, 12, None)
    graph, _ = found(results, "leaking.graph_per_step")
    assert graph["ops_per_step"] == 2


def test_constants_come_with_their_size_and_the_steps_left(results):
    (finding,) = found(results, "leaking.images_as_constants")
    image_bytes = 128 * 128 * 4 * 4
    assert finding["constant_bytes_per_step"] == pytest.approx(image_bytes, abs=100)
    assert finding["steps_until_2gb"] == pytest.approx(2**31 / image_bytes - 12, abs=3)


@pytest.mark.parametrize("kind", CHANGES)
def test_the_docs_show_a_leak_and_its_cure(results, kind):
    before = results[example_name(kind, "-")]
    if kind == "late-op":
        assert "GraphGrowthError" in before and "[late-op]" in before
    else:
        assert kind in [finding["kind"] for finding in found(results, example_name(kind, "-"))]
    assert found(results, example_name(kind, "+")) == []
