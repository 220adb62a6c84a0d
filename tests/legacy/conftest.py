"""Tests under inside/ need the layer on, which lasts for a whole process.

Under `pytest --legacy` they run as they are. Otherwise each is collected here under its own name, and runs in one
second process that has the layer on: inside_worker.py.
"""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

INSIDE = Path(__file__).with_name("inside")
WORKER = pytest.StashKey()


class Worker:
    def __init__(self, root):
        self.output = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        # Without the outer run's options, and its name under xdist.
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        self.process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("inside_worker.py"), INSIDE],
            cwd=root, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.output, text=True,
        )

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if reply := self.process.stdout.readline():
            return json.loads(reply)
        status = self.process.wait()
        self.output.seek(0)
        return {"failures": [f"The worker ended with status {status}.\n{self.output.read()[-8000:]}"]}

    def close(self):
        with self.output:
            try:
                self.process.communicate(timeout=60)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()


def ask(node, **request):
    """Fails or skips `node` as the worker's own did. After a crash, the next test gets a new worker."""
    stash = node.config.stash
    if WORKER not in stash or stash[WORKER].process.poll() is not None:
        stash[WORKER] = Worker(node.config.rootpath)
        node.config.add_cleanup(stash[WORKER].close)
    reply = stash[WORKER].ask(file=str(node.path), **request)
    if reply["failures"]:
        pytest.fail("\n".join(reply["failures"]), pytrace=False)
    if reply["skips"]:
        pytest.skip(reply["skips"][0], allow_module_level=True)
    return reply


class InsideFile(pytest.File):
    def collect(self):
        return [InsideTest.from_parent(self, name=name) for name in ask(self)["names"]]


class InsideTest(pytest.Item):
    next_name = None  # Fixtures that the next test shares stay set up.

    def runtest(self):
        ask(self, name=self.name, next_name=self.next_name)

    def reportinfo(self):
        return self.path, 0, self.name


def pytest_pycollect_makemodule(module_path, parent):
    if INSIDE in module_path.parents and not parent.config.getoption("legacy", False):
        return InsideFile.from_parent(parent, path=module_path)
    return None


def pytest_runtest_protocol(item, nextitem):
    if isinstance(item, InsideTest) and nextitem is not None and nextitem.path == item.path:
        item.next_name = nextitem.name


def pytest_runtest_setup(item):
    if INSIDE not in item.path.parents and item.config.getoption("legacy", False):
        pytest.skip("only the tests under inside/ run with --legacy")


@pytest.fixture
def graphrt_run(tmp_path):
    """graphrt_run(source_or_path, *script_args, options=["--gym", "0.25"]) runs in tmp_path and gives the process."""

    def run(script, *args, options=(), check=True, timeout=300, env=None):
        if not isinstance(script, Path):
            source, script = script, tmp_path / "script.py"
            script.write_text(textwrap.dedent(source), encoding="utf-8")
        process = subprocess.run(
            [sys.executable, "-m", "graphrt", "run", *options, script, *args],
            cwd=tmp_path, env={**os.environ, **(env or {})}, capture_output=True, text=True, timeout=timeout,
        )
        if check:
            assert process.returncode == 0, process.stdout + process.stderr
        return process

    return run
