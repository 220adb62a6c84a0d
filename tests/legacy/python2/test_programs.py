"""Which Python a program is taken for, and how a Python 2 program starts, fails and has children."""

import os
from pathlib import Path

import pytest

from graphrt.legacy.python2 import detection

EITHER = "import helper\nprint(7 / 2)"
OLD = "print 'old'"
NEW = "print(f'{1}')"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    ("files", "because"),
    [
        ({"main.py": OLD, "other.py": NEW}, "main.py"),
        ({"main.py": "x = `1`"}, "main.py"),
        ({"main.py": EITHER, "helper.py": OLD, "other.py": NEW}, "helper.py"),
        ({"main.py": "from a import b", "a/__init__.py": "", "a/b.py": "from . import c", "a/c.py": OLD}, "c.py"),
        ({"main.py": EITHER, "helper.py": "", "tools/other.py": OLD, "requirements.txt": ""}, "other.py"),
        ({"main.py": "for i in xrange(3): print(i)"}, "main.py"),
        ({"main.py": EITHER, "helper.py": "import cPickle as pickle"}, "helper.py"),
        ({"main.py": "for i in xrange(3): print(i, i)"}, "main.py"),
        ({"main.py": "print(1, 2)", "other.py": OLD}, "other.py"),
        ({"main.py": "#!/usr/bin/env python2\nprint(1)"}, "main.py"),
        ({"main.py": EITHER, "helper.py": ""}, None),
        ({"main.py": "import helper\nprint(1, 2)", "helper.py": "def unused(): xrange(3)"}, None),
        ({"main.py": "print((1)"}, None),
        ({"main.py": f"import helper\n{NEW}", "helper.py": OLD}, None),
        ({"main.py": EITHER, "helper.py": "print(1, end='')", "other.py": OLD}, None),
        ({"main.py": EITHER, "other.py": OLD, "third.py": NEW}, None),
        ({"main.py": EITHER, "other.py": OLD, **{f"m{number}.py": "" for number in range(20)}}, None),
        ({"main.py": EITHER, "unrelated/other.py": OLD}, None),
        ({"main.py": "try:\n    import cPickle\nexcept ImportError:\n    import pickle"}, None),
        ({"main.py": "from six.moves import xrange\nxrange(3)"}, None),
        ({"main.py": "import pandas\npandas.Series().iteritems()"}, None),
        ({"main.py": "class A:\n    def f(self):\n        super().f(xrange(3))"}, None),
    ],
)
def test_which_python(tmp_path, files, because):
    write(tmp_path, files)
    python, sign = detection.decide(tmp_path / "main.py", tmp_path)
    assert (python, sign and sign.file.name) == (2 if because else 3, because)


def test_a_doubt_is_told(graphrt_run, tmp_path):
    write(tmp_path, {"helper.py": "", "old.py": OLD, "new.py": NEW, "requirements.txt": ""})
    process = graphrt_run(EITHER)
    assert process.stdout == "3.5\n"
    assert "as Python 3, although 'old.py', line 1, is Python 2" in process.stderr


@pytest.mark.parametrize(
    ("options", "helper", "output", "is_told"),
    [
        ([], OLD, "old\n3\n", True),
        (["--python", "2"], "", "3\n", False),
        (["--python", "3"], "if 0: xrange", "3.5\n", False),
    ],
)
def test_a_guess_is_told_and_the_option_settles_it(graphrt_run, tmp_path, options, helper, output, is_told):
    write(tmp_path, {"helper.py": helper})
    process = graphrt_run(EITHER, options=options)
    assert process.stdout == output
    assert ("helper.py', line 1" in process.stderr) is is_told


@pytest.mark.parametrize("source", [OLD, "import cPickle", "xrange(3)", "{}.iteritems()"])
def test_python_2_run_as_3_gets_a_hint(graphrt_run, source):
    assert "--python 2" in graphrt_run(source, options=["--python", "3"], check=False).stderr


def test_it_starts_like_any_script(graphrt_run, tmp_path):
    source = "import sys, __main__\n"
    source += "print __name__, sys.argv, sys.path[0], __file__, vars(__main__) is globals()\nsys.exit(3)"
    write(tmp_path, {"my éxperiment/train.py": source, "package/__init__.py": "", "package/__main__.py": source})
    process = graphrt_run(Path("my éxperiment/train.py"), "--help", check=False)
    folder = tmp_path / "my éxperiment"
    assert (
        process.stdout
        == f"__main__ ['{Path('my éxperiment/train.py')}', '--help'] {folder} {folder / 'train.py'} True\n"
    )
    assert process.returncode == 3
    assert graphrt_run(Path("package"), options=["-m"], check=False).stdout.startswith("__main__")
    assert graphrt_run(Path("print 7 % 2, range(1),"), options=["--python", "2", "-c"]).stdout == "1 [0]\n"


def test_a_traceback_has_the_users_lines(graphrt_run, tmp_path):
    write(tmp_path, {"helper.py": "def f((a, b)):\n\tprint '''x\ny''', \\\n\t\ta / b\n"})
    lines = graphrt_run("import helper\nprint 'a'\n\nhelper.f((1, 0))", check=False).stderr.splitlines()
    assert [line.strip() for line in lines if line.strip(" ^~")] == [
        "Traceback (most recent call last):",
        f'File "{tmp_path / "script.py"}", line 4, in <module>', "helper.f((1, 0))",
        f'File "{tmp_path / "helper.py"}", line 4, in f', "a / b",
        "ZeroDivisionError: integer division or modulo by zero",
    ]


def test_a_syntax_error_names_the_python_2_line(graphrt_run):
    errors = graphrt_run("print 'fine'\nx = = 1", options=["--python", "2"], check=False).stderr
    assert 'script.py", line 2' in errors and "x = = 1" in errors


def test_children_are_python_2_too(graphrt_run, tmp_path):
    write(tmp_path, {"child.py": "print 9 / 2"})
    source = """
        import cloudpickle, multiprocessing, subprocess, sys
        def half(n):
            return n / 2, round(2.5)
        if __name__ == "__main__":
            for method in ("spawn", "fork") if sys.platform == "linux" else ("spawn", "spawn"):
                print multiprocessing.get_context(method).Pool(1).map(half, [7])
            print cloudpickle.loads(cloudpickle.dumps(half))(5)
            sys.stdout.flush()
            subprocess.check_call([sys.executable, "child.py"])
    """
    assert graphrt_run(source).stdout == "[(3, 3.0)]\n[(3, 3.0)]\n(2, 3.0)\n4\n"


def test_a_python_3_file_in_the_project_stays_python_3(graphrt_run, tmp_path):
    write(tmp_path, {"typed.py": "def half(n: int): return n / 2", "ended.py": "print(7 / 2, end='|')"})
    assert graphrt_run("import typed, ended\nprint typed.half(7), 7 / 2").stdout == "3.5|3.5 3\n"


def test_sets_have_one_order_in_every_run(graphrt_run):
    assert graphrt_run("print list(set('abcdefghijk'))").stdout == graphrt_run("print list(set('abcdefghijk'))").stdout


@pytest.mark.parametrize(
    "content",
    [
        "print u'é'.encode('utf-8') + 'x'\r\nprint\r\n".encode("utf-8-sig"),
        "# coding: latin-1\nprint 'é'.decode('latin-1').encode('utf-8') + 'x'\nprint".encode("latin-1"),
        b"# coding: utf-8\n# \xff\xfe\nif 1:\r\x0c\r  print '\xc3\xa9x'\r  print",
    ],
    ids=["Windows", "Latin-1", "damaged comment"],
)
def test_files_as_they_were_saved(graphrt_run, tmp_path, content):
    write(tmp_path, {"old.py": content})
    assert graphrt_run(tmp_path / "old.py").stdout == "éx\n\n"


def test_the_translation_is_kept_until_the_file_changes(graphrt_run, tmp_path):
    def run(number):
        write(tmp_path, {"old.py": f"import sys\nprint {number}, 'fissix' in sys.modules"})
        os.utime(tmp_path / "old.py", (0, 0))
        return graphrt_run(tmp_path / "old.py", env={"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": ""}).stdout

    assert [run(1), run(1), run(2)] == ["1 True\n", "1 False\n", "2 True\n"]
    [cache] = (tmp_path / "__pycache__").iterdir()
    cache.write_bytes(cache.read_bytes()[:20])
    assert run(2) == "2 True\n"
