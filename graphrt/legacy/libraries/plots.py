"""What matplotlib 2 and 3.0 offered and today's does not."""

from __future__ import annotations

import importlib
from typing import Any

import matplotlib.style
import numpy as np
from mpl_toolkits import mplot3d


def _pyplot() -> Any:
    return importlib.import_module("matplotlib.pyplot")


def _density(normed: Any) -> dict[str, bool]:
    return {} if normed is None else {"density": bool(normed)}


def hist(*args: Any, normed: Any = None, **kwargs: Any) -> Any:
    return _pyplot().hist(*args, **_density(normed) | kwargs)


def axes_hist(self: Any, *args: Any, normed: Any = None, **kwargs: Any) -> Any:
    return self.hist(*args, **_density(normed) | kwargs)


def grid(b: Any = None, *args: Any, **kwargs: Any) -> None:
    _pyplot().grid(kwargs.pop("visible", b), *args, **kwargs)


def gca(**kwargs: Any) -> Any:
    return figure_gca(_pyplot().gcf(), **kwargs)


def figure_gca(self: Any, **kwargs: Any) -> Any:
    if not kwargs or self.axes and kwargs == {"projection": self.gca().name}:
        return self.gca()
    return self.add_subplot(**kwargs)


def set_window_title(self: Any, title: str) -> None:
    if self.manager is not None:
        self.manager.set_window_title(title)


def tostring_rgb(self: Any) -> bytes:
    return np.asarray(self.buffer_rgba())[..., :3].tobytes()


def use(style: Any) -> None:
    def renamed(name: Any) -> Any:
        new = name.replace("seaborn", "seaborn-v0_8", 1) if isinstance(name, str) else None
        return new if new in matplotlib.style.available else name

    matplotlib.style.use([renamed(name) for name in style] if isinstance(style, list) else renamed(style))


class Axes3D(mplot3d.Axes3D):
    """Adds itself to the figure. Today's does not, and the plot stays blank."""

    def __init__(self, fig: Any, *args: Any, auto_add_to_figure: bool = True, **kwargs: Any) -> None:
        super().__init__(fig, *args, **kwargs)
        if auto_add_to_figure:
            fig.add_axes(self)
