"""Replaces a checkpoint so that, whenever the process dies, the old or the new one loads.

A checkpoint is an index and its data files, and only one file can be replaced at a time. But the data files' names hold
their number, which the index gives. So the new weights go in first under another number, and the index follows.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format

from graphrt._files import make_durable, move_into_place, staging_folder, write_atomically
from graphrt._tf.session import PrivateSession, summary
from graphrt.runtime.checkpoints import sibling

_DATA = ".data-00000-of-00001"


def write(prefix: Path, save: Callable[[str], object]) -> None:
    """`save` writes a checkpoint of one data file, with its .meta, under the prefix that it is given."""
    with staging_folder(prefix) as folder:
        whole, interim = folder / "model", folder / "interim"
        try:
            save(str(whole))
            for suffix in (_DATA, ".index", ".meta"):
                make_durable(sibling(whole, suffix), sibling(prefix, suffix))
            suffixes = _stage_interim(whole, interim, prefix) if sibling(prefix, ".index").exists() else []
        except tf.errors.OpError as error:
            # Its text is the failed op's trace, and ends with what the system said.
            raise OSError(re.sub(r"(?s).*; |\s*\[\[.*", "", summary(error))) from error
        moves = [(interim, suffix) for suffix in suffixes] + [(whole, suffix) for suffix in (_DATA, ".meta", ".index")]
        try:
            _move(moves, prefix)
        except KeyboardInterrupt:
            _move(moves, prefix)
            raise
    state = tf.compat.v1.train.generate_checkpoint_state_proto(".", prefix.name)
    write_atomically(prefix.with_name("checkpoint"), text_format.MessageToString(state).encode())


def _data_files(prefix: Path) -> list[Path]:
    pattern = re.escape(prefix.name) + r"\.data-\d{5}-of-\d{5}"
    return [file for file in prefix.parent.iterdir() if re.fullmatch(pattern, file.name)]


def _count_in_index(prefix: Path) -> int | None:
    """An index begins with its header, under the empty key, and the header with the number of data files."""
    with sibling(prefix, ".index").open("rb") as file:
        found = re.match(rb"(?s)\0\0.\x08([\x01-\x7f])", file.read(5))
    return ord(found[1]) if found else None


def _remove_data_files(prefix: Path, but: int | None) -> None:
    for file in _data_files(prefix) if but else ():
        if int(file.name[-5:]) not in (1, but):
            file.unlink()


def _stage_interim(whole: Path, interim: Path, prefix: Path) -> list[str]:
    """The same weights, with enough tiny files beside them to make a number that is not in use. The index is last."""
    _remove_data_files(prefix, but=_count_in_index(prefix))  # What a killed save has left.
    in_use = {int(file.name[-5:]) for file in _data_files(prefix)}
    count = next(number for number in itertools.count(2) if number not in in_use)
    parts = [whole.with_name(f"part_{index}") for index in range(count)]
    for suffix in (_DATA, ".index"):
        try:
            os.link(sibling(whole, suffix), sibling(parts[0], suffix))
        except OSError:  # A file system without links.
            shutil.copy(sibling(whole, suffix), sibling(parts[0], suffix))
    with tf.Graph().as_default() as graph:
        fillers = [
            tf.raw_ops.SaveV2(
                prefix=str(part), tensor_names=[f"graphrt_{part.name}"], shape_and_slices=[""], tensors=[tf.zeros([])]
            )
            for part in parts[1:]
        ]
        with tf.control_dependencies(fillers):
            merge = tf.raw_ops.MergeV2Checkpoints(
                checkpoint_prefixes=list(map(str, parts)), destination_prefix=str(interim), delete_old_dirs=False
            )
    with contextlib.closing(PrivateSession(graph, "cpu", 1)) as session:
        session.run(merge)
    suffixes = [*(f".data-{index:05}-of-{count:05}" for index in range(count)), ".index"]
    for suffix in suffixes:
        make_durable(sibling(interim, suffix), sibling(prefix, ".index" if suffix == ".index" else _DATA))
    return suffixes


def _move(moves: list[tuple[Path, str]], prefix: Path) -> None:
    for staged, suffix in moves:
        if sibling(staged, suffix).exists():
            move_into_place(sibling(staged, suffix), sibling(prefix, suffix))
    _remove_data_files(prefix, but=1)
