"""imageio before 2.28, which scaled any array to bytes and timed a GIF in seconds."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from imageio import v2
from imageio.core import image_as_uint


def _kind(uri: object, format: str | None) -> str:
    name = format or (os.fspath(uri) if isinstance(uri, str | os.PathLike) else "")
    return name.lower().rpartition(".")[2].removesuffix("-pil")


def holds_bytes(uri: object, format: str | None = None) -> bool:
    return _kind(uri, format) in ("bmp", "gif", "jpeg", "jpg", "png")


def _pixels(image: Any, kind: str) -> np.ndarray:
    """Floats from 0 to 1 are scaled by 255, and others stretched between their own ends."""
    image = np.asarray(image)
    image = image[..., 0] if image.shape[2:] == (1,) else image
    is_deep = kind == "png" and image.ndim == 2 and image.dtype == np.uint16
    return image if is_deep else image_as_uint(image, bitdepth=8)


def _gif_options(fps: float = 10, duration: Any = None, loop: int = 0, **others: Any) -> dict[str, Any]:
    return {**others, "duration": np.multiply(1 / fps if duration is None else duration, 1000).tolist(), "loop": loop}


def imread(uri: Any, format: str | None = None, **options: Any) -> Any:
    if options.pop("as_gray", False):
        options.pop("pilmode", None)
        options["mode"] = "F"
    return v2.imread(uri, format, **options)


def imwrite(uri: Any, im: Any, format: str | None = None, **options: Any) -> Any:
    return v2.imwrite(uri, _pixels(im, _kind(uri, format)) if holds_bytes(uri, format) else im, format, **options)


def mimwrite(uri: Any, ims: Any, format: str | None = None, **options: Any) -> Any:
    if _kind(uri, format) != "gif":
        return v2.mimwrite(uri, ims, format, **options)
    frames: Any = [_pixels(image, "gif") for image in ims]
    return v2.mimwrite(uri, frames, format and "GIF", **_gif_options(**options))  # type: ignore[arg-type]


def get_writer(uri: Any, format: str | None = None, mode: str = "?", **options: Any) -> Any:
    if _kind(uri, format) != "gif":
        return v2.get_writer(uri, format, mode, **options)  # type: ignore[arg-type]
    writer: Any = v2.get_writer(uri, format and "GIF", mode, **_gif_options(**options))  # type: ignore[arg-type]
    append = writer.append_data
    writer.append_data = lambda im, meta=None: append(_pixels(im, "gif"), meta)
    return writer
