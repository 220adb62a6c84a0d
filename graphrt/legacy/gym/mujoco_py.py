"""The part of mujoco_py that gym's robots use, on the mujoco package. mujoco_py itself rarely builds today."""

from __future__ import annotations

import functools
import re
import warnings
from typing import NamedTuple

import numpy as np

from graphrt._patching.missing import unsupported
from graphrt.legacy.gym import extras, robot_models
from graphrt.legacy.gym.drawing import screen

extras.require("mujoco", "mujoco")

import mujoco  # noqa: E402

_COUNTS = {"actuator": "nu", "body": "nbody", "camera": "ncam", "geom": "ngeom", "joint": "njnt", "sensor": "nsensor",
           "site": "nsite"}
_NO_MORE = "graphrt has the part of mujoco_py that gym's robots use. Port this line to the mujoco package."


def _warn(message: str) -> None:
    if "is deprecated" not in message:  # About gym's own models, which the user cannot change.
        warnings.warn(f"MuJoCo: {message}", RuntimeWarning, stacklevel=2)


mujoco.set_mju_user_warning(_warn)  # Its own handler leaves a log file in the working folder.


def __getattr__(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    raise unsupported(f"mujoco_py.{name}", _NO_MORE)


class MjSimState(NamedTuple):
    time: float
    qpos: np.ndarray
    qvel: np.ndarray
    act: np.ndarray | None
    udd_state: dict[str, object]


class _View:
    """Passes on the fields of a mujoco struct."""

    def __init__(self, struct: object) -> None:
        vars(self)["_struct"] = struct

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._struct, name) if hasattr(self._struct, name) else self._derived(name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._struct, name, value)

    def _derived(self, name: str) -> object:
        raise unsupported(f"mujoco_py's {name}", _NO_MORE)


class _Model(_View):
    def _derived(self, name: str) -> object:
        found = re.fullmatch(rf"(_?)({'|'.join(_COUNTS)})_(names|name2id|id2name)", name)
        if found is None:
            return super()._derived(name)
        private, kind, view = found.groups()
        names = [getattr(self._struct, kind)(id).name for id in range(getattr(self._struct, _COUNTS[kind]))]
        if view == "names":
            return tuple(filter(None, names))
        if view == "id2name":
            return dict(enumerate(names)) if private else names.__getitem__
        return {name: id for id, name in enumerate(names) if name} if private else names.index


class _Data(_View):
    def _derived(self, name: str) -> object:
        if found := re.fullmatch(r"body_(xpos|xquat|xmat)", name):
            return getattr(self._struct, found[1])
        found = re.fullmatch(r"get_(body|geom|site|camera|joint)_(xi?pos|xquat|xi?mat|qpos|qvel)", name)
        return functools.partial(self._part, *found.groups()) if found else super()._derived(name)

    def _part(self, kind: str, field: str, name: str) -> np.ndarray:
        value: np.ndarray = getattr(getattr(self._struct, kind)(name), field)
        return value.reshape(3, 3) if field.endswith("mat") else value[0] if value.size == 1 else value


def load_model_from_path(path: str) -> _Model:
    return _Model(mujoco.MjModel.from_xml_path(robot_models.loadable(path)))


def load_model_from_xml(xml: str) -> _Model:
    return _Model(mujoco.MjModel.from_xml_string(xml))


class MjSim:
    def __init__(self, model: _Model, nsubsteps: int = 1) -> None:
        screen.say_once(
            f"mujoco_py is not installed, so MuJoCo {mujoco.__version__} runs in its place. "
            "The spaces and rules are the same; the physics, and so the scores, differ somewhat."
        )
        self.model, self.nsubsteps = model, nsubsteps
        self._model: mujoco.MjModel = model._struct
        self._data = mujoco.MjData(model._struct)
        self.data = _Data(self._data)
        self.forward()

    def step(self) -> None:
        mujoco.mj_step(self._model, self._data, self.nsubsteps)
        mujoco.mj_rnePostConstraint(self._model, self._data)  # MuJoCo 1.5 computed the contact forces unasked.

    def forward(self) -> None:
        mujoco.mj_forward(self._model, self._data)

    def reset(self) -> None:
        mujoco.mj_resetData(self._model, self._data)

    def get_state(self) -> MjSimState:
        data = self._data
        return MjSimState(data.time, data.qpos.copy(), data.qvel.copy(), data.act.copy() if data.act.size else None, {})

    def set_state(self, state: MjSimState) -> None:
        data = self._data
        data.time, data.qpos[:], data.qvel[:] = state.time, state.qpos, state.qvel
        if data.act.size:
            data.act[:] = state.act


class MjRenderContextOffscreen:
    def __init__(self, sim: MjSim, device_id: int = -1) -> None:
        self.sim, self.cam = sim, mujoco.MjvCamera()
        mujoco.mjv_defaultFreeCamera(sim._model, self.cam)
        self._renderer: mujoco.Renderer | None = None

    def render(self, width: int, height: int, camera_id: int | None = None) -> None:
        if self._renderer is None or (self._renderer.width, self._renderer.height) != (width, height):
            limits = self.sim._model.vis.global_
            limits.offwidth, limits.offheight = max(limits.offwidth, width), max(limits.offheight, height)
            self._renderer = mujoco.Renderer(self.sim._model, height, width)
        self._renderer.update_scene(self.sim._data, self.cam if camera_id in (None, -1) else camera_id)

    def read_pixels(self, width: int, height: int, depth: bool = True) -> np.ndarray:
        if depth or self._renderer is None:
            raise unsupported("mujoco_py's depth buffer", "Use a -v4 id with `graphrt run --gym 0.25`.")
        return np.asarray(self._renderer.render()[::-1])


class MjViewer(MjRenderContextOffscreen):
    def __init__(self, sim: MjSim) -> None:
        super().__init__(sim)
        self._screen = screen.Screen()

    def render(self) -> None:  # type: ignore[override]
        if screen.can_show():
            super().render(640, 480)
            self._screen.show(self.read_pixels(640, 480, depth=False)[::-1])
