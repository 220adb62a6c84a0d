"""`tf.compat.forward_compatible` as of 1.15's release: its functions built no op that was announced for a later day."""

from __future__ import annotations

import contextlib
import datetime
from collections.abc import Iterator

from graphrt._patching.patches import patch

_horizons = [datetime.date(2019, 8, 21)]


def install() -> None:
    for module in ("tensorflow.python.compat.compat", "tensorflow.compat"):
        patch(module, "forward_compatible", forward_compatible, old_only=True)
        patch(module, "forward_compatibility_horizon", forward_compatibility_horizon, old_only=True)


def forward_compatible(year: int, month: int, day: int) -> bool:
    """Old code asks this to learn which ops 1.15's functions build."""
    return datetime.date(year, month, day) < _horizons[-1]


@contextlib.contextmanager
def forward_compatibility_horizon(year: int, month: int, day: int) -> Iterator[None]:
    """Within the block, 1.15's functions build the ops of that day."""
    _horizons.append(datetime.date(year, month, day))
    try:
        yield
    finally:
        _horizons.pop()
