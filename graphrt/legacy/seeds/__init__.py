"""Gives random ops the seeds that TensorFlow 1.15 gave them.

An op without a seed of its own took the number of ops in its graph. Today's functions build other ops, so the
ledger keeps the count that 1.15 would have reached, and the rules tell it where the two part.
"""

from __future__ import annotations

import warnings


def restore() -> None:
    """Call once TensorFlow shows its 1.15 API."""
    try:
        from graphrt.legacy.seeds import gradients, layer_rules, ledger, loops, numpy_seeds, rules

        ledger.derive_seeds_from_count()
        for part in (rules, layer_rules, gradients, loops, numpy_seeds):
            part.apply()
    except (AttributeError, ImportError, KeyError) as error:
        warnings.warn(f"graphrt's seed rules do not fit this version of TensorFlow ({error!r}). Seeded runs will "
                      "repeat each other, but not TensorFlow 1.15's numbers.", stacklevel=2)
