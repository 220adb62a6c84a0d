"""The image functions of scipy.misc (1.2), and the default filter of Pillow before 7.

As in scipy.misc, anything but uint8 is first stretched so that its own minimum and maximum become 0 and 255.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from PIL import Image, ImageOps

_FILTERS = {
    "nearest": Image.Resampling.NEAREST, "lanczos": Image.Resampling.LANCZOS, "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC, "cubic": Image.Resampling.BICUBIC,
}


def resize(self: Image.Image, size: Any, resample: int | None = None, *args: Any, **kwargs: Any) -> Image.Image:
    return Image.Image.resize(self, tuple(size), resample or _FILTERS["nearest"], *args, **kwargs)


def fit(image: Image.Image, size: Any, method: int = _FILTERS["nearest"], *args: Any, **kwargs: Any) -> Image.Image:
    return ImageOps.fit(image, size, method, *args, **kwargs)


def pad(image: Image.Image, size: Any, method: int = _FILTERS["nearest"], *args: Any, **kwargs: Any) -> Image.Image:
    return ImageOps.pad(image, size, method, *args, **kwargs)


def scale(image: Image.Image, factor: float, resample: int = _FILTERS["nearest"]) -> Image.Image:
    return ImageOps.scale(image, factor, resample)


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> np.ndarray:
    if data.dtype == np.uint8:
        return data
    if not 0 <= low <= high <= 255:
        raise ValueError(f"Expected 0 <= low <= high <= 255, found low={low} and high={high}.")
    darkest = float(data.min() if cmin is None else cmin)
    span = float(data.max() if cmax is None else cmax) - darkest
    if span < 0:
        raise ValueError("cmax is smaller than cmin.")
    stretched = (data - darkest) * ((high - low) / (span or 1)) + low
    return (np.clip(stretched, low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: Any, high: int = 255, low: int = 0, cmin: Any = None, cmax: Any = None, pal: Any = None,
    mode: str | None = None, channel_axis: int | None = None,
) -> Image.Image:
    data = np.asarray(arr)
    if data.ndim == 3 and {3, 4} & set(data.shape):
        if channel_axis is None:
            channel_axis = data.shape.index(3 if 3 in data.shape else 4)
        pixels = np.moveaxis(bytescale(data, cmin, cmax, high, low), channel_axis, -1)
        mode = mode or ("RGB" if pixels.shape[2] == 3 else "RGBA")
        if Image.getmodebands(mode) != pixels.shape[2]:
            raise ValueError(f"Mode {mode} does not fit an array of shape {data.shape}.")
        return Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
    if data.ndim != 2:
        raise ValueError(f"Expected a 2-D array, or a 3-D one with 3 or 4 channels; found shape {data.shape}.")
    if mode == "F":
        return Image.fromarray(data.astype(np.float32))
    if mode == "1":
        return Image.fromarray(data > high)
    if mode == "I":
        ends = (data.min() if cmin is None else cmin, data.max() if cmax is None else cmax)
        return Image.fromarray(((data - float(ends[0])) * (high - low) / (ends[1] - ends[0]) + low).astype(np.int32))
    if mode not in (None, "L", "P"):
        raise ValueError(f"Mode {mode} does not fit an array of shape {data.shape}.")
    image = Image.fromarray(bytescale(data, cmin, cmax, high, low))
    if pal is not None or mode == "P":
        image.putpalette(np.asarray(np.arange(256).repeat(3) if pal is None else pal, np.uint8).tobytes())
    return image


def fromimage(im: Image.Image, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode is not None and mode != im.mode:
        im = im.convert(mode)
    if flatten or im.mode == "1":
        im = im.convert("F" if flatten else "L")
    return np.array(im)


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    with Image.open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> np.ndarray:
    """`size` is a percentage (int), a fraction (float) or (height, width)."""
    image = toimage(arr, mode=mode)
    if np.ndim(size) == 0:
        fraction = size / 100 if isinstance(size, int | np.integer) else size
        size = (image.height * fraction, image.width * fraction)
    return fromimage(image.resize((int(size[1]), int(size[0])), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> np.ndarray:
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))
