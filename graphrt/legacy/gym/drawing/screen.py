"""Shows frames on the screen, or says once that there is none."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

REFRESH_RATE = 60
# Both libraries use ASCII for letters, digits and space. For other keys, pyglet has X11's numbers.
SPECIAL_KEYS = {"RETURN": 0xFF0D, "ESCAPE": 0xFF1B, "LEFT": 0xFF51, "UP": 0xFF52, "RIGHT": 0xFF53, "DOWN": 0xFF54}


@functools.cache
def say_once(message: str) -> None:
    print(f"graphrt: {message}", file=sys.stderr)


def is_headless() -> bool:
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))
    return not has_display and sys.platform not in ("win32", "darwin")


@functools.cache
def prepare_to_draw() -> None:
    """Keeps SDL from printing an error while it looks for a display that drawing an array does not need."""
    if is_headless() and importlib.util.find_spec("pygame"):
        import pygame

        os.environ["SDL_VIDEODRIVER"] = "dummy"
        try:
            pygame.display.init()
        finally:
            del os.environ["SDL_VIDEODRIVER"]


def can_show() -> bool:
    """Whether a window can open. If not, says why, once."""
    if is_headless():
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


class Screen:
    """pygame has one window, which all of these share."""

    def __init__(self, frames_per_second: int = 0) -> None:
        self._frames_per_second = frames_per_second
        self._is_shown = False

    def show(self, frame: np.ndarray, caption: str = "gym") -> None:
        import pygame

        picture = pygame.surfarray.make_surface(frame[:, :, :3].swapaxes(0, 1))
        pygame.display.init()
        window = pygame.display.get_surface()
        if window is None or window.get_size() != picture.get_size():
            window = pygame.display.set_mode(picture.get_size())
        pygame.display.set_caption(caption)
        window.blit(picture, (0, 0))
        pygame.display.flip()
        pygame.event.pump()
        self._is_shown = True
        _tick()(self._frames_per_second)

    def events(self) -> Iterator[tuple[str, int, int] | tuple[str]]:
        """pyglet's name for each event, and its arguments."""
        if not self._is_shown:
            return
        import pygame

        keys = {getattr(pygame, f"K_{name}"): symbol for name, symbol in SPECIAL_KEYS.items()}
        for event in pygame.event.get() if pygame.display.get_init() else ():
            if event.type == pygame.QUIT:
                yield ("on_close",)
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
                name = "on_key_press" if event.type == pygame.KEYDOWN else "on_key_release"
                yield name, keys.get(event.key, event.key), 0

    def close(self) -> None:
        if self._is_shown:
            sys.modules["pygame"].display.quit()
        self._is_shown = False


@functools.cache
def _tick() -> Callable[[int], int]:
    return sys.modules["pygame"].time.Clock().tick  # type: ignore[no-any-return]
