"""Makes an environment in .venv-test, installs all that the tests need, and runs them. Arguments go to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv-test"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*arguments):
    status = subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT)
    if status:
        sys.exit(status)


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Hundreds of test processes would each compile the old packages.
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    run("pip", "install", "--quiet", "--editable", ".[all,dev]")
    # Old libraries that the tests run unmodified. Their own pins would bring back TensorFlow 1.
    run("pip", "install", "--quiet", "--no-deps", "--requirement", "tests/requirements-legacy.txt")
    run("pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[1:])
