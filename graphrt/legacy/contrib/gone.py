"""What contrib imports from TensorFlow and cannot have. Importing it works, and calling it says what to do."""

from __future__ import annotations

import functools
from types import ModuleType

from graphrt._patching import hooks, lazy
from graphrt._patching.missing import unsupported
from graphrt._patching.names import Unsupported

_STAY = "It has no successor that runs on today's TensorFlow; this part needs TensorFlow 1.15 on Python 3.7."
_TFIO = "Use TensorFlow I/O (pip install tensorflow-io)."
_TREES = "Its kernels are gone from TensorFlow. Use scikit-learn's ensembles, or YDF (pip install ydf)."

# By a word of the dotted name.
_WAYS_FORWARD = {
    **dict.fromkeys(("bigtable", "cloud", "ffmpeg", "hadoop", "ignite", "kafka", "kinesis", "libsvm"), _TFIO),
    **dict.fromkeys(("boosted_trees", "tensor_forest"), _TREES),
    "execution_callbacks": "Use tf.debugging.check_numerics.",
    "factorization": "Use scikit-learn's NMF.",
    "memory_stats": "Use tf.config.experimental.get_memory_info.",
    "saved_model_experimental": "Use tf.keras.models.save_model and load_model.",
    "text": "Use tf.keras.preprocessing.sequence.skipgrams.",
    "threadpool": "Set tf.data.Options().experimental_threading.private_threadpool_size.",
    "tpu": "Port the model to tf.distribute.TPUStrategy.",
}

# For `graphrt doctor`: they import, but can compute nothing.
WHOLE_PARTS = [
    Unsupported(f"tensorflow.contrib.{part}", _WAYS_FORWARD.get(part, _STAY))
    for part in (
        "bigtable", "boosted_trees", "cloud", "ffmpeg", "fused_conv", "hadoop", "ignite", "kafka", "kinesis", "libsvm",
        "memory_stats", "nearest_neighbor", "periodic_resample", "reduce_slice_ops", "rpc", "stat_summarizer",
        "tensor_forest",
    )
]

_NAMES = {
    "tensorflow.python.data.experimental.ops.iterator_ops": "CheckpointInputPipelineHook",
    "tensorflow.python.distribute.input_lib": "DatasetIterator",
    "tensorflow.python.framework.common_shapes": "call_cpp_shape_fn",
    "tensorflow.python.ops.summary_ops_v2": "create_db_writer",
    "tensorflow.python.pywrap_tensorflow": "DeleteStatSummarizer NewStatSummarizer StatSummarizer",
}
_MODULES = (
    "tensorflow.contrib.tpu.python.profiler", "tensorflow.contrib.tpu.python.tpu.keras_support",
    "tensorflow.python.data.experimental.ops.threadpool", "tensorflow.python.eager.execution_callbacks",
    "tensorflow.python.keras.saving.saved_model_experimental",
    "tensorflow_estimator.contrib.estimator.python.estimator.boosted_trees",
)


def refusal(path: str) -> type:
    """A class, so that it can stand for a function, a class or a base class."""

    def refuse(*args: object, **kwargs: object) -> None:
        raise unsupported(path, next((_WAYS_FORWARD[word] for word in path.split(".") if word in _WAYS_FORWARD), _STAY))

    return type(path.rpartition(".")[2], (), {"__init__": refuse})


def fill_in() -> None:
    for path, listed in _NAMES.items():
        refusals = {name: functools.partial(refusal, f"{path}.{name}") for name in listed.split()}
        hooks.after_import(path, functools.partial(lazy.add, values=refusals))
    for path in _MODULES:
        hooks.provide(path, functools.partial(_refusing_module, path))


def _refusing_module(path: str) -> ModuleType:
    return lazy.LazyModule(path, lambda name: refusal(f"{path}.{name}"))
