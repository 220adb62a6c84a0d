import importlib
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from importlib import metadata
from pathlib import Path

import pytest
from packaging.version import Version

GRAPHRT_RUN = [sys.executable, "-m", "graphrt", "run"]
PROBE = """\
import atexit, pickle, signal, sys, __main__

class Point:
    pass

print(__name__, __file__, __package__, __spec__ and __spec__.name, type(__loader__).__name__, sorted(globals()))
print(sys.argv, [path for path in sys.path if "_vendor" not in path], sys.flags)
print(sys.stdin.read(), [signal.getsignal(number) for number in (2, 15)])
print(type(pickle.loads(pickle.dumps(Point()))) is Point, vars(__main__) is globals())
atexit.register(lambda: print(sys.modules["__main__"].Point))
exec(sys.argv[1])
"""
HAS_LAYER = "import time; time.clock()"


def outcome(command, folder, **options):
    process = subprocess.run(command, cwd=folder, input="typed", capture_output=True, text=True, timeout=120, **options)
    return process.returncode, process.stdout, process.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["my éxperiment/probe.py", "pass", "--help", "--", "-m", "--gym", "two words", ""],
        ["-m", "package.probe", "sys.exit(3)"],
        ["package", "sys.exit('a message')"],
        ["-u", "package/probe.py", "raise KeyError('lost')"],
        ["package/probe.py", "import numpy; numpy.ones(2) + numpy.ones(3)"],
        ["package/probe.py", "import broken"],
        ["-c", "import sys; print(sys.argv, sys.path[:3])", "x"],
    ],
    ids=["script", "module", "folder", "error", "error in a wrapper", "error in an import", "code"],
)
def test_a_script_cannot_tell_it_from_python(tmp_path, arguments):
    for name in ("my éxperiment/probe.py", "package/probe.py", "package/__main__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(PROBE, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "package/broken.py").write_text("import numpy\nnumpy.array([1], 'no such type')")
    expected = outcome([sys.executable, *arguments], tmp_path)
    assert expected[1]
    assert outcome([*GRAPHRT_RUN, *arguments], tmp_path) == expected


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_reaches_the_script():
    # Short sleeps, since Python notices a signal that comes just before one only when it is over.
    code = "import time\ntry:\n print('ready', flush=True)\n while True: time.sleep(0.1)\nfinally: print('saved')"
    with subprocess.Popen(
        [*GRAPHRT_RUN, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (-signal.SIGINT, "saved\n")
    assert errors.endswith("KeyboardInterrupt\n")


def test_children_get_the_same_layer(graphrt_run):
    output = graphrt_run(
        f"""
        import multiprocessing, os, subprocess, sys

        def settings():
            {HAS_LAYER}
            import graphrt.legacy
            return graphrt.legacy._enabled

        if __name__ == "__main__":
            for method in multiprocessing.get_all_start_methods():
                with multiprocessing.get_context(method).Pool(1) as pool:
                    assert pool.apply(settings) == settings()
            child = [sys.executable, "-c", {HAS_LAYER!r}]
            subprocess.check_call(child)
            subprocess.check_call(child, env={{**os.environ, "PYTHONPATH": "elsewhere"}})
            assert os.system(subprocess.list2cmdline(child)) == 0
            del os.environ["PYTHONPATH"]
            subprocess.check_call(child)
            print(settings())
        """,
        options=["--tf", "2", "--gym", "0.25"],
    ).stdout
    assert output == "tf=2, gym='0.25', numpy=1\n"


@pytest.mark.skipif(not shutil.which("mpiexec"), reason="needs MPI")
def test_mpi_ranks_get_the_layer(graphrt_run):
    rank = HAS_LAYER + "; print('rank', end='')"
    source = f"import subprocess, sys; subprocess.check_call(['mpiexec', '-n', '2', sys.executable, '-c', {rank!r}])"
    allow = {f"OMPI_{name}": "1" for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM")}
    assert graphrt_run(source, env=allow).stdout == "rankrank"


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs a second installation")
def test_another_python_is_left_alone(graphrt_run):
    code = "import sys; print('graphrt' in sys.modules)"
    other = os.path.join(sys.base_prefix, "python.exe" if os.name == "nt" else "bin/python3")
    source = f"import subprocess; subprocess.check_call([{other!r}, '-c', {code!r}])"
    assert graphrt_run(source).stdout == "False\n"


def test_the_users_sitecustomize_still_runs(graphrt_run, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("print('mine')")
    assert graphrt_run(HAS_LAYER, env={"PYTHONPATH": str(tmp_path / "site")}).stdout.endswith("mine\n")


def test_start_up_calls_wait_for_their_module_and_reach_children_if_asked(tmp_path):
    (tmp_path / "feature.py").write_text("def start(word): print(word, flush=True)")
    script = "print('script', flush=True); import colorsys, subprocess, sys; subprocess.run([sys.executable, '-c', ''])"
    source = textwrap.dedent(f"""
        from graphrt.legacy import runner
        from graphrt._patching.startup import Startup
        runner.run(["-c", {script!r}], [
            Startup("feature:start", {{"word": "everywhere"}}),
            Startup("feature:start", {{"word": "here"}}, inherit=False),
            Startup("feature:start", {{"word": "late"}}, after_import="colorsys"),
        ])
    """)
    _, output, _ = outcome([sys.executable, "-c", source], tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert output.split() == ["everywhere", "here", "script", "late", "everywhere"]


def test_a_failed_start_does_not_run_the_script(tmp_path):
    source = "from graphrt.legacy.runner import run, startup; run(['-c', 'print(1)'], [startup.Startup('absent:f')])"
    status, output, errors = outcome([sys.executable, "-c", source], tmp_path)
    assert (status, output) == (1, "")
    assert "No module named 'absent'" in errors


def test_a_gym_script_never_imports_tensorflow(graphrt_run):
    source = """
        import sys
        assert not {"numpy", "gym", "tensorflow"} & set(sys.modules)
        import gym
        env = gym.make("CartPole-v0")
        env.reset()
        print(len(env.step(0)), "tensorflow" in sys.modules)
    """
    assert graphrt_run(source).stdout == "4 False\n"


@pytest.mark.parametrize(("options", "expected"), [([], "300 [2, 3] 1\n"), (["--numpy", "2"], "44 error 1\n")])
def test_numpy_option(graphrt_run, tmp_path, options, expected):
    if options and importlib.import_module("numpy").__version__.startswith("1."):
        pytest.skip("needs NumPy 2")
    (tmp_path / "helper.py").write_text("def pick(q, rows, columns): return q[[rows, columns]].tolist()")
    source = """
        import numpy as np
        import helper
        try:
            picked = helper.pick(np.arange(6).reshape(2, 3), (0, 1), (2, 0))
        except IndexError:
            picked = "error"
        print(np.uint8(200) + 100, picked, np.int(1))
    """
    assert graphrt_run(source, options=options).stdout == expected


@pytest.mark.parametrize(
    ("given", "unpacked", "advised"), [("0.15", "a, b, c, d, e", "0.26"), ("0.26", "a, b, c, d", "0.15")]
)
def test_the_wrong_gym_option_is_pointed_out(graphrt_run, given, unpacked, advised):
    source = f"import gym\nenv = gym.make('CartPole-v1')\nenv.reset()\n{unpacked} = env.step(0)"
    assert f"--gym {advised}" in graphrt_run(source, options=["--gym", given], check=False).stderr


def test_an_array_of_size_one_is_a_number_or_the_error_is_explained(graphrt_run):
    process = graphrt_run("import numpy as np\nprint(float(np.ones(1)))", check=False)
    if Version(metadata.version("numpy")).release < (2, 4):
        assert process.stdout == "1.0\n"
    else:
        assert process.returncode == 1 and "pip install 'numpy<2.4'" in process.stderr


def test_a_missing_name_gives_the_api_the_line_and_a_way_forward(graphrt_run):
    errors = graphrt_run("import numpy as np\nassert not hasattr(np, 'irr')\nfrom numpy import irr", check=False).stderr
    assert "numpy.irr is an old API" in errors
    assert "script.py:3: from numpy import irr" in errors
    assert "numpy-financial" in errors
    assert errors.count('File "') == 1


@pytest.mark.parametrize(("name", "advice"), [("absent.py", "no file"), ("python", "Leave out"), ("a.ipynb", "whole")])
def test_what_is_not_a_script(graphrt_run, tmp_path, name, advice):
    (tmp_path / "a.ipynb").write_text("{}")
    process = graphrt_run(Path(name), check=False)
    assert process.returncode != 0 and "Traceback" not in process.stderr
    assert advice in process.stderr


def test_the_notebook_call(tmp_path):
    source = f"""if True:
        import numpy as np, pytest, subprocess, sys
        import graphrt
        with pytest.raises(graphrt.GraphrtError, match="gym must be"):
            graphrt.enable_legacy(gym=0.15)
        assert not hasattr(np, "int")
        graphrt.enable_legacy()
        graphrt.enable_legacy()
        assert np.array([[1], [2, 3]]).dtype == np.object
        subprocess.check_call([sys.executable, "-c", {HAS_LAYER!r}])
        graphrt.enable_legacy(tf=2)
    """
    assert "restart the kernel" in outcome([sys.executable, "-c", source], tmp_path)[2].splitlines()[-1]


def test_importing_a_modern_library_leaves_a_seeded_stream_alone(tmp_path):
    code = "import random; random.seed(1); import rich.style; print(random.random() == random.Random(1).random())"
    assert outcome([*GRAPHRT_RUN, "-c", code], tmp_path)[:2] == (0, "True\n")
