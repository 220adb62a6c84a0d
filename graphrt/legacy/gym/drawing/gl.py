"""pyglet.gl: OpenGL's immediate mode in two dimensions. Calls are noted, and become pixels only if someone looks."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable

import numpy as np
import PIL.Image

from graphrt._patching.missing import unsupported
from graphrt.legacy.gym.drawing import raster

(GL_POINTS, GL_LINES, GL_LINE_LOOP, GL_LINE_STRIP, GL_TRIANGLES, GL_TRIANGLE_STRIP, GL_TRIANGLE_FAN, GL_QUADS,
 GL_QUAD_STRIP, GL_POLYGON) = range(10)
GL_BLEND, GL_LINE_SMOOTH, GL_LINE_STIPPLE, GL_LINE_SMOOTH_HINT, GL_NICEST = 0xBE2, 0xB20, 0xB24, 0xC52, 0x1102
GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_COLOR_BUFFER_BIT = 0x302, 0x303, 0x4000
GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_TEXTURE_MIN_FILTER, GL_NEAREST = 0xDE1, 0x2800, 0x2801, 0x2600
WAY_FORWARD = "graphrt has the part of pyglet that gym draws with. With a display: graphrt install 'pyglet<2'"


class Context:
    """The state of one window."""

    def __init__(self, width: int, height: int) -> None:
        self.size = width, height
        self.viewport = (0, 0, width, height)
        self.matrices = [np.eye(3)]
        self.color: tuple[float, ...] = (1, 1, 1, 1)
        self.clear_color: tuple[float, ...] = (0, 0, 0, 0)
        self.line_width, self.point_size, self.stipple = 1.0, 1.0, 0xFFFF
        self.enabled: set[int] = set()
        self.primitive = GL_POINTS
        self.vertices: list[tuple[float, ...]] = []
        self.clear()

    def clear(self) -> None:
        self._background, self.was_read = self.clear_color, False
        self._strokes: list[Callable[[np.ndarray], None]] = []

    def to_pixels(self) -> np.ndarray:
        x, y, width, height = self.viewport
        return np.array([[width / self.size[0], 0, x], [0, height / self.size[1], y], [0, 0, 1]]) @ self.matrices[-1]

    def draw(self, primitive: int, vertices: list[tuple[float, ...]] | np.ndarray) -> None:
        """Each vertex is (x, y, red, green, blue, alpha)."""
        width = self.point_size if primitive == GL_POINTS else self.line_width
        stipple = self.stipple if GL_LINE_STIPPLE in self.enabled else 0xFFFF
        self._strokes.append(functools.partial(_draw, primitive, vertices, self.to_pixels(), width, stipple))

    def paste(self, picture: PIL.Image.Image, box: tuple[float, ...], color: tuple[float, ...], smooth: bool) -> None:
        x, y, width, height = box
        upright = np.array([[width / picture.width, 0, x], [0, -height / picture.height, y + height], [0, 0, 1]])
        to_pixels = self.to_pixels() @ upright
        self._strokes.append(functools.partial(raster.picture, picture, to_pixels, _bytes(color), smooth))

    def pixels(self) -> np.ndarray:
        """The viewport, lowest row first."""
        x, y, width, height = self.viewport
        frame = np.empty((y + height, x + width, 3), np.uint8)
        frame[:] = _bytes(self._background)[:3]
        for stroke in self._strokes:
            stroke(frame)
        return frame[y:, x:]


current = Context(1, 1)


def _bytes(color: object) -> np.ndarray:
    return np.rint(255 * np.clip(np.asarray(color, np.float32), 0, 1)).astype(np.uint8)


def _corners(primitive: int, count: int) -> np.ndarray:
    """The indices of the vertices of each line or triangle."""
    index = np.arange(count)[:, None]
    if primitive in (GL_LINES, GL_TRIANGLES):
        size = 2 if primitive == GL_LINES else 3
        return index[:count - count % size].reshape(-1, size)
    if primitive in (GL_LINE_STRIP, GL_LINE_LOOP):
        return (index[:count - (primitive == GL_LINE_STRIP)] + [0, 1]) % count
    if primitive == GL_QUADS:
        return (index[:count - count % 4:4] + [0, 1, 3, 1, 2, 3]).reshape(-1, 3)
    return index[:-2] * [primitive in (GL_TRIANGLE_STRIP, GL_QUAD_STRIP), 1, 1] + [0, 1, 2]


def _draw(
    primitive: int, vertices: list[tuple[float, ...]] | np.ndarray, to_pixels: np.ndarray, width: float,
    stipple: int, frame: np.ndarray,
) -> None:
    if not len(vertices):
        return
    table = np.array(vertices, float)
    points, colors = table[:, :2] @ to_pixels[:2, :2].T + to_pixels[:2, 2], _bytes(table[:, 2:])
    if primitive == GL_POINTS:
        raster.lines(frame, points[:, None] + np.array([[-0.5, 0], [0.5, 0]]) * width, colors, width, 0xFFFF)
    elif (corners := _corners(primitive, len(points))).shape[1] == 2:
        raster.lines(frame, points[corners], colors[corners[:, -1]], width, stipple)
    else:
        raster.triangles(frame, points[corners], colors[corners[:, -1]])


def glBegin(primitive: int) -> None:
    current.primitive, current.vertices = primitive, []


def glVertex3f(x: float, y: float, z: float = 0) -> None:
    current.vertices.append((float(x), float(y), *current.color))


def glEnd() -> None:
    current.draw(current.primitive, current.vertices)


def glColor4f(red: float, green: float, blue: float, alpha: float = 1) -> None:
    current.color = (float(red), float(green), float(blue), float(alpha))


def glClearColor(red: float, green: float, blue: float, alpha: float) -> None:
    current.clear_color = (red, green, blue, alpha)


def glClear(mask: int) -> None:
    current.clear()


def glViewport(x: int, y: int, width: int, height: int) -> None:
    current.viewport = (x, y, width, height)


def glPushMatrix() -> None:
    current.matrices.append(current.matrices[-1])


def glPopMatrix() -> None:
    current.matrices.pop()


def glLoadIdentity() -> None:
    current.matrices[-1] = np.eye(3)


def _transform(*rows: list[float]) -> None:
    current.matrices[-1] = current.matrices[-1] @ np.array([*rows, [0, 0, 1]], float)


def glTranslatef(x: float, y: float, z: float) -> None:
    _transform([1, 0, x], [0, 1, y])


def glScalef(x: float, y: float, z: float) -> None:
    _transform([x, 0, 0], [0, y, 0])


def glRotatef(degrees: float, x: float, y: float, z: float) -> None:
    if x or y:
        raise unsupported("OpenGL in three dimensions", WAY_FORWARD)
    angle = math.radians(degrees) * math.copysign(1, z)
    _transform([math.cos(angle), -math.sin(angle), 0], [math.sin(angle), math.cos(angle), 0])


def glLineWidth(width: float) -> None:
    current.line_width = float(width)


def glPointSize(size: float) -> None:
    current.point_size = float(size)


def glLineStipple(factor: int, pattern: int) -> None:
    current.stipple = pattern


def glEnable(capability: int) -> None:
    current.enabled.add(capability)


def glDisable(capability: int) -> None:
    current.enabled.discard(capability)


def _already_so(*arguments: int) -> None:
    """With the constants that there are here, these can only ask for what holds anyway, or give a hint."""


glVertex2f, glColor3f = glVertex3f, glColor4f
glBlendFunc = glFlush = glHint = glTexParameteri = _already_so
gl = sys.modules[__name__]  # pyglet.gl has a submodule of its own name, which gym's SimpleImageViewer uses.
__all__ = [name for name in list(globals()) if name.startswith(("gl", "GL_"))]


def __getattr__(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    raise unsupported(f"pyglet.gl.{name}", WAY_FORWARD)
