import json
import subprocess
import sys

import pytest

from graphrt.errors import InputError
from graphrt.legacy import notebook_cells
from graphrt.legacy.audit import sources


@pytest.fixture
def notebook(tmp_path):
    def write(*code, **metadata):
        file = tmp_path / "my notes" / "nöte.ipynb"
        file.parent.mkdir(exist_ok=True)
        listed = [{"cell_type": "markdown", "source": ["# Title"]}]
        listed += [{"cell_type": "code", "source": cell.splitlines(True)} for cell in code]
        file.write_text(json.dumps({"cells": listed, "metadata": metadata, "nbformat": 4}))
        return file

    return write


def test_runs_as_in_jupyter_with_the_layer_on(graphrt_run, notebook):
    file = notebook(
        "%load_ext graphrt\n%tensorflow_version 1.x\n%matplotlib inline",
        "import sys, time, helper\ntime.clock()\nword = !echo shell\nprint(word[0], sys.argv[1:], helper.where)",
        "import matplotlib.pyplot as plt\nplt.plot([1]); plt.show()",
        "%%capture\nx = 7 / 2",
        "!echo {x}\nx + 1",
    )
    (file.parent / "helper.py").write_text("where = open('data.txt').read()")
    (file.parent / "data.txt").write_text("beside")
    before = file.read_bytes()
    process = graphrt_run(file, "--epochs", "2")
    lines = process.stdout.splitlines()
    assert [lines[0], *lines[2:]] == ["shell ['--epochs', '2'] beside", "3.5", "4.5"]
    assert lines[1].startswith("<Figure")
    assert process.stderr == ""
    assert file.read_bytes() == before


def test_stops_at_the_first_error_and_names_the_cell(graphrt_run, notebook):
    process = graphrt_run(notebook("def f():\n    import absent_package", "x = 1\nf()", "print('after')"), check=False)
    assert (process.returncode, process.stdout) == (1, "")
    places = [line.partition("nöte.ipynb, ")[2] for line in process.stderr.splitlines() if line.startswith("  File")]
    assert places == ['cell 3", line 2, in <module>', 'cell 2", line 2, in f']
    assert "    import absent_package" in process.stderr
    assert "graphrt install" in process.stderr


def test_the_other_tensorflow_is_refused(graphrt_run, notebook):
    process = graphrt_run(notebook("%tensorflow_version 2.x", "print('after')"), check=False)
    assert (process.returncode, process.stdout) == (1, "")
    assert "--tf 2" in process.stderr


@pytest.mark.parametrize("metadata", [{"kernelspec": {"name": "python2"}}, {}], ids=["by its kernel", "by its syntax"])
def test_python_2(graphrt_run, notebook, metadata):
    file = notebook(
        "print 7 / 2, range(2)\n!echo shell",
        "from __future__ import division",
        "[i for i in 1, 7]",
        "i / 2",
        **metadata,
    )
    assert graphrt_run(file).stdout == "3 [0, 1]\nshell\n[1, 7]\n3.5\n"


def test_a_notebook_cannot_change_the_environment(graphrt_run, notebook):
    commands = [
        "!pip uninstall -y absent-1",
        "%pip install --no-index absent-2",
        "!cd . && python -m pip install --no-index absent-3",
    ]
    process = graphrt_run(notebook(*commands))
    assert process.stdout == ""
    assert [line.startswith("graphrt: skipped") for line in process.stderr.splitlines()] == [True] * 3


def test_its_pip_lines_are_requirements(notebook):
    file = notebook(
        "!pip install -q -U a==1.0 'b>=2' -r more.txt $name > /dev/null\n%pip install c[x]", "!pip uninstall d"
    )
    assert notebook_cells.installed_by(notebook_cells.read(file)) == [(2, "a==1.0"), (2, "b>=2"), (2, "c[x]")]


@pytest.mark.parametrize("start", ["%load_ext graphrt", "import graphrt; graphrt.enable_legacy()"])
def test_in_ipython_itself(tmp_path, start):
    (tmp_path / "cells.ipy").write_text(
        f"{start}\n%tensorflow_version 1.x\n%tensorflow_version\nimport time; time.clock()"
    )
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "cells.ipy"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "1.x" in process.stdout


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ('print("step %d"\n      % 3)', 3), ("ok = (1\n      != 2)", 3), ("gpu = !nvidia-smi", 2), ("len?", 2),
        ("!echo a \\\n    b", 2), ("%%time\nx = 1", 3), ("\n\n%matplotlib inline", 4), ("print 'old'", 2),
    ],
)
def test_doctor_reads_cells_as_ipython_does(notebook, cell, line):
    [use] = sources.uses_in(notebook(f"{cell}\nimport a", "ls -l", "%%bash\nimport b"))
    assert (use.name, use.place.rpartition(", ")[2]) == ("a", f"cell 2:{line}")


def test_the_format_of_2014(tmp_path):
    file = tmp_path / "old.ipynb"
    file.write_text(json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": ["a\n", "b"]}]}]}))
    assert notebook_cells.read(file).cells == {1: "a\nb"}


@pytest.mark.parametrize(
    "text", ["", "[]", '{"cells": [', '{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}']
)
def test_what_is_no_python_notebook(tmp_path, text):
    (tmp_path / "bad.ipynb").write_text(text)
    with pytest.raises(InputError, match="bad.ipynb is"):
        notebook_cells.read(tmp_path / "bad.ipynb")
