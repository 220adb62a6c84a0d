"""Runtime: any TF1 graph, built once and run on one Session."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
import tensorflow as tf

from graphrt._devices import check_placement
from graphrt._files import local_path
from graphrt._tf.locked_graph import LockedGraph
from graphrt._tf.session import PrivateSession, device_name
from graphrt.errors import ClosedError, InputError, ModelError
from graphrt.runtime.building import call_build, seeded_initializers
from graphrt.runtime.entry_point import EntryPoint
from graphrt.runtime.followers import Followed
from graphrt.runtime.variables import Variables
from graphrt.runtime.weights import Weights, match_weights
from graphrt.spec import Spec

_SOLE_ENTRY_POINT = "call"


class Runtime:
    """Builds a private graph once, finalizes it, and runs its entry points on one long-lived Session.

    `inputs` maps names to a Spec, a tf.TensorSpec or a shape (float32), batch axis included. `build` gets one
    placeholder per name, as keyword arguments. It returns a dict of entry points, each a tensor, an op, or a
    list or dict of them; or one such thing that isn't a dict, to be run by calling the Runtime.
    `weights` must give a value to every variable; without it they are initialised. `threads` is the most that one op
    may use; by default every core.
    """

    def __init__(
        self,
        inputs: Mapping[str, Any],
        build: Callable[..., Any],
        *,
        weights: Weights | None = None,
        seed: int | None = None,
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        check_placement(device, threads)
        self._specs = _specs(inputs)
        self._turn = threading.RLock()
        self._graph = LockedGraph()
        self._graph.seed = seed
        self._session = PrivateSession(self._graph, device, threads)
        self._followed = Followed(self._graph, {}, {}, self._read_weights)
        try:
            # Our Session is the default one here, so that a restore or Keras's set_weights inside `build` holds.
            with self._graph.as_default(), self._session.as_default(), self._graph.device(device_name(device)):
                self._entry_points = self._build(build)
                with self._running("initialise the variables"):
                    self._variables = Variables(self._session)
            self._graph.finalize()
            if weights is not None:
                self._load(weights, self._variables.names, complete=True)
            with self._running("prepare the graph"):
                for entry_point in self._entry_points.values():
                    entry_point.connect(self._session)
        except BaseException:
            self.close()
            raise

    def _build(self, build: Callable[..., Any]) -> dict[str, EntryPoint]:
        placeholders = {
            name: tf.compat.v1.placeholder(spec.dtype, spec.shape, re.sub(r"[^A-Za-z0-9]", "_", name).lstrip("_"))
            for name, spec in self._specs.items()
        }
        with seeded_initializers(self._graph.seed):
            built = call_build(build, **placeholders)
        named = built if isinstance(built, Mapping) else {_SOLE_ENTRY_POINT: built}
        entry_points = {
            name: EntryPoint(name, fetches, placeholders, self._specs, self._graph) for name, fetches in named.items()
        }
        self._followed.inputs |= {name: placeholder.name for name, placeholder in placeholders.items()}
        for entry in entry_points.values():
            self._followed.outputs |= entry.tensors
        _reject_lost_keras_weights(self._graph, set().union(*(entry.ops for entry in entry_points.values())))
        return entry_points

    @property
    def graph(self) -> tf.Graph:
        return self._graph

    def run(self, entry_point: str, /, *inputs: Any, **named_inputs: Any) -> Any:
        """Run one entry point on the inputs that it needs. Results are new arrays; an op gives None."""
        entry = self._entry_points.get(entry_point) if isinstance(entry_point, str) else None
        if entry is None:
            raise InputError(f"There is no entry point {entry_point!r}. Use one of: {', '.join(self._entry_points)}.")
        if not named_inputs.keys() <= self._specs.keys():
            unknown = min(named_inputs.keys() - self._specs.keys())
            raise InputError(f"There is no input {unknown!r}. Use one of: {', '.join(self._specs)}.")
        arguments = entry.arguments(inputs, named_inputs)
        with self._running(f"run {entry_point!r}", entry.takes_turns):
            results = entry.run(arguments)
        if entry.changes_weights:
            self._followed.announce_change()
        return results

    def __call__(self, *inputs: Any, **named_inputs: Any) -> Any:
        """Run the only entry point."""
        if len(self._entry_points) != 1:
            raise InputError(f"Name the entry point with run(name, ...). They are: {', '.join(self._entry_points)}.")
        return self.run(next(iter(self._entry_points)), *inputs, **named_inputs)

    def _call_raw(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """The only entry point, without checks or copies: a result may be the memory of an input or a constant."""
        with self._running("run the graph", False):
            return self._entry_points[_SOLE_ENTRY_POINT].call(inputs)

    def get_weights(self) -> dict[str, np.ndarray]:
        """Copies of all global variables, by name, in order of creation."""
        return self._read_weights(self._variables.names)

    def _read_weights(self, names: Iterable[str]) -> dict[str, np.ndarray]:
        with self._running("read the weights"):
            return self._variables.read(names)

    def set_weights(self, weights: Mapping[str, Any] | list[Any]) -> None:
        """From a dict with some or all names, or a list for all or all trainable variables. All or nothing."""
        self._load(weights, self._variables.names)

    def save(self, prefix: str | os.PathLike[str]) -> None:
        """Write a standard checkpoint with its .meta file."""
        path = local_path(prefix)
        if not self._variables.names:
            raise ModelError("This Runtime has no variables, so there is nothing to save.")
        if path.is_dir():
            raise InputError(f"Expected a file prefix such as {path / 'model.ckpt'}, found the folder {path}.")
        with self._running("save the weights"):
            self._variables.save(path)

    def restore(self, checkpoint: str | os.PathLike[str], scope: str = "") -> None:
        """Load every variable, or every one under `scope`, from a checkpoint. All or nothing."""
        start = scope.rstrip("/") + "/" if scope else ""
        names = [name for name in self._variables.names if f"{name}/".startswith(start)]
        if not names:
            raise InputError(f"No variable is in the scope {scope!r}. They are: {', '.join(self._variables.names)}.")
        self._load(checkpoint, names)

    def _load(self, weights: Weights, names: list[str], complete: bool = False) -> None:
        values = match_weights(self._graph, weights, names)
        missing = [name for name in names if name not in values]
        if complete and missing:
            raise ModelError(
                f"`weights` has no value for {', '.join(missing[:5])}. Give them all, or leave `weights` out "
                "and call set_weights() with those that you have."
            )
        with self._running("set the weights"):
            self._variables.write(values)
        self._followed.announce_change()

    @contextlib.contextmanager
    def _running(self, action: str, take_turn: bool = True) -> Iterator[None]:
        if self._session.ended:
            raise ClosedError(f"Cannot {action} {self._session.ended}")
        try:
            with self._turn if take_turn else contextlib.nullcontext():
                yield
        except (tf.errors.OpError, RuntimeError) as error:
            raise self._session.explain(error, action) from error

    def close(self) -> None:
        if not self._session.ended:
            self._followed.hand_over()
        self._session.close()

    def __enter__(self) -> Runtime:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise InputError("A Runtime cannot be pickled or copied. Build another and pass it get_weights().")


def _specs(inputs: Mapping[str, Any]) -> dict[str, Spec]:
    if not isinstance(inputs, Mapping) or not all(isinstance(name, str) and name.isidentifier() for name in inputs):
        raise InputError(f"Expected inputs by argument name, such as {{'obs': (None, 4)}}, found {inputs!r}.")
    return {
        name: Spec(spec.shape, spec.dtype) if hasattr(spec, "dtype") else Spec(spec) for name, spec in inputs.items()
    }


def _reject_lost_keras_weights(graph: tf.Graph, used: set[tf.Operation]) -> None:
    """In a v1 graph, Keras 3's load and set_weights only build assignments that nobody runs."""
    initializers = {variable.initializer for variable in graph.get_collection(tf.compat.v1.GraphKeys.GLOBAL_VARIABLES)}
    for op in graph.get_operations():
        if op.type == "AssignVariableOp" and op not in used and op not in initializers:
            by_keras_3 = any(f"{os.sep}keras{os.sep}src{os.sep}" in frame.filename for frame in op.traceback or ())
            if by_keras_3 and tf.get_static_value(op.inputs[1]) is not None:
                raise ModelError(
                    "The build function loads weights into a Keras 3 layer, which has no effect in a v1 graph. "
                    "Pass them as Runtime(..., weights=), or give the model to graphrt.load_encoder()."
                )
