"""Turns documents into rows of word ids.

Saved vocabularies are pickles, so the module paths and private attribute names here are those of TensorFlow 1.15.
"""

from __future__ import annotations

import itertools
import pickle
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.lib.io.file_io import atomic_write_string_to_file

from graphrt.errors import InputError

_OLD_PACKAGE = "tensorflow.contrib.learn.python.learn.preprocessing"
_ACRONYM, _CAMEL_CASE_PART, _WORD = r"[A-Z]{2,}(?![a-z])", r"[A-Z][a-z]+(?=[A-Z])", r"[\w'-]+"
_TOKEN = re.compile(f"{_ACRONYM}|{_CAMEL_CASE_PART}|{_WORD}")


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    return map(_TOKEN.findall, iterator)


tokenizer.__module__ = f"{_OLD_PACKAGE}.text"


class CategoricalVocabulary:
    """Numbers values from 1 in the order they are met. Once frozen, it gives 0 for new ones."""

    __module__ = f"{_OLD_PACKAGE}.categorical_vocabulary"

    def __init__(self, unknown_token: str = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token, self._support_reverse, self._freeze = unknown_token, support_reverse, False
        self._renumber({})

    def _renumber(self, counts: dict[Any, int]) -> None:
        self._freq, self._reverse_mapping = counts, [self._unknown_token, *counts]
        self._mapping = {category: number for number, category in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: Any) -> int:
        if not (self._freeze or category in self._mapping):
            self._mapping[category] = len(self)
            if self._support_reverse:
                self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Any, count: int = 1) -> None:
        if self.get(category):
            self._freq[category] = self._freq.get(category, 0) + count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keeps what occurs more than min_frequency and fewer than max_frequency times, commonest first."""
        ceiling = max_frequency if max_frequency > 0 else float("inf")
        kept = [(category, count) for category, count in self._freq.items() if min_frequency < count < ceiling]
        self._renumber(dict(sorted(kept, key=lambda pair: (-pair[1], isinstance(pair[0], str), pair[0]))))

    def reverse(self, class_id: int) -> Any:
        if not self._support_reverse:
            raise InputError("This vocabulary was made with support_reverse=False.")
        return self._reverse_mapping[class_id]


def _padded(numbers: Iterable[int], length: int, dtype: Any) -> np.ndarray:
    return np.fromiter(itertools.chain(numbers, itertools.repeat(0)), dtype, length)


class VocabularyProcessor:
    __module__ = f"{_OLD_PACKAGE}.text"

    def __init__(self, max_document_length: int, min_frequency: int = 0, vocabulary: Any = None,
                 tokenizer_fn: Any = None) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_, self._tokenizer = vocabulary or CategoricalVocabulary(), tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[str], unused_y: Any = None) -> VocabularyProcessor:
        for word in itertools.chain.from_iterable(self._tokenizer(raw_documents)):
            self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def transform(self, raw_documents: Iterable[str]) -> Iterator[np.ndarray]:
        return (_padded(map(self.vocabulary_.get, words), self.max_document_length, np.int64)
                for words in self._tokenizer(raw_documents))

    def fit_transform(self, raw_documents: Iterable[str], unused_y: Any = None) -> Iterator[np.ndarray]:
        return self.fit(raw_documents).transform(raw_documents)

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        return (" ".join(map(self.vocabulary_.reverse, ids)) for ids in documents)

    def save(self, filename: str) -> None:
        atomic_write_string_to_file(str(filename), pickle.dumps(self, protocol=4))

    @classmethod
    def restore(cls, filename: str) -> Any:
        """Unpickles the file, which can run code: restore only your own."""
        with tf.gfile.GFile(filename, "rb") as file:
            return pickle.loads(file.read())


class ByteProcessor:
    """Uses each document's UTF-8 bytes as its ids."""

    def __init__(self, max_document_length: int) -> None:
        self.max_document_length = max_document_length

    def fit(self, x: Any) -> None:
        """There is nothing to learn."""

    def transform(self, x: Iterable[str | bytes]) -> Iterator[np.ndarray]:
        return (_padded(tf.compat.as_bytes(document), self.max_document_length, np.uint8) for document in x)

    fit_transform = transform

    def reverse(self, x: Iterable[np.ndarray]) -> Iterator[str]:
        for row in x:
            try:
                yield row.astype(np.uint8).tobytes().rstrip(b"\0").decode()
            except UnicodeDecodeError:  # Cut off inside a character.
                yield ""
