"""Turns shapes into pixels by OpenGL's rules: a pixel belongs to a shape if its centre does. Row 0 is the lowest."""

from __future__ import annotations

import numpy as np
import PIL.Image

_SUBPIXELS = 256  # Graphics cards round a corner to this grid.


def _paint(frame: np.ndarray, rows: np.ndarray, columns: np.ndarray, colors: np.ndarray) -> None:
    """`colors` is RGBA from 0 to 255, one for each pixel. Where a pixel comes twice, the later wins."""
    if (colors[:, 3] < 255).any():
        alpha = colors[:, 3:] / 255
        colors = np.rint(colors[:, :3] * alpha + frame[rows, columns] * (1 - alpha))
    frame[rows, columns] = colors[:, :3]


def _spans(first: np.ndarray, after_last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every integer of every range, and the index of the range that it is from."""
    lengths = np.maximum(after_last - first, 0)
    owners = np.repeat(np.arange(len(first)), lengths)
    return np.arange(len(owners)) + (first - np.cumsum(lengths) + lengths)[owners], owners


def _first_pixel(edge: np.ndarray, limit: int) -> np.ndarray:
    return np.clip(np.ceil(edge - 0.5), 0, limit).astype(int)


def triangles(frame: np.ndarray, corners: np.ndarray, colors: np.ndarray) -> None:
    """`corners` has the shape (triangles, 3, 2)."""
    height, width = frame.shape[:2]
    seen = (corners[..., 0].max(1) > 0) & (corners[..., 0].min(1) < width) & np.isfinite(corners).all((1, 2))
    corners, colors = np.rint(corners[seen] * _SUBPIXELS) / _SUBPIXELS, colors[seen]
    rows, owners = _spans(_first_pixel(corners[..., 1].min(1), height), _first_pixel(corners[..., 1].max(1), height))
    start, end, y = corners[owners], np.roll(corners, 1, axis=1)[owners], rows[:, None] + 0.5
    crosses = (start[..., 1] <= y) != (end[..., 1] <= y)
    rise = np.where(crosses, end[..., 1] - start[..., 1], 1)
    x = start[..., 0] + (y - start[..., 1]) * (end[..., 0] - start[..., 0]) / rise
    left, right = np.where(crosses, x, np.inf).min(1), np.where(crosses, x, -np.inf).max(1)
    columns, spans = _spans(_first_pixel(left, width), _first_pixel(right, width))
    _paint(frame, rows[spans], columns, colors[owners[spans]])


def lines(frame: np.ndarray, ends: np.ndarray, colors: np.ndarray, width: float, stipple: int) -> None:
    """`ends` has the shape (lines, 2, 2). Each bit of `stipple` says whether one pixel in sixteen is drawn."""
    size, thickness = frame.shape[1::-1], max(round(width), 1)
    for (start, end), color in zip(ends, colors, strict=True):
        along = int(abs(end[1] - start[1]) > abs(end[0] - start[0]))
        if start[along] == end[along] or not np.isfinite([start, end]).all():
            continue
        steps = np.arange(*_first_pixel(np.sort([start[along], end[along]]), size[along]))
        steps = steps[stipple >> np.abs(steps + 0.5 - start[along]).astype(int) % 16 & 1 == 1]
        middle = start[1 - along] + (steps + 0.5 - start[along]) * (end - start)[1 - along] / (end - start)[along]
        across = (np.ceil(middle - thickness / 2 - 0.5).astype(int)[:, None] + np.arange(thickness)).ravel()
        inside = (across >= 0) & (across < size[1 - along])
        pixels = np.repeat(steps, thickness)[inside], across[inside]
        _paint(frame, pixels[1 - along], pixels[along], np.tile(color, (inside.sum(), 1)))


def picture(source: PIL.Image.Image, to_pixels: np.ndarray, color: np.ndarray, smooth: bool, frame: np.ndarray) -> None:
    """`to_pixels` takes a point of `source` to the frame. As a texture is, the picture is multiplied by `color`."""
    if not np.linalg.det(to_pixels):
        return
    layer = np.asarray(source.convert("RGBA").transform(
        frame.shape[1::-1], PIL.Image.Transform.AFFINE, np.linalg.inv(to_pixels)[:2].ravel().tolist(),
        PIL.Image.Resampling.BILINEAR if smooth else PIL.Image.Resampling.NEAREST,
    ))
    rows, columns = np.nonzero(layer[..., 3])
    _paint(frame, rows, columns, np.rint(layer[rows, columns] * (color / 255)))
