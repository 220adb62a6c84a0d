"""Takes everything that would run code out of a Keras model's configuration, before Keras sees it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import tensorflow as tf

from graphrt.errors import InputError, ModelError

Config = dict[str, Any]
_MODELS = ("Model", "Functional", "Sequential")
_STAND_IN = "GraphrtStandIn"
_TRUSTED_MODULE = re.compile(
    r"(tf_)?keras(\.src)?(\.(legacy\.)?(layers|models|engine|initializers|regularizers|"
    r"constraints|activations|ops|dtype_policies|mixed_precision|backend\.\w+\.nn)(\.\w+)*)?"
)
_READS_FILES_OR_PICKLES = {"TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}
_OP_LAYERS = ("TFOpLambda", "SlicingOpLambda")


def layer_list(model: Config) -> list[Config]:
    config = model["config"]
    return config if isinstance(config, list) else config["layers"]  # Before 2.2.3, a Sequential was a bare list.


class SafeConfig:
    """Lambdas and unknown layers become stand-ins, which call the user's function or else leave a gap."""

    def __init__(self, config: Config, keras: Any, custom_objects: Mapping[str, Any]) -> None:
        self._keras = keras
        self._known = {**keras.utils.get_custom_objects(), **custom_objects}
        self._functions: dict[str, Callable[..., Any]] = {}
        self.reasons: dict[str, str] = {}  # Why each gap is there, by layer name.
        config.pop("compile_config", None)
        if config.get("class_name") not in _MODELS and not self._supplied(config):
            raise ModelError(
                f"The model is a {config.get('class_name')}, a class whose code isn't in the file. "
                f"Pass custom_objects={{{config.get('class_name')!r}: the class}}."
            )
        self._clean(config)
        _count_gap_results(config)
        self.config = config
        self.custom_objects = {**self._known, _STAND_IN: self._stand_in_class()}

    def _supplied(self, entry: Config) -> bool:
        return any(entry.get(key) in self._known for key in ("class_name", "registered_name"))

    def _clean(self, value: Any, is_layer: bool = False) -> None:
        if isinstance(value, list):
            for item in value:
                self._clean(item, is_layer)
        elif isinstance(value, dict):
            if isinstance(value.get("class_name"), str):
                self._clean_object(value, is_layer)
            for key, item in value.items():
                self._clean(item, key in ("layers", "layer") or (key == "config" and isinstance(item, list)))

    def _clean_object(self, entry: Config, is_layer: bool) -> None:
        kind, config = entry["class_name"], entry.get("config")
        entry.pop("compile_config", None)
        if kind == "Lambda":
            self._replace_lambda(entry)
        elif kind == "__lambda__" or kind in _READS_FILES_OR_PICKLES:
            raise ModelError(
                f"The model holds a {kind}, which would run code from the file. If you trust it, load "
                "it with Keras yourself and pass the model to load_encoder()."
            )
        elif self._supplied(entry) or (kind == "function" and isinstance(config, str) and config in self._known):
            entry["module"] = None  # Keras would import it.
        elif kind in _OP_LAYERS:
            _require_tensor_function(entry["config"]["function"])
        elif is_layer and not self._is_built_in(entry):
            self._leave_gap(entry, f"is a {kind}, a class whose code isn't in the file", f"{kind!r}: the class")
        elif not _trusted(entry):
            name = config if kind == "function" else kind
            raise ModelError(
                f"The model needs {name} from the module {entry['module']}, and loading imports nothing "
                f"that a file names. Pass custom_objects={{{name!r}: ...}}."
            )
        if kind == "GRU" and isinstance(config, dict):
            config.setdefault("reset_after", False)  # Files from before the option; its default has changed since.

    def _is_built_in(self, entry: Config) -> bool:
        kind = entry["class_name"]
        if kind in ("InstanceProperty", "InstanceMethod"):
            return not entry["config"].get("attr_name", "_").startswith("_")
        internal = kind in (*_MODELS, "TensorFlowOpLayer", "AddLoss", "AddMetric") or ".ops" in str(entry.get("module"))
        return _trusted(entry) and (internal or hasattr(self._keras.layers, kind))

    def _replace_lambda(self, entry: Config) -> None:
        config = entry["config"]
        name, arguments = config["name"], config.get("arguments") or {}
        stored = config.get("function")
        keys = [name, stored.get("config") if isinstance(stored, dict) else stored]
        function = next((self._known[key] for key in keys if isinstance(key, str) and key in self._known), None)
        if function is None:
            self._leave_gap(entry, "is a Lambda, whose Python code loading never runs", f"{name!r}: its function")
            return
        if not callable(function):
            raise InputError(f"Expected custom_objects[{name!r}] to be a function, found {function!r}.")
        self._functions[name] = lambda inputs: function(inputs, **arguments)
        _make_stand_in(entry)

    def _leave_gap(self, entry: Config, problem: str, fix: str) -> None:
        name = entry["config"]["name"]
        self.reasons[name] = (
            f"The output needs the layer {name!r}, which {problem}. "
            f"Choose an output before it, or pass custom_objects={{{fix}}}."
        )
        _make_stand_in(entry)

    def _stand_in_class(self) -> type:
        functions, reasons = self._functions, self.reasons

        class StandIn(self._keras.layers.Layer):  # type: ignore[name-defined]
            def __init__(
                self, result_shape: Any = None, result_count: int = 1, batch_input_shape: Any = None, **kwargs: Any
            ) -> None:
                super().__init__(**kwargs, **({"batch_input_shape": batch_input_shape} if batch_input_shape else {}))
                self.result_shape = None if result_shape is None else tuple(result_shape)
                self.result_count = result_count
                self.graphrt_gap = reasons.get(self.name)

            def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
                if self.name in functions:
                    return functions[self.name](inputs)
                # The shape is a guess, good for a VAE's sampling; it only lets later layers be built.
                first = tf.nest.flatten(inputs)[0]
                shape = first.shape if self.result_shape is None else (None, *self.result_shape)
                gaps = [tf.raw_ops.Placeholder(dtype=self.compute_dtype, shape=shape) for _ in range(self.result_count)]
                return gaps if len(gaps) > 1 else gaps[0]

        StandIn.__name__ = _STAND_IN
        return StandIn


def _trusted(entry: Config) -> bool:
    module = entry.get("module")
    named_function = entry["class_name"] == "function" and module == "builtins"  # Keras looks these up in its tables.
    return module is None or named_function or bool(_TRUSTED_MODULE.fullmatch(module))


def _make_stand_in(entry: Config) -> None:
    old = entry["config"]
    shape = old.get("output_shape")
    plain_shape = isinstance(shape, list) and all(isinstance(size, int) for size in shape)
    entry.update(class_name=_STAND_IN, config={"name": old["name"], "result_shape": shape if plain_shape else None})
    entry["config"].update({key: old[key] for key in ("batch_input_shape", "dtype") if old.get(key)})
    if "module" in entry:
        entry.update(module=None, registered_name=_STAND_IN)
    entry.pop("build_config", None)


def _require_tensor_function(symbol: str) -> None:
    """An op layer names any function under `tf.`; a genuine one names a function on tensors."""
    function: Any = tf
    for part in symbol.split("."):
        function = getattr(function, part, None)
    on_tensors = hasattr(function, "_tf_fallback_dispatchers") or symbol.startswith("__operators__.")
    if not on_tensors or re.search(r"py_func|numpy_function|(^|\.)(io|raw_ops|print|Print|summary)\b|_file", symbol):
        raise ModelError(
            f"The model would call tf.{symbol}, which isn't a plain tensor operation. If you trust the "
            "file, load it with Keras yourself and pass the model to load_encoder()."
        )


def cut_after_gaps(model: Config, reasons: dict[str, str]) -> None:
    """Keras 2 only. A gap's shape is a guess, so the layers behind it may not build: they become gaps as well."""
    behind: set[str] = set()
    previous = None
    for entry in layer_list(model):
        name = entry["config"]["name"]
        calls = entry.get("inbound_nodes", [[[previous, 0, 0]]])
        causes = [next((source for source, _ in _references(call) if source in behind), None) for call in calls]
        if causes and all(causes) and name not in reasons and entry["class_name"] not in _MODELS:
            reasons[name] = reasons[str(causes[0])]
            _make_stand_in(entry)
        if name in reasons:
            behind.add(name)
        previous = name
    _count_gap_results(model)


def _count_gap_results(model: Config) -> None:
    """A stand-in must give as many results as the layers after it take."""
    if model["class_name"] not in _MODELS:
        return
    layers = layer_list(model)
    ends = model["config"].get("output_layers") if isinstance(model["config"], dict) else None
    taken = list(_references([ends, [entry.get("inbound_nodes") for entry in layers]]))
    for entry in layers:
        _count_gap_results(entry)
        if entry["class_name"] == _STAND_IN:
            indices = [index for source, index in taken if source == entry["config"]["name"]]
            entry["config"]["result_count"] = max(indices, default=0) + 1


def _references(value: Any) -> Iterator[tuple[str, int]]:
    """Each use of a layer's result, written [layer, call, result, ...], as the layer's name and the result's index."""
    if isinstance(value, list) and len(value) >= 3 and isinstance(value[0], str) and isinstance(value[2], int):
        yield value[0], value[2]
        value = value[3:]
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _references(item)
