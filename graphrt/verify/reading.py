"""Reads a recording, which is data from elsewhere: nothing in it is run, and it cannot unpack to more than it is."""

from __future__ import annotations

import contextlib
import io
import json
import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphrt.errors import InputError
from graphrt.verify.recorder.recording import FORMAT, VERSION

Values = dict[str, np.ndarray | None]  # None stands for a path in the scratch folder.


class RecordedStep(NamedTuple):
    file: str
    line: int
    is_direct: bool
    error: str | None
    seeds: list[list[str | int]]
    before: Values
    feeds: Values
    sources: Values
    inner: Values
    results: Values
    after: Values


class Recording:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._archive = zipfile.ZipFile(path)
            manifest = json.loads(self._read("recording.json"))
            if manifest["format"] != FORMAT:
                raise ValueError(f"its format is {manifest['format']!r}")
            version = int(manifest["version"])
        if version != VERSION:
            raise InputError(f"{path} is a recording of version {version}, and this graphrt reads version {VERSION}. "
                             "Upgrade graphrt, or record again with this one's recorder.")
        with self._explained():
            self.steps = int(manifest["steps"])
            self.ended_by = str(manifest["ended_by"])
            self.other_threads = int(manifest["other_threads"])
            self.stack = str(manifest["stack"])

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zipfile.BadZipFile, KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{self._path} is not a whole recording ({error}). "
                             "Make one with `graphrt verify --reference PYTHON --record FILE`.") from error

    def _read(self, name: str) -> bytes:
        if self._archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed")
        return self._archive.read(name)

    def _array(self, name: str) -> np.ndarray:
        content = self._read(name)
        if name.endswith(".json"):
            strings = json.loads(content)
            return np.array([text.encode("latin-1") for text in strings["texts"]], object).reshape(strings["shape"])
        stream = io.BytesIO(content)
        np.lib.format.read_magic(stream)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        values = np.frombuffer(content, dtype, math.prod(shape), stream.tell())  # Refuses objects and false sizes.
        return values.reshape(shape, order="F" if is_fortran else "C").copy()

    def _values(self, entries: list[list[str]]) -> Values:
        return {str(name): self._array(member) if member else None for name, member in entries}

    def step(self, number: int) -> RecordedStep:
        with self._explained():
            entry = json.loads(self._read(f"steps/{number}.json"))
            return RecordedStep(
                str(entry["file"]), int(entry["line"]), bool(entry["direct"]), entry["error"], list(entry["seeds"]),
                *(self._values(entry[part]) for part in ("before", "feeds", "sources", "inner", "results", "after")),
            )

    def last_weights(self) -> Values:
        """Variables that were set after the last step."""
        with self._explained():
            return self._values(json.loads(self._read("last.json"))) if "last.json" in self._archive.namelist() else {}
