"""The parts of `pkg_resources` (removed from setuptools) that old libraries use for versions and data files."""

from __future__ import annotations

import importlib
import importlib.metadata
import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from graphrt._patching.missing import unsupported

DistributionNotFound = importlib.metadata.PackageNotFoundError
parse_version = Version


def get_distribution(dist: str) -> SimpleNamespace:
    found = importlib.metadata.distribution(Requirement(dist).name)
    return SimpleNamespace(
        project_name=found.name, key=found.name.lower(), version=found.version,
        parsed_version=Version(found.version), location=str(found.locate_file("")),
    )


def resource_filename(package_or_requirement: str, resource_name: str) -> str:
    return str(Path(str(importlib.import_module(package_or_requirement).__file__)).parent / resource_name)


def resource_exists(package_or_requirement: str, resource_name: str) -> bool:
    return Path(resource_filename(package_or_requirement, resource_name)).exists()


def resource_string(package_or_requirement: str, resource_name: str) -> bytes:
    return Path(resource_filename(package_or_requirement, resource_name)).read_bytes()


def resource_stream(package_or_requirement: str, resource_name: str) -> Any:
    return open(resource_filename(package_or_requirement, resource_name), "rb")


def resource_listdir(package_or_requirement: str, resource_name: str) -> list[str]:
    return [path.name for path in Path(resource_filename(package_or_requirement, resource_name)).iterdir()]


def declare_namespace(package_name: str) -> None:
    package = sys.modules[package_name]
    package.__path__ = pkgutil.extend_path(package.__path__, package_name)


def iter_entry_points(group: str, name: str | None = None) -> Iterator[importlib.metadata.EntryPoint]:
    return (entry for entry in importlib.metadata.entry_points(group=group) if name in (None, entry.name))


class EntryPoint:
    """gym found an env's class with EntryPoint.parse("x=module:Class")."""

    def __init__(self, target: str) -> None:
        self._target = target

    @classmethod
    def parse(cls, src: str) -> EntryPoint:
        return cls(src.partition("=")[2].strip())

    def resolve(self, require: bool = False) -> object:
        return pkgutil.resolve_name(self._target)

    load = resolve


def fixup_namespace_packages(path_item: str) -> None:
    """pytest calls this whenever pkg_resources is loaded. There is nothing to fix: this module declares none."""


def __getattr__(name: str) -> Any:
    raise unsupported(f"pkg_resources.{name}", 'Run `pip install "setuptools<81"`, which still has all of it.')
