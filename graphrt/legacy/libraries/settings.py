"""Matplotlib's rcParams, with the keys and values of version 2 and 3.0."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from graphrt._patching.patches import patch

# Each steered something that matplotlib now always does, or no longer has.
_GONE = frozenset({
    "animation.avconv_args", "animation.avconv_path", "animation.html_args", "axes.hold", "backend.qt4", "backend.qt5",
    "datapath", "examples.directory", "keymap.all_axes", "mathtext.fallback_to_cm", "nbagg.transparent", "pgf.debug",
    "plugins.directory", "savefig.frameon", "savefig.jpeg_quality", "text.dvipnghack", "text.latex.preview",
    "text.latex.unicode", "verbose.fileo", "verbose.level",
})


def restore(matplotlib: Any) -> None:
    # For every caller, since update(), rc() and style.use() pass the user's settings on.
    patch(matplotlib.RcParams, "__setitem__", wrap=_taking_old_settings)


def _taking_old_settings(set_item: Callable[..., None]) -> Callable[..., None]:
    """Settings that today's matplotlib would refuse are translated."""

    def __setitem__(self: object, key: str, value: Any) -> None:
        if key in ("pgf.preamble", "text.latex.preamble") and isinstance(value, list | tuple):
            value = "\n".join(value)
        elif key == "axes.color_cycle":
            from cycler import cycler

            key, value = "axes.prop_cycle", cycler(color=value)
        if key not in _GONE:
            set_item(self, "font.size" if key == "text.fontsize" else key, value)

    return __setitem__
