"""The module paths that 1.15 had under `tensorflow.python.keras`."""

from __future__ import annotations

import functools
import importlib
import sys
from types import ModuleType

from graphrt._patching import hooks, lazy, names

_ROOT = "tensorflow.python.keras"
_PLACES = {"api": "tf_keras.api._v1.keras", "src": "tf_keras.src", "own": __package__}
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
    pooling recurrent wrappers
"""
_UTILS_MODULES = "conv_utils data_utils io_utils layer_utils np_utils vis_utils"

# Each old module, and where its names are now, in the order in which to look.
SOURCES = {
    "": "api",
    **{name: f"api.{name} src.{name}" for name in _SAME_NAME.split()},
    "applications": "api.applications",
    **{f"applications.{name}": f"api.applications.{name} src.applications.{name}" for name in _APPLICATIONS.split()},
    "applications.imagenet_utils": "src.applications.imagenet_utils",
    "applications.resnet50": "api.applications.resnet50",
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
    "layers.normalization": f"{_LAYERS} src.layers.normalization.batch_normalization",
    "layers.normalization_v2": "src.layers.normalization.batch_normalization",
    "layers.recurrent_v2": "src.layers.rnn.gru src.layers.rnn.lstm src.layers.rnn.gru_lstm_utils",
    "layers.rnn_cell_wrapper_v2": "src.layers.rnn.cell_wrappers",
    "layers.merge": "api.layers src.layers.merging.base_merge",
    "optimizers": "api.optimizers src.optimizers.optimizer_v1",
    "premade": "",
    **{f"premade.{name}": f"src.premade_models.{name}" for name in ("linear", "wide_deep")},
    "saving": _SAVING,
    "saving.hdf5_format": _SAVING,
    "saving.save": "api.models src.saving.legacy.save",
    "saving.saving_utils": "src.saving.legacy.saving_utils",
    "utils": f"{_UTILS} src.utils.layer_utils",
    **{f"utils.{name}": f"api.utils src.utils.{name}" for name in _UTILS_MODULES.split()},
    "utils.generic_utils": _UTILS,
    "utils.tf_utils": "api.utils src.utils.tf_utils src.utils.control_flow_util",
    "utils.multi_gpu_utils": "api.utils",
    "utils.training_utils": "api.utils",
    "wrappers": "",
    "wrappers.scikit_learn": "own.scikit_learn",
    "optimizer_v2": "",
    "optimizer_v2.learning_rate_schedule": "src.optimizers.schedules.learning_rate_schedule",
}
_RENAMED = {
    "ConvRNN2D": "ConvRNN", "Network": "Model", "Function": "GraphExecutionFunction",
    "_obtain_input_shape": "obtain_input_shape",
}
# Old modules had no __all__, and programs lean on the imports that `import *` brought along.
_IMPORTED = {
    "K": f"{_ROOT}.backend", "conv_utils": f"{_ROOT}.utils.conv_utils", "np": "numpy", "warnings": "warnings",
    **{name: f"{_ROOT}.{name}" for name in ("activations", "constraints", "initializers", "regularizers")},
}
_EVERYWHERE = ("api.layers", "api.utils", "src.utils.generic_utils")


def replace_stale_copy() -> None:
    """Makes tensorflow.python.keras hold the classes of tf.keras. The copy that TensorFlow keeps there is broken."""
    # tf.feature_column's layers stay on the stale base class, which must not load the rest of itself from here.
    versions = names.load(f"{_ROOT}.utils.version_utils")
    versions.base_layer._load()
    versions.base_layer_v1._load()
    vars(sys.modules["tensorflow.python"]).pop("keras", None)
    hooks.alias(_ROOT, _PLACES["src"])
    hooks.alias(f"{_ROOT}.api._v1.keras", _PLACES["api"])
    hooks.alias(f"{_ROOT}.optimizer_v2", "tf_keras.src.optimizers.legacy")
    hooks.alias(f"{_ROOT}.mixed_precision.experimental", "tf_keras.src.mixed_precision")
    for path in SOURCES:
        hooks.provide(_joined(_ROOT, path), functools.partial(_old_module, path))


def _old_module(path: str) -> ModuleType:
    sources = [_load(source) for source in SOURCES[path].split()]

    def find(name: str) -> object:
        if _joined(path, name) in SOURCES or name in _IMPORTED:
            return importlib.import_module(_IMPORTED.get(name) or _joined(_ROOT, path, name))
        for spelling in (name, _RENAMED.get(name, name)):
            for source in (*sources, *map(_load, _EVERYWHERE if path else ())):
                value = getattr(source, spelling, module)
                # Today's submodules are found by importing them.
                if value is not module and not (isinstance(value, ModuleType) and ".api." not in value.__name__):
                    return value
        raise lazy.no_attribute(module, name)

    def star_names() -> list[str]:
        public = [name for source in sources[:1] for name in dir(source) if not name.startswith("_")]
        has_more = path.startswith(("layers", "engine", "models", "callbacks", "optimizers"))
        extra = [*_RENAMED, "Input", "InputLayer", *_IMPORTED] if has_more else ["K"]
        return sorted(name for name in {*public, *extra} if hasattr(module, name))

    module = lazy.LazyModule(_joined(_ROOT, path), find, star_names)
    return module


def _joined(*parts: str) -> str:
    return ".".join(filter(None, parts))


def _load(source: str) -> ModuleType:
    place, _, rest = source.partition(".")
    return importlib.import_module(_joined(str(_PLACES[place]), rest))
