"""Small data sets from CSV files."""

from __future__ import annotations

import csv
import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.lib.io.file_io import atomic_write_string_to_file

from graphrt._patching.missing import unsupported
from graphrt.errors import GraphrtError, InputError


class Dataset(NamedTuple):
    data: np.ndarray
    target: np.ndarray


def _rows(filename: Any) -> list[list[str]]:
    with tf.gfile.GFile(str(filename), "rb") as file:
        return [row for row in csv.reader(io.StringIO(file.read().decode("utf-8-sig"), newline="")) if row]


def _split(filename: Any, rows: list[list[str]], target_dtype: Any, features_dtype: Any, target_column: int) -> Dataset:
    try:
        targets = [row.pop(target_column) for row in rows]
        return Dataset(np.array(rows, features_dtype), np.array(targets, target_dtype))
    except (ValueError, IndexError) as error:
        raise InputError(f"{filename} must have the same number of columns in every row, and values that fit the "
                         f"given types: {error}") from None


def load_csv_without_header(filename: Any, target_dtype: Any, features_dtype: Any, target_column: int = -1) -> Dataset:
    return _split(filename, _rows(filename), target_dtype, features_dtype, target_column)


def load_csv_with_header(filename: Any, target_dtype: Any, features_dtype: Any, target_column: int = -1) -> Dataset:
    """The first row starts with the number of samples and the number of features."""
    header, *rows = _rows(filename) or [[]]
    loaded = _split(filename, rows, target_dtype, features_dtype, target_column)
    if [cell.strip() for cell in header[:2]] != [str(size) for size in loaded.data.shape]:
        raise InputError(f"The first row of {filename} must start with its numbers of samples and features, "
                         f"{loaded.data.shape}, but starts with {header[:2]}. Is the file complete?")
    return loaded


def shrink_csv(filename: str, ratio: int) -> None:
    """Writes every `ratio`th row to NAME_small.csv."""
    path, text = Path(filename), io.StringIO()
    csv.writer(text).writerows(_rows(filename)[::ratio])
    atomic_write_string_to_file(str(path.with_stem(f"{path.stem}_small")), text.getvalue())


def load_iris(data_path: Any = None) -> Dataset:
    if data_path is not None:
        return load_csv_with_header(data_path, int, float)
    try:
        import sklearn.datasets
    except ImportError:
        raise GraphrtError("load_iris() takes its data from scikit-learn: pip install scikit-learn, or pass "
                           "data_path=.") from None
    data, target = sklearn.datasets.load_iris(return_X_y=True)
    data[[34, 37]] = 4.9, 3.1, 1.5, 0.1  # Two typos in TensorFlow's copy, which scikit-learn has since corrected.
    return Dataset(data, target)


def load_boston(data_path: Any = None) -> Dataset:
    if data_path is None:
        raise unsupported("The Boston housing file inside tf.contrib.learn",
                          "Pass data_path=, or use tf.keras.datasets.boston_housing.")
    return load_csv_with_header(data_path, float, float)


def load_dataset(name: str, size: str = "small", test_with_fake_data: bool = False) -> Any:
    from graphrt.legacy.tf1.mnist import load_mnist

    if name == "dbpedia":
        raise unsupported("load_dataset('dbpedia')", "Read DBpedia's CSV files with base.load_csv_without_header.")
    loaders: dict[str, Any] = {"iris": load_iris, "boston": load_boston, "mnist": load_mnist}
    if name not in loaders:
        raise InputError(f"There is no data set {name!r}. The known ones are {sorted(loaders)}.")
    return loaders[name]()
