"""The Keras 1 arguments that Keras 2.2 still took."""

from __future__ import annotations

from typing import Any

_WEIGHTS = {
    "init": "kernel_initializer", "W_regularizer": "kernel_regularizer", "b_regularizer": "bias_regularizer",
    "W_constraint": "kernel_constraint", "b_constraint": "bias_constraint", "bias": "use_bias",
}
_RECURRENT = {
    **_WEIGHTS, "output_dim": "units", "inner_init": "recurrent_initializer", "dropout_W": "dropout",
    "inner_activation": "recurrent_activation", "U_regularizer": "recurrent_regularizer",
    "dropout_U": "recurrent_dropout", "consume_less": "implementation",
}
_SPATIAL = {"border_mode": "padding", "dim_ordering": "data_format"}
_CONV = {
    **_WEIGHTS, **_SPATIAL, "nb_filter": "filters", "filter_length": "kernel_size", "subsample": "strides",
    "subsample_length": "strides", "atrous_rate": "dilation_rate",
}
_RNNS = ("SimpleRNN", "GRU", "LSTM")

# The first part of a class's name that is found here decides.
_BY_LAYER = {
    "ConvLSTM": {**_RECURRENT, **_CONV},
    "Conv": _CONV,
    **dict.fromkeys(_RNNS, _RECURRENT),
    "Dense": {**_WEIGHTS, "output_dim": "units"},
    "Dropout": {"p": "rate", **_SPATIAL},
    "Embedding": {
        "init": "embeddings_initializer", "W_regularizer": "embeddings_regularizer",
        "W_constraint": "embeddings_constraint",
    },
    "Pooling": {"pool_length": "pool_size", "stride": "strides", **_SPATIAL},
    "PReLU": {"init": "alpha_initializer"},
    "GaussianNoise": {"sigma": "stddev"},
    "UpSampling": {"length": "size", **_SPATIAL},
    "BatchNormalization": {"beta_init": "beta_initializer", "gamma_init": "gamma_initializer"},
    "InputLayer": {"input_dtype": "dtype"},
    "": _SPATIAL,
}
_VALUES: dict[str, dict[str, Any]] = {
    "dim_ordering": {"tf": "channels_last", "th": "channels_first", "default": None},
    "consume_less": {"cpu": 1, "mem": 1, "gpu": 2},
}
_KERNEL_SIDES = {"2D": ("nb_row", "nb_col"), "3D": ("kernel_dim1", "kernel_dim2", "kernel_dim3")}

MODEL = {"input": "inputs", "output": "outputs"}
FIT = {"nb_epoch": "epochs"}
GENERATOR = {
    **FIT, "samples_per_epoch": "steps_per_epoch", "val_samples": "steps", "nb_val_samples": "validation_steps",
    "nb_worker": "workers", "pickle_safe": "use_multiprocessing", "max_q_size": "max_queue_size",
}


def renamed(kwargs: dict[str, Any], new_names: dict[str, str]) -> dict[str, Any]:
    result = {}
    for name, value in kwargs.items():
        if name in new_names and new_names[name] in kwargs:
            raise TypeError(f"`{name}` is Keras 1's word for `{new_names[name]}`. Pass only one of them.")
        result[new_names.get(name, name)] = _VALUES[name].get(value, value) if name in _VALUES else value
    return result


def for_layer(layer: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    kwargs = dict(kwargs)
    if "Conv" in layer and "Depthwise" not in layer and layer.removesuffix("Transpose")[-2:] in _KERNEL_SIDES:
        args = _join_kernel_sides(_KERNEL_SIDES[layer.removesuffix("Transpose")[-2:]], args, kwargs)
    if layer in (*_RNNS, "Conv1D") and "input_dim" in kwargs:
        kwargs["input_shape"] = (kwargs.pop("input_length", None), kwargs.pop("input_dim"))
    if "forget_bias_init" in kwargs and kwargs.pop("forget_bias_init") == "one":
        kwargs["unit_forget_bias"] = True
    if layer == "SeparableConv2D" and "init" in kwargs:
        kwargs["depthwise_initializer"] = kwargs["pointwise_initializer"] = kwargs.pop("init")
    if layer == "BatchNormalization" and kwargs.get("mode") == 0:
        del kwargs["mode"]
    # Keras 2.2 dropped these two as well.
    kwargs.pop({"Embedding": "dropout", "Conv2DTranspose": "output_shape"}.get(layer, ""), None)
    return args, renamed(kwargs, next(table for part, table in _BY_LAYER.items() if part in layer))


def _join_kernel_sides(keywords: tuple[str, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Conv2D(32, 3, 3) has a kernel of 3 by 3, where tf.keras would read a stride of 3."""
    sides = [*args[1:1 + len(keywords)], *(kwargs[name] for name in keywords if name in kwargs)]
    if len(sides) != len(keywords) or not all(isinstance(side, int) for side in sides):
        return args
    for name in keywords:
        kwargs.pop(name, None)
    kwargs["kernel_size"] = tuple(sides)
    return args[:1]


def legacy_get_updates_support(get_updates: Any) -> Any:
    """Lets an optimizer's get_updates(loss, params) be called as (params, constraints, loss)."""

    def either_order(optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], list | tuple):
            return get_updates(optimizer, loss=args[2] if len(args) > 2 else kwargs["loss"], params=args[0])
        return get_updates(optimizer, *args, **kwargs)

    return either_order
