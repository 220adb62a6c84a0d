"""gym.envs.classic_control.rendering: a 2D scene with y pointing up, drawn by Pillow, so it needs no display."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw

from graphrt._patching.missing import unsupported
from graphrt.legacy.gym.envs.adapter import SCREEN_RATE
from graphrt.legacy.gym.envs.window import SimpleImageViewer, Window, can_show

__all__ = [
    "Attr", "Color", "Compound", "FilledPolygon", "Geom", "Image", "Line", "LineStyle", "LineWidth", "Point",
    "PolyLine", "RAD2DEG", "SimpleImageViewer", "Transform", "Viewer", "make_capsule", "make_circle", "make_polygon",
    "make_polyline",
]

RAD2DEG = math.degrees(1)
_SOLID = 0xFFFF


class _Pen(NamedTuple):
    canvas: PIL.Image.Image
    to_pixels: Any
    color: tuple[int, ...] = (0, 0, 0, 255)
    width: float = 1
    stipple: int = _SOLID

    @property
    def draw(self) -> PIL.ImageDraw.ImageDraw:
        return PIL.ImageDraw.Draw(self.canvas, "RGBA")

    def place(self, points: Iterable[Any]) -> list[tuple[float, float]]:
        placed = np.array([(point[0], point[1], 1) for point in points], dtype=float).reshape(-1, 3) @ self.to_pixels.T
        return [(x, y) for x, y, _ in placed.tolist()]

    def stroke(self, points: Iterable[Any]) -> None:
        draw, width = self.draw, max(round(self.width), 1)
        for start, end in itertools.pairwise(self.place(points)):
            if self.stipple == _SOLID:
                draw.line([start, end], self.color, width)
                continue
            # Each bit of the stipple says whether one pixel in sixteen is drawn.
            reach = (width - 1) / 2
            for index, (x, y) in enumerate(np.linspace(start, end, int(math.dist(start, end)) + 1)):
                if self.stipple >> index % 16 & 1:
                    draw.rectangle([x - reach, y - reach, x + reach, y + reach], self.color)


class Attr:
    def apply(self, pen: _Pen) -> _Pen:
        raise unsupported(f"OpenGL in {type(self).__name__}", "Use Transform, Color, LineWidth and LineStyle.")


class Transform(Attr):
    """Scales, then rotates, then translates."""

    def __init__(self, translation: Any = (0.0, 0.0), rotation: float = 0.0, scale: Any = (1, 1)) -> None:
        self.translation, self.rotation, self.scale = tuple(map(float, translation)), float(rotation), tuple(scale)

    def set_translation(self, newx: float, newy: float) -> None:
        self.translation = (float(newx), float(newy))

    def set_rotation(self, new: float) -> None:
        self.rotation = float(new)

    def set_scale(self, newx: float, newy: float) -> None:
        self.scale = (float(newx), float(newy))

    def apply(self, pen: _Pen) -> _Pen:
        (x, y), (wide, tall) = self.translation, map(float, self.scale)
        sine, cosine = math.sin(self.rotation), math.cos(self.rotation)
        matrix = np.array([[wide * cosine, -tall * sine, x], [wide * sine, tall * cosine, y], [0, 0, 1]])
        return pen._replace(to_pixels=pen.to_pixels @ matrix)


class Color(Attr):
    def __init__(self, vec4: Any) -> None:
        self.vec4 = vec4

    def apply(self, pen: _Pen) -> _Pen:
        return pen._replace(color=tuple(round(255 * min(max(float(part), 0), 1)) for part in self.vec4))


class LineWidth(Attr):
    def __init__(self, stroke: float) -> None:
        self.stroke = stroke

    def apply(self, pen: _Pen) -> _Pen:
        return pen._replace(width=self.stroke)


class LineStyle(Attr):
    def __init__(self, style: int) -> None:
        self.style = style

    def apply(self, pen: _Pen) -> _Pen:
        return pen._replace(stipple=self.style)


class Geom:
    def __init__(self) -> None:
        self._color = Color((0, 0, 0, 1))
        self.attrs: list[Attr] = [self._color]

    def add_attr(self, attr: Attr) -> None:
        self.attrs.append(attr)

    def set_color(self, r: float, g: float, b: float, alpha: float = 1) -> None:
        self._color.vec4 = (r, g, b, alpha)

    def _paint(self, pen: _Pen) -> None:
        raise _needs_opengl(self)


def _needs_opengl(geom: Any) -> Exception:
    return unsupported(
        f"Drawing a {type(geom).__name__} with OpenGL or pyglet",
        "Build it from FilledPolygon, PolyLine, Line and Image, or leave out the call to render().",
    )


def _paint(geom: Any, pen: _Pen) -> None:
    if not isinstance(geom, Geom):
        raise _needs_opengl(geom)
    for attr in geom.attrs[::-1]:  # The transform added first acts first, so it is the innermost.
        pen = attr.apply(pen)
    geom._paint(pen)


class Point(Geom):
    def _paint(self, pen: _Pen) -> None:
        pen.draw.point(pen.place([(0, 0)]), pen.color)


class FilledPolygon(Geom):
    def __init__(self, v: Any) -> None:
        super().__init__()
        self.v = v

    def _paint(self, pen: _Pen) -> None:
        if len(self.v) >= 3:
            pen.draw.polygon(pen.place(self.v), pen.color)


class _Stroked(Geom):
    def __init__(self) -> None:
        super().__init__()
        self.linewidth = LineWidth(1)
        self.attrs.append(self.linewidth)

    def set_linewidth(self, x: float) -> None:
        self.linewidth.stroke = x


class PolyLine(_Stroked):
    def __init__(self, v: Any, close: bool) -> None:
        super().__init__()
        self.v, self.close = v, close

    def _paint(self, pen: _Pen) -> None:
        points = list(self.v)
        pen.stroke(points + points[:1] if self.close else points)


class Line(_Stroked):
    def __init__(self, start: Any = (0.0, 0.0), end: Any = (0.0, 0.0)) -> None:
        super().__init__()
        self.start, self.end = start, end

    def _paint(self, pen: _Pen) -> None:
        pen.stroke([self.start, self.end])


class Compound(Geom):
    """Shapes that move together and share one colour."""

    def __init__(self, gs: Any) -> None:
        super().__init__()
        self.gs = gs
        for part in gs:
            part.attrs = list(filter(lambda attr: not isinstance(attr, Color), part.attrs))

    def _paint(self, pen: _Pen) -> None:
        for part in self.gs:
            _paint(part, pen)


class Image(Geom):
    """A picture file, centred on the origin."""

    def __init__(self, fname: Any, width: float, height: float) -> None:
        super().__init__()
        self.width, self.height = width, height
        with PIL.Image.open(fname) as picture:
            self.img = picture.convert("RGBA")

    def _paint(self, pen: _Pen) -> None:
        size = (self.width / self.img.width, -self.height / self.img.height)
        from_picture = Transform((-self.width / 2, self.height / 2), scale=size).apply(pen).to_pixels
        if np.linalg.det(from_picture):
            inverse = np.linalg.inv(from_picture)[:2].ravel().tolist()
            layer = self.img.transform(pen.canvas.size, PIL.Image.Transform.AFFINE, inverse)
            pen.canvas.paste(layer, mask=layer)


def make_polygon(v: Any, filled: bool = True) -> Geom:
    return FilledPolygon(v) if filled else PolyLine(v, close=True)


def make_polyline(v: Any) -> PolyLine:
    return PolyLine(v, close=False)


def make_circle(radius: float = 10, res: int = 30, filled: bool = True) -> Geom:
    angles = np.linspace(0, math.tau, res, endpoint=False)
    return make_polygon([(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles], filled)


def make_capsule(length: float, width: float) -> Geom:
    """A rod with round ends, from the origin along x."""
    half = np.linspace(-math.pi / 2, math.pi / 2, 16)
    cap = [(width / 2 * math.cos(angle), width / 2 * math.sin(angle)) for angle in half]
    return Compound([FilledPolygon([(length + x, y) for x, y in cap] + [(-x, -y) for x, y in cap])])


class Viewer:
    def __init__(self, width: int, height: int, display: Any = None) -> None:
        self.width, self.height = int(width), int(height)
        self.window = Window(SCREEN_RATE)
        self.transform = Transform()
        self.geoms: list[Any] = []
        self.onetime_geoms: list[Any] = []
        self._last_scene: list[Any] = []

    @property
    def isopen(self) -> bool:
        return self.window.is_open

    def set_bounds(self, left: float, right: float, bottom: float, top: float) -> None:
        assert left < right and bottom < top, f"The bounds {left, right, bottom, top} enclose nothing."
        across, up = self.width / (right - left), self.height / (top - bottom)
        self.transform = Transform((-across * left, -up * bottom), scale=(across, up))

    def add_geom(self, geom: Any) -> None:
        self.geoms.append(geom)

    def add_onetime(self, geom: Any) -> None:
        self.onetime_geoms.append(geom)

    def _once(self, geom: Any, attrs: dict[str, Any]) -> Any:
        if "color" in attrs:
            geom.set_color(*attrs["color"])
        if "linewidth" in attrs:
            geom.set_linewidth(attrs["linewidth"])
        self.add_onetime(geom)
        return geom

    def draw_circle(self, radius: float = 10, res: int = 30, filled: bool = True, **attrs: Any) -> Any:
        return self._once(make_circle(radius, res, filled), attrs)

    def draw_polygon(self, v: Any, filled: bool = True, **attrs: Any) -> Any:
        return self._once(make_polygon(v, filled), attrs)

    def draw_polyline(self, v: Any, **attrs: Any) -> Any:
        return self._once(make_polyline(v), attrs)

    def draw_line(self, start: Any, end: Any, **attrs: Any) -> Any:
        return self._once(Line(start, end), attrs)

    def render(self, return_rgb_array: bool = False) -> Any:
        self._last_scene, self.onetime_geoms = self.geoms + self.onetime_geoms, []
        if return_rgb_array:
            return self.get_array()
        if can_show():
            self.window.show(self.get_array())
        return self.isopen

    def get_array(self) -> Any:
        canvas = PIL.Image.new("RGB", (self.width, self.height), "white")
        pen = self.transform.apply(_Pen(canvas, np.array([[1, 0, 0], [0, -1, self.height], [0, 0, 1]])))
        for geom in self._last_scene:
            _paint(geom, pen)
        return np.array(canvas)

    def close(self) -> None:
        self.window.close()
