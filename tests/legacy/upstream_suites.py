"""Runs the test suites of Keras 2.2.4 and gym 0.15.7, from their source releases, under `graphrt run`.

    python tests/legacy/upstream_suites.py {keras,gym} [--reference PYTHON] [--keep FOLDER] [PYTEST ARGUMENTS]

It fails if a test fails that upstream_failures.json gives no reason for. It needs pytest-timeout and flaky.
With --reference, the tests that failed run again on the old stack, to show whether they passed there.
"""

import argparse
import fnmatch
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

SOURCES = {
    "keras": "keras==2.2.4 --hash=sha256:90b610a3dbbf6d257b20a079eba3fdf2eed2158f64066a7c6f7227023fd60bc9",
    "gym": "gym==0.15.7 --hash=sha256:8428a9b212197911e3fecd797aedafcdda40435f197332b093b3f5b145d5c9cb",
}
DOWNLOADING = [
    "--ignore=tests/integration_tests/test_datasets.py",
    "--deselect=tests/integration_tests/imagenet_utils_test.py::test_decode_predictions",
]
# Today's pytest refuses warns(None), with which old tests record whatever is warned of.
CONFTEST = """import pytest
warns = pytest.warns
pytest.warns = lambda kind, *a, **k: warns(kind, *a, **k) if kind else pytest.WarningsRecorder(_ispytest=True)
"""
REASONS = json.loads(Path(__file__).with_name("upstream_failures.json").read_text())


def unpack_tests(package, work):
    """Only the tests, so that they import graphrt's copy of the package."""
    (work / "requirement.txt").write_text(SOURCES[package])
    download = "download --quiet --no-deps --require-hashes --requirement=requirement.txt --dest=archive"
    subprocess.run([sys.executable, "-m", "pip", *download.split()], cwd=work, check=True)
    shutil.unpack_archive(next((work / "archive").iterdir()), work / "source")
    source = next((work / "source").iterdir())
    if package == "keras":
        for folder in ("tests", "docs"):
            shutil.move(source / folder, work)
    else:
        (work / "tests").mkdir()
        for test in source.rglob("test_*.py"):
            shutil.move(test, work / "tests" / f"test_{'_'.join(test.relative_to(source / 'gym').parts)}")
    shutil.rmtree(work / "source")
    (work / "conftest.py").write_text(CONFTEST)
    (work / "pytest.ini").write_text("[pytest]\njunit_family = xunit1\n")


def outcomes(python, work, arguments, report):
    env = {**os.environ, "KERAS_HOME": str(work / "home"), "PYTHONHASHSEED": "0"}
    options = ["-q", "--tb=short", "--disable-warnings", "--timeout=900", "--continue-on-collection-errors"]
    (work / report).unlink(missing_ok=True)
    subprocess.run([*python, "-m", "pytest", *options, f"--junitxml={report}", *arguments], cwd=work, env=env)
    found = {}
    for case in ElementTree.parse(work / report).iter("testcase"):
        file, tags = case.get("file"), {child.tag for child in case}
        classes = case.get("classname").split(".")[len(Path(file).parts):]
        test = "::".join([file, *classes, case.get("name")]) if case.get("classname") else file
        found[test] = "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
    return found


def main(package, work, reference, arguments):
    if not (work / "tests").exists():
        unpack_tests(package, work)
    under_graphrt = [sys.executable, "-m", "graphrt", "run"]
    found = outcomes(under_graphrt, work, [*DOWNLOADING, *(arguments or ["tests"])], "graphrt.xml")
    failed = [test for test, outcome in found.items() if outcome == "failed"]
    then = outcomes([reference], work, failed, "reference.xml") if reference and failed else {}
    unexplained = 0
    for test in failed:
        reason = next((why for pattern, why in REASONS[package].items() if fnmatch.fnmatchcase(test, pattern)), None)
        unexplained += reason is None
        print(test, f"({then.get(test, 'not run')} on the old stack)" if then else "", reason or "NO KNOWN REASON")
    counts = Counter(found.values())
    print(f"{package}: {dict(counts)}, {unexplained} without a reason")
    return int(unexplained > 0 or not counts["passed"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("package", choices=SOURCES)
    parser.add_argument("--reference", help="A Python with the old stack, pytest, pytest-timeout and flaky.")
    parser.add_argument("--keep", type=Path, help="Work in this folder, and leave the tests and reports there.")
    options, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        sys.exit(main(options.package, folder, options.reference, rest))
