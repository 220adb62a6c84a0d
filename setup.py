"""Brings the releases in graphrt/_vendor/releases.txt from the package index into the package, then builds it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import find_packages, setup

VENDOR = Path(__file__).resolve().parent / "graphrt" / "_vendor"
BESIDE_THE_CODE = ("LICENSE*", "*.egg-info", "*.dist-info")


def download(requirement: str, folder: Path) -> Path:
    (folder / "requirement.txt").write_text(requirement)
    # The user's constraints are about the Keras and gym that get installed, not about these.
    env = {**os.environ, "PIP_CONSTRAINT": os.devnull, "PIP_REQUIRE_VIRTUALENV": "0"}
    if index := env.get("UV_DEFAULT_INDEX") or env.get("UV_INDEX_URL"):
        env.setdefault("PIP_INDEX_URL", index)
    pip = subprocess.run(
        [sys.executable, "-m", "pip", "download", "--no-deps", "--no-build-isolation", "--only-binary=:none:",
         "--require-hashes", "--requirement=requirement.txt", "--dest=archive"],
        cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
    )
    if pip.returncode:
        sys.exit(f"{pip.stdout}\ngraphrt's build could not get {requirement.split()[0]}. It needs pip and the package "
                 "index; to name another index, set PIP_INDEX_URL. A wheel or an sdist of graphrt needs neither.")
    (archive,) = (folder / "archive").iterdir()
    return archive


def vendor(requirement: str) -> None:
    package, version = requirement.split()[0].split("==")
    target = VENDOR / f"{package}-{version}"
    if target.exists():
        return
    # Beside the target, so that the last step is a rename and a broken build leaves no half of a release.
    with tempfile.TemporaryDirectory(dir=VENDOR, prefix=".") as name:
        scratch = Path(name)
        archive = download(requirement, scratch)
        shutil.unpack_archive(archive, scratch / "all", "zip" if archive.suffix == ".whl" else "gztar")
        root = scratch / "all" if archive.suffix == ".whl" else next((scratch / "all").iterdir())
        (scratch / "kept").mkdir()
        for pattern in (package, *BESIDE_THE_CODE):
            for path in root.glob(pattern):
                path.rename(scratch / "kept" / path.name)
        (scratch / "kept").rename(target)


for line in (VENDOR / "releases.txt").read_text().splitlines():
    if not line.startswith("#"):
        vendor(line)
# gym's licence is the same in both, but only the later archive holds the file.
if not (VENDOR / "gym-0.15.7" / "LICENSE.md").exists():
    shutil.copy(VENDOR / "gym-0.25.2" / "LICENSE.md", VENDOR / "gym-0.15.7")

setup(
    packages=find_packages(include=["graphrt", "graphrt.*"]),
    include_package_data=False,
    package_data={"": ["py.typed", "*.txt", "*.json", "*.tsv"], "graphrt._vendor": ["*-*/**/*"]},
    exclude_package_data={"": ["*.pyc"]},
)
