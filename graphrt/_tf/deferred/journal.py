"""Keeps dropped ops and large constants in an unnamed temporary file, since a program may yet ask for them."""

from __future__ import annotations

import hashlib
import mmap
import os
import pickle
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from graphrt._tf.deferred.blueprint import Blueprint

# No graph can be saved with more. The journal also takes no more than a quarter of the disk's free space.
MOST_VALUE_BYTES = 2 << 30
_REMEMBERED_VALUES = 4096


class Journal:
    def __init__(self) -> None:
        self._file: BinaryIO | None = None
        self._process = 0
        self._room = 0
        self._records: list[tuple[BinaryIO, int, int] | bytes] = []
        self._batches: list[int] = []
        self._values: dict[bytes, int] = {}

    def add_value(self, value: bytes) -> int | None:
        """Its record, or None if there is no room. A value that a loop repeats is written once."""
        digest = hashlib.sha1(value, usedforsecurity=False).digest()
        if digest not in self._values:
            if len(self._values) >= _REMEMBERED_VALUES:
                self._values.clear()
            if not self._write(value, within_room=True):
                return None
            self._values[digest] = len(self._records) - 1
        return self._values[digest]

    def add_batch(self, blueprints: dict[str, Blueprint]) -> None:
        packed = zlib.compress(pickle.dumps(blueprints, pickle.HIGHEST_PROTOCOL), 1)
        if not self._write(packed, within_room=False):
            self._records.append(packed)
        self._batches.append(len(self._records) - 1)

    def read(self, record: int) -> bytes:
        place = self._records[record]
        if isinstance(place, bytes):
            return place
        file, start, end = place
        # A map has no file position, which a forked child would share with its parent.
        with mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ) as mapped:
            return mapped[start:end]

    def batch_with(self, name: str) -> dict[str, Blueprint]:
        """The newest that has this op, or an empty one."""
        for record in reversed(self._batches):
            raw = zlib.decompress(self.read(record))
            if name.encode() in raw and name in (batch := pickle.loads(raw)):
                return batch
        return {}

    def take_batches(self) -> Iterator[dict[str, Blueprint]]:
        """All of them, oldest first. They are forgotten here."""
        records, self._batches = self._batches, []
        return (pickle.loads(zlib.decompress(self.read(record))) for record in records)

    def _write(self, data: bytes, within_room: bool) -> bool:
        try:
            if self._file is None or self._process != os.getpid():
                self._room = min(MOST_VALUE_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 4)
                self._file, self._process = tempfile.TemporaryFile(buffering=0), os.getpid()  # noqa: SIM115
                weakref.finalize(self, self._file.close).atexit = False
            if within_room and len(data) > self._room:
                return False
            start = self._file.tell()
            if self._file.write(data) != len(data):
                return False
        except OSError:
            return False
        self._room -= len(data) * within_room
        self._records.append((self._file, start, start + len(data)))
        return True
