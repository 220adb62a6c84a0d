"""tensorflow.examples.tutorials.mnist.input_data: MNIST from local files, or else from a mirror."""

from __future__ import annotations

import gzip
import http.client
import math
import os
import struct
import urllib.request
import zlib
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import tensorflow as tf

from graphrt._files import write_atomically
from graphrt.errors import GraphrtError, InputError

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_MIRRORS = (DEFAULT_SOURCE_URL, "https://ossci-datasets.s3.amazonaws.com/mnist/")
# The original home, which many scripts name, no longer serves the files.
_RETIRED = "yann.lecun.com/exdb/mnist"
_TIMEOUT_SECONDS = 30
_GZIP = b"\x1f\x8b"


class DownloadError(GraphrtError, OSError):
    """No source gave the file."""


class DataSet:
    def __init__(self, images: Any, labels: Any, fake_data: bool = False, one_hot: bool = False,
                 dtype: Any = tf.float32, reshape: bool = True, seed: int | None = None) -> None:
        # Seeded programs get their batches from this: it reseeds NumPy, from the graph's seed if there is no other.
        graph_seed, op_seed = tf.get_seed(seed)
        np.random.seed(graph_seed if seed is None else op_seed)
        dtype = tf.as_dtype(dtype).base_dtype
        if dtype not in (tf.uint8, tf.float32):
            raise TypeError(f"Images can be uint8 or float32, not {dtype.name}.")
        if not fake_data:
            if len(images) != len(labels):
                raise InputError(f"There are {len(images)} images but {len(labels)} labels.")
            if reshape:
                images = images.reshape(len(images), math.prod(images.shape[1:]))
            if dtype == tf.float32:
                images = images.astype(np.float32) * np.float32(1 / 255)
        self.one_hot = one_hot
        # Scripts assign to these private names to train on a subset.
        self._images, self._labels = images, labels
        self._num_examples = 10000 if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0

    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, Any]:
        if fake_data:
            return [[1] * 784] * batch_size, [[1] + [0] * 9 if self.one_hot else 0] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        left = self._num_examples - self._index_in_epoch
        if batch_size <= left:
            return self._take(batch_size)
        last_images, last_labels = self._take(left)
        self._epochs_completed += 1
        self._index_in_epoch = 0
        if shuffle:
            self._shuffle()
        images, labels = self._take(batch_size - left)
        return np.concatenate([last_images, images]), np.concatenate([last_labels, labels])

    def _take(self, count: int) -> tuple[Any, Any]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self._images[order], self._labels[order]


class Datasets(NamedTuple):
    train: Any
    validation: Any
    test: Any


def read_data_sets(train_dir: str, fake_data: bool = False, one_hot: bool = False, dtype: Any = tf.float32,
                   reshape: bool = True, validation_size: int = 5000, seed: int | None = None,
                   source_url: str | None = DEFAULT_SOURCE_URL) -> Datasets:
    if fake_data:
        return Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in Datasets._fields))

    def read(part: str) -> tuple[Any, Any]:
        with open(_find(f"{part}-images-idx3-ubyte", train_dir, source_url), "rb") as file:
            images = extract_images(file)
        with open(_find(f"{part}-labels-idx1-ubyte", train_dir, source_url), "rb") as file:
            return images, extract_labels(file, one_hot)

    (images, labels), test = read("train"), read("t10k")
    if not 0 <= validation_size <= len(images):
        raise InputError(f"validation_size must be between 0 and {len(images)}, not {validation_size}.")
    cut = validation_size
    parts = [(images[cut:], labels[cut:]), (images[:cut], labels[:cut]), test]
    return Datasets(*(DataSet(*part, dtype=dtype, reshape=reshape, seed=seed) for part in parts))


def load_mnist(train_dir: str = "MNIST-data") -> Datasets:
    return read_data_sets(train_dir)


def extract_images(f: IO[bytes]) -> Any:
    return _read_idx(f, dimensions=3)[..., None]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = 10) -> Any:
    labels = _read_idx(f, dimensions=1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def dense_to_one_hot(labels_dense: Any, num_classes: int) -> Any:
    return np.eye(num_classes)[labels_dense.ravel()]


def _read_idx(file: IO[bytes], dimensions: int) -> Any:
    name = getattr(file, "name", "data")
    print("Extracting", name)
    try:
        content = file.read()
        if content.startswith(_GZIP):
            content = gzip.decompress(content)
        kind, *shape = struct.unpack_from(f">{1 + dimensions}I", content)
        if kind != 0x800 + dimensions:
            raise ValueError(f"it starts with {content[:4]!r}")
        return np.frombuffer(content, np.uint8, math.prod(shape), offset=4 + 4 * dimensions).reshape(shape)
    except (EOFError, OSError, OverflowError, ValueError, struct.error, zlib.error) as error:
        raise InputError(
            f"{name} is not a whole MNIST file ({error}). Delete it to have it downloaded again."
        ) from None


def _find(stem: str, folder: str, source_url: str | None) -> str:
    """Browsers and archive tools leave the files unpacked, under either of two names."""
    for name in (f"{stem}.gz", stem, stem.replace("-idx", ".idx")):
        if os.path.isfile(path := os.path.join(folder, name)):
            return path
    return maybe_download(f"{stem}.gz", folder, f"{source_url or DEFAULT_SOURCE_URL}{stem}.gz")


def maybe_download(filename: str, work_directory: str, source_url: str) -> str:
    path = os.path.join(work_directory, filename)
    if os.path.exists(path):
        return path
    # Another address may hold other data under the same file names, as Fashion-MNIST does.
    is_mnist = _RETIRED in source_url or source_url.startswith(_MIRRORS)
    failures = []
    for url in [mirror + source_url.rpartition("/")[2] for mirror in _MIRRORS] if is_mnist else [source_url]:
        try:
            with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                content = response.read()
            if is_mnist and not content.startswith(_GZIP):
                raise OSError("the answer is not a gzip file")
        except (OSError, http.client.HTTPException) as error:
            failures.append(f"\n  {url}: {error}")
        else:
            write_atomically(path, content)
            print("Successfully downloaded", filename, len(content), "bytes.")
            return path
    raise DownloadError(
        f"Cannot download {filename}. Put a copy in {Path(work_directory).resolve()}.{''.join(failures)}"
    )
