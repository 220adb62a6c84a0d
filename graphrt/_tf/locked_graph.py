"""A Graph that, once finalized, names the line that tried to add an op."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from graphrt._frames import user_line
from graphrt.errors import GraphGrowthError


class LockedGraph(tf.Graph):
    def _check_not_finalized(self) -> None:
        if self.finalized:
            line = user_line()
            raise GraphGrowthError(
                f"{line} adds an op to a finalized graph:\n    {line.text}\n"
                "Ops added at run time pile up and slow every later step. Build this op once, in the build "
                "function, and return it as an entry point; or compute it with NumPy on the returned array."
            )

    def __repr__(self) -> str:
        # With eager execution on, an op outside as_default() gets TensorFlow's "out of scope" error, which quotes this.
        return "<graphrt's private graph: make ops in the build function, and use NumPy on the results>"

    def _mutation_lock(self) -> Any:
        # import_graph_def takes this lock first, and checks for finalization only after it has added its nodes.
        self._check_not_finalized()
        return super()._mutation_lock()
