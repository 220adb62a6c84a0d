"""The versions and the ways to install that graphrt declares. `nox` runs them all; `nox --list` names them."""

import shutil
from pathlib import Path

import nox

ROOT = Path(__file__).parent
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.error_on_missing_interpreters = True

# Python, TensorFlow, NumPy. TensorFlow 2.22, and the newest Keras 3 and pyarrow, need NumPy 2.
STACKS = [
    ("3.10", "2.16", "1.26"),
    ("3.12", "2.19", "2.1"),
    ("3.13", "2.22", "2.3"),
    ("3.11", "2.21", "2.2"),
]
ENV_LIBRARIES = [
    ("gym==0.23.1", "gymnasium==0.29.1"),
    ("gym==0.25.2", "gymnasium==1.0.0"),
    ("gym==0.26.2", "gymnasium>=1.1"),
]
ON_ANY_GYM = "tests/envs/test_installed_versions.py"


@nox.session
@nox.parametrize("python,tensorflow,numpy", STACKS, ids=[f"py{p}-tf{t}-np{n}" for p, t, n in STACKS])
def stack(session: nox.Session, tensorflow: str, numpy: str) -> None:
    """The whole suite, slow tests too."""
    session.install("--editable", ".[all,dev]", f"tensorflow=={tensorflow}.*", f"numpy=={numpy}.*")
    session.install("--no-deps", "--requirement", "tests/requirements-legacy.txt")
    session.run("pytest", "--numprocesses=2", "--dist=loadfile", "-m", "", *session.posargs)


@nox.session
@nox.parametrize("package", ["keras", "gym"], ids=["keras", "gym"])
def upstream(session: nox.Session, package: str) -> None:
    """The own test suites of Keras 2.2.4 and gym 0.15.7, under `graphrt run`."""
    session.install("--editable", ".[all,dev]", "pip", "pytest-timeout", "flaky", "requests")
    session.run("python", "tests/legacy/upstream_suites.py", package, *session.posargs)


@nox.session
def endurance(session: nox.Session) -> None:
    """Odd graphs, damaged files, reloads and kills, at more length than the suite has time for."""
    session.install("--editable", ".[all,dev]")
    longer = {"GRAPHRT_EXAMPLES": "1000", "GRAPHRT_RELOADS": "500", "GRAPHRT_KILLS": "200"}
    files = "tests/encoders/test_odd_graphs.py", "tests/encoders/test_stored_files.py"
    session.run("pytest", "-m", "", *files, env=longer)
    session.chdir(session.create_tmp())
    session.run("python", ROOT / "tests/encoders/damage_models.py", "100")


@nox.session
@nox.parametrize("gym,gymnasium", ENV_LIBRARIES, ids=[gym.replace("==", "") for gym, _ in ENV_LIBRARIES])
def envs(session: nox.Session, gym: str, gymnasium: str) -> None:
    """The wrappers, on really installed releases of gym and gymnasium."""
    session.install("--editable", ".", "pytest", "pygame", gym, gymnasium)
    session.run("pytest", ON_ANY_GYM)


@nox.session
def newer_numpy(session: nox.Session) -> None:
    """A NumPy that graphrt's requirements rule out, but that another package may bring."""
    session.install("--editable", ".[gymnasium]", "pytest", "pytest-xdist")
    session.install("--no-deps", "--upgrade", "numpy>=2.4")
    session.run("pytest", ON_ANY_GYM, "tests/guard/test_scope.py", "tests/guard/test_catalogue.py")
    session.run("pytest", "tests/legacy/test_runner.py", "-k", "size_one")


@nox.session
@nox.parametrize("source", ["wheel", "sdist", "git"], ids=["wheel", "sdist", "git"])
def install(session: nox.Session, source: str) -> None:
    """The committed project, with no extras, used from outside the checkout."""
    work = Path(session.create_tmp()).resolve()
    shutil.rmtree(work)
    if source == "git":
        session.install(f"graphrt @ git+{ROOT.as_uri()}", "pytest")
    else:
        session.run("git", "clone", "--quiet", ROOT, work / "clone", external=True)
        session.install("build", "pytest")
        session.run("python", "-m", "build", f"--{source}", "--outdir", work / "dist", work / "clone", silent=True)
        shutil.rmtree(work / "clone")
        session.install(*map(str, (work / "dist").iterdir()))
    shutil.copytree(ROOT / "legacy_examples", work / "examples")
    shutil.copy(ROOT / "tests/installed/check_no_extras.py", work)
    (work / "pytest.ini").touch()
    session.chdir(work)
    session.run("pytest", "check_no_extras.py")
