"""Chooses one package's release: the pin if it can run here, else the nearest that can."""

from __future__ import annotations

from importlib import metadata
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from graphrt.errors import GraphrtError
from graphrt.legacy.packages import table
from graphrt.legacy.packages.fetching import BuildError, Fetcher, Release

_END_OF_PERIOD = "2020-01-01"
_PERIOD = {"tensorflow": ("1.12.0", "1.13.1", "1.14.0", "1.15.0", "1.15.5"), "keras": ("2.2.4", "2.3.1")}
_STEPS_BACK = 30


class Choice(NamedTuple):
    release: Release | None  # None if it is left out.
    reason: str


class Unavailable(GraphrtError):
    """No release of a package can be installed."""


def choose(name: str, asked: SpecifierSet, needed: SpecifierSet, recorded: str | None, fetcher: Fetcher) -> Choice:
    """`asked` is the project's wish, and gives way to `needed`, which today's packages cannot do without."""
    own = table.OWN_RELEASES.get(name)
    if own and own in asked and not any(bound.operator == "==" for bound in asked):
        return Choice(None, f"graphrt has {name} {own}")
    if recorded and recorded in needed and (release := _within(name, SpecifierSet(f"=={recorded}"), needed, fetcher)):
        return Choice(release, "as recorded")
    ceiling = table.CEILINGS.get(name)
    if ceiling and is_open(asked) and (release := _within(name, asked & needed & ceiling, needed, fetcher)):
        return Choice(release, "the release of the period")
    if release := _within(name, asked & needed, needed, fetcher):
        flaw = is_open(asked) and _why_too_new(name, release)
        if flaw and (older := _of_the_period(name, asked & needed, fetcher)):
            return Choice(older, f"the release of the period; {release.version} {flaw}")
        return Choice(release, "as asked" if asked else "no pin")
    if own:
        return Choice(None, f"{name}{asked} cannot be installed on this Python, so graphrt's {own} stands in")
    if name in table.FLOORS and (release := _within(name, needed, needed, fetcher)):
        return Choice(release, f"{asked} cannot run on this Python")
    if not is_open(asked) and (release := _nearest(name, asked, needed, fetcher)):
        return Choice(release, f"the nearest to {asked} that works here")
    fetcher.any(f"{name}{asked & needed}")  # Raises the build's own error, if that is the cause.
    raise Unavailable(f"The package index has no release of {name}{asked} for this Python")


def is_open(bounds: SpecifierSet) -> bool:
    return not any(bound.operator in ("==", "===", "~=", "<", "<=") for bound in bounds)


def installed(name: str) -> Release | None:
    try:
        return Release(metadata.distribution(name), None)
    except metadata.PackageNotFoundError:
        return None


def _within(name: str, bounds: SpecifierSet, needed: SpecifierSet, fetcher: Fetcher) -> Release | None:
    present = None if name in table.OWN_RELEASES else installed(name)
    if present and bounds.contains(present.version, prereleases=True):
        return present
    wheel = fetcher.wheel(f"{name}{bounds}")
    if wheel and (wheel.is_compiled or any(bound.operator == "==" and "*" not in bound.version for bound in bounds)):
        return wheel
    if wheel is None:
        later = fetcher.wheel(f"{name}{_from(bounds) & needed}", lowest=True)
        if later and later.is_compiled:
            return None  # Old compiled sources take minutes to fail.
    try:
        return fetcher.any(f"{name}{bounds}")
    except BuildError:
        return wheel


def _nearest(name: str, asked: SpecifierSet, needed: SpecifierSet, fetcher: Fetcher) -> Release | None:
    first = fetcher.wheel(f"{name}{_from(asked) & needed}", lowest=True)
    if first is None:
        try:
            return fetcher.any(f"{name}{_from(asked) & needed}")
        except BuildError:
            return None
    # With its series' fixes, which change no API.
    return _within(name, needed & f"=={first.version.major}.{first.version.minor}.*", needed, fetcher) or first


def _from(bounds: SpecifierSet) -> SpecifierSet:
    """Everything from the highest version that `bounds` names."""
    versions = []
    for bound in bounds:
        try:
            versions += [Version(bound.version.removesuffix(".*")).public] if bound.operator != "!=" else []
        except InvalidVersion:
            continue
    return SpecifierSet(f">={max(versions, key=Version)}" if versions else "")


def _why_too_new(name: str, release: Release) -> str | None:
    known = [module for module, package in table.IMPORTS.items() if package == name]
    if known and release.folder and not release.modules.intersection(known):
        return f"has no module {known[0]}"
    return "needs TensorFlow 2" if _needs_tensorflow_2(release) else None


def _needs_tensorflow_2(release: Release) -> bool:
    for requirement in release.needs({"tf", "tensorflow", "tf-cpu", "cpu"}):
        name = canonicalize_name(requirement.name).removesuffix("-gpu").removesuffix("-cpu")
        old = _PERIOD.get(name)
        is_later = any(bound.operator != "!=" and bound.version >= "2" for bound in requirement.specifier)
        if name == "tf-keras" or old and is_later and not any(version in requirement.specifier for version in old):
            return True
    return False


def _of_the_period(name: str, bounds: SpecifierSet, fetcher: Fetcher) -> Release | None:
    try:
        release = fetcher.any(f"{name}{bounds}", before=_END_OF_PERIOD) or fetcher.any(f"{name}{bounds}")
        for _ in range(_STEPS_BACK):
            if release is None or not _why_too_new(name, release):
                return release
            release = fetcher.any(f"{name}{bounds & f'<{release.version}'}")
    except BuildError:
        pass
    return None
