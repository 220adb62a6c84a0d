"""pyglet's windows, pictures, labels and vertex lists."""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from graphrt.legacy.gym.drawing import gl, screen

_PIXELS_A_POINT = 96 / 72


class Window:
    def __init__(self, width: int = 640, height: int = 480, caption: str = "gym", vsync: bool = True, **_: object):
        self.width, self.height, self.caption = int(width), int(height), caption
        self.context = gl.Context(self.width, self.height)
        # pyglet waited for the screen's refresh, and nothing else set the pace.
        self._screen = screen.Screen(screen.REFRESH_RATE if vsync else 0)
        self.switch_to()

    def switch_to(self) -> None:
        gl.current = self.context

    def clear(self) -> None:
        self.switch_to()
        self.context.clear()

    def flip(self) -> None:
        # A frame that was drawn for an array opens no window.
        if not self.context.was_read and screen.can_show():
            self._screen.show(self.context.pixels()[::-1], self.caption)

    def dispatch_events(self) -> None:
        for name, *arguments in self._screen.events():
            if hasattr(self, name):
                getattr(self, name)(*arguments)

    def event(self, handler: Callable[..., object]) -> Callable[..., object]:
        setattr(self, handler.__name__, handler)
        return handler

    def set_caption(self, caption: str) -> None:
        self.caption = caption

    def close(self) -> None:
        self._screen.close()


class Display:
    """Later releases of gym go from a display to a screen, a config and a context, only to hand them to Window."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name

    def get_screens(self) -> list[SimpleNamespace]:
        return [SimpleNamespace(get_best_config=lambda: SimpleNamespace(create_context=lambda shared: None))]


class Picture:
    anchor_x = anchor_y = 0

    def __init__(self, source: PIL.Image.Image, smooth: bool) -> None:
        self._source, self._smooth = source, smooth
        self.width, self.height = source.size

    def get_texture(self) -> Picture:
        return self

    def blit(self, x: float, y: float, z: float = 0, width: float | None = None, height: float | None = None) -> None:
        box = (x - self.anchor_x, y - self.anchor_y, width or self.width, height or self.height)
        gl.current.paste(self._source, box, gl.current.color, self._smooth)


def load(filename: str) -> Picture:
    with PIL.Image.open(filename) as source:
        return Picture(source.convert("RGBA"), smooth=True)


def ImageData(width: int, height: int, format: str, data: bytes, pitch: int | None = None) -> Picture:
    source = PIL.Image.frombytes(format, (width, height), data)
    is_upright = pitch is not None and pitch < 0
    return Picture(source if is_upright else source.transpose(PIL.Image.Transpose.FLIP_TOP_BOTTOM), smooth=False)


class ColorBuffer:
    """Also stands for the manager that gives it, and for the image data that it gives."""

    def __init__(self) -> None:
        self.width, self.height = gl.current.viewport[2:]

    def get_color_buffer(self) -> ColorBuffer:
        return self

    def get_image_data(self) -> ColorBuffer:
        gl.current.was_read = True
        self.data = PIL.Image.fromarray(gl.current.pixels()).convert("RGBA").tobytes()
        return self

    def get_data(self, format: str = "RGBA", pitch: int | None = None) -> bytes:
        return PIL.Image.frombytes("RGBA", (self.width, self.height), self.data).convert(format).tobytes()


class Label:
    def __init__(
        self, text: str = "", font_name: str | None = None, font_size: float = 12, x: float = 0, y: float = 0,
        anchor_x: str = "left", anchor_y: str = "baseline", color: Sequence[int] = (255, 255, 255, 255), **_: object,
    ) -> None:
        self.text, self.font_size, self.x, self.y, self.color = text, font_size, x, y, color
        self.anchor_x, self.anchor_y = anchor_x, anchor_y

    def draw(self) -> None:
        across = {"left": "l", "center": "m", "right": "r"}[self.anchor_x]
        up = {"top": "a", "center": "m", "baseline": "s", "bottom": "d"}[self.anchor_y]
        picture, left, bottom = _lettering(self.text, round(self.font_size * _PIXELS_A_POINT), across + up)
        if picture.width and picture.height:
            box = (int(self.x) + left, int(self.y) - bottom, *picture.size)
            gl.current.paste(picture, box, tuple(part / 255 for part in self.color), smooth=True)


@functools.lru_cache(maxsize=256)
def _lettering(text: str, size: int, anchor: str) -> tuple[PIL.Image.Image, int, int]:
    font = _font(size)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    picture = PIL.Image.new("RGBA", (right - left, bottom - top), (255, 255, 255, 0))
    PIL.ImageDraw.Draw(picture).text((-left, -top), text, "white", font, anchor)
    return picture, left, bottom


@functools.cache
def _font(size: int) -> PIL.ImageFont.FreeTypeFont:
    """The font that pyglet got on most Linux systems, which matplotlib brings along."""
    matplotlib = importlib.util.find_spec("matplotlib")
    assert matplotlib is not None and matplotlib.origin is not None
    return PIL.ImageFont.truetype(Path(matplotlib.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


class VertexList:
    def __init__(self, count: int, *data: tuple[str, Sequence[float]]) -> None:
        self._vertices = np.array([(0, 0, *gl.current.color)] * count, float).reshape(count, 6)
        for format, values in data:
            table = np.reshape(values, (count, int(format[1])))
            if format[0] == "v":
                self._vertices[:, :2] = table[:, :2]
            else:
                self._vertices[:, 2:2 + table.shape[1]] = table / 255 if format[2] == "B" else table

    def draw(self, primitive: int) -> None:
        gl.current.draw(primitive, self._vertices)

    def delete(self) -> None:
        """Python frees it."""
