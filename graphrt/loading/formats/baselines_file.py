"""An agent that stable-baselines saved, as .zip or .pkl. Its classes are read as names, and never built."""

from __future__ import annotations

import base64
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt import _plain_pickle
from graphrt.errors import InputError, ModelError, UndecidedError
from graphrt.loading.formats import baselines_policies, live_session
from graphrt.loading.formats.baselines_policies import Agent, Mismatch
from graphrt.loading.request import Request
from graphrt.loading.source import Source

_SETTINGS = ("policy", "policy_kwargs", "observation_space", "action_space")
# By a setting that only this family of algorithms saves. Its first releases may lack it, but name their module.
_FAMILIES = {"prioritized_replay": "dqn", "target_entropy": "sac", "policy_delay": "td3", "observation_range": "ddpg"}
_POLICIES = [f"{norm}{net}Policy" for norm in ("", "Ln") for net in ("Mlp", "Cnn")]
_POLICIES += [f"{net}{norm}LstmPolicy" for norm in ("", "Ln") for net in ("Mlp", "Cnn")]


def is_agent(path: Path, head: bytes) -> bool:
    if not zipfile.is_zipfile(path) or not head.startswith(b"PK"):
        return head.startswith(b"\x80") or path.suffix.lower() == ".pkl"
    with zipfile.ZipFile(path) as archive:
        return {"data", "parameters"} <= set(archive.namelist())


def read(path: Path, request: Request) -> Source:
    request.refuse("a stable-baselines agent", "weights", "tags")
    data, arrays = _from_zip(path) if zipfile.is_zipfile(path) else _from_pickle(path)
    if unknown := request.custom_objects.keys() - {"policy", "policy_kwargs"}:
        raise InputError(f"Expected custom_objects= to have 'policy' or 'policy_kwargs', found {sorted(unknown)}.")
    stored = getattr(data["policy"], "name", "")
    family = next(
        (family for key, family in _FAMILIES.items() if key in data or f".{family}.policies." in stored), "actor-critic"
    )
    name = request.custom_objects.get(
        "policy", stored.rpartition(".")[2] if stored.startswith("stable_baselines.") else ""
    )
    options = request.custom_objects.get("policy_kwargs", data.get("policy_kwargs") or {})
    agent = Agent(family, getattr(name, "__name__", name), dict(options), data, arrays)
    if agent.policy not in _POLICIES:
        raise _custom_policy(path, stored, agent)
    try:
        with tf.Graph().as_default() as graph:
            observation, outputs, state = baselines_policies.build(agent)
    except Mismatch as error:
        raise ModelError(
            f"The weights in {path} don't fit {agent.policy} with policy_kwargs={agent.options}: {error}. Pass "
            "custom_objects={'policy_kwargs': {...}} as the agent was made."
        ) from error
    names = {key: tensor.name for key, tensor in outputs.items()}
    source = Source(live_session.graph_nodes(graph), lambda names: {}, {"observation": observation.name}, names)
    source.built_for_inference, source.pixel_inputs = True, {"observation"}
    source.arguments = {"state": [(before.name, after.name) for before, after in state] or None}
    (source.told if request.custom_objects else source.proved)(
        f"The agent is of the {family} family, with {agent.policy}."
    )
    return source


def _from_zip(path: Path) -> tuple[dict[str, Any], list[np.ndarray]]:
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
        with np.load(io.BytesIO(archive.read("parameters")), allow_pickle=False) as stored:
            arrays = [stored[name] for name in json.loads(archive.read("parameter_list"))]
    for key in (*_SETTINGS, "observation_range"):
        if isinstance(data.get(key), Mapping) and ":serialized:" in data[key]:
            data[key] = _plain_pickle.loads(base64.b64decode(data[key][":serialized:"]), opaque=True)
    return data, arrays


def _from_pickle(path: Path) -> tuple[dict[str, Any], list[np.ndarray]]:
    try:
        with path.open("rb") as file:
            stored = _plain_pickle.load(file, opaque=True)
    except InputError as error:
        raise ModelError(f"Cannot read {path}: {error} Copy it again.") from error
    if not (isinstance(stored, tuple) and len(stored) == 2 and isinstance(stored[0], dict) and "policy" in stored[0]):
        raise ModelError(
            f"Expected a stable-baselines agent in {path}, found another pickle. If it holds weights, pass a build "
            "function as the source, with weights= this file."
        )
    return stored[0], list(stored[1].values() if isinstance(stored[1], Mapping) else stored[1])


def _custom_policy(path: Path, stored: str, agent: Agent) -> ModelError:
    """The layers can be told from the weights. The activation cannot, so it is the user who has to say."""
    matrices = [array for array in agent.arrays if array.ndim == 2]
    network = "Cnn" if any(array.ndim == 4 for array in agent.arrays) else "Mlp"
    step, activation = (2, "tanh") if agent.family == "actor-critic" else (1, "relu")
    problem = f"{path} has a policy class of its own, {stored or 'stored as code'}, whose code loading never runs."
    for depth in range(1, 6):
        for policy in (f"{network}Policy", f"Ln{network}Policy"):
            sizes = [matrix.shape[1] for matrix in matrices[network == "Cnn" :: step][:depth]]
            options = {"layers": sizes, "act_fun": activation}
            try:
                with tf.Graph().as_default():
                    baselines_policies.build(agent._replace(policy=policy, options=options))
            except Mismatch:
                continue
            told = {"policy": policy, "policy_kwargs": options}
            return UndecidedError(
                f"{problem} Its weights fit custom_objects={told!r}. Check the activation against "
                "the class, and pass that.",
                custom_objects=told,
            )
    return ModelError(
        f"{problem} Pass custom_objects={{'policy': 'MlpPolicy', 'policy_kwargs': {{...}}}} to describe it."
    )
