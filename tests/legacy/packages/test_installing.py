import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from importlib import metadata

import pytest
from click.testing import CliRunner

from graphrt.cli import main
from graphrt.errors import GraphrtError
from graphrt.legacy.packages import folder

OLD_BUILD = {"tag": "cp36-cp36m-manylinux1_x86_64", "compiled": True}


def install(project, *arguments, requirements=None, status=0):
    if requirements is not None:
        (project / "requirements.txt").write_text(requirements)
    result = CliRunner().invoke(main, ["install", str(project), *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def versions(project):
    return {found.name: found.version for found in metadata.distributions(path=[folder.find(str(project))])}


def python(*arguments, cwd):
    return subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, capture_output=True, text=True, timeout=120)


def replace_with_source(wheel, files):
    with tarfile.open(wheel.with_name("plain-1.0.tar.gz"), "w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"plain-1.0/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    wheel.unlink()


def test_the_two_commands(index, project, tmp_path):
    index("helper", "1.0", "tensorflow-gpu==1.12", "numpy==1.14", "inner")
    index("helper", "2.0")
    index("inner", "3.0")
    (project / "tools").mkdir()
    (project / "own.py").write_text("")
    (project / "setup.py").write_text("raise SystemExit('never run')")
    (project / "tools/train.py").write_text(
        "import helper, own, subprocess, sys\n"
        "subprocess.run([sys.executable, '-c', 'import inner; print(inner.version)'])\n"
        "print(helper.version)"
    )
    (project / "test_old.py").write_text("def test_old():\n    import helper")
    assert "graphrt install" in python("graphrt", "run", "tools/train.py", cwd=project).stderr

    output = install(project, requirements="tensorflow==1.15\natari-py\nhelper==1.0\n")
    assert versions(project) == {"helper": "1.0", "inner": "3.0"}
    assert [line.split()[:2] for line in output.splitlines()[1:4]] == [
        ["tensorflow", "left"],
        ["atari-py", "left"],
        ["helper", "1.0"],
    ]
    moved = project.rename(tmp_path / "moved")
    assert python("graphrt", "run", "moved/tools/train.py", cwd=tmp_path).stdout == "3.0\n1.0\n"
    assert python("pytest", "--legacy", cwd=moved).returncode == 0
    assert python("pytest", cwd=moved).returncode == 1
    assert "Nothing is missing" in python("graphrt", "doctor", "test_old.py", cwd=moved).stdout


def test_a_pin_of_keras_or_gym_is_kept_and_wins_over_graphrts(index, project):
    for name, version in [("keras", "2.0.8"), ("keras", "3.0"), ("gym", "0.26.2"), ("six", "1.16.0")]:
        index(name, version)
    install(project, requirements="Keras==2.0.8\ngym[atari]>=0.9\nsix==1.16.0")
    assert versions(project) == {"keras": "2.0.8", "six": "1.16.0"}
    code = "import importlib.util, six; print(six.version, '.graphrt' in importlib.util.find_spec('keras').origin)"
    assert python("graphrt", "run", "-c", code, cwd=project).stdout == "1.16.0 True\n"


def test_a_compiled_pin_gets_the_nearest_release_that_works(index, project):
    index("fast", "1.0", **OLD_BUILD)
    index("fast", "1.1", "numpy<1.20", compiled=True)
    index("fast", "1.2", compiled=True, code="raise ImportError('numpy.dtype size changed')")
    index("fast", "1.3.0", "zones>=2", compiled=True)
    index("fast", "1.3.1", "zones>=2", compiled=True)
    index("fast", "2.0", compiled=True)
    for version in ("1.0", "2.0", "3.0"):
        index("zones", version)
    assert "the nearest to ==1.0" in install(project, requirements="zones==1.0\nfast==1.0")
    assert versions(project) == {"fast": "1.3.1", "zones": "2.0"}


def test_with_no_pin_it_is_the_newest_unless_that_needs_tensorflow_2(index, project):
    for version, needs in [("0.8", []), ("0.25", [])]:
        index("tensorflow-probability", version, *needs)
    for version, needs in [("1.0", "tensorflow>=1.4"), ("1.5", "tensorflow>=1.13"), ("2.0", "tensorflow>=2.1")]:
        index("layers", version, needs)
        index("plain", version)
    install(project, requirements="tensorflow_probability\nlayers\nplain")
    assert versions(project) == {"tensorflow-probability": "0.8", "layers": "1.5", "plain": "2.0"}


def test_a_release_that_renamed_its_module_is_passed_over(index, project):
    index("pydoe", "0.3", module="pyDOE")
    index("pydoe", "1.0")
    (project / "train.py").write_text("from pyDOE import lhs")
    assert "1.0 has no module pyDOE" in install(project)
    assert versions(project) == {"pydoe": "0.3"}


def test_conflicts_end_as_they_did_with_the_pip_of_the_time(index, project):
    index("strict", "1.0", "pinned>=2", "free<2", "optional; extra == 'more'", "never; python_version < '3'")
    index("optional", "1.0")
    for version in ("1.0", "2.0"):
        index("pinned", version)
        index("free", version)
    install(project, requirements="pinned==1.0\nfree\nstrict[more]")
    assert versions(project) == {"strict": "1.0", "pinned": "1.0", "free": "1.0", "optional": "1.0"}


def test_a_pin_that_exists_only_as_source_is_built(index, project):
    wheel = index("plain", "1.0")
    index("plain", "2.0")
    backend = (
        "import shutil\ndef build_wheel(folder, *_, **__):\n"
        f"    shutil.copy({wheel.name!r}, folder)\n    return {wheel.name!r}"
    )
    files = {
        "pyproject.toml": b"[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']",
        "backend.py": backend.encode(), wheel.name: wheel.read_bytes(),
    }
    replace_with_source(wheel, files)
    install(project, requirements="plain==1.0")
    assert versions(project) == {"plain": "1.0"}


@pytest.mark.parametrize(
    ("sources", "expected"), [(b"plain/__init__.py", {"plain": "1.0", "inner": "1.0"}), (b"a.c", {"plain": "2.0"})]
)
def test_a_pure_release_whose_setup_py_is_broken_is_copied(index, project, sources, expected):
    index("plain", "2.0")
    index("inner", "1.0")
    files = {
        "setup.py": b"print 'Python 2'", "plain/__init__.py": b"", "plain.egg-info/top_level.txt": b"plain",
        "plain.egg-info/PKG-INFO": b"Name: plain\nVersion: 1.0", "plain.egg-info/SOURCES.txt": sources,
        "plain.egg-info/requires.txt": b"inner>=1.\n[more]\nabsent",
    }
    replace_with_source(index("plain", "1.0"), files)
    install(project, requirements="plain==1.0")
    assert versions(project) == expected


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_checkout_that_wants_tensorflow_1_to_build(index, project, tmp_path):
    index("inner", "1.0")
    source = tmp_path / "agents"
    (source / "agents").mkdir(parents=True)
    (source / "agents/__init__.py").write_text("")
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]

    def commit(version):
        (source / "setup.py").write_text(
            f"assert 0\nsetup(name='agents', version='{version}', install_requires=['inner'])"
        )
        for arguments in (["init"], ["add", "."], ["commit", "-m", version]):
            subprocess.run([*git, *arguments], check=True, capture_output=True)

    commit("1.0")
    install(project, requirements=f"-e git+{source.as_uri()}#egg=agents")
    commit("2.0")
    install(project)
    assert versions(project) == {"agents": "1.0", "inner": "1.0"}


def test_the_lock_holds_no_password(index, project):
    install(project, "git+https://me:secret@example.org/tensorflow.git@v1")
    assert json.loads((project / "graphrt.lock").read_text())["added"] == ["git+https://example.org/tensorflow.git@v1"]


def test_a_second_machine_gets_the_same(index, project, tmp_path):
    for name in ("plain", "added"):
        index(name, "1.0")
    install(project, "added", "--skip", "broken", requirements="plain\nbroken")
    for name in ("plain", "added"):
        index(name, "2.0")
    clone = shutil.copytree(project, tmp_path / "clone", ignore=shutil.ignore_patterns(".graphrt"))
    install(clone)
    assert versions(clone) == {"plain": "1.0", "added": "1.0"}
    assert (clone / "graphrt.lock").read_bytes() == (project / "graphrt.lock").read_bytes()
    install(clone, requirements="plain>=2")
    assert versions(clone) == {"plain": "2.0", "added": "1.0"}
    assert len([path for path in (clone / ".graphrt").iterdir() if path.is_dir()]) == 1


def test_a_failed_install_leaves_the_earlier_one_whole(index, project):
    index("plain", "1.0")
    index("plain", "2.0")
    install(project, requirements="plain==1.0")
    before = sorted(project.rglob("*")), (project / "graphrt.lock").read_bytes()
    output = install(project, requirements="plain==2.0\nabsent==1.0", status=1)
    assert "requirements.txt:2" in output and "--skip absent" in output
    assert (sorted(project.rglob("*")), (project / "graphrt.lock").read_bytes()) == before
    assert versions(project) == {"plain": "1.0"}


def test_only_well_known_imports_and_used_conda_packages_are_installed(index, project):
    for name in ("easydict", "stranger", "zlib", "blas", "used"):
        index(name, "1.0")
    (project / "train.py").write_text(
        "import os, easydict as e, zlib\nfrom stranger import x\nprint 'old'\nimport used.part"
    )
    (project / "environment.yml").write_text("dependencies: [python=3.6, zlib=1.0, blas=1.0=mkl, used=1.0=py36_0]")
    install(project)
    assert versions(project) == {"easydict": "1.0", "used": "1.0"}


@pytest.mark.parametrize(
    "content", ["{", "[]", json.dumps({"format": 2}), json.dumps({"format": 1, "packages": {"a": 1}})]
)
def test_a_damaged_lock_is_reported_and_kept(index, project, content):
    (project / "graphrt.lock").write_text(content)
    assert "delete it to choose afresh" in install(project, status=1)
    assert (project / "graphrt.lock").read_text() == content


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX owners")
def test_only_the_users_own_folder_is_trusted(index, project, monkeypatch, capsys):
    install(project)
    assert folder.find(str(project))
    (project / ".graphrt").chmod(0o777)
    assert folder.find(str(project)) is None
    (project / ".graphrt").chmod(0o755)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert folder.find(str(project)) is None
    assert capsys.readouterr().err.count("another user") == 2
    assert "Another user" in install(project, status=1)


def test_packages_for_another_python_are_an_error(index, project, monkeypatch):
    install(project)
    monkeypatch.setattr(folder, "TAG", "cpython-399")
    with pytest.raises(GraphrtError, match="graphrt install"):
        folder.find(str(project))
