"""The parts of `pkg_resources` (removed from setuptools) that old libraries use for versions and data files."""

from __future__ import annotations

import importlib
import importlib.metadata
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


def fixup_namespace_packages(path_item: str) -> None:
    """pytest calls this whenever pkg_resources is loaded. There is nothing to fix: this module declares none."""


def __getattr__(name: str) -> Any:
    raise unsupported(f"pkg_resources.{name}", 'Run `pip install "setuptools<81"`, which still has all of it.')
