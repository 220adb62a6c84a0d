"""Classes and functions that tf-keras no longer has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import tensorflow as tf
from tf_keras.src.layers.rnn import lstm_v1

from graphrt._patching.missing import unsupported


class HDF5Matrix:
    """Rows `start` to `end` of a dataset in an HDF5 file, read when they are indexed."""

    def __init__(self, datapath: str, dataset: str, start: int = 0, end: int | None = None,
                 normalizer: Callable[[Any], Any] | None = None) -> None:
        self.data = h5py.File(datapath, "r")[dataset]
        self.start, self.end = start, len(self.data) if end is None else end
        self.normalizer = normalizer
        first = self[:1]
        self.shape, self.dtype, self.ndim = (len(self), *first.shape[1:]), first.dtype, first.ndim
        self.size = int(np.prod(self.shape))

    def __len__(self) -> int:
        return self.end - self.start

    def __getitem__(self, key: Any) -> Any:
        rows = range(self.start, self.end)
        if isinstance(key, slice):
            if (key.stop or 0) > len(rows):
                raise IndexError(f"The slice ends at {key.stop}, and there are {len(rows)} rows.")
            values = self.data[rows[key].start:rows[key].stop:rows[key].step]
        elif np.ndim(key) == 0:
            values = self.data[rows[key]]
        else:
            # h5py reads rows in ascending order only.
            wanted, order = np.unique([rows[index] for index in key], return_inverse=True)
            values = self.data[wanted][order]
        return self.normalizer(values) if self.normalizer else values


class PeepholeLSTMCell(lstm_v1.LSTMCell):
    """An LSTM whose gates also see the carry."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "implementation": 1})

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        self.peepholes = [
            self.add_weight(f"{gate}_gate_peephole_weights", (self.units,), initializer=self.kernel_initializer)
            for gate in ("input", "forget", "output")
        ]

    def _compute_carry_and_output(self, x: Any, h_tm1: Any, c_tm1: Any) -> tuple[Any, Any]:
        kernels = tf.split(self.recurrent_kernel, 4, axis=1)
        entry, forget, new, output = (part + h @ kernel for part, h, kernel in zip(x, h_tm1, kernels, strict=True))
        gate = self.recurrent_activation
        carry = gate(forget + self.peepholes[1] * c_tm1) * c_tm1
        carry += gate(entry + self.peepholes[0] * c_tm1) * self.activation(new)
        return carry, gate(output + self.peepholes[2] * carry)


def multi_gpu_model(model: Any, gpus: Any = None, cpu_merge: bool = True, cpu_relocation: bool = False) -> Any:
    """Programs import this whatever they run on, and catch the ValueError to carry on with one device."""
    present = len(tf.config.list_physical_devices("GPU"))
    wanted = len(gpus) if isinstance(gpus, list | tuple) else gpus or present
    if wanted < 2 or wanted > present:
        raise ValueError(f"multi_gpu_model needs at least 2 GPUs, and all those asked for: {wanted} of {present}.")
    raise unsupported("multi_gpu_model", "Use the model as it is, or build it under tf.distribute.MirroredStrategy.")


def convert_all_kernels_in_model(model: Any) -> None:
    """Flips the convolution kernels, between Theano's convention and TensorFlow's."""
    for layer in model.layers:
        if type(layer).__name__ in ("Conv1D", "Conv2D", "Conv3D", "Conv2DTranspose"):
            kernel, *rest = layer.get_weights()
            layer.set_weights([np.flip(kernel, range(kernel.ndim - 2)), *rest])


def loss_scale_optimizer(opt: object, loss_scale: Any) -> object:
    """1.15's LossScaleOptimizer took "dynamic", a number or a LossScale."""
    from tf_keras.src.mixed_precision.loss_scale_optimizer import LossScaleOptimizer

    scales = tf.compat.v1.train.experimental
    if loss_scale == "dynamic":
        return LossScaleOptimizer(opt)
    if not isinstance(loss_scale, scales.DynamicLossScale):
        is_fixed = isinstance(loss_scale, scales.FixedLossScale)
        return LossScaleOptimizer(opt, False, loss_scale.get_config()["loss_scale_value"] if is_fixed else loss_scale)
    if loss_scale.multiplier != 2:
        raise unsupported("DynamicLossScale(multiplier=...) in Keras", "Leave the multiplier at 2.")
    return LossScaleOptimizer(opt, True, loss_scale.initial_loss_scale, loss_scale.increment_period)
