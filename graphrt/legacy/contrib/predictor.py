"""tf.contrib.predictor: a SavedModel as a function from a dict of inputs to a dict of outputs."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError


class Predictor:
    def __init__(self, session: Any, feeds: dict[str, str], fetches: dict[str, str]) -> None:
        self.session, self.graph = session, session.graph
        self.feed_tensors = {key: self.graph.get_tensor_by_name(name) for key, name in feeds.items()}
        self.fetch_tensors = {key: self.graph.get_tensor_by_name(name) for key, name in fetches.items()}

    def __call__(self, input_dict: dict[str, Any]) -> Any:
        if unknown := sorted(set(input_dict) - set(self.feed_tensors)):
            raise InputError(f"The model has no input {unknown}; its inputs are {sorted(self.feed_tensors)}.")
        feeds = {self.feed_tensors[key]: value for key, value in input_dict.items() if value is not None}
        return self.session.run(self.fetch_tensors, feeds)


def from_saved_model(export_dir: str, signature_def_key: str | None = None, signature_def: Any = None,
                     input_names: dict[str, str] | None = None, output_names: dict[str, str] | None = None,
                     tags: str | None = None, graph: Any = None, config: Any = None) -> Predictor:
    ways = [signature_def_key, signature_def, input_names]
    if sum(way is not None for way in ways) > 1 or (input_names is None) != (output_names is None):
        raise InputError("Give at most one of signature_def_key, signature_def, or input_names with output_names.")
    session = tf.Session(graph=graph or tf.Graph(), config=config)
    with session.graph.as_default():
        signatures = tf.saved_model.loader.load(session, (tags or "serve").split(","), export_dir).signature_def
    if input_names is not None and output_names is not None:
        return Predictor(session, input_names, output_names)
    if signature_def is None:
        key = signature_def_key or "serving_default"
        found = [name for name in (key, f"default_input_alternative:{key}") if name in signatures]
        if not found:
            raise InputError(f"The model has no signature {key!r}; it has {sorted(signatures)}.")
        signature_def = signatures[found[0]]
    feeds, fetches = ({key: info.name for key, info in side.items()}
                      for side in (signature_def.inputs, signature_def.outputs))
    return Predictor(session, feeds, fetches)
