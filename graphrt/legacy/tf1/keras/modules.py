"""The old module paths, under `keras` and under `tensorflow.python.keras`."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from graphrt._patching import hooks, names
from graphrt.legacy.tf1 import tables

_ROOTS = {"api": "tf_keras.api._v1.keras", "src": "tf_keras.src", "own": __package__}
_UTILS = "api.utils src.utils.generic_utils"
_SAVING = "src.saving.legacy.hdf5_format api.models"
_LAYERS = "api.layers src.engine.base_layer src.layers.rnn.base_conv_rnn src.layers.rnn.base_conv_lstm"
_APPLICATIONS = """
    densenet inception_resnet_v2 inception_v3 mobilenet mobilenet_v2 nasnet resnet resnet_v2 vgg16 vgg19 xception
"""
_SAME_NAME = """
    activations backend callbacks constraints initializers losses metrics models regularizers
    preprocessing preprocessing.image preprocessing.sequence preprocessing.text
"""
_DATASETS = "boston_housing cifar cifar10 cifar100 fashion_mnist imdb mnist reuters"
_LAYER_MODULES = """
    advanced_activations convolutional convolutional_recurrent core cudnn_recurrent embeddings local noise
    normalization pooling recurrent wrappers
"""
_UTILS_MODULES = "conv_utils data_utils io_utils layer_utils np_utils tf_utils vis_utils"

# Each old module, and where its names are now, in the order in which to look.
SOURCES = {
    "": "api",
    **{name: f"api.{name} src.{name}" for name in _SAME_NAME.split()},
    "applications": "api.applications",
    **{f"applications.{name}": f"api.applications.{name} src.applications.{name}" for name in _APPLICATIONS.split()},
    "applications.imagenet_utils": "src.applications.imagenet_utils",
    "applications.mobilenetv2": "api.applications.mobilenet_v2",
    "applications.resnet50": "api.applications.resnet50",
    "backend.common": "api.backend",
    "backend.tensorflow_backend": "api.backend src.backend",
    "datasets": "api.datasets",
    **{f"datasets.{name}": f"src.datasets.{name}" for name in _DATASETS.split()},
    "engine": "src.engine.base_layer src.engine.input_layer api.layers api.models api.utils",
    "engine.base_layer": "api.layers src.engine.base_layer src.engine.node",
    "engine.input_layer": "src.engine.input_layer",
    "engine.network": "api.layers api.models api.utils",
    "engine.saving": _SAVING,
    "engine.sequential": "api.models",
    "engine.topology": f"api.layers api.utils src.engine.node {_SAVING}",
    "engine.training": "api.models",
    "engine.training_utils": "src.engine.training_utils_v1 src.engine.training_utils",
    "layers": _LAYERS,
    **{f"layers.{name}": f"{_LAYERS} src.layers.rnn.rnn_utils" for name in _LAYER_MODULES.split()},
    "layers.merge": "api.layers src.layers.merging.base_merge",
    "objectives": "api.losses",
    "optimizers": "api.optimizers src.optimizers.optimizer_v1",
    "saving": _SAVING,
    "saving.hdf5_format": _SAVING,
    "utils": f"{_UTILS} src.utils.layer_utils",
    **{f"utils.{name}": f"api.utils src.utils.{name}" for name in _UTILS_MODULES.split()},
    "utils.generic_utils": _UTILS,
    "utils.multi_gpu_utils": "api.utils",
    "utils.training_utils": "api.utils",
    "wrappers": "",
    "wrappers.scikit_learn": "own.scikit_learn",
}
_STANDALONE_SOURCES = {"legacy": "", "legacy.interfaces": "own.arguments"}
_TF_SOURCES = {
    "optimizer_v2": "",
    "optimizer_v2.learning_rate_schedule": "src.optimizers.schedules.learning_rate_schedule",
}
# Stand-alone Keras differs from tf.keras in the names that these list in __all__.
_STANDALONE_FIRST = {
    "backend": "backend", "engine": "models", "layers": "layers", "losses": "losses", "metrics": "losses",
    "models": "models", "objectives": "losses", "optimizers": "optimizers",
}
_RENAMED = {
    "Deconv2D": "Conv2DTranspose", "Deconv3D": "Conv3DTranspose", "Deconvolution2D": "Conv2DTranspose",
    "Deconvolution3D": "Conv3DTranspose", "AtrousConv1D": "Conv1D", "AtrousConv2D": "Conv2D",
    "AtrousConvolution1D": "Conv1D", "AtrousConvolution2D": "Conv2D", "ConvRNN2D": "ConvRNN", "Network": "Model",
    "Container": "Model", "Function": "GraphExecutionFunction", "_obtain_input_shape": "obtain_input_shape",
    "maxnorm": "MaxNorm", "nonneg": "NonNeg", "unitnorm": "UnitNorm", "zero": "Zeros", "one": "Ones",
}
# Old modules had no __all__, and programs lean on the imports that `import *` brought along.
_SIBLINGS = {
    "K": "backend", "activations": "activations", "constraints": "constraints", "initializers": "initializers",
    "regularizers": "regularizers", "conv_utils": "utils.conv_utils",
}
_LIBRARIES = {"np": "numpy", "tf": "tensorflow", "warnings": "warnings"}
_EVERYWHERE = ("api.layers", "api.utils", "src.utils.generic_utils")


class OldModule(ModuleType):
    """Looks each name up in today's modules when it is first used."""

    def __init__(self, root: str, path: str, table: dict[str, str], first: str | None,
                 adapt: Callable[[str, Any], Any]) -> None:
        super().__init__(f"{root}.{path}".rstrip("."))
        self.__path__ = []
        self._root, self._table, self._adapt = root, table, adapt
        self._prefix = f"{path}." if path else ""
        self._first = _load(f"own.{first}") if first else None
        self._sources = [_load(source) for source in table[path].split()]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            if name == "__all__":
                return self._star_names()
            raise AttributeError(name)
        value = vars(self)[name] = self._find(name)
        return value

    def __dir__(self) -> list[str]:
        return self._star_names()

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.__name__,)

    def _find(self, name: str) -> Any:
        if self._prefix + name in self._table:
            return importlib.import_module(f"{self.__name__}.{name}")
        if name in getattr(self._first, "__all__", ()):
            return getattr(self._first, name)
        if name in _LIBRARIES:
            return importlib.import_module(_LIBRARIES[name])
        if name in _SIBLINGS:
            return importlib.import_module(f"{self._root}.{_SIBLINGS[name]}")
        for spelling in (name, _RENAMED.get(name, name)):
            for source in (*self._sources, *map(_load, _EVERYWHERE if self._prefix else ())):
                value = getattr(source, spelling, self)
                # Today's submodules are found by importing them.
                if value is not self and not (isinstance(value, ModuleType) and ".api." not in value.__name__):
                    return self._adapt(self._prefix, value)
        for row in tables.KERAS_GONE:
            if row.old == f"keras.{self._prefix.partition('.')[0]}.{name}":
                row.resolve()
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def _star_names(self) -> list[str]:
        public = [name for source in self._sources[:1] for name in dir(source) if not name.startswith("_")]
        extra = [*getattr(self._first, "__all__", ()), *_RENAMED, "Input", "InputLayer", *_SIBLINGS, *_LIBRARIES]
        if not self._prefix.startswith(("layers", "engine", "models", "callbacks", "optimizers")):
            extra = [*getattr(self._first, "__all__", ()), "K"]
        return sorted(name for name in {*public, *extra} if not name.startswith("_") and hasattr(self, name))


def _load(source: str) -> ModuleType:
    root, dot, rest = source.partition(".")
    return importlib.import_module(f"{_ROOTS[root]}{dot}{rest}")


def standalone() -> ModuleType:
    """What `import keras` gives."""
    importlib.import_module("tensorflow")
    from graphrt.legacy.tf1.keras import backend, models

    backend.share_session_between_threads()
    backend.initialize_every_variable()
    table = {**SOURCES, **_STANDALONE_SOURCES}

    def build(path: str) -> OldModule:
        return OldModule("keras", path, table, _STANDALONE_FIRST.get(path.partition(".")[0]), models.adapt)

    for path in filter(None, table):
        hooks.provide(f"keras.{path}", functools.partial(build, path))
    keras = build("")
    vars(keras)["__version__"] = "2.2.4"
    return keras


def replace_stale_copy() -> None:
    """Makes tensorflow.python.keras hold the classes of tf.keras. The copy that TensorFlow keeps there is broken."""
    root = "tensorflow.python.keras"
    # tf.feature_column's layers stay on the stale base class, which must not load the rest of itself from here.
    versions = names.load(f"{root}.utils.version_utils")
    versions.base_layer._load()
    versions.base_layer_v1._load()
    vars(sys.modules["tensorflow.python"]).pop("keras", None)
    hooks.alias(root, _ROOTS["src"])
    hooks.alias(f"{root}.api._v1.keras", _ROOTS["api"])
    hooks.alias(f"{root}.optimizer_v2", "tf_keras.src.optimizers.legacy")
    table = {**SOURCES, **_TF_SOURCES}
    for path in table:
        build = functools.partial(OldModule, root, path, table, None, lambda prefix, value: value)
        hooks.provide(f"{root}.{path}".rstrip("."), build)
