"""Augmenter: random changes to images and their masks, built once."""

from __future__ import annotations

import functools
import operator
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphrt.errors import InputError
from graphrt.model.noise import Noise
from graphrt.spec import Spec

_AXES = ("depth", "vertical", "horizontal")
_MOST_GRAPHS = 16  # One for each combination of dtypes and channel counts; image sizes share theirs.
_ELEMENTS_FOR_THREADS = 1 << 22  # Below this, waking a pool for each op costs more than it saves.


@dataclass(frozen=True)
class Options:
    dimensions: int
    flip_axes: tuple[int, ...]
    quarter_turns: bool
    crop: tuple[int, ...] | None
    brightness: float
    contrast: tuple[float, float] | None
    noise: float
    clip: tuple[float, float] | None


class Augmenter:
    """Draws each change independently for each image. A mask gets its image's crop, turn and flips.

    flips: True for every axis, or some of "horizontal", "vertical" and "depth".
    quarter_turns: 0 to 3 turns in the plane of height and width, which must be equal after the crop.
    crop: the size to cut out, at a random place.
    brightness: the most that is added or taken away, in the image's own units.
    contrast: (low, high), the range of the factor on each channel's distance from its mean.
    noise: the standard deviation of Gaussian noise, in the image's own units.
    clip: (low, high) for the changed values. Integers are always rounded and held within their dtype.
    dimensions: 2 for images, 3 for volumes.
    """

    def __init__(
        self,
        *,
        flips: bool | str | Sequence[str] = False,
        quarter_turns: bool = False,
        crop: Sequence[int] | None = None,
        brightness: float = 0.0,
        contrast: tuple[float, float] | None = None,
        noise: float = 0.0,
        clip: tuple[float, float] | None = None,
        dimensions: int = 2,
        seed: int | None = None,
    ) -> None:
        _require(dimensions in (2, 3), "dimensions", "2 or 3", dimensions)
        axes = _AXES[-dimensions:]
        chosen = axes if flips is True else [flips] if isinstance(flips, str) else list(flips or ())
        _require(set(chosen) <= set(axes), "flips", f"True, or some of {axes}", flips)
        _require(
            crop is None or (np.shape(crop) == (dimensions,) and min(crop) > 0), "crop", f"{dimensions} sizes", crop
        )
        for name, amount in (("brightness", brightness), ("noise", noise)):
            _require(np.ndim(amount) == 0 and 0 <= amount < np.inf, name, "a number from 0 up", amount)
        for name, pair in (("contrast", contrast), ("clip", clip)):
            _require(pair is None or (np.shape(pair) == (2,) and pair[0] <= pair[1]), name, "(low, high)", pair)
        flip_axes = tuple(sorted(map(axes.index, set(chosen))))
        size = None if crop is None else tuple(map(int, crop))
        factors = None if contrast is None else (float(contrast[0]), float(contrast[1]))
        self._options = Options(dimensions, flip_axes, quarter_turns, size, brightness, factors, noise, clip)
        self._noise = Noise(seed)
        self._runtimes: dict[Any, Any] = {}

    def __call__(self, images: Any, masks: Any = None) -> Any:
        """A batch, (batch, [depth,] height, width, channels); masks may lack the last axis.

        Arrays give new arrays. Tensors give tensors: ops in your graph or tf.data pipeline that draw anew at each
        run. The result is the images, or (images, masks).
        """
        # Asking TensorFlow whether something is a tensor takes a tenth of a small batch's time.
        are_arrays = type(images) is np.ndarray and (masks is None or type(masks) is np.ndarray)
        tf = None if are_arrays else sys.modules.get("tensorflow")
        if tf is not None and any(map(tf.is_symbolic_tensor, (images, masks))):
            return self._apply(self._add_ops, *(x if x is None else tf.convert_to_tensor(x) for x in (images, masks)))
        arrays = (x if x is None else Spec._of_value(x, "the images and masks").convert(x) for x in (images, masks))
        result = self._apply(self._run, *arrays)
        return tf.nest.map_structure(tf.constant, result) if tf is not None and tf.is_tensor(images) else result

    def one(self, image: Any, mask: Any = None) -> Any:
        """The same for a single image, as in a tf.data pipeline before batching."""
        image, mask = (x if x is None else (x if hasattr(x, "shape") else np.asarray(x))[None] for x in (image, mask))
        result = self(image, mask)
        return result[0] if mask is None else (result[0][0], result[1][0])

    def contact_sheet(self, images: Any, path: str | os.PathLike[str], masks: Any = None, variants: int = 5) -> None:
        """Write a PNG with a row for each of up to 32 images: the original, then some variants."""
        from graphrt.preprocessing.contact_sheet import MOST_ROWS, draw

        _require(variants in range(1, 33), "variants", "1 to 32", variants)
        originals = [np.asarray(x)[:MOST_ROWS] for x in (images, masks) if x is not None]
        noise, self._noise = self._noise, self._noise.copy()  # Looking must not change what training gets.
        try:
            results = [self(*originals) for _ in range(variants)]
        finally:
            self._noise = noise
        draw([originals, *([result] if masks is None else list(result) for result in results)], path)

    def _apply(self, method: Any, images: Any, masks: Any) -> Any:
        rank = self._options.dimensions + 2
        layout = f"(batch, {'depth, ' * (rank - 4)}height, width, channels)"
        _require(_rank(images) == rank, "images", f"of shape {layout}; add missing axes, or use one()", images.shape)
        if masks is None:
            return method(images, None)[0]
        _require(_rank(masks) in (rank - 1, rank), "masks", f"of shape {layout}, channels optional", masks.shape)
        images, changed = method(images, masks if _rank(masks) == rank else masks[..., None])
        return images, changed if _rank(masks) == rank else changed[..., 0]

    def _add_ops(self, images: Any, masks: Any) -> Any:
        import tensorflow as tf

        from graphrt.preprocessing.augmentation import augment

        seed = int(self._noise.next()[0] % (2**31 - 1)) if self._noise.seeded else None
        with tf.compat.v1.name_scope("augment", values=[images]):
            return augment(self._options, tf.random.uniform([2], 0, 1 << 62, tf.int64, seed), images, masks)

    def _run(self, images: np.ndarray, masks: np.ndarray | None) -> Any:
        from graphrt.runtime.core import Runtime

        options, size = self._options, images.shape[1:-1]
        _require(
            masks is None or masks.shape[:-1] == images.shape[:-1],
            "masks",
            f"of the images' size {size}",
            masks is None or masks.shape,
        )
        fits = all(map(operator.le, options.crop or size, size))
        _require(fits, "crop", f"at most the images' size {size}", options.crop)
        _require(
            not options.quarter_turns or len(set((options.crop or size)[-2:])) == 1,
            "height and width",
            "equal for quarter turns (crop= can make them so)",
            options.crop or size,
        )
        arrays = {name: array for name, array in (("images", images), ("masks", masks)) if array is not None}
        specs = {
            name: Spec([None] * (array.ndim - 1) + [array.shape[-1]], array.dtype) for name, array in arrays.items()
        }
        threads = 1 if images.size < _ELEMENTS_FOR_THREADS else None
        key = os.getpid(), threads, *specs.values()
        runtime = self._runtimes.get(key)
        if runtime is None:
            if len(self._runtimes) >= _MOST_GRAPHS:
                self._runtimes = {}
            runtime = self._runtimes[key] = Runtime(
                {"key": Spec((2,), np.int64), **specs},
                functools.partial(_build, options),
                threads=threads,
            )
        results = runtime._call_raw(self._noise.next(), *arrays.values())
        pairs = zip(results, arrays.values(), strict=True)
        return [result.copy() if np.may_share_memory(result, given) else result for result, given in pairs]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_runtimes": {}}


def _build(options: Options, key: Any, images: Any, masks: Any = None) -> list[Any]:
    import tensorflow as tf

    from graphrt.preprocessing.augmentation import augment

    with tf.control_dependencies([key]):  # So that it is an input even if nothing is drawn.
        return augment(options, key, tf.identity(images), masks)


def _rank(value: Any) -> int | None:
    return value.shape.rank if hasattr(value.shape, "rank") else value.ndim


def _require(holds: Any, name: str, expected: str, found: Any) -> None:
    if not holds:
        raise InputError(f"Expected {name} to be {expected}; found {found!r}.")
