"""Finds, reads and writes TensorFlow checkpoints."""

from __future__ import annotations

import codecs
import difflib
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

from graphrt._files import decode_text, staging_folder, write_atomically
from graphrt._tf.session import summary
from graphrt.errors import ModelError

_PART = re.compile(r"\.(meta|index|data-\d{5}-of-\d{5})$")
_OLD_SHARD = re.compile(r"-\d{5}-of-(\d{5})$")
_TABLE_MAGIC = bytes.fromhex("57fb808b247547db")
_LATEST = re.compile(r"""^\s*model_checkpoint_path\s*:\s*(["'])(.*)\1\s*$""", re.MULTILINE)


class Slot(NamedTuple):
    """Where a variable is in a checkpoint. `part` is set for one piece of a partitioned variable."""

    key: str
    part: tuple[slice, ...] = ()


def is_old_checkpoint(path: Path) -> bool:
    """Whether this is the single-file format from before TensorFlow 0.12, which Saver could write until 1.15."""
    if not path.is_file() or path.stat().st_size < len(_TABLE_MAGIC):
        return False
    with path.open("rb") as file:
        file.seek(-len(_TABLE_MAGIC), os.SEEK_END)
        return file.read() == _TABLE_MAGIC


def sibling(prefix: Path, suffix: str) -> Path:
    return prefix.with_name(prefix.name + suffix)


def find_prefix(path: Path) -> Path | None:
    """The prefix for a folder, a prefix, a `checkpoint` file or any one of a checkpoint's files."""
    if path.is_dir():
        return path if path.name and sibling(path, ".index").is_file() else _latest_in(path)
    if _PART.search(path.name) and path.is_file():
        return path.with_name(_PART.sub("", path.name))
    if _has_weights(path) or sibling(path, ".meta").is_file():
        return path.with_name(_OLD_SHARD.sub("", path.name))
    return _latest_in(path.parent) if path.name == "checkpoint" and path.is_file() else None


def _old_shards(prefix: Path) -> list[Path]:
    files = prefix.parent.iterdir() if prefix.parent.is_dir() else ()
    return [file for file in files if _OLD_SHARD.sub("", file.name) == prefix.name and is_old_checkpoint(file)]


def _has_weights(prefix: Path) -> bool:
    return sibling(prefix, ".index").is_file() or is_old_checkpoint(prefix) or bool(_old_shards(prefix))


def _latest_in(folder: Path) -> Path | None:
    present = sorted(
        {
            _OLD_SHARD.sub("", _PART.sub("", file.name))
            for file in folder.iterdir()
            if _PART.search(file.name) or is_old_checkpoint(file)
        }
    )
    complete = [name for name in present if _has_weights(folder / name)] or present
    state = folder / "checkpoint"
    match = _LATEST.search(decode_text(state.read_bytes())) if state.is_file() else None
    if match:
        # The recorded folder is often another machine's, so files beside the `checkpoint` file come first.
        spellings = _spellings(match[2])
        for candidate in [folder / PureWindowsPath(text).name for text in spellings] + [folder / spellings[0]]:
            if _has_weights(candidate):
                return candidate
        raise ModelError(
            f"{state} names {match[2]!r} as the latest checkpoint, which is not there. "
            f"Found: {', '.join(complete) or 'no checkpoint'}. Pass the prefix of the one you want."
        )
    if len(complete) > 1:
        raise ModelError(
            f"{folder} holds several checkpoints ({', '.join(complete)}) and no `checkpoint` file that names the "
            "latest. Pass the prefix of the one you want."
        )
    return folder / complete[0] if complete else None


def _spellings(quoted: str) -> list[str]:
    """TensorFlow escapes backslashes and accents; people who edit the file do not."""
    if re.fullmatch(r"""(?:[^\\]|\\[\\'"]|\\[0-3][0-7]{2})*""", quoted):
        return [codecs.escape_decode(quoted.encode())[0].decode(errors="replace"), quoted]
    return [quoted]


def read(path: str | os.PathLike[str], slots: Mapping[str, Slot]) -> dict[str, np.ndarray]:
    """The value of every variable in `slots`. A missing one is an error."""
    prefix = find_prefix(Path(path).expanduser())
    if prefix is None or not _has_weights(prefix):
        raise ModelError(
            f"Expected a checkpoint's weights at {prefix or path} (an .index file with its .data files, or one "
            "old-format file), found none. Copy all of the checkpoint's files into one folder."
        )
    with tempfile.TemporaryDirectory() as folder:
        try:
            reader = tf.compat.v1.train.NewCheckpointReader(_pattern_for(prefix, Path(folder)))
            _require_keys(prefix, slots, list(reader.get_variable_to_shape_map()))
            return {name: np.asarray(np.asarray(reader.get_tensor(key))[part]) for name, (key, part) in slots.items()}
        except (tf.errors.OpError, RuntimeError, ValueError, IndexError) as error:
            raise ModelError(
                f"Cannot read the checkpoint {prefix}: {summary(error)}\n"
                "One of its files is missing, cut short or from another save. Copy them all again."
            ) from error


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


def write(prefix: Path, save: Callable[[str], object]) -> None:
    """Let `save` write under a temporary prefix, then move the finished files into place, the index last."""
    with staging_folder(prefix) as folder:
        try:
            save(str(folder / "model"))
        except tf.errors.OpError as error:
            raise OSError(summary(error)) from error
        try:
            _move_parts(folder, prefix)
        except KeyboardInterrupt:
            _move_parts(folder, prefix)  # New data beside the old index would be no checkpoint at all.
            raise
    state = tf.compat.v1.train.generate_checkpoint_state_proto(".", prefix.name)
    write_atomically(prefix.with_name("checkpoint"), text_format.MessageToString(state).encode())


def _move_parts(folder: Path, prefix: Path) -> None:
    for file in sorted(folder.iterdir(), key=lambda file: file.suffix == ".index"):
        os.replace(file, sibling(prefix, file.name.removeprefix("model")))
