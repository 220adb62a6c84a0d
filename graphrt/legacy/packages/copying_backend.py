"""A build backend for a pure-Python source release whose setup.py no longer runs, such as gym 0.21's.

The archive's egg-info, which the author's setuptools wrote, names its packages and requirements. So copying is enough.
uv runs this file alone, in the unpacked archive, in place of setuptools.build_meta.
"""

from __future__ import annotations

import re
import sys
import zipfile
from importlib import metadata
from pathlib import Path

_COMPILED = (".c", ".cc", ".cpp", ".cu", ".pyx", ".f", ".f90", ".rs")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    info = min(Path().rglob("*.egg-info"), key=lambda path: len(path.parts))
    release = metadata.PathDistribution(info)
    if any(line.endswith(_COMPILED) for line in (release.read_text("SOURCES.txt") or "").splitlines()):
        raise SystemExit("It has code to compile.")
    files: dict[str, bytes] = {}
    for top in (release.read_text("top_level.txt") or "").split():
        found = [path for path in (info.parent / f"{top}.py", *(info.parent / top).rglob("*")) if path.is_file()]
        files.update((path.relative_to(info.parent).as_posix(), path.read_bytes()) for path in found)
    if not files:
        raise SystemExit("Its egg-info names no package.")
    stem = f"{re.sub(r'[-_.]+', '_', release.metadata['Name'])}-{release.version.replace('-', '.')}"
    # Bounds such as ">=3." were valid then.
    needs = [re.sub(r"(\d)\.(?=[\s,;)]|$)", r"\1", line) for line in release.requires or ()]
    fields = ["Metadata-Version: 2.1", f"Name: {release.metadata['Name']}", f"Version: {release.version}"]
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
