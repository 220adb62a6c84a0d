"""What a format's reader finds: a whole graph, not yet cut down to a Model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphrt.freezing.nodes import Nodes
from graphrt.model.model import Decision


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
    # Assignments that belong to a call of the model, where no edge in the graph says so.
    updates: set[str] = field(default_factory=set)
    # Variables that the format knows to be a recurrent layer's state, which starts from zero.
    zero_state: set[str] = field(default_factory=set)
    # The inputs by name, if the user has named them in another argument.
    default_input: dict[str, str] | None = None
    # Arguments of load_encoder that the file brings along.
    arguments: dict[str, Any] = field(default_factory=dict)
    # Written by Encoder.save(), so every question was answered then.
    settled: bool = False
    # The inputs that are known to take values from 0 to 255.
    pixel_inputs: set[str] = field(default_factory=set)
    is_checkpoint: bool = False
    decisions: list[Decision] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def proved(self, text: str) -> None:
        self.decisions.append(Decision("proved", text))

    def told(self, text: str) -> None:
        self.decisions.append(Decision("told", text))
