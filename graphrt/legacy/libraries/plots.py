"""What matplotlib 2 and 3.0 offered and today's does not."""

from __future__ import annotations

import importlib
import numbers
from typing import Any

import matplotlib.style
import numpy as np
from mpl_toolkits import mplot3d

from graphrt._patching.missing import unsupported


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


def _whole_numbers(args: tuple[Any, ...]) -> list[Any]:
    """subplot("211") and subplot(n / 2, 2, 1)."""
    return [int(each) if isinstance(each, str | float) else each for each in args]


def subplot(*args: Any, **kwargs: Any) -> Any:
    return _pyplot().subplot(*_whole_numbers(args), **kwargs)


def add_subplot(self: Any, *args: Any, **kwargs: Any) -> Any:
    return self.add_subplot(*_whole_numbers(args), **kwargs)


def colorbar(mappable: Any = None, cax: Any = None, ax: Any = None, **kwargs: Any) -> Any:
    """A bare ScalarMappable takes its room from the current axes."""
    if mappable is not None and cax is None and ax is None and getattr(mappable, "axes", None) is None:
        ax = _pyplot().gca()
    return _pyplot().colorbar(mappable, cax, ax, **kwargs)


def hold(b: bool = True) -> None:
    if not b:
        raise unsupported("matplotlib.pyplot.hold(False)", "Call plt.cla() before each plot.")


def _switches(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {key: value == "on" if isinstance(value, str) and value in ("on", "off") else value
            for key, value in kwargs.items()}


def tick_params(axis: str = "both", **kwargs: Any) -> None:
    _pyplot().tick_params(axis, **_switches(kwargs))


def axes_tick_params(self: Any, axis: str = "both", **kwargs: Any) -> None:
    self.tick_params(axis, **_switches(kwargs))


def _one_each(ticks: Any, labels: Any) -> Any:
    """Spare labels were ignored, and spare ticks stayed blank."""
    return labels if ticks is None or labels is None else [*labels, *[""] * len(ticks)][:len(ticks)]


def xticks(ticks: Any = None, labels: Any = None, **kwargs: Any) -> Any:
    return _pyplot().xticks(ticks, _one_each(ticks, labels), **kwargs)


def yticks(ticks: Any = None, labels: Any = None, **kwargs: Any) -> Any:
    return _pyplot().yticks(ticks, _one_each(ticks, labels), **kwargs)


def set_color_cycle(self: Any, clist: Any) -> None:
    self.set_prop_cycle(None if clist is None else _pyplot().cycler(color=clist))


def register_cmap(name: str | None = None, cmap: Any = None) -> None:
    matplotlib.colormaps.register(cmap, name=name, force=True)


def is_numlike(obj: object) -> bool:
    return isinstance(obj, numbers.Number)


def is_string_like(obj: object) -> bool:
    return isinstance(obj, str)


class _Artists(list[Any]):
    """Taking an artist out of the list takes it off the axes."""

    def remove(self, artist: Any) -> None:
        self.pop(self.index(artist))

    def pop(self, index: Any = -1) -> Any:
        artist = super().pop(index)
        artist.remove()
        return artist

    def __delitem__(self, index: Any) -> None:
        for artist in self[index] if isinstance(index, slice) else [self[index]]:
            self.remove(artist)

    def clear(self) -> None:
        del self[:]


lines = property(lambda axes: _Artists(axes.lines))
collections = property(lambda axes: _Artists(axes.collections))
patches = property(lambda axes: _Artists(axes.patches))
texts = property(lambda axes: _Artists(axes.texts))
legendHandles = property(lambda legend: legend.legend_handles)
label = property(lambda tick: tick.label1)
w_xaxis = property(lambda axes: axes.xaxis)
w_yaxis = property(lambda axes: axes.yaxis)
w_zaxis = property(lambda axes: axes.zaxis)


def normpdf(x: Any, mu: Any, sigma: Any) -> Any:
    return np.exp(-0.5 * ((x - mu) / sigma) ** 2) / (np.sqrt(2 * np.pi) * sigma)
