"""Video and keyboard play in gym 0.21 and earlier."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable
from types import ModuleType

import gym
import numpy as np

from graphrt._patching import hooks
from graphrt._patching.patches import patch
from graphrt.legacy.gym.drawing import screen

_EVEN_SIDES = "scale=trunc(iw/2)*2:trunc(ih/2)*2"  # H.264 needs them.


class ImageEncoder:
    """gym wants an ffmpeg on the PATH. This uses the one that imageio-ffmpeg brings."""

    version_info = {"backend": "imageio-ffmpeg"}

    def __init__(
        self, output_path: str, frame_shape: tuple[int, ...], frames_per_sec: float,
        output_frames_per_sec: float | None = None,
    ) -> None:
        import imageio_ffmpeg

        if len(frame_shape) != 3 or frame_shape[2] not in (3, 4):
            raise gym.error.InvalidFrame(f"A frame must have the shape (height, width, 3 or 4), not {frame_shape}.")
        self.output_path, self.frame_shape = output_path, tuple(frame_shape)
        height, width, channels = frame_shape
        self._writer = imageio_ffmpeg.write_frames(
            os.path.abspath(output_path), (width, height), "rgba" if channels == 4 else "rgb24", fps=frames_per_sec,
            codec="libx264", macro_block_size=1, ffmpeg_log_level="error",
            output_params=["-vf", _EVEN_SIDES, "-r", str(output_frames_per_sec or frames_per_sec)],
        )
        self._writer.send(None)

    def capture_frame(self, frame: np.ndarray) -> None:
        if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8 or frame.shape != self.frame_shape:
            found = f"{frame.dtype} {frame.shape}" if isinstance(frame, np.ndarray) else type(frame).__name__
            raise gym.error.InvalidFrame(f"Expected a uint8 array of shape {self.frame_shape}, found {found}.")
        self._writer.send(frame.tobytes())

    def close(self) -> None:
        self._writer.close()


def restore(gym: ModuleType) -> None:
    for package in ("gym.monitoring", "gym.wrappers.monitoring"):
        hooks.after_import(f"{package}.video_recorder", _restore_recorder)
    patch("gym.utils.play", "play", wrap=refusing_without_display)


def _restore_recorder(module: ModuleType) -> None:
    if module.ImageEncoder is not ImageEncoder and importlib.util.find_spec("imageio_ffmpeg"):
        patch(module, "ImageEncoder", ImageEncoder)
    patch(module.VideoRecorder, "_encode_image_frame", wrap=_going_on_without_ffmpeg)


def _going_on_without_ffmpeg(encode: Callable[..., None]) -> Callable[..., None]:
    """A missing ffmpeg costs the video, not the run and its statistics."""

    def encode_or_give_up(recorder: gym.wrappers.monitoring.VideoRecorder, frame: np.ndarray) -> None:
        try:
            encode(recorder, frame)
        except gym.error.DependencyNotInstalled:
            recorder.broken = True
            screen.say_once("No video is recorded, because ffmpeg is missing. Run: pip install 'graphrt[render]'")

    return encode_or_give_up


def refusing_without_display(play: Callable[..., None]) -> Callable[..., None]:
    """With no display it would wait for a key for ever."""

    def play_if_possible(*args: object, **kwargs: object) -> None:
        if not screen.can_show():
            raise gym.error.Error("gym.utils.play reads the keyboard, so it needs a display.")
        play(*args, **kwargs)

    return play_if_possible
