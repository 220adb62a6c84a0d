"""The one shape that every model format is read into."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphrt.errors import InputError
from graphrt.freezing.nodes import Nodes


@dataclass(frozen=True)
class Request:
    """The arguments of load_encoder. Reloading uses them again."""

    output: Any = None
    input: Any = None
    constants: Mapping[Any, Any] = field(default_factory=dict)
    weights: Any = None
    input_shape: tuple[int | None, ...] | None = None
    input_dtype: Any = None
    custom_objects: Mapping[str, Any] = field(default_factory=dict)
    session: Any = None

    def refuse(self, source: str, *options: str) -> None:
        for option in options:
            value = getattr(self, option)
            if value is not None and not (isinstance(value, Mapping) and not value):
                raise InputError(f"{option}= has no meaning for {source}. Leave it out.")


@dataclass
class Source:
    nodes: Nodes
    # Values for these variable nodes. It raises if one has none.
    read: Callable[[list[str]], Mapping[str, np.ndarray]]
    # What the format itself declares: signature keys, or a Keras model's inputs and outputs, in order.
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    # Further names, such as layers and other signatures. Several tensors make a name ambiguous.
    aliases: dict[str, list[str]] = field(default_factory=dict)
    # Placeholders that stand for code we would not run, each with the error to give if the output needs it.
    gaps: dict[str, str] = field(default_factory=dict)
    # Built here with training=False, so any randomness left in it is meant.
    built_for_inference: bool = False
    # Variables that a call of the model changes, where no edge in the graph says so.
    state: set[str] = field(default_factory=set)
