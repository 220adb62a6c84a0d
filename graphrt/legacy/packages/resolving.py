"""Chooses every package. As in pip before 2020, the first wish for a package wins, so old conflicts do no harm."""

from __future__ import annotations

import collections
import ctypes.util
import dataclasses
import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from graphrt.errors import GraphrtError
from graphrt.legacy.packages import choosing, table
from graphrt.legacy.packages.choosing import Choice
from graphrt.legacy.packages.declared import Wish
from graphrt.legacy.packages.fetching import Fetcher, Release
from graphrt.legacy.packages.lock import Lock

# These run in the script's process, beside the project's packages.
_HOSTS = ("tensorflow", "tensorflow-cpu", "tf-keras", "matplotlib", "h5py", "rich", "ipython")
_IMPORT_TIME_LIMIT = 300


@dataclasses.dataclass
class Entry:
    wish: Wish
    choice: Choice
    extras: set[str] = dataclasses.field(default_factory=set)


class Resolver:
    def __init__(self, wishes: list[Wish], constraints: list[Wish], lock: Lock, fetcher: Fetcher) -> None:
        self._wishes = wishes
        self._constraints = {wish.name: wish.requirement.specifier for wish in constraints}
        self._lock = lock
        self._fetcher = fetcher
        self._needed = _needs_of_the_installation({wish.name for wish in wishes if wish.requirement.specifier})
        self._tried: set[Release] = set()
        self.warnings: list[str] = []

    def resolve(self) -> dict[str, Entry]:
        """Each pass that ends early has narrowed one package's releases for good, so the passes end."""
        while True:
            entries = self._walk()
            if entries is not None and self._all_import(entries):
                return entries

    def _walk(self) -> dict[str, Entry] | None:
        entries: dict[str, Entry] = {}
        queue = collections.deque(self._wishes)
        while queue:
            wish = queue.popleft()
            is_new = wish.name not in entries
            if is_new:
                entries[wish.name] = Entry(wish, self._choose(wish))
            entry = entries[wish.name]
            release = entry.choice.release
            if release is None or not (is_new or wish.requirement.extras - entry.extras):
                continue
            entry.extras |= wish.requirement.extras
            for requirement in release.needs(entry.extras):
                dependency = Wish(requirement, f"{wish.name} {release.version}")
                if dependency.name in table.NOT_NEEDED.get(wish.name, ()):
                    continue
                if release.is_compiled and not self._make_room(wish.name, release, dependency, entries):
                    return None
                if not self._narrow(dependency, entries):
                    return None
                queue.append(dependency)
        return entries

    def _choose(self, wish: Wish) -> Choice:
        name, url = wish.name, wish.requirement.url
        if reason := "--skip" if name in self._lock.skipped else table.reason_to_leave_out(name):
            return Choice(None, reason)
        recorded = self._lock.recorded(wish)
        if recorded and not url and recorded not in self._constraints.get(name, SpecifierSet()):
            recorded = None
        if name == "opencv-python" and not (wish.requirement.specifier or recorded) and importlib.util.find_spec("cv2"):
            return Choice(None, "OpenCV is already installed")
        if re.fullmatch("opencv(-contrib)?-python", name) and _lacks_opengl():
            name += "-headless"
        try:
            if url:
                if recorded and url.startswith("git+"):
                    url = re.sub(r"(@[^/@#]*)?(#.*|$)", rf"@{recorded}\2", url, count=1)
                if release := self._fetcher.any(url):
                    return Choice(release, "as asked")
                raise choosing.Unavailable(f"{url} has no release for this Python")
            is_renamed = canonicalize_name(wish.requirement.name) in ("sklearn", "yaml", "cv2", "tfp-nightly")
            asked = SpecifierSet() if is_renamed else wish.requirement.specifier
            asked &= self._constraints.get(wish.name, "")
            return choosing.choose(name, asked, self._needed[wish.name], recorded, self._fetcher)
        except GraphrtError as error:
            raise GraphrtError(
                f"{error}\n{name} is asked for by {wish.source}. "
                f"To go on without it, run `graphrt install --skip {name}`. Nothing was changed."
            ) from None

    def _make_room(self, name: str, release: Release, dependency: Wish, entries: dict[str, Entry]) -> bool:
        """A compiled package is of today, and its needs beat old pins. False if the walk must start again."""
        bounds = dependency.requirement.specifier
        if dependency.name == "numpy":
            numpy = choosing.installed("numpy")
            return not numpy or numpy.version in bounds or not self._pass_over(name, release)
        floors = SpecifierSet(",".join(str(bound) for bound in bounds if bound.operator in (">", ">=")))
        chosen = entries[dependency.name].choice.release if dependency.name in entries else None
        is_new = not set(floors) <= set(self._needed[dependency.name])
        self._needed[dependency.name] &= floors
        return not is_new or chosen is None or floors.contains(chosen.version, prereleases=True)

    def _narrow(self, dependency: Wish, entries: dict[str, Entry]) -> bool:
        """A package with no pin takes a later dependant's bounds. False if the walk must start again."""
        entry, bounds = entries.get(dependency.name), dependency.requirement.specifier
        if entry is None or entry.choice.release is None or dependency.name in self._constraints:
            return True
        asked = entry.wish.requirement.specifier
        if bounds.contains(entry.choice.release.version, prereleases=True) or not choosing.is_open(asked):
            return True
        if not self._fetcher.wheel(f"{dependency.name}{asked & bounds}"):
            return True
        self._constraints[dependency.name] = bounds
        return False

    def _pass_over(self, name: str, release: Release) -> bool:
        """Rule out the release's series and those before it, if there is a later one."""
        later = SpecifierSet(f">={release.version.major}.{release.version.minor + 1}")
        if set(later) <= set(self._needed[name]) or not self._fetcher.wheel(f"{name}{later}", lowest=True):
            return False
        self._needed[name] &= later
        return True

    def _all_import(self, entries: dict[str, Entry]) -> bool:
        """A wheel for this Python may still be built for another NumPy, which only importing it shows."""
        folders = [str(release.folder) for _, release in _dependencies_first(entries) if release.folder]
        for name, release in _dependencies_first(entries):
            if release.folder is None or not release.is_compiled or release in self._tried:
                continue
            error = _import_error(release, folders)
            lacks_system_library = re.search(r"shared object file|Library not loaded|cannot load", error)
            if error and not lacks_system_library and self._pass_over(name, release):
                return False
            self._tried.add(release)
            if error:
                self.warnings.append(f"{name} {release.version} is installed, but importing it fails: {error}")
        return True


def _lacks_opengl() -> bool:
    """As on most servers, where OpenCV's build with windows cannot be imported."""
    return sys.platform == "linux" and ctypes.util.find_library("GL") is None


def _dependencies_first(entries: dict[str, Entry]) -> Iterator[tuple[str, Release]]:
    seen: set[str] = set()

    def visit(name: str) -> Iterator[tuple[str, Release]]:
        release = entries[name].choice.release if name in entries and name not in seen else None
        seen.add(name)
        if release:
            for requirement in release.needs(entries[name].extras):
                yield from visit(Wish(requirement, name).name)
            yield name, release

    for name in entries:
        yield from visit(name)


def _import_error(release: Release, folders: list[str]) -> str:
    modules = [name for name in release.compiled_modules if name.isidentifier()]
    try:
        done = subprocess.run(
            [sys.executable, "-B", "-c", "".join(f"import {name}\n" for name in modules)], cwd=release.folder,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(folders)}, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace", timeout=_IMPORT_TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {_IMPORT_TIME_LIMIT} seconds"
    return (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1] if done.returncode else ""


def _needs_of_the_installation(pinned: set[str]) -> dict[str, SpecifierSet]:
    needed: dict[str, SpecifierSet] = collections.defaultdict(SpecifierSet)
    numpy = choosing.installed("numpy")
    for name, floor in (table.FLOORS | (table.NUMPY_2_FLOORS if numpy and numpy.version.major > 1 else {})).items():
        needed[name] &= floor
    queue, seen = [Requirement(name) for name in _HOSTS], set(table.OWN_RELEASES) | pinned - set(_HOSTS)
    while queue:
        requirement = queue.pop()
        name = canonicalize_name(requirement.name)
        if name not in table.OWN_RELEASES:
            needed[name] &= requirement.specifier
        if name not in seen and (release := choosing.installed(name)):
            seen.add(name)
            queue += release.needs(requirement.extras)
    return needed
