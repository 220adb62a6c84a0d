"""Installs a project's packages. The earlier set stays in use until the new one is whole."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from graphrt._files import write_atomically
from graphrt.errors import GraphrtError
from graphrt.legacy.packages import folder, imported, lock, table
from graphrt.legacy.packages.declared import Declared, Wish
from graphrt.legacy.packages.fetching import Fetcher
from graphrt.legacy.packages.resolving import Entry, Resolver

_STALE_SECONDS = 24 * 3600


class Outcome(NamedTuple):
    entries: dict[str, Entry]
    notes: list[str]
    packages: Path


def install(project: Path, added: list[str], skipped: list[str], index_options: list[str]) -> Outcome:
    project = project.resolve()
    try:
        return _install(project, added, [canonicalize_name(name) for name in skipped], index_options)
    except OSError as error:
        raise GraphrtError(f"Cannot install into {project}: {error}. The earlier packages are unchanged.") from error


def _install(project: Path, added: list[str], skipped: list[str], index_options: list[str]) -> Outcome:
    record = lock.Lock.read(project)
    record.added = list(dict.fromkeys([*added, *record.added]))
    declared = Declared(project, record.added)
    asked_now = {wish.name for wish in declared.wishes[:len(added)] if wish.source == "the command line"}
    record.skipped = sorted({*record.skipped} - asked_now | {*skipped})
    wishes = _wishes(declared, imported.modules(project), record)
    store = _store(project)
    with tempfile.TemporaryDirectory(prefix="unfinished-", dir=store) as scratch:
        fetcher = Fetcher(Path(scratch), [*declared.index_options, *index_options])
        resolver = Resolver(wishes, declared.constraints, record, fetcher)
        entries = resolver.resolve()
        releases = {name: entry.choice.release for name, entry in entries.items() if entry.choice.release}
        record.packages = {
            name: {"asked": lock.asked(entries[name].wish), "chosen": release.commit or str(release.version)}
            for name, release in releases.items()
        }
        new = Path(scratch, "set")
        _gather(new / "site-packages", (release.folder for release in releases.values() if release.folder))
        final = store / f"{folder.TAG}-{Path(scratch).name.rpartition('-')[2]}"
        own = "".join(f"{os.path.relpath(path, final / 'site-packages')}\n" for path in declared.own_folders)
        (new / "site-packages/project.pth").write_text(own, encoding="utf-8")
        record.write(project)
        earlier = folder.current(str(store))
        new.rename(final)
        write_atomically(store / folder.TAG, final.name.encode())
    if earlier:
        shutil.rmtree(earlier, ignore_errors=True)
    return Outcome(entries, declared.notes + resolver.warnings, final / "site-packages")


def _wishes(declared: Declared, modules: dict[str, str], record: lock.Lock) -> list[Wish]:
    used = {table.IMPORTS.get(module) or canonicalize_name(module) for module in modules}
    # A conda environment lists C libraries too, and their names on the package index are strangers'.
    unused = [
        wish for wish in declared.wishes
        if wish.from_conda and not table.reason_to_leave_out(wish.name)
        and (wish.name not in used or wish.name in sys.stdlib_module_names)
    ]
    wishes = [wish for wish in declared.wishes if wish not in unused]
    if unused:
        names = ", ".join(sorted({wish.name for wish in unused}))
        declared.notes.append(f"Left out, since only conda lists them and the project imports none: {names}")
    named = {wish.name for wish in wishes}
    for module, file in modules.items():
        name = table.IMPORTS.get(module)
        is_declared = name in named or module == "cv2" and any(other.startswith("opencv") for other in named)
        if name and not is_declared and (name in record.packages or name in table.CEILINGS.keys() - {"opencv-python"}
                                         or importlib.util.find_spec(module) is None):
            wishes.append(Wish(Requirement(name), f"an import in {file}"))
    return wishes


def _store(project: Path) -> Path:
    store = project / folder.NAME
    store.mkdir(mode=0o755, exist_ok=True)
    if not folder.belongs_to_user(str(store)):
        raise GraphrtError(f"Another user owns {store} or can write to it. Remove it, or work in your own copy.")
    (store / ".gitignore").write_text("*\n")
    for leftover in (*store.glob("unfinished-*"), *store.glob(f"{folder.TAG}-*")):
        if str(leftover) != folder.current(str(store)) and time.time() - leftover.stat().st_mtime > _STALE_SECONDS:
            shutil.rmtree(leftover, ignore_errors=True)
    return store


def _gather(target: Path, sources: Iterable[Path]) -> None:
    target.parent.mkdir(mode=0o755)
    target.mkdir(mode=0o755)
    for source in sources:
        shutil.copytree(source, target, copy_function=os.replace, dirs_exist_ok=True)
    target.chmod(0o755)
