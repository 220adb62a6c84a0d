"""Weights that people saved with NumPy, pickle or JSON. Nothing but arrays and plain containers is unpickled."""

from __future__ import annotations

import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graphrt import _plain_pickle
from graphrt._files import require_real_content
from graphrt.errors import GraphrtError, ModelError

_SUFFIXES = (".npy", ".npz", ".json", ".pkl", ".pickle", ".p")
# World Models writes round(weight * 10000), so any trained net has numbers in the hundreds.
_FIXED_POINT, _LEAST_FIXED_POINT_PEAK = 10_000, 100


def is_weight_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.with_name(f"{path.name}.index").is_file()


def read(path: Path) -> list[Any] | dict[str, Any]:
    """Arrays in order; or by name, where a layer's name may hold a list."""
    try:
        require_real_content(path)
        stored = _parse(path)
    except ModelError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, RecursionError, GraphrtError) as error:
        raise ModelError(
            f"Cannot read the weights in {path}: {error}\nCheck the path, or copy the file again."
        ) from error
    if isinstance(stored, np.ndarray) and stored.dtype == object and not stored.ndim:
        stored = stored.item()
    if not isinstance(stored, Mapping | list | tuple | np.ndarray):
        raise ModelError(f"Expected a list or a dict of arrays in {path}, found a {type(stored).__name__}.")
    return dict(_flattened(stored)) if isinstance(stored, Mapping) else list(stored)


def _parse(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".json":
        return _from_json(path)
    if suffix != ".npz":
        with path.open("rb") as file:
            return _plain_pickle.load_npy(file) if suffix == ".npy" else _plain_pickle.load(file)
    with zipfile.ZipFile(path) as archive:
        members = {name.removesuffix(".npy"): _plain_pickle.load_npy(archive.open(name)) for name in archive.namelist()}
    if len(members) == 1 and (only := next(iter(members.values()))).dtype == object:
        return only  # np.savez(path, params=arrays)
    in_order = [members.get(f"arr_{index}") for index in range(len(members))]
    return members if any(array is None for array in in_order) else in_order


def _from_json(path: Path) -> Any:
    stored = json.loads(path.read_bytes())
    arrays = [np.asarray(item) for item in stored] if isinstance(stored, list) else []
    if not arrays or any(array.dtype.kind != "i" for array in arrays):
        return arrays or stored
    if max(np.abs(array).max(initial=0) for array in arrays) < _LEAST_FIXED_POINT_PEAK:
        raise ModelError(
            f"{path} holds only small whole numbers, which may or may not be World Models' weights times "
            f"{_FIXED_POINT}. Read it with json.load, and pass weights= the arrays."
        )
    return [array / _FIXED_POINT for array in arrays]


def _flattened(stored: Mapping[Any, Any], scope: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in stored.items():
        name = scope + re.sub(r":0$", "", key.decode() if isinstance(key, bytes) else str(key))
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{name}/")
        else:
            yield name, value


def by_variable(stored: Mapping[str, Any], variables: Sequence[str]) -> dict[str, Any]:
    """A file may hold more than the graph has. {"conv1": [kernel, bias]} gives that scope's variables, in order."""
    found = {}
    for name, value in stored.items():
        in_scope = [variable for variable in variables if variable.startswith(f"{name}/")]
        if name in variables:
            found[name] = value
        elif isinstance(value, list | tuple) and len(value) == len(in_scope):
            found.update(zip(in_scope, value, strict=True))
    return found
