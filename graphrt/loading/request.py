"""What load_encoder was asked for."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from graphrt._files import local_path
from graphrt.errors import InputError


@dataclass(frozen=True)
class Request:
    """Reloading uses it again."""

    source: Any = None
    output: Any = None
    input: Any = None
    state: Any = None
    batch_axis: Any = None
    constants: Mapping[Any, Any] = field(default_factory=dict)
    weights: Any = None
    input_shape: Any = None
    input_dtype: Any = None
    custom_objects: Mapping[str, Any] = field(default_factory=dict)
    session: Any = None
    tags: Any = None
    reads_checkpoints: bool = False  # Set by the first load: a model saved into the folder later is not meant.

    def refuse(self, source: str, *options: str) -> None:
        for option in options:
            value = getattr(self, option)
            if value is not None and not (isinstance(value, Mapping) and not value):
                raise InputError(f"{option}= has no meaning for {source}. Leave it out.")

    def of_input(self, option: str, name: str) -> Any:
        """An option that is either one value, or a dict with a value for some of the inputs."""
        value = getattr(self, option)
        return value.get(name) if isinstance(value, Mapping) else value

    def portable(self) -> Request:
        """Without live objects and user code, which a copy in another process could not use."""
        on_disk = isinstance(self.source, Path) and (self.weights is None or isinstance(self.weights, Path))
        return replace(
            self,
            **{key: _by_name(getattr(self, key)) for key in ("input", "output", "state", "constants")},
            source=self.source if on_disk else None,
            weights=self.weights if on_disk else None,
            session=None,
            custom_objects={},
        )


def _by_name(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_by_name(key): _by_name(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_by_name(item) for item in value]
    return getattr(value, "name", value)


def absolute(source: Any) -> Any:
    """A path stays valid for reload() after a change of folder. Anything else passes through."""
    if not isinstance(source, str | os.PathLike):
        return source
    text = os.fsdecode(source)
    if not text:
        raise InputError("Expected the path of a model, found an empty string.")
    return local_path(text).absolute()
