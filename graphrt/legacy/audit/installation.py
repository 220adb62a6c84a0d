"""Compares the installed packages with what graphrt needs, without importing them."""

from __future__ import annotations

from importlib import metadata
from typing import NamedTuple

from packaging.requirements import Requirement

_TENSORFLOW_BUILDS = ("tensorflow", "tensorflow-cpu", "tensorflow-intel", "tensorflow-macos", "tf-nightly")


class Package(NamedTuple):
    name: str
    version: str | None
    problem: str | None


def packages() -> list[Package]:
    found = []
    for requirement in map(Requirement, metadata.requires("graphrt") or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            version = _version(requirement.name)
            fits = version is not None and requirement.specifier.contains(version, prereleases=True)
            fix = f'pip install "{requirement.name}{requirement.specifier}"'
            found.append(Package(requirement.name, version, None if fits else f"Run: {fix}"))
    return [_beside_tensorflow(package) if package.name == "tf-keras" else package for package in found]


def _version(name: str) -> str | None:
    for build in _TENSORFLOW_BUILDS if name == "tensorflow" else (name,):
        try:
            return metadata.version(build)
        except metadata.PackageNotFoundError:
            continue
    return None


def _beside_tensorflow(keras: Package) -> Package:
    series = ".".join((_version("tensorflow") or "").split(".")[:2])
    if series and keras.version and not keras.version.startswith(series + "."):
        return keras._replace(problem=f'Must match TensorFlow {series}. Run: pip install "tf-keras=={series}.*"')
    return keras
