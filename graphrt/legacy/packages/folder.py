"""Where a project's packages lie, and how a process finds them.

    .graphrt/cpython-311                          names the current set, so that replacing it is one rename
    .graphrt/cpython-311-XXXX/site-packages/
"""

from __future__ import annotations

import os
import site
import stat
import sys

from graphrt.errors import GraphrtError

NAME = ".graphrt"
TAG = sys.implementation.cache_tag


def find(*starts: str) -> str | None:
    """The site-packages of the nearest project at or above one of the folders `starts`."""
    for start in starts:
        project = os.path.abspath(start)
        while True:
            if os.path.isdir(os.path.join(project, NAME)) and (found := _trusted_packages(project)):
                return found
            if project == os.path.dirname(project) or os.path.exists(os.path.join(project, ".git")):
                break
            project = os.path.dirname(project)
    return None


def current(store: str) -> str | None:
    """The set in use for this Python, in the folder `store`."""
    try:
        with open(os.path.join(store, TAG), encoding="ascii") as pointer:
            name = pointer.read().strip()
    except (OSError, UnicodeError):
        return None
    return os.path.join(store, name) if name.startswith(f"{TAG}-") and name in os.listdir(store) else None


def activate(packages: str) -> None:
    """Put `packages` ahead of the installed ones, and behind the script's own modules and the standard library."""
    if packages in sys.path:
        return
    before = list(sys.path)
    site.addsitedir(packages)
    added = [path for path in sys.path if path not in before]
    installed = (index for index, path in enumerate(before) if path.endswith(("site-packages", "dist-packages")))
    place = next(installed, len(before))
    sys.path[:] = [*before[:place], *added, *before[place:]]
    programs, others = os.path.join(packages, "bin"), os.environ.get("PATH", os.defpath).split(os.pathsep)
    if os.path.isdir(programs) and programs not in others:
        os.environ["PATH"] = os.pathsep.join([programs, *others])


def belongs_to_user(path: str) -> bool:
    if not hasattr(os, "geteuid"):
        return True  # Windows keeps other users out by the folder's inherited access list.
    owners = {os.lstat(path).st_uid, os.stat(path).st_uid}
    return owners == {os.geteuid()} and not os.stat(path).st_mode & stat.S_IWOTH


def _trusted_packages(project: str) -> str | None:
    store = os.path.join(project, NAME)
    chosen = current(store) if belongs_to_user(store) else store
    if chosen is None:
        if any(name.startswith("cpython-") for name in os.listdir(store)):
            raise GraphrtError(
                f"{store} has no packages for Python {sys.version_info[0]}.{sys.version_info[1]}. "
                f"Run `graphrt install` in {project}."
            )
        return None
    packages = os.path.join(chosen, "site-packages")
    if chosen != store and not os.path.isdir(packages):
        raise GraphrtError(f"{packages} is missing. Run `graphrt install` in {project}.")
    if not all(map(belongs_to_user, (chosen, packages))):
        print(
            f"graphrt: not using the packages in {store}, which another user owns or can write to. "
            "Remove it and run `graphrt install`.", file=sys.stderr,
        )
        return None
    return packages
