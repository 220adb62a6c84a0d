"""Shows frames on the screen, or says once that there is none."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
from typing import Any

import numpy as np


@functools.cache
def say_once(message: str) -> None:
    print(f"graphrt: {message}", file=sys.stderr)


def _is_headless() -> bool:
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))
    return not has_display and sys.platform not in ("win32", "darwin")


@functools.cache
def prepare_to_draw() -> None:
    """Keeps SDL from printing an error while it looks for a display that drawing an array does not need."""
    if _is_headless() and importlib.util.find_spec("pygame"):
        import pygame

        os.environ["SDL_VIDEODRIVER"] = "dummy"
        try:
            pygame.display.init()
        finally:
            del os.environ["SDL_VIDEODRIVER"]


def can_show() -> bool:
    """Whether a window can open. If not, says why, once."""
    if _is_headless():
        say_once("There is no display, so render() shows nothing. render('rgb_array') and video still work.")
        return False
    return _display_works()


@functools.cache
def _display_works() -> bool:
    try:
        import pygame
    except ImportError:
        say_once("render() shows nothing, because pygame is missing. Run: pip install 'graphrt[render]'")
        return False
    try:
        pygame.display.init()
        # SDL falls back on a driver that shows nothing when $DISPLAY leads nowhere.
        if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
            raise pygame.error("no display answers")
    except pygame.error as error:
        say_once(f"The display cannot be opened ({error}), so render() shows nothing.")
        return False
    return True


class Window:
    """The part of pyglet's window that scripts use. pygame has one window, which all of these share."""

    def __init__(self, frames_per_second: int = 0) -> None:
        self.is_open = True
        self._frames_per_second = frames_per_second
        self._caption = "gym"
        self._is_shown = False

    def show(self, frame: Any) -> None:
        if not self.is_open or not can_show():
            return
        import pygame

        picture = pygame.surfarray.make_surface(np.swapaxes(frame[:, :, :3], 0, 1))
        pygame.display.init()
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != picture.get_size():
            screen = pygame.display.set_mode(picture.get_size())
        pygame.display.set_caption(self._caption)
        screen.blit(picture, (0, 0))
        pygame.display.flip()
        self._is_shown = True
        self.dispatch_events()
        _clock().tick(self._frames_per_second)

    def dispatch_events(self) -> None:
        if not self._is_shown:
            return
        import pygame

        for event in pygame.event.get() if pygame.display.get_init() else ():
            handler = {pygame.KEYDOWN: "on_key_press", pygame.KEYUP: "on_key_release"}.get(event.type, "")
            if event.type == pygame.QUIT:
                self.close()
            elif hasattr(self, handler):
                getattr(self, handler)(_pyglet_symbol(event.key), 0)

    def set_caption(self, caption: str) -> None:
        self._caption = caption

    def close(self) -> None:
        if self._is_shown:
            sys.modules["pygame"].display.quit()
        self.is_open = self._is_shown = False


@functools.cache
def _clock() -> Any:
    return sys.modules["pygame"].time.Clock()


def _pyglet_symbol(key: int) -> int:
    """Both libraries use ASCII for letters, digits and space. For other keys, pyglet has X11's numbers."""
    pygame = sys.modules["pygame"]
    return {
        pygame.K_RETURN: 0xFF0D, pygame.K_ESCAPE: 0xFF1B,
        pygame.K_LEFT: 0xFF51, pygame.K_UP: 0xFF52, pygame.K_RIGHT: 0xFF53, pygame.K_DOWN: 0xFF54,
    }.get(key, key)


class SimpleImageViewer:
    def __init__(self, display: Any = None, maxwidth: int = 500, frames_per_second: int = 0) -> None:
        self.maxwidth = maxwidth
        self.window = Window(frames_per_second)

    @property
    def isopen(self) -> bool:
        return self.window.is_open

    def imshow(self, arr: Any) -> None:
        assert np.ndim(arr) == 3, f"Expected an image of shape (height, width, 3), found {np.shape(arr)}."
        self.window.show(np.asarray(arr))

    def close(self) -> None:
        self.window.close()
        self.window.is_open = True  # Only the user's closing is final: the next image opens it again.
