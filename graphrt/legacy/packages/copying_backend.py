"""A build backend for a pure-Python source release whose setup.py no longer runs, such as gym 0.21's.

The archive's egg-info, which the author's setuptools wrote, names its packages and requirements, so copying is enough.
A git checkout has none, and its setup.py is read instead. uv runs this file in place of setuptools.build_meta.
"""

from __future__ import annotations

import re
import sys
import zipfile
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from graphrt.legacy.packages import setup_py

_COMPILED = (".c", ".cc", ".cpp", ".cu", ".pyx", ".f", ".f90", ".rs")
_NOT_INSTALLED = ("test", "tests", "docs", "examples")


class _Contents(NamedTuple):
    name: str
    version: str
    requirements: list[str]
    tops: list[Path]  # Packages and modules, without ".py".
    is_compiled: bool


def _from_egg_info(info: Path) -> _Contents:
    release = metadata.PathDistribution(info)
    tops = [info.parent / top for top in (release.read_text("top_level.txt") or "").split()]
    is_compiled = any(line.endswith(_COMPILED) for line in (release.read_text("SOURCES.txt") or "").splitlines())
    return _Contents(release.metadata["Name"], release.version, release.requires or [], tops, is_compiled)


def _from_setup_py(script: Path) -> _Contents:
    source = script.read_text("latin-1")
    name, version = (re.search(rf"""\b{key}\s*=\s*["']([\w.-]+)["']""", source) for key in ("name", "version"))
    if name is None:
        raise SystemExit("Its setup.py computes its name.")
    tops = [file.parent for file in Path().glob("*/__init__.py") if file.parent.name not in _NOT_INSTALLED]
    return _Contents(
        name[1], version[1] if version else "0", setup_py.requirements(script)[0], tops, "ext_modules" in source
    )


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    info = min(Path().rglob("*.egg-info"), key=lambda path: len(path.parts), default=None)
    release = _from_egg_info(info) if info else _from_setup_py(Path("setup.py"))
    files: dict[str, bytes] = {}
    for top in release.tops:
        found = [path for path in (top.with_name(f"{top.name}.py"), *top.rglob("*")) if path.is_file()]
        files.update((path.relative_to(top.parent).as_posix(), path.read_bytes()) for path in found)
    if release.is_compiled or not files:
        raise SystemExit("It is not a package of Python files alone.")
    stem = f"{re.sub(r'[-_.]+', '_', release.name)}-{release.version.replace('-', '.')}"
    # Bounds such as ">=3." were valid then.
    needs = [re.sub(r"(\d)\.(?=[\s,;)]|$)", r"\1", line) for line in release.requirements]
    fields = ["Metadata-Version: 2.1", f"Name: {release.name}", f"Version: {release.version}"]
    files[f"{stem}.dist-info/METADATA"] = "\n".join([*fields, *(f"Requires-Dist: {line}" for line in needs)]).encode()
    files[f"{stem}.dist-info/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f'"{name}",,\n' if "," in name else f"{name},,\n" for name in [*files, record]).encode()
    wheel_name = f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return wheel_name


__legacy__ = sys.modules[__name__]
