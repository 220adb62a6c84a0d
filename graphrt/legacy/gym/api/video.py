"""Records what an env renders: pictures as MP4, text as an asciinema cast."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from typing import Any

import gym
import numpy as np

from graphrt._files import write_atomically
from graphrt.legacy.gym.envs.window import say_once

_CLEAR_SCREEN = "\x1b[2J\x1b[1;1H"


def _find_ffmpeg() -> str:
    if found := shutil.which("ffmpeg"):
        return found
    try:
        import imageio_ffmpeg

        return str(imageio_ffmpeg.get_ffmpeg_exe())
    except (ImportError, RuntimeError):
        raise gym.error.DependencyNotInstalled("ffmpeg is missing. Run: pip install 'graphrt[render]'") from None


class ImageEncoder:
    version_info = {"backend": "ffmpeg"}

    def __init__(self, output_path: str, frame_shape: Any, frames_per_sec: float, output_frames_per_sec: Any = None):
        if len(frame_shape) != 3 or frame_shape[2] not in (3, 4):
            raise gym.error.InvalidFrame(f"A frame must have the shape (height, width, 3 or 4), not {frame_shape}.")
        self.output_path, self.frame_shape = output_path, tuple(frame_shape)
        height, width, channels = frame_shape
        source = f"-f rawvideo -pixel_format {'rgba' if channels == 4 else 'rgb24'} -video_size {width}x{height}"
        # H.264 in the form that every player takes, which needs even sides.
        target = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -pix_fmt yuv420p"
        self._process: Any = subprocess.Popen(
            [
                _find_ffmpeg(), "-y", "-v", "error", *source.split(), "-framerate", str(frames_per_sec), "-i", "pipe:",
                *target.split(), "-r", str(output_frames_per_sec or frames_per_sec), os.path.abspath(output_path),
            ],
            stdin=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C stops the script, and ffmpeg still finishes the file.
        )

    def capture_frame(self, frame: Any) -> None:
        if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8 or frame.shape != self.frame_shape:
            found = f"{frame.dtype} {frame.shape}" if isinstance(frame, np.ndarray) else type(frame).__name__
            raise gym.error.InvalidFrame(f"Expected a uint8 array of shape {self.frame_shape}, found {found}.")
        self._process.stdin.write(frame.tobytes())

    def close(self) -> None:
        self._process.stdin.close()
        if status := self._process.wait():
            gym.logger.error("ffmpeg ended with status %s while writing %s.", status, self.output_path)


class TextEncoder:
    version_info = {"backend": "TextEncoder", "version": 1}
    _SECONDS_A_FRAME = 0.5

    def __init__(self, output_path: str, frames_per_sec: float) -> None:
        self.output_path = output_path
        self.frames: list[list[str]] = []

    def capture_frame(self, frame: Any) -> None:
        text = frame.getvalue() if hasattr(frame, "getvalue") else frame
        if not isinstance(text, str):
            raise gym.error.InvalidFrame(f"Expected a string or a StringIO, found {type(frame).__name__}.")
        self.frames.append(text.split("\n"))

    def close(self) -> None:
        cast = {
            "version": 1,
            "width": 2 + max((len(line) for lines in self.frames for line in lines), default=0),
            "height": max(map(len, self.frames), default=0),
            "duration": self._SECONDS_A_FRAME * len(self.frames),
            "stdout": [[self._SECONDS_A_FRAME, _CLEAR_SCREEN + "\r\n".join(lines)] for lines in self.frames],
        }
        write_atomically(self.output_path, json.dumps(cast).encode())


class VideoRecorder:
    """Call capture_frame() after each step and close() at the end. A fault in the video never stops the run."""

    def __init__(
        self, env: Any, path: Any = None, metadata: Any = None, enabled: bool = True, base_path: Any = None
    ) -> None:
        modes = env.metadata.get("render.modes") or env.metadata.get("render_modes", ())
        self.env, self.metadata = env, metadata or {}
        self.ansi_mode = "rgb_array" not in modes
        self.enabled = enabled and ("rgb_array" in modes or "ansi" in modes)
        self.broken, self.empty, self._closed = False, True, False
        self.encoder: Any = None
        self.last_frame: Any = None
        if not self.enabled:
            if enabled:
                say_once(f"No video is recorded of {env}: its metadata['render.modes'] lacks 'rgb_array' and 'ansi'.")
            return
        self.path = self._choose_path(path, base_path)
        self.metadata_path = os.path.splitext(self.path)[0] + ".meta.json"
        self.frames_per_sec = env.metadata.get("video.frames_per_second") or env.metadata.get("render_fps", 30)
        self.metadata["content_type"] = "video/vnd.openai.ansivid" if self.ansi_mode else "video/mp4"
        self.write_metadata()

    def _choose_path(self, path: Any, base_path: Any) -> str:
        suffix = ".json" if self.ansi_mode else ".mp4"
        if path is not None and base_path is not None:
            raise gym.error.Error("Give VideoRecorder either path or base_path, not both.")
        if path is None:
            return f"{base_path or os.path.join(tempfile.mkdtemp(), 'video')}{suffix}"
        if not str(path).endswith(suffix):
            raise gym.error.Error(f"A recording of {self.env} needs a path that ends in {suffix}, not {path}.")
        return str(path)

    @property
    def functional(self) -> bool:
        return self.enabled and not self.broken

    def capture_frame(self) -> None:
        if not self.functional or self._closed:
            return
        try:
            frame = self.env.render(mode="ansi" if self.ansi_mode else "rgb_array")
            if isinstance(frame, list) and frame:
                frame = frame[-1]
            if frame is None and self.env.metadata.get("semantics.async"):
                return
            self._encode(frame)
        except (gym.error.DependencyNotInstalled, gym.error.InvalidFrame) as error:
            self.broken = True
            say_once(f"The video of {self.env} cannot be recorded, and the run goes on without it. {error}")

    def _encode(self, frame: Any) -> None:
        if self.encoder is None:
            if self.ansi_mode:
                self.encoder = TextEncoder(self.path, self.frames_per_sec)
            else:
                rate = self.env.metadata.get("video.output_frames_per_second")
                self.encoder = ImageEncoder(self.path, np.shape(frame), self.frames_per_sec, rate)
            self.metadata["encoder_version"] = self.encoder.version_info
        self.encoder.capture_frame(frame)
        self.last_frame, self.empty = frame, False

    def close(self) -> None:
        if not self.enabled or self._closed:
            return
        self._closed = True
        if self.encoder is not None:
            self.encoder.close()
        self.metadata.update({flag: True for flag in ("empty", "broken") if getattr(self, flag)})
        self.write_metadata()

    def write_metadata(self) -> None:
        write_atomically(self.metadata_path, json.dumps(self.metadata).encode())
