"""Tells rounding from a difference by trying it: how far does a step move when its inputs move in their last digits?

Adam, for one, turns the noise in a gradient that should be zero into a full-sized update.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from graphrt.verify.recorder import graphs
from graphrt.verify.recorder.recording import as_array
from graphrt.verify.recorder.steps import Step

if TYPE_CHECKING:
    from tensorflow import Operation, Tensor

    Outcome = dict[Tensor | Operation, np.ndarray]  # Results by tensor, and updated variables by op.

_NUDGE = 2e-6
_TRIALS = 2


def _nudged(value: np.ndarray, trial: int, direction: int) -> np.ndarray:
    """Equal values move equally, so ties stay ties. Round ones, such as masks and counts, hold no rounding."""
    if value.dtype.kind != "f":
        return value
    with np.errstate(all="ignore"):
        bits = value.astype(np.float32).view(np.uint32).astype(np.uint64)
        noise = (bits * np.uint64(2654435761 + 40503 * 2 * trial) >> np.uint64(11)) % np.uint64(2001) / 1000 - 1
        step = max(_NUDGE, 2 * float(np.finfo(value.dtype).eps))
        moved = (value * (1 + direction * step * noise)).astype(value.dtype)
        return np.where(bits % np.uint64(1 << 16) == 0, value, moved)


def trials(step: Step, feeds: dict[Tensor, np.ndarray], before: dict[Operation, np.ndarray]) -> Iterator[Outcome]:
    """The step's outcome as it is, then with nudged inputs. Each is from a new Session, so all draw the same noise."""
    from tensorflow.python.client import session
    from tensorflow.python.framework import errors

    if step.plan.may_wait or any(op.type.startswith(("Save", "WriteFile", "MergeV2")) for op in step.plan.ops):
        return
    fetches = [tensor for tensor in step.fetches if tensor not in feeds]  # The runtime refuses to fetch a feed.
    for trial, direction in [(0, 0)] + [(trial, sign) for trial in range(_TRIALS) for sign in (1, -1)]:
        side = session.Session(graph=step.session.graph, config=step.session._config)  # For its soft placement.
        try:
            for tables in side.graph.get_collection("table_initializer"):
                session.BaseSession.run(side, tables)
            start = {op: _nudged(value, trial, direction) for op, value in before.items()}
            graphs.write(side, start)
            fed = {tensor: _nudged(value, trial, direction) for tensor, value in feeds.items()}
            values = graphs.run_plainly(side, fetches, step.targets, fed)
            after = graphs.read(side, step.plan.variables) if step.plan.writes else {}
        except errors.OpError:  # It needs state that only the program's own Session has.
            return
        finally:
            side.close()
        for op in after.keys() & before.keys():
            if after[op].dtype.kind == "f" and after[op].shape == before[op].shape:
                after[op] = np.asarray(before[op] + (after[op] - start[op]))
        yield {**dict(zip(fetches, map(as_array, values), strict=True)), **after}
