"""What a saved encoder says about itself: JSON beside the graph, in every format. Imports no TensorFlow.

Version 1 files have none: they hold one input and the output `graphrt_latent`.
"""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphrt.errors import InputError, ModelError
from graphrt.model.model import Decision, Model, Port, State
from graphrt.spec import Spec

VERSION = 2
NAME = "graphrt_manifest"
SOLE_TENSOR = "graphrt_latent"
_AS_THEY_ARE = ("takes_dict", "gives_dict", "rows", "trial_size")


def write(model: Model) -> bytes:
    def ports(named: Mapping[str, Port]) -> dict[str, Any]:
        return {
            name: {
                "tensor": port.tensor,
                "shape": port.spec.shape,
                "dtype": port.spec.dtype.name,
                "dtype_sets_range": port.dtype_sets_range,
                "takes_pixels": port.takes_pixels,
            }
            for name, port in named.items()
        }

    state = [
        {
            "input": one.input,
            "output": one.output,
            "shape": one.first.shape,
            "dtype": one.first.dtype.name,
            "first": base64.b64encode(one.first.astype(one.first.dtype.newbyteorder("<")).tobytes()).decode(),
        }
        for one in model.state
    ]
    described = {"inputs": ports(model.inputs), "outputs": ports(model.outputs), "state": state}
    plain = {key: getattr(model, key) for key in _AS_THEY_ARE}
    return json.dumps({"version": VERSION, **described, **plain, "decisions": model.decisions}).encode()


def read(content: bytes | str, origin: object) -> Model:
    """A Model without its graph."""

    def ports(named: Mapping[str, Any]) -> dict[str, Port]:
        return {
            name: Port(
                str(one["tensor"]), Spec(one["shape"], one["dtype"]), None, one["dtype_sets_range"], one["takes_pixels"]
            )
            for name, one in named.items()
        }

    def first(one: Mapping[str, Any]) -> np.ndarray:
        stored = np.frombuffer(base64.b64decode(one["first"]), np.dtype(one["dtype"]).newbyteorder("<"))
        return stored.reshape(one["shape"]).astype(one["dtype"])

    try:
        found = json.loads(content)
        if found["version"] > VERSION:
            raise ModelError(f"{origin} was saved by a newer graphrt (format {found['version']}). Upgrade graphrt.")
        state = tuple(State(str(one["input"]), str(one["output"]), first(one)) for one in found["state"])
        decisions = tuple(Decision(*one) for one in found["decisions"])
        model = Model(b"", ports(found["inputs"]), ports(found["outputs"]), state, decisions=decisions)
        return replace(model, **{key: found[key] for key in _AS_THEY_ARE})
    except (InputError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(f"The description inside {origin} is damaged ({error!r}). Copy or export it again.") from error
