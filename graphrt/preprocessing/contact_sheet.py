"""Draws images before and after augmentation."""

from __future__ import annotations

import io
import os
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from graphrt._files import write_atomically

MOST_ROWS = 32


def draw(columns: list[list[np.ndarray]], path: str | os.PathLike[str]) -> None:
    """Each column is [images] or [images, masks]; the first holds the originals."""
    count = len(columns[0][0])
    figure = Figure(figsize=(1.6 * len(columns), 1.6 * count + 0.3), layout="constrained")
    grid = figure.subplots(count, len(columns), squeeze=False)
    for row in range(count):
        # One scale for the row, or a change of brightness would be scaled away.
        low, high = (
            float(extreme([extreme(column[0][row]) for column in columns])) for extreme in (np.nanmin, np.nanmax)
        )
        for axes, (images, *masks) in zip(grid[row], columns, strict=True):
            volume = images.ndim == 5
            _show(axes, (_middle(images[row], volume).astype(float) - low) / (high - low or 1))
            for mask in masks:
                outline = np.atleast_3d(_middle(mask[row], volume)).any(axis=-1)
                if outline.any() and not outline.all():
                    axes.contour(outline, levels=[0.5], colors="#e69f00", linewidths=1)
    for index, axes in enumerate(grid[0]):
        axes.set_title("after" if index else "before", fontsize=9)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    write_atomically(path, image.getvalue())


def _middle(image: np.ndarray, volume: bool) -> np.ndarray:
    return image[len(image) // 2] if volume else image


def _show(axes: Any, image: np.ndarray) -> None:
    axes.imshow(image if image.shape[-1] == 3 else image[..., 0], cmap="gray", vmin=0, vmax=1, interpolation="nearest")
    axes.set_axis_off()
