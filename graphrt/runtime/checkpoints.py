"""Finds and reads TensorFlow checkpoints."""

from __future__ import annotations

import codecs
import difflib
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.variable_pb2 import VariableDef

from graphrt._arrays import off_the_heap
from graphrt._files import as_text, local_path, require_real_content, visible_entries
from graphrt._tf.session import summary
from graphrt.errors import ModelError

_PART = re.compile(r"\.(meta|index|data-\d{5}-of-\d{5})$")
_OLD_SHARD = re.compile(r"-\d{5}-of-(\d{5})$")
_ALL_SHARDS = re.compile(r"-\?{5}-of-[\d?]{5}$")  # What a sharded Saver of the old format returns and records.
_TABLE_MAGIC = bytes.fromhex("57fb808b247547db")
_ENTRY = re.compile(r"""^\s*(all_)?model_checkpoint_paths?\s*:\s*(["'])(.*)\2\s*$""", re.MULTILINE)


class Slot(NamedTuple):
    """Where a variable is in a checkpoint. `part` is set for one piece of a partitioned variable."""

    key: str
    part: tuple[slice, ...] = ()


def slot_of(variable: VariableDef) -> Slot:
    piece = variable.save_slice_info_def
    part = tuple(slice(start, start + size) for start, size in zip(piece.var_offset, piece.var_shape, strict=True))
    return Slot(piece.full_name or variable.variable_name.removesuffix(":0"), part)


def is_old_checkpoint(path: Path) -> bool:
    """Whether this is the single-file format from before TensorFlow 0.12, which Saver could write until 1.15."""
    if not path.is_file() or _PART.search(path.name) or ".temp" in path.name:
        return False
    try:
        with path.open("rb") as file:
            file.seek(-len(_TABLE_MAGIC), os.SEEK_END)
            return file.read() == _TABLE_MAGIC
    except OSError:  # Too short, or somebody else's log.
        return False


def sibling(prefix: Path, suffix: str) -> Path:
    return prefix.with_name(prefix.name + suffix)


def find_prefix(path: Path) -> Path | None:
    """The prefix for a folder, a prefix, a `checkpoint` file or any one of a checkpoint's files."""
    if path.is_dir():
        return path if path.name and sibling(path, ".index").is_file() else _latest_in(path)
    if _PART.search(path.name) and path.is_file():
        return path.with_name(_PART.sub("", path.name))
    path = path.with_name(_ALL_SHARDS.sub("", path.name))
    if _has_weights(path) or sibling(path, ".meta").is_file():
        return path.with_name(_OLD_SHARD.sub("", path.name))
    return _latest_in(path.parent) if path.name == "checkpoint" and path.is_file() else None


def _old_shards(prefix: Path) -> list[Path]:
    files = prefix.parent.iterdir() if prefix.parent.is_dir() else ()
    return [file for file in files if _OLD_SHARD.sub("", file.name) == prefix.name and is_old_checkpoint(file)]


def _has_weights(prefix: Path) -> bool:
    return sibling(prefix, ".index").is_file() or is_old_checkpoint(prefix) or bool(_old_shards(prefix))


def _latest_in(folder: Path) -> Path | None:
    recorded = _recorded(folder)
    if recorded and (found := _locate(folder, recorded[0])):
        return found
    files = [file for file in visible_entries(folder) if _PART.search(file.name) or is_old_checkpoint(file)]
    present = sorted({_OLD_SHARD.sub("", _PART.sub("", file.name)) for file in files})
    complete = [name for name in present if _has_weights(folder / name)] or present
    if recorded:
        raise ModelError(
            f"{folder / 'checkpoint'} names {recorded[0]!r} as the latest checkpoint, which is not there. "
            f"Found: {', '.join(complete) or 'no checkpoint'}. Pass the prefix of the one you want."
        )
    if len(complete) > 1:
        raise ModelError(
            f"{folder} holds several checkpoints ({', '.join(complete)}) and no `checkpoint` file that names "
            "the latest. Pass the prefix of the one you want."
        )
    return folder / complete[0] if complete else None


def _recorded(folder: Path) -> list[str]:
    """The paths in the `checkpoint` file, newest first."""
    state = folder / "checkpoint"
    entries = _ENTRY.findall("\n".join(as_text(state.read_bytes()).splitlines())) if state.is_file() else []
    latest = [path for is_earlier, _, path in entries if not is_earlier]
    return latest[:1] + [path for _, _, path in reversed(entries) if path not in latest] if latest else []


def earlier_prefixes(folder: Path) -> list[Path]:
    """The checkpoints before the latest that are still there, newest first."""
    return [found for recorded in _recorded(folder)[1:] if (found := _locate(folder, recorded))]


def _locate(folder: Path, recorded: str) -> Path | None:
    """The recorded folder is often another machine's, so the longest end of the path that is here comes first."""
    for text in _spellings(recorded):
        path = PureWindowsPath(_ALL_SHARDS.sub("", text))
        parts = path.parts[bool(path.anchor) :]
        for start in range(len(parts)):
            # Of a relative path, only the way to this very folder may be left out: `best/m` is never `m`.
            left_out = [part for part in parts[:start] if part != ".."]
            leads_here = not left_out or left_out[-1] == folder.resolve().name
            if (path.anchor or leads_here) and _has_weights(folder.joinpath(*parts[start:])):
                return folder.joinpath(*parts[start:])
        if _has_weights(folder / text):
            return folder / text
    return None


def _spellings(quoted: str) -> list[str]:
    """TensorFlow escapes backslashes and accents; people who edit the file do not."""
    if re.fullmatch(r"""(?:[^\\]|\\[\\'"]|\\[0-3][0-7]{2})*""", quoted):
        return [codecs.escape_decode(quoted.encode())[0].decode(errors="replace"), quoted]
    return [quoted]


def read(path: str | os.PathLike[str], slots: Mapping[str, Slot]) -> dict[str, np.ndarray]:
    """The value of every variable in `slots`. A missing one is an error."""
    prefix = find_prefix(local_path(path))
    if prefix is None or not _has_weights(prefix):
        _name_lfs_pointer(prefix or local_path(path))
        raise ModelError(
            f"Expected a checkpoint's weights at {prefix or path} (an .index file with its .data files, or one "
            "old-format file), found none. Copy all of the checkpoint's files into one folder."
        )
    with tempfile.TemporaryDirectory() as folder:
        try:
            reader = tf.compat.v1.train.NewCheckpointReader(_pattern_for(prefix, Path(folder)))
            _require_keys(prefix, slots, list(reader.get_variable_to_shape_map()))
            return {
                name: off_the_heap(np.asarray(np.asarray(reader.get_tensor(key))[part]))
                for name, (key, part) in slots.items()
            }
        except (tf.errors.OpError, RuntimeError, ValueError, IndexError) as error:
            _name_lfs_pointer(prefix)
            raise ModelError(
                f"Cannot read the checkpoint {prefix}: {summary(error)}\n"
                "One of its files is missing, cut short or from another save. Copy them all again."
            ) from error


def _name_lfs_pointer(prefix: Path) -> None:
    for file in visible_entries(prefix.parent) if prefix.parent.is_dir() else ():
        if _OLD_SHARD.sub("", _PART.sub("", file.name)) == prefix.name and file.is_file():
            require_real_content(file)


def _pattern_for(prefix: Path, scratch: Path) -> str:
    """TensorFlow takes the prefix for a glob pattern, so a name such as `run[1]` is reached through links."""
    sharded = not prefix.is_file() and not sibling(prefix, ".index").is_file()
    if re.search(r"[*?\[]", str(prefix)):
        for file in prefix.parent.iterdir():
            if file.name.startswith(prefix.name):
                (scratch / ("model" + file.name[len(prefix.name) :])).symlink_to(file.resolve())
        prefix = scratch / "model"
    return f"{prefix}-?????-of-?????" if sharded else str(prefix)


def _require_keys(prefix: Path, slots: Mapping[str, Slot], stored: list[str]) -> None:
    missing = sorted({slot.key for slot in slots.values()} - set(stored))
    if missing:
        nearest = difflib.get_close_matches(missing[0], stored, 5, 0)
        raise ModelError(
            f"The checkpoint {prefix} has no value for {len(missing)} variable(s) of the model: "
            f"{', '.join(missing[:5])}. Its nearest names are: {', '.join(nearest) or 'none'}. "
            "Use the checkpoint that was saved from this model, or give the variables the scopes they had then."
        )
