"""Reading, writing and saving a graph's variables with ops that exist before the graph is finalized."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tensorflow as tf

from graphrt._tf.old_graph_defs import meta_graph_for_tf115
from graphrt.runtime import checkpoint_writing
from graphrt.runtime.weights import graph_variables

v1 = tf.compat.v1


class Variables:
    def __init__(self, session: tf.compat.v1.Session) -> None:
        """Call this with the Session's graph as the default graph."""
        self._session = session
        variables = graph_variables(session.graph)
        self.names = list(variables)
        with v1.name_scope("graphrt_weights"):
            self._reads = {name: tf.identity(variable) for name, variable in variables.items()}
            self._new = {name: v1.placeholder(read.dtype, read.shape) for name, read in self._reads.items()}
            self._writes = {name: v1.assign(variable, self._new[name]).op for name, variable in variables.items()}
            self._initialize([*variables.values(), *v1.local_variables()])
            self._saver = v1.train.Saver(list(variables.values())) if variables else None

    def _initialize(self, variables: list[tf.Variable]) -> None:
        """Only those without a value: the build function may have loaded trained ones."""
        if variables:
            ready = self._session.run([v1.is_variable_initialized(variable) for variable in variables])
            self._session.run([variable.initializer for variable, ok in zip(variables, ready, strict=True) if not ok])
        if v1.get_collection(v1.GraphKeys.TABLE_INITIALIZERS):
            self._session.run(v1.tables_initializer())

    def read(self, names: Iterable[str]) -> dict[str, np.ndarray]:
        """Those of the names that are variables."""
        reads = {name: self._reads[name] for name in names if name in self._reads}
        return {name: np.array(value) for name, value in self._session.run(reads).items()}

    def write(self, values: dict[str, np.ndarray]) -> None:
        # A resource variable adopts the buffer that it is fed, which must not be the caller's.
        feeds = {self._new[name]: value.copy() for name, value in values.items()}
        self._session.run([self._writes[name] for name in values], feeds)

    def save(self, prefix: Path) -> None:
        saver = self._saver
        assert saver is not None

        def save_files(staged: str) -> None:
            self._session.run(saver.saver_def.save_tensor_name, {saver.saver_def.filename_tensor_name: staged})
            meta_graph = saver.export_meta_graph()
            for node in meta_graph.graph_def.node:
                node.device = ""  # Or a machine without that GPU could not restore it.
            meta_graph_for_tf115(meta_graph)
            Path(f"{staged}.meta").write_bytes(meta_graph.SerializeToString())

        with self._session.graph.as_default():
            checkpoint_writing.write(prefix, save_files)
