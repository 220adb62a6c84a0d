"""Fetches single releases with uv, each into a folder of its own and without its dependencies."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import functools
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version
from uv import find_uv_bin

from graphrt.errors import GraphrtError

_TIME_LIMIT = 3600
_DID_NOT_BUILD = r"Failed to (download and )?build|Failed to (parse|install|resolve requirements from)|build backend"
# Old setup.py files import pkg_resources, and some need what setuptools 58 dropped.
_BUILD_TOOLS = ["setuptools<80", *(["setuptools<58\nwheel<0.38"] if sys.version_info < (3, 12) else [])]


class BuildError(GraphrtError):
    """A release exists as source only, and does not build."""


@dataclasses.dataclass(frozen=True)
class Release:
    distribution: metadata.Distribution
    folder: Path | None  # None if it lies in graphrt's own environment.

    @functools.cached_property
    def version(self) -> Version:
        return Version(self.distribution.version)

    @functools.cached_property
    def is_compiled(self) -> bool:
        return any(file.suffix in (".so", ".pyd") for file in self.distribution.files or ())

    @functools.cached_property
    def requirements(self) -> list[Requirement]:
        found = []
        for line in self.distribution.requires or ():
            with contextlib.suppress(InvalidRequirement):
                found.append(Requirement(re.sub(r"([<>]=?[\d.]*\d)\.\*?(?=[\s,;)]|$)", r"\1", line)))
        return found

    def needs(self, extras: set[str]) -> list[Requirement]:
        return [
            requirement for requirement in self.requirements
            if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in {"", *extras})
        ]

    @property
    def modules(self) -> set[str]:
        """The top-level modules that it holds."""
        return {file.parts[0].partition(".")[0] for file in self.distribution.files or ()}

    @property
    def compiled_modules(self) -> list[str]:
        """The top-level modules that hold its compiled code."""
        tops = {file.parts[0] for file in self.distribution.files or () if file.suffix in (".so", ".pyd")}
        return sorted({top.partition(".")[0] for top in tops if not top.endswith((".libs", ".data")) and top[0] != "."})

    @property
    def commit(self) -> str | None:
        origin = json.loads(self.distribution.read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")


class Fetcher:
    def __init__(self, scratch: Path, index_options: list[str]) -> None:
        self._scratch = scratch
        self._options = _merged([*_pip_settings(), *index_options])
        self._fetched: dict[tuple[str, ...], Release | None] = {}

    def wheel(self, requirement: str, *, lowest: bool = False, before: str | None = None) -> Release | None:
        """The newest (or lowest) release that has a wheel for this Python, uploaded before the date `before`."""
        choice = [*(["--resolution=lowest"] if lowest else []), *([f"--exclude-newer={before}"] if before else [])]
        return self._fetch(requirement, "--only-binary=:all:", *choice)

    def any(self, requirement: str, *, before: str | None = None) -> Release | None:
        """The newest release, built from its source if need be."""
        dated = [f"--exclude-newer-package={Requirement(requirement).name}={before}"] if before else []
        errors = []
        for number, tools in enumerate(_BUILD_TOOLS):
            constraints = self._scratch / f"build-{number}.txt"
            constraints.write_text(tools)
            try:
                # As a relative path, since uv splits this option at spaces.
                return self._fetch(requirement, f"--build-constraints={constraints.name}", *dated)
            except BuildError as error:
                errors.append(error)
        backend = self._scratch / "copying" / "setuptools"
        backend.mkdir(parents=True, exist_ok=True)
        (backend / "__init__.py").touch()
        shutil.copy(Path(__file__).with_name("copying_backend.py"), backend / "build_meta.py")
        try:
            # Without uv's cache, from which other installs would take our wheel for the package's own.
            return self._fetch(
                requirement, "--no-build-isolation", "--no-cache", *dated, PYTHONPATH=str(backend.parent)
            )
        except BuildError:
            raise errors[0] from None

    def _fetch(self, requirement: str, *options: str, **environment: str) -> Release | None:
        key = (requirement, *options)
        if key not in self._fetched:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            command = [
                find_uv_bin(), "pip", "install", "--no-deps", "--color=never", "--no-python-downloads",
                f"--python={sys.executable}", f"--target={folder}", *self._options, *options, "--", requirement,
            ]
            try:
                done = subprocess.run(
                    command, cwd=self._scratch, capture_output=True, encoding="utf-8", errors="replace",
                    env=os.environ | environment, stdin=subprocess.DEVNULL, timeout=_TIME_LIMIT,
                )
            except subprocess.TimeoutExpired:
                raise GraphrtError(f"Fetching {requirement} took more than {_TIME_LIMIT} seconds.") from None
            if done.returncode == 0:
                self._fetched[key] = Release(next(iter(metadata.distributions(path=[str(folder)]))), folder)
            elif "No solution found" in done.stderr and not re.search(_DID_NOT_BUILD, done.stderr):
                self._fetched[key] = None
            else:
                kind = BuildError if re.search(_DID_NOT_BUILD, done.stderr) else GraphrtError
                raise kind(f"uv could not install {requirement}:\n{done.stderr.strip()[-1500:]}")
        return self._fetched[key]


def _pip_settings() -> list[str]:
    """The indexes that pip is set up to use, which uv does not read."""
    settings = {name[4:].lower().replace("_", "-"): value for name, value in os.environ.items() if name[:4] == "PIP_"}
    if importlib.util.find_spec("pip"):
        listed = subprocess.run([sys.executable, "-I", "-m", "pip", "config", "list"], capture_output=True, text=True)
        configured = re.findall(r"(?m)^(?:global|install)\.([\w-]+)=(.*)$", listed.stdout)
        settings = {name: ast.literal_eval(value) for name, value in configured} | settings
    if {"UV_INDEX_URL", "UV_DEFAULT_INDEX"} & set(os.environ):
        settings.pop("index-url", None)
    options = ["--no-index"] if settings.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
    for name in ("index-url", "extra-index-url", "find-links", "trusted-host"):
        for value in settings.get(name, "").split():
            if name != "find-links" or "://" in value:
                options.append(f"--{name}={value}")
            elif os.path.exists(value):
                options.append(f"--{name}={os.path.abspath(value)}")
    return options


def _merged(options: list[str]) -> list[str]:
    """pip's options, with the meaning that they have for pip."""
    indexes = [option for option in options if option.startswith("--index-url=")]
    others = [option for option in dict.fromkeys(options) if option not in indexes]
    if any(option.startswith("--extra-index-url=") for option in others):
        others.append("--index-strategy=unsafe-best-match")  # uv's name for pip's rule: look in all of them.
    return others + indexes[-1:]
