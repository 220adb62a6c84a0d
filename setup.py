"""Brings the period's own packages from the package index into graphrt/_vendor/, unchanged, then builds graphrt.

Their import names belong to newer releases, so they cannot be ordinary requirements.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from setuptools import Extension, find_packages, setup

VENDOR = Path(__file__).resolve().parent / "graphrt" / "_vendor"


class Release(NamedTuple):
    requirement: str
    sha256: str
    files: str  # Patterns. The licence and the metadata are always kept.
    pip_options: str = ""

    @property
    def folder(self) -> Path:
        return VENDOR / self.requirement.replace("==", "-")


RELEASES = [
    Release("keras==2.2.4", "90b610a3dbbf6d257b20a079eba3fdf2eed2158f64066a7c6f7227023fd60bc9", "keras/*"),
    Release("keras_applications==1.0.8", "df4323692b8c1174af821bf906f1e442e63fa7589bf0f1230a0b6bdc5a810c95", "*"),
    Release("keras_preprocessing==1.1.2", "7b82029b130ff61cc99b55f3bd27427df4838576838c5b2f65940e4fcec99a7b", "*"),
    Release("gym==0.15.7", "8428a9b212197911e3fecd797aedafcdda40435f197332b093b3f5b145d5c9cb", "gym/*"),
    Release("gym==0.25.2", "c8323f4c6f37363710b519742a0094316deddc9d8fc9e3f6deac08d6da47150c", "gym/*"),
    # What other releases of the period had and 0.15.7 lacks; see BORROWED in graphrt/legacy/gym/old_names.py.
    Release(
        "gym==0.12.1", "f8bee3672759aeec4271169dcbb2afc069b898c7f92882d965c59be8085f2b35",
        "gym/envs/box2d/bipedal_walker.py gym/envs/toy_text/taxi.py gym/wrappers/dict.py",
    ),
    Release("gym==0.23.1", "d0f9b9da34edbdace421c9442fc9205d03b8d15d0fb451053c766cde706d40e0", "gym/wrappers/*"),
    # Only the Python that builds ops, so the same wheel serves every platform.
    Release(
        "tensorflow==1.15.5", "29831dda98d668067de75403b2fca0d06a2f026ef6f217fa2ca873c20b4ee4d3",
        "tensorflow_core/python/*.py tensorflow_core/contrib/*.py tensorflow_core/contrib/*.csv",
        "--only-binary=:all: --python-version=3.7 --implementation=cp --abi=cp37m --platform=manylinux2010_x86_64",
    ),
    Release(
        "tensorflow_estimator==1.15.1", "8853bfb7c3c96fbdc80b3d66c37a10af6ccbcd235dc87474764270c02a0f86b9",
        "tensorflow_estimator/contrib/*",
    ),
]
ALWAYS_KEPT = "LICENSE* *.egg-info/PKG-INFO *.dist-info/METADATA *.dist-info/LICENSE"
# TensorFlow's wheel has the text of its licence, Apache 2.0, only here.
APACHE = "tensorflow_core/include/external/absl_py/absl/LICENSE"
# Archives that lack the text of their licence, and another that has it.
SAME_LICENCE = {
    "gym-0.12.1": "gym-0.23.1/LICENSE.md",
    "gym-0.15.7": "gym-0.23.1/LICENSE.md",
    "tensorflow_estimator-1.15.1": "tensorflow-1.15.5/LICENSE",
}


def download(release: Release, folder: Path) -> Path:
    (folder / "requirement.txt").write_text(f"{release.requirement} --hash=sha256:{release.sha256}")
    # The user's constraints are about the releases that get installed, not about these.
    env = {**os.environ, "PIP_CONSTRAINT": os.devnull, "PIP_REQUIRE_VIRTUALENV": "0"}
    if index := env.get("UV_DEFAULT_INDEX") or env.get("UV_INDEX_URL"):
        env.setdefault("PIP_INDEX_URL", index)
    pip = subprocess.run(
        [sys.executable, "-m", "pip", "download", "--no-deps", "--no-build-isolation", "--only-binary=:none:",
         "--no-binary=:none:", "--require-hashes", "--requirement=requirement.txt", "--dest=archive",
         *release.pip_options.split()],
        cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
    )
    if pip.returncode:
        sys.exit(f"{pip.stdout}\ngraphrt's build could not get {release.requirement}. It needs pip and the package "
                 "index; to name another index, set PIP_INDEX_URL. A wheel or an sdist of graphrt needs neither.")
    (archive,) = (folder / "archive").iterdir()
    return archive


def wanted_files(archive: Path, patterns: list[str]) -> Iterator[tuple[str, bytes]]:
    def is_wanted(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in patterns)

    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            for member in wheel.namelist():
                name = member.rpartition(".data/purelib/")[2].replace(APACHE, "LICENSE")
                if is_wanted(name):
                    yield name, wheel.read(member)
    else:
        with tarfile.open(archive) as source:
            for member in source:
                if member.isfile() and is_wanted(name := member.name.partition("/")[2]):
                    yield name, source.extractfile(member).read()


def vendor(release: Release) -> None:
    # Beside the target, so that the last step is a rename and a broken build leaves no half of a release.
    with tempfile.TemporaryDirectory(dir=VENDOR, prefix=".") as scratch:
        kept = Path(scratch, "kept")
        for name, content in wanted_files(download(release, Path(scratch)), f"{release.files} {ALWAYS_KEPT}".split()):
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            (kept / name).write_bytes(content)
        kept.rename(release.folder)


for release in RELEASES:
    if not release.folder.exists():
        vendor(release)
for folder, licence in SAME_LICENCE.items():
    if not any((VENDOR / folder).glob("LICENSE*")):
        shutil.copy(VENDOR / licence, VENDOR / folder)

setup(
    packages=find_packages(include=["graphrt", "graphrt.*"]),
    # They only save time: without a C compiler the build goes on, and the answers are the same.
    ext_modules=[
        Extension(name, [f"{name.replace('.', '/')}.c"], depends=["graphrt/_patching/caller.h"], optional=True)
        for name in ("graphrt._patching._attribute", "graphrt.legacy.numpy._gates")
    ],
    include_package_data=False,
    package_data={"": ["py.typed", "*.h", "*.txt", "*.json", "*.tsv"], "graphrt._vendor": ["*-*/**/*"]},
    exclude_package_data={"": ["*.pyc"]},
)
