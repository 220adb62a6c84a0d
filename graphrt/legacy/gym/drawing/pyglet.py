"""What `import pyglet` gives where the real one cannot draw. This file runs under that name."""

from __future__ import annotations

import string
import sys

from graphrt._patching import lazy
from graphrt._patching.missing import unsupported
from graphrt.legacy.gym.drawing import gl, objects, screen

version = "1.5.0"
options: dict[str, object] = {}


def __getattr__(name: str, module: str = "pyglet") -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    raise unsupported(f"{module}.{name}", gl.WAY_FORWARD)


def _module(path: str, **members: object) -> lazy.LazyModule:
    name = f"pyglet.{path}"
    module = sys.modules[name] = lazy.LazyModule(name, lambda missing: __getattr__(missing, name), members.keys)
    vars(module).update(members)
    return module


_KEYS = {
    **{letter.upper(): ord(letter) for letter in string.ascii_lowercase},
    **{f"_{digit}": ord(digit) for digit in string.digits}, "SPACE": ord(" "), **screen.SPECIAL_KEYS,
}
sys.modules["pyglet.gl"] = gl
canvas = _module("canvas", Display=objects.Display, get_display=objects.Display)
graphics = _module("graphics", vertex_list=objects.VertexList)
image = _module("image", ImageData=objects.ImageData, get_buffer_manager=objects.ColorBuffer, load=objects.load)
text = _module("text", Label=objects.Label)
window = _module("window", Window=objects.Window, key=_module("window.key", **_KEYS))
