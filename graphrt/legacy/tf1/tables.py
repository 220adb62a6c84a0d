"""The names of TensorFlow 1.15 that tf.compat.v1 and tensorflow.python no longer have."""

from __future__ import annotations

from graphrt._patching.names import Moved, Row, Unsupported

_V1 = "tensorflow.compat.v1"
_PYTHON = "tensorflow.python"
_HERE = "graphrt.legacy.tf1"


def _moved(old_module: str, new_module: str, spellings: str) -> list[Row]:
    """Each word is a name, or old=new."""
    pairs = (word.partition("=") for word in spellings.split())
    return [Moved(f"{old_module}.{old}", f"{new_module}:{new or old}") for old, _, new in pairs]


def _internal(old_module: str, new_module: str, spellings: str) -> list[Row]:
    new_module = (
        new_module if new_module.startswith(("tensorflow", "tf_keras", "graphrt")) else f"{_PYTHON}.{new_module}"
    )
    return _moved(f"{_PYTHON}.{old_module}", new_module, spellings)


def _gone(module: str, spellings: str, way_forward: str) -> list[Row]:
    return [Unsupported(f"{module}.{name}", way_forward) for name in spellings.split()]


PUBLIC = [
    Moved("tensorflow.pywrap_tensorflow", f"{_PYTHON}.pywrap_tensorflow"),
    *_moved("tensorflow.config", f"{_HERE}.removed", "experimental_list_devices"),
    *_moved("tensorflow.keras.experimental", f"{_HERE}.keras.removed", "PeepholeLSTMCell"),
    *_moved(
        "tensorflow.keras.experimental",
        "tf_keras.src.optimizers.schedules.learning_rate_schedule",
        "LinearCosineDecay NoisyLinearCosineDecay",
    ),
    *_moved(
        "tensorflow.keras.utils", f"{_HERE}.keras.removed", "HDF5Matrix convert_all_kernels_in_model multi_gpu_model"
    ),
    *_gone(
        "tensorflow.keras.experimental",
        "export_saved_model load_from_saved_model",
        "Use model.save(path, save_format='tf') and tf.keras.models.load_model(path).",
    ),
    *_gone(
        "tensorflow.data.experimental",
        "StatsAggregator StatsOptions bytes_produced_stats latency_stats",
        "TensorFlow no longer gathers these statistics. Remove the call, or time the pipeline with tf.profiler.",
    ),
    *_gone("tensorflow.data.experimental", "MapVectorizationOptions", "Call batch() before map() instead."),
    *_gone(
        "tensorflow.data.experimental",
        "CheckpointInputPipelineHook",
        "Add tf.data.experimental.make_saveable_from_iterator(iterator) to tf.GraphKeys.SAVEABLE_OBJECTS.",
    ),
    *_gone(
        "tensorflow.lite.experimental",
        "nn get_potentially_supported_ops",
        "Convert a model with tf.keras.layers.LSTM through tf.lite.TFLiteConverter.",
    ),
    *_gone(
        "tensorflow.tpu.experimental",
        "AdagradParameters AdamParameters StochasticGradientDescentParameters",
        "TPU embeddings need tf.tpu.experimental.embedding of TensorFlow 2.",
    ),
]

# Gone by 1.0, and plain renames.
PRE_1_0 = [
    *_moved("tensorflow", _V1, """
        mul=multiply sub=subtract neg=negative inv=reciprocal pack=stack unpack=unstack select=where
        complex_abs=abs concat_v2=concat split_v=split reverse_v2 list_diff=setdiff1d listdiff=setdiff1d
        batch_band_part=matrix_band_part batch_cholesky=cholesky batch_cholesky_solve=cholesky_solve
        batch_fft=fft batch_fft2d=fft2d batch_fft3d=fft3d batch_ifft=ifft batch_ifft2d=ifft2d batch_ifft3d=ifft3d
        batch_matrix_band_part=matrix_band_part batch_matrix_determinant=matrix_determinant
        batch_matrix_diag=matrix_diag batch_matrix_diag_part=matrix_diag_part batch_matrix_inverse=matrix_inverse
        batch_matrix_set_diag=matrix_set_diag batch_matrix_solve=matrix_solve batch_matrix_solve_ls=matrix_solve_ls
        batch_matrix_transpose=matrix_transpose batch_matrix_triangular_solve=matrix_triangular_solve
        batch_self_adjoint_eig=self_adjoint_eig batch_self_adjoint_eigvals=self_adjoint_eigvals batch_svd=svd
        merge_summary=summary.merge merge_all_summaries=summary.merge_all
    """),
    # These take a tag, which may be a tensor, where tf.summary takes a name.
    *_moved("tensorflow", f"{_PYTHON}.ops.logging_ops", "scalar_summary histogram_summary image_summary audio_summary"),
    *_moved("tensorflow", f"{_HERE}.removed", "batch_matmul"),
    *_moved("tensorflow.train", _V1, "SummaryWriter=summary.FileWriter SummaryWriterCache=summary.FileWriterCache"),
    *_moved("tensorflow.nn", _V1, """
        rnn=nn.static_rnn bidirectional_rnn=nn.static_bidirectional_rnn state_saving_rnn=nn.static_state_saving_rnn
    """),
    *_moved("tensorflow.image", _V1, "per_image_whitening=image.per_image_standardization"),
]

_RNN = "dynamic_rnn static_rnn raw_rnn bidirectional_dynamic_rnn static_state_saving_rnn"
_DATASETS = """
    batch:Batch concatenate:Concatenate filter:Filter flat_map:FlatMap from_tensor_slices:TensorSlice
    from_tensors:Tensor interleave:Interleave map:Map,ParallelMap padded_batch:PaddedBatch prefetch:Prefetch range:Range
    repeat:Repeat shuffle:Shuffle skip:Skip take:Take window:Window zip:Zip
"""

INTERNAL = [
    *(Moved(f"{_PYTHON}.{old}", f"{_PYTHON}.{new}") for old, new in {
        "autograph.pyct.compiler": "autograph.pyct.loader",
        **{f"data.experimental.ops.{kind}_options": "data.ops.options"
           for kind in ("distribute", "optimization", "threading")},
        "distribute.distribution_strategy_context": "distribute.distribute_lib",
        "pywrap_tensorflow_internal": "pywrap_tensorflow",
        "training.checkpoint_management": "checkpoint.checkpoint_management",
        "training.gen_training_ops": "ops.gen_training_ops",
        "training.training_ops": "ops.gen_training_ops",
        "training.saving.functional_saver": "checkpoint.functional_saver",
        "training.tracking": "trackable",
        "training.tracking.base": "trackable.base",
        "training.tracking.data_structures": "trackable.data_structures",
        "training.tracking.graph_view": "checkpoint.graph_view",
        "training.tracking.layer_utils": "trackable.layer_utils",
        "training.tracking.python_state": "trackable.python_state",
        "training.tracking.tracking": "trackable.autotrackable",
        "training.tracking.util": "checkpoint.checkpoint",
        "util.deprecation_wrapper": "util.module_wrapper",
    }.items()),
    *(Moved(f"{_PYTHON}.feature_column.{name}", f"tf_keras.src.feature_column.{name}")
      for name in ("dense_features", "dense_features_v2")),
    Moved(f"{_PYTHON}.ops.rnn_cell_wrapper_impl", "tf_keras.src.layers.rnn.legacy_cell_wrappers"),
    *_internal("autograph", "autograph.impl.api", """
        AutoGraphError StackTraceMapper convert converted_call do_not_convert to_code to_graph
    """),
    *_internal("autograph", "autograph.core.converter", "ConversionOptions Feature"),
    *_internal("autograph", "autograph.lang.directives", "set_element_type set_loop_options"),
    *_internal("autograph", "autograph.lang.special_functions", "stack tensor_list"),
    *_internal("data.ops.dataset_ops", _V1, "Options=data.Options"),
    *(Moved(f"{_PYTHON}.data.ops.dataset_ops.{name}Dataset", f"{_PYTHON}.data.ops.{module}_op:_{name}Dataset")
      for module, _, names in (word.partition(":") for word in _DATASETS.split()) for name in names.split(",")),
    *_internal("data.ops.iterator_ops", "data.ops.iterator_ops", "IteratorV2=OwnedIterator"),
    *_internal(
        "distribute.parameter_server_strategy", _V1,
        "ParameterServerStrategy=distribute.experimental.ParameterServerStrategy",
    ),
    *_internal("data.util.nest", "data.util.nest", "is_sequence=is_nested"),
    *_internal("distribute.distribute_lib", _V1, "get_loss_reduction=distribute.get_loss_reduction"),
    *_internal("eager.context", "eager.context", "VirtualDeviceConfiguration=LogicalDeviceConfiguration"),
    *_internal("feature_column.sequence_feature_column", _V1, "SequenceFeatures=keras.experimental.SequenceFeatures"),
    *_internal("framework.config", _V1, """
        get_virtual_device_configuration=config.experimental.get_virtual_device_configuration
        set_virtual_device_configuration=config.experimental.set_virtual_device_configuration
    """),
    *_internal("ops.control_flow_ops", "ops.cond", "cond_for_tf_v2"),
    *_internal("ops.control_flow_ops", "ops.control_flow_case", "case_v2"),
    *_internal("ops.control_flow_ops", "ops.while_loop", "while_loop_v2"),
    *_internal("training.experimental.mixed_precision", _V1, """
        enable_mixed_precision_graph_rewrite=train.experimental.enable_mixed_precision_graph_rewrite
        disable_mixed_precision_graph_rewrite=train.experimental.disable_mixed_precision_graph_rewrite
    """),
    *_internal("eager.function", _V1, "defun=function"),
    *_internal("tpu.tpu", "tpu.tpu_replication", "_TPU_REPLICATE_ATTR outside_compilation"),
    *_internal("tpu.tpu_strategy_util", _V1, "initialize_tpu_system=tpu.experimental.initialize_tpu_system"),
    *_internal("trackable.autotrackable", "trackable.resource", "CapturableResource TrackableResource"),
    *_internal("trackable.autotrackable", "trackable.asset", "TrackableAsset=Asset"),
    *_internal("eager.context", f"{_HERE}.removed", "list_devices=experimental_list_devices"),
    *_internal("eager.tape", "eager.record", "stop_recording record_operation could_possibly_record"),
    *_internal("feature_column.feature_column_lib", _V1, """
        DenseFeatures=keras.layers.DenseFeatures SequenceFeatures=keras.experimental.SequenceFeatures
    """),
    *_internal("feature_column.feature_column_v2", "feature_column.feature_column_v2_types", "FeatureColumn"),
    *_internal("framework.common_shapes", f"{_HERE}.removed", "has_fully_defined_shape rank"),
    *_internal("framework.graph_util", _V1, "convert_variables_to_constants=graph_util.convert_variables_to_constants"),
    *_internal(
        "framework.graph_util_impl", _V1, "convert_variables_to_constants=graph_util.convert_variables_to_constants"
    ),
    *_internal("framework.op_def_registry", f"{_HERE}.removed", "get_registered_ops"),
    *_internal("framework.ops", _V1, """
        Tensor IndexedSlices convert_to_tensor_or_indexed_slices register_tensor_conversion_function
        enable_tensor_equality disable_tensor_equality
    """),
    *_internal("framework.ops", "framework.indexed_slices", """
        IndexedSlicesValue convert_n_to_tensor_or_indexed_slices internal_convert_to_tensor_or_indexed_slices
        internal_convert_n_to_tensor_or_indexed_slices
    """),
    *_internal("framework.ops", "framework.stack", "default_session _default_session_stack _DefaultStack=DefaultStack"),
    *_internal("framework.ops", "framework.tensor_conversion", "convert_to_tensor_v2"),
    *_internal("framework.ops", "types.internal", "_TensorLike=NativeObject"),
    *_internal("framework.ops", f"{_HERE}.removed", "RegisterShape"),
    *_internal("framework.tensor_shape", f"{_HERE}.removed", "scalar vector matrix"),
    *_internal("framework.tensor_util", "ops.shape_util", "shape_tensor maybe_set_static_shape"),
    *_internal("layers.layers", _V1, """
        InputSpec=layers.InputSpec BatchNormalization=layers.BatchNormalization
        batch_normalization=layers.batch_normalization
    """),
    *_internal("ops.array_ops", _V1, "stack unstack"),
    *_internal("ops.array_ops", "ops.tensor_getitem_override", "_slice_helper"),
    *_internal("ops.control_flow_ops", _V1, "Assert cond while_loop case switch_case"),
    *_internal("ops.control_flow_v2_toggles", _V1, "output_all_intermediates=experimental.output_all_intermediates"),
    *_internal("ops.gradients_util", "eager.backprop_util", "IsTrainable"),
    *_internal("ops.math_ops", _V1, "bessel_i0e=math.bessel_i0e bessel_i1e=math.bessel_i1e"),
    *_internal("ops.nn", "ops.rnn", _RNN),
    *_internal("ops.nn_impl", _V1, "l2_normalize_v2=math.l2_normalize"),
    *_internal("ops.random_ops", _V1, "random_crop"),
    *_internal("ops.standard_ops", _V1, "stack unstack random_crop is_variable_initialized VariableV1=Variable"),
    *_internal("ops.variable_scope", _V1, """
        enable_resource_variables disable_resource_variables resource_variables_enabled variable=Variable
    """),
    *_internal("ops.variable_scope", "ops.ref_variable", "default_variable_creator"),
    *_internal("ops.variables", _V1, "VariableV1=Variable is_variable_initialized"),
    *_internal("ops.variables", "ops.ref_variable", "RefVariable"),
    *_internal("pywrap_tensorflow", _V1, "NewCheckpointReader=train.NewCheckpointReader"),
    *_internal("pywrap_tensorflow", "util._pywrap_checkpoint_reader", "CheckpointReader"),
    *_internal("pywrap_tensorflow", "client._pywrap_events_writer", "EventsWriter"),
    *_internal("pywrap_tensorflow", "client.pywrap_tf_session", "TF_DeleteBuffer TF_GetAllOpList TF_GetBuffer"),
    *_internal("pywrap_tensorflow", f"{_HERE}.builders.source", "TF_TryEvaluateConstant_wrapper=_evaluate_constant"),
    *_internal("pywrap_tensorflow", _V1, "IsGoogleCudaEnabled=test.is_built_with_cuda __version__"),
    *_internal("saved_model.utils_impl", "saved_model.path_helpers", """
        get_or_create_variables_dir get_variables_dir get_variables_path get_or_create_assets_dir get_assets_dir
    """),
    *_internal("training.training", _V1, "do_quantize_training_on_graphdef=train.do_quantize_training_on_graphdef"),
    *_internal("util.module_wrapper", "util.module_wrapper", "DeprecationWrapper=TFModuleWrapper"),
    *_internal("util.nest", "util.nest", "is_sequence=is_nested"),
    *_moved(_PYTHON, _V1, "nn Session ConfigProto"),
    *_moved(_PYTHON, f"{_PYTHON}.framework", "dtypes"),
]

ESTIMATOR = _gone(
    "tensorflow.estimator", "BoostedTreesClassifier BoostedTreesEstimator BoostedTreesRegressor",
    "TensorFlow no longer has the kernels. Use sklearn.ensemble.HistGradientBoostingClassifier or the ydf package.",
)

MODULES: list[Row] = [
    Moved("tensorflow.examples.tutorials.mnist.input_data", f"{_HERE}.mnist"),
    Moved("tensorflow.tools.graph_transforms", f"{_HERE}.graph_transforms"),
]

ALL = PUBLIC + PRE_1_0 + INTERNAL + ESTIMATOR + MODULES
