"""scikit-image as of 0.16, where today's gives other values or refuses the image.

The transforms always gave floats, from 0 to 1 unless `preserve_range`, and interpolated masks like any other image.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import ndimage
from skimage import color, exposure, filters, io, measure, transform, util

from graphrt.legacy.libraries import image_files

_NDIMAGE_MODES = {"edge": "nearest", "symmetric": "reflect", "reflect": "mirror"}


def _as_float(image: Any, preserve_range: bool) -> np.ndarray:
    image = np.asarray(image)
    if image.dtype in (np.float32, np.float64):
        return image
    return image.astype(float) if preserve_range else util.img_as_float(image)


def warp(
    image: Any, inverse_map: Any, map_args: Any = None, output_shape: Any = None, order: int = 1,
    mode: str = "constant", cval: float = 0, clip: bool = True, preserve_range: bool = False,
) -> np.ndarray:
    floats = _as_float(image, preserve_range)
    return transform.warp(floats, inverse_map, map_args or {}, output_shape, order, mode, cval, clip)


def rotate(
    image: Any, angle: float, resize: bool = False, center: Any = None, order: int = 1, mode: str = "constant",
    cval: float = 0, clip: bool = True, preserve_range: bool = False,
) -> np.ndarray:
    return transform.rotate(_as_float(image, preserve_range), angle, resize, center, order, mode, cval, clip)


def resize(
    image: Any, output_shape: Any, order: int = 1, mode: str = "reflect", cval: float = 0, clip: bool = True,
    preserve_range: bool = False, anti_aliasing: bool | None = True, anti_aliasing_sigma: Any = None,
) -> np.ndarray:
    """It blurred in the image's own dtype, at any order, and its cubic was no spline."""
    image, shape = np.asarray(image), [round(size) for size in output_shape]
    if len(shape) < image.ndim - 1:
        raise ValueError(f"Cannot resize an image of shape {image.shape} to {tuple(shape)}.")
    shape += image.shape[len(shape):]
    image = image.reshape(image.shape + (1,) * (len(shape) - image.ndim))
    factors = np.divide(image.shape, shape)
    if anti_aliasing:
        sigma = np.maximum(factors - 1, 0) / 2 if anti_aliasing_sigma is None else anti_aliasing_sigma
        image = ndimage.gaussian_filter(image, sigma, mode=_NDIMAGE_MODES.get(mode, mode), cval=cval)
    floats = _as_float(image, preserve_range)
    if image.ndim not in (2, 3) or list(image.shape[2:]) != shape[2:]:
        return transform.resize(floats, shape, order, mode, cval, clip, anti_aliasing=False)
    down, across = factors[:2]
    source = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    return transform.warp(floats, source, {}, shape, order, mode, cval, clip)


def rescale(
    image: Any, scale: Any, order: int = 1, mode: str = "reflect", cval: float = 0, clip: bool = True,
    preserve_range: bool = False, multichannel: bool | None = False, anti_aliasing: bool | None = True,
    anti_aliasing_sigma: Any = None,
) -> np.ndarray:
    shape = np.round(np.multiply(scale, image.shape[:-1] if multichannel else image.shape))
    return resize(image, shape, order, mode, cval, clip, preserve_range, anti_aliasing, anti_aliasing_sigma)


def start_affine(
    self: Any, matrix: Any = None, scale: Any = None, rotation: float | None = None, shear: float | None = None,
    translation: Any = None,
) -> None:
    """Shear turned the second axis, where today's slides along the first."""
    transform.AffineTransform.__init__(self, matrix, scale=scale, rotation=rotation, translation=translation)
    if shear:
        angle = (rotation or 0) + shear
        self.params[:2, 1] = np.ravel(1 if scale is None else scale)[-1] * np.array([-np.sin(angle), np.cos(angle)])


def rgb2gray(rgb: Any) -> np.ndarray:
    rgb = np.asarray(rgb)
    return np.ascontiguousarray(rgb) if rgb.ndim == 2 else color.rgb2gray(rgb[..., :3])


def gray2rgb(image: Any) -> np.ndarray:
    image = np.asarray(image)
    return image if image.ndim == 3 and image.shape[2] in (3, 4) else color.gray2rgb(image)


def gaussian(
    image: Any, sigma: Any = 1, output: Any = None, mode: str = "nearest", cval: float = 0,
    multichannel: bool | None = None, preserve_range: bool = False, truncate: float = 4.0,
) -> np.ndarray:
    """Three values a pixel were taken for colours, which it does not mix."""
    if multichannel is None:
        multichannel = image.ndim == 3 and image.shape[2] == 3
    return filters.gaussian(image, sigma, mode=mode, cval=cval, preserve_range=preserve_range, truncate=truncate,
                            channel_axis=-1 if multichannel else None, out=output)


def rescale_intensity(image: Any, in_range: Any = "image", out_range: Any = "dtype") -> np.ndarray:
    return exposure.rescale_intensity(image, in_range, out_range).astype(image.dtype)


def label(
    input: Any, neighbors: int | None = None, background: Any = None, return_num: bool = False,
    connectivity: int | None = None,
) -> Any:
    return measure.label(input, background, return_num, 1 if neighbors == 4 else connectivity)


def imsave(fname: Any, arr: Any, plugin: str | None = None, check_contrast: bool = True, **options: Any) -> None:
    if image_files.holds_bytes(fname) and np.asarray(arr).dtype != bool:
        image_files.imwrite(fname, arr, **options)
    else:
        io.imsave(fname, arr, check_contrast=check_contrast, **options)
