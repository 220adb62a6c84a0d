"""What to do about the parts of tf.contrib that graphrt does not provide."""

from __future__ import annotations

_STAY = "It has no successor that runs on today's TensorFlow; this part needs TensorFlow 1.15 on Python 3.7."
_TFP = "Use TensorFlow Probability (pip install tensorflow-probability)."
_TFIO = "Use TensorFlow I/O (pip install tensorflow-io)."
_TFMOT = "Use the Model Optimization Toolkit (pip install tensorflow-model-optimization)."
_TREES = "Its kernels are gone from TensorFlow. Use scikit-learn's ensembles, or YDF (pip install ydf)."


def _each(advice: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), advice)


# These modules import, since programs often import what they don't use, but none of their names resolves.
WHOLE_MODULES = {
    **_each(_STAY, """constrained_optimization grid_rnn input_pipeline labeled_tensor periodic_resample
        receptive_field reduce_slice_ops remote_fused_graph rpc specs stat_summarizer testing timeseries"""),
    **_each(_TFIO, "bigtable cloud ffmpeg hadoop ignite kafka kinesis libsvm"),
    **_each(_TFMOT, "model_pruning quantize"),
    **_each(_TFP, "bayesflow"),
    **_each(_TREES, "boosted_trees tensor_forest"),
    **_each("Use tf.import_graph_def with input_map=, or GraphDef Editor (pip install graph-def-editor).",
            "copy_graph graph_editor"),
    "gan": "Use TF-GAN (pip install tensorflow-gan).",
    "integrate": "Use tfp.math.ode from TensorFlow Probability, or scipy.integrate.",
    "kernel_methods": "Use tf.keras.layers.experimental.RandomFourierFeatures.",
    "linear_optimizer": "Use tf.estimator.experimental.LinearSDCA.",
    "lite": "Use tf.lite.",
    "memory_stats": "Use tf.config.experimental.get_memory_info.",
    "mixed_precision": "Use tf.train.experimental.MixedPrecisionLossScaleOptimizer.",
    "optimizer_v2": "Use the optimizer of the same name in tf.train.",
    "quantization": "Use tf.quantization.",
    "recurrent": "Use tf.nn.dynamic_rnn.",
    "saved_model": "Use tf.keras.models.save_model and load_model.",
    "solvers": "Use tf.linalg.experimental.conjugate_gradient, or scipy.sparse.linalg.",
    "tensorrt": "Use tf.experimental.tensorrt.",
    "tfprof": "Use tf.profiler.",
}

NAMES = {
    **_each("Use CudnnCompatibleLSTMCell or CudnnCompatibleGRUCell with tf.nn.dynamic_rnn; they read its checkpoints.",
            "cudnn_rnn.CudnnGRU cudnn_rnn.CudnnLSTM"),
    "distribute.MirroredStrategy": "Use tf.distribute.MirroredStrategy, which takes devices= and not num_gpus=.",
    "eager.Sequential": "Use tf.keras.Sequential.",
    "framework.py_func": "Use tf.py_func.",
    "framework.zero_initializer": "Use tf.assign(variable, tf.zeros(variable.shape, variable.dtype)).",
    "image.connected_components": "Use scipy.ndimage.label, inside tf.py_func if need be.",
    "learn.Experiment": "Use tf.estimator.train_and_evaluate.",
    "learn.datasets.load_dbpedia": "Download DBpedia's CSV files and read them with base.load_csv_without_header.",
    "predictor.from_estimator": "Call estimator.export_saved_model, then tf.contrib.predictor.from_saved_model.",
    "rnn.CompiledWrapper": "Use the cell that it wraps; the results are the same.",
}

_REST_OF_MODULE = {
    **_each("Use the column of the same meaning in tf.feature_column.", "layers slim"),
    "crf": "crf_log_norm and crf_decode cover what its cells were for.",
    "cudnn_rnn": "Use tf.keras.layers.CuDNNLSTM or CuDNNGRU.",
    "data": "Look in tf.data and tf.data.experimental.",
    "distribute": "Look in tf.distribute.",
    "distributions": _TFP,
    "eager": "Look for the same name in tf, tf.debugging or tf.train.",
    "estimator": "Look in tf.estimator.",
    "factorization": "Use scikit-learn's GaussianMixture or NMF.",
    "feature_column": "Use tf.keras.experimental.SequenceFeatures.",
    "learn": "Use the class or function of the same meaning in tf.estimator.",
    "opt": "Use an optimizer from tf.train or tf.keras.optimizers.",
    "rnn": "Subclass tf.nn.rnn_cell.RNNCell, or use tf.contrib.rnn.LSTMCell.",
    "tpu": "Look in tf.tpu.",
    "training": "Build the input with tf.data.",
}


def way_forward(path: str) -> str:
    """Advice for `tensorflow.contrib.<path>`."""
    top, last = path.partition(".")[0], path.rpartition(".")[2]
    if top in ("layers", "slim") and not any(word in last for word in ("column", "feature", "target")):
        return "Look in tf.layers and tf.nn."
    general = WHOLE_MODULES.get(top) or _REST_OF_MODULE.get(top, _STAY)
    return NAMES.get(path) or NAMES.get(f"{top}.{last}") or general
