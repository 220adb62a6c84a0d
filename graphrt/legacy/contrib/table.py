"""Where each name of tf.contrib comes from.

An area maps sources to names. A source is a path in the 1.15 API ("tf.nn"), a module of this package (".crf") or
any other module. "old=new" renames, and a trailing "/" marks a module.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator

from graphrt._patching.names import Moved, Row, Unsupported
from graphrt.legacy.contrib import table_slim
from graphrt.legacy.contrib.ways_forward import NAMES

ROOT = "tensorflow.contrib"
_PYTHON = "tensorflow.python"
_ESTIMATOR = "tensorflow_estimator.python.estimator"

AREAS: dict[str, dict[str, str]] = {
    **table_slim.AREAS,
    "rnn": {
        "tf.nn": "static_bidirectional_rnn static_rnn static_state_saving_rnn",
        "tf.nn.rnn_cell": """BasicLSTMCell BasicRNNCell DeviceWrapper DropoutWrapper GRUCell LSTMCell LSTMStateTuple
            MultiRNNCell RNNCell ResidualWrapper""",
        f"{_PYTHON}.ops.rnn": "best_effort_input_batch_size=_best_effort_input_batch_size",
        ".tensors": "transpose_batch_time=swap_batch_and_time",
        ".rnn.base": "LayerRNNCell _Linear=Linear _linear=linear",
        ".rnn.block": "GRUBlockCell GRUBlockCellV2 LSTMBlockCell LSTMBlockFusedCell",
        ".rnn.cells": "IndRNNCell IndyGRUCell IndyLSTMCell IntersectionRNNCell NASCell SRUCell UGRNNCell",
        ".rnn.lstm": """Conv1DLSTMCell Conv2DLSTMCell Conv3DLSTMCell ConvLSTMCell CoupledInputForgetGateLSTMCell
            LayerNormBasicLSTMCell PhasedLSTMCell""",
        ".rnn.sequences": """FusedRNNCell FusedRNNCellAdaptor TimeReversedFusedRNN stack_bidirectional_dynamic_rnn
            stack_bidirectional_rnn""",
        ".rnn.wrappers": """AttentionCellWrapper EmbeddingWrapper HighwayWrapper InputProjectionWrapper
            OutputProjectionWrapper""",
    },
    "cudnn_rnn": {".rnn.block": "CudnnCompatibleGRUCell CudnnCompatibleLSTMCell"},
    "seq2seq": {
        ".tensors": "_transpose_batch_time=swap_batch_and_time",
        ".seq2seq.attention": """AttentionMechanism BahdanauAttention BahdanauMonotonicAttention LuongAttention
            LuongMonotonicAttention hardmax monotonic_attention safe_cumprod _BaseAttentionMechanism=MemoryAttention""",
        ".seq2seq.attention_wrapper": "AttentionWrapper AttentionWrapperState _compute_attention=attend",
        ".seq2seq.beam_search": """BeamSearchDecoder BeamSearchDecoderOutput BeamSearchDecoderState
            FinalBeamSearchDecoderOutput gather_tree tile_batch""",
        ".seq2seq.decoding": "BasicDecoder BasicDecoderOutput Decoder dynamic_decode",
        ".seq2seq.helpers": """CustomHelper GreedyEmbeddingHelper Helper InferenceHelper SampleEmbeddingHelper
            ScheduledEmbeddingTrainingHelper ScheduledOutputTrainingHelper TrainingHelper""",
        ".seq2seq.losses": "sequence_loss",
    },
    "legacy_seq2seq": {
        ".seq2seq.losses": "model_with_buckets sequence_loss=sequence_loss_of_lists sequence_loss_by_example",
        ".seq2seq.unrolled_decoders": """attention_decoder embedding_attention_decoder embedding_rnn_decoder rnn_decoder
            _extract_argmax_and_embed=greedy_feedback""",
        ".seq2seq.unrolled_models": """basic_rnn_seq2seq embedding_attention_seq2seq embedding_rnn_seq2seq
            embedding_tied_rnn_seq2seq one2many_rnn_seq2seq tied_rnn_seq2seq""",
    },
    "crf": {
        ".crf": """crf_binary_score crf_decode crf_log_likelihood crf_log_norm crf_multitag_sequence_score
            crf_sequence_score crf_unary_score viterbi_decode""",
    },
    "distributions": {
        "tf.distributions": """Bernoulli Beta Categorical Dirichlet DirichletMultinomial Distribution Exponential
            FULLY_REPARAMETERIZED Gamma Laplace Multinomial NOT_REPARAMETERIZED Normal RegisterKL ReparameterizationType
            StudentT Uniform kl_divergence kl=kl_divergence""",
        f"{_PYTHON}.ops.distributions.beta": "BetaWithSoftplusConcentration",
        f"{_PYTHON}.ops.distributions.exponential": "ExponentialWithSoftplusRate",
        f"{_PYTHON}.ops.distributions.gamma": "GammaWithSoftplusConcentrationRate",
        f"{_PYTHON}.ops.distributions.laplace": "LaplaceWithSoftplusScale",
        f"{_PYTHON}.ops.distributions.normal": "NormalWithSoftplusScale",
        f"{_PYTHON}.ops.distributions.student_t": "StudentTWithAbsDfSoftplusScale",
        ".distributions.transformed": "TransformedDistribution",
        f"{_PYTHON}.ops.distributions.util": """fill_triangular fill_triangular_inverse matrix_diag_transform
            reduce_weighted_logsumexp softplus_inverse tridiag""",
        ".distributions.combined": "Independent Mixture MixtureSameFamily",
        ".distributions.continuous": "Cauchy Chi2 HalfNormal InverseGamma Logistic",
        ".distributions.discrete": "Deterministic Geometric OneHotCategorical Poisson",
        ".distributions.multivariate_normal": """MultivariateNormalDiag MultivariateNormalDiagWithSoftplusScale
            MultivariateNormalFullCovariance MultivariateNormalTriL""",
        ".distributions.relaxed": "ExpRelaxedOneHotCategorical RelaxedBernoulli RelaxedOneHotCategorical",
        ".distributions.statistics": "percentile",
    },
    "distributions.bijectors": {
        f"{_PYTHON}.ops.distributions.bijector": "Bijector",
        f"{_PYTHON}.ops.distributions.identity_bijector": "Identity",
        ".distributions.bijectors": "AffineScalar Chain Exp Inline Invert Permute Sigmoid Softplus",
    },
    "training": {
        "tf_slim.training.evaluation": """StopAfterNEvalsHook SummaryAtEndHook checkpoints_iterator evaluate_once
            evaluate_repeatedly get_or_create_eval_step wait_for_new_checkpoint""",
        "tf_slim.training.training": """add_gradients_summaries clip_gradient_norms clip_gradient_norms_fn
            create_train_op multiply_gradients train""",
        ".training.buckets": "bucket bucket_by_sequence_length",
        ".training.hparams": "HParams parse_values",
        ".training.placement": "GreedyLoadBalancingStrategy RandomStrategy byte_size_load_fn",
    },
    "opt": {
        ".opt.external": "ExternalOptimizerInterface ScipyOptimizerInterface",
        ".opt.rules": """AdaMaxOptimizer AddSignOptimizer LARSOptimizer LazyAdamOptimizer NadamOptimizer
            PowerSignOptimizer""",
        ".opt.weight_decay": """AdamWOptimizer DecoupledWeightDecayExtension MomentumWOptimizer
            extend_with_decoupled_weight_decay""",
        ".opt.wrappers": "MovingAverageOptimizer VariableClippingOptimizer clip_gradients_by_global_norm",
    },
    "data": {
        "tf.data": "Dataset FixedLengthRecordDataset Iterator TFRecordDataset TextLineDataset",  # Here until 1.6.
        "tf.data.experimental": """AUTOTUNE Counter CsvDataset Optional RandomDataset Reducer SqlDataset TFRecordWriter
            bucket_by_sequence_length choose_from_datasets copy_to_device dense_to_sparse_batch enumerate_dataset
            get_next_as_optional get_single_element group_by_reducer group_by_window ignore_errors
            make_batched_features_dataset make_csv_dataset make_saveable_from_iterator map_and_batch
            parallel_interleave parse_example_dataset prefetch_to_device rejection_resample sample_from_datasets scan
            shuffle_and_repeat unbatch unique""",
        ".data": """assert_element_shape batch_and_drop_remainder padded_batch_and_drop_remainder read_batch_features
            reduce_dataset sliding_window_batch sloppy_interleave""",
    },
    "eager": {
        "tf": """GradientTape TensorSpec custom_gradient enable_eager_execution executing_eagerly function
            in_eager_mode=executing_eagerly py_func=py_function defun=function""",
        "tf.train": "Checkpoint",
        f"{_PYTHON}.eager.backprop": """gradients_function implicit_gradients=implicit_grad
            implicit_value_and_gradients=implicit_val_and_grad value_and_gradients_function=val_and_grad_function""",
        f"{_PYTHON}.eager.context": """ASYNC DEVICE_PLACEMENT_EXPLICIT DEVICE_PLACEMENT_SILENT DEVICE_PLACEMENT_WARN
            SYNC async_clear_error async_wait execution_mode num_gpus set_execution_mode set_server_def""",
        f"{_PYTHON}.framework.ops": "run=eager_run",
        f"{_PYTHON}.framework.test_util": """run_all_tests_in_graph_and_eager_modes=run_all_in_graph_and_eager_modes
            run_test_in_graph_and_eager_modes=run_in_graph_and_eager_modes""",
        f"{_PYTHON}.ops.resource_variable_ops": "Variable=ResourceVariable",
        f"{_PYTHON}.ops.template": "make_template=make_template_internal",
        f"{_PYTHON}.ops.variable_scope": "EagerVariableStore",
        f"{_PYTHON}.trackable.autotrackable": "Checkpointable=AutoTrackable",
        ".eager": "Iterator Network Saver get_optimizer_variables list_devices",
    },
    "eager.metrics": {".eager": "Accuracy Mean"},
    "lookup": {
        f"{_PYTHON}.ops.lookup_ops": """FastHashSpec HasherSpec IdTableWithHashBuckets
            InitializableLookupTableBase KeyValueTensorInitializer LookupInterface MutableDenseHashTable=DenseHashTable
            MutableHashTable StrongHashSpec TableInitializerBase TextFileIdTableInitializer TextFileIndex
            TextFileInitializer TextFileStringTableInitializer index_table_from_file index_to_string_table_from_file""",
        ".lookup": """HashTable index_table_from_tensor index_to_string index_to_string_table_from_tensor
            string_to_index string_to_index_table_from_file
            string_to_index_table_from_tensor=index_table_from_tensor""",
    },
    "learn": {
        "tf.train": "NanLossDuringTrainingError",
        ".learn.canned": "DNNClassifier DNNRegressor LinearClassifier LinearRegressor",
        ".learn.columns": "infer_real_valued_columns_from_input infer_real_valued_columns_from_input_fn",
        ".learn.config": "ModeKeys RunConfig TaskType",
        ".learn.estimator": "Estimator MetricSpec ModelFnOps NotFittedError SKCompat",
    },
    "learn.io": {"tf.estimator.inputs": "numpy_input_fn pandas_input_fn"},
    "learn.datasets": {
        "graphrt.legacy.tf1.mnist": "load_mnist",
        ".learn.datasets": "load_boston load_dataset load_iris",
    },
    "learn.datasets.base": {
        "graphrt.legacy.tf1.mnist": "Datasets maybe_download",
        ".learn.datasets": "Dataset load_boston load_csv_with_header load_csv_without_header load_iris shrink_csv",
    },
    "learn.datasets.mnist": {
        "graphrt.legacy.tf1.mnist": "DataSet dense_to_one_hot extract_images extract_labels load_mnist read_data_sets",
    },
    "learn.preprocessing": {".learn.text": "ByteProcessor CategoricalVocabulary VocabularyProcessor tokenizer"},
    "image": {
        ".image.projective": """angles_to_projective_transforms compose_transforms flat_transforms_to_matrices
            matrices_to_flat_transforms rotate transform translate translations_to_projective_transforms""",
        ".image.warps": "dense_image_warp interpolate_spline sparse_image_warp",
    },
    "resampler": {".image.warps": "resampler"},
    "nn": {
        "tf.nn": "conv1d_transpose",
        f"{_PYTHON}.ops.nn_ops": "nth_element",
        ".nn": """alpha_dropout deprecated_flipped_sigmoid_cross_entropy_with_logits
            deprecated_flipped_softmax_cross_entropy_with_logits
            deprecated_flipped_sparse_softmax_cross_entropy_with_logits scaled_softplus""",
    },
    "sparsemax": {".nn": "sparsemax sparsemax_loss"},
    "predictor": {".predictor": "from_saved_model"},
    "factorization": {
        f"{_PYTHON}.ops.clustering_ops": "COSINE_DISTANCE KMEANS_PLUS_PLUS_INIT RANDOM_INIT SQUARED_EUCLIDEAN_DISTANCE",
        ".factorization": "KMeans KMeansClustering",
    },
    "estimator": {
        "tf.estimator": "add_metrics",
        "tf.estimator.experimental": """InMemoryEvaluatorHook build_raw_supervised_input_receiver_fn call_logit_fn
            dnn_logit_fn_builder linear_logit_fn_builder make_early_stopping_hook make_stop_at_checkpoint_step_hook
            stop_if_higher_hook stop_if_lower_hook stop_if_no_decrease_hook stop_if_no_increase_hook""",
        f"{_ESTIMATOR}.export.export": "build_supervised_input_receiver_fn_from_input_fn",
        ".opt.wrappers": "clip_gradients_by_norm",
    },
    "tpu": {
        "tf.estimator.tpu": "InputPipelineConfig RunConfig TPUConfig TPUEstimator TPUEstimatorSpec",
        "tf.tpu": "CrossShardOptimizer bfloat16_scope",
    },
    "feature_column": {
        "tf.feature_column": """sequence_categorical_column_with_hash_bucket sequence_categorical_column_with_identity
            sequence_categorical_column_with_vocabulary_file sequence_categorical_column_with_vocabulary_list
            sequence_numeric_column""",
    },
    "keras": {
        "tensorflow.keras": """activations/ applications/ backend/ callbacks/ constraints/ datasets/ initializers/
            layers/ losses/ metrics/ models/ optimizers/ preprocessing/ regularizers/ utils/""",
        "tf.keras": "wrappers",
    },
    "summary": {
        f"{_PYTHON}.ops.summary_ops_v2": """SummaryWriter all_summary_ops=all_v2_summary_ops always_record_summaries
            audio create_file_writer create_summary_file_writer=create_file_writer eval_dir flush=legacy_raw_flush
            generic graph=graph_v1 histogram image import_event initialize never_record_summaries
            record_summaries_every_n_global_steps scalar should_record_summaries summary_writer_initializer_op""",
    },
    "tensorboard": {},
    "tensorboard.plugins": {"tensorboard.plugins": "projector/"},
    "autograph": {
        "tf.autograph": "to_code to_graph",
        "tf.autograph.experimental": "Feature do_not_convert set_loop_options",
        f"{_PYTHON}.autograph.core.converter": "ConversionOptions",
        f"{_PYTHON}.autograph.impl.api": "AutoGraphError convert",
        f"{_PYTHON}.autograph.lang.directives": "set_element_type",
        f"{_PYTHON}.autograph.lang.special_functions": "stack",
    },
    "batching": {"tf": "batch_function=nondifferentiable_batch_function"},
    "checkpoint": {
        "tf.train": "CheckpointManager",
        "tf.train.experimental": "PythonStateWrapper=PythonState",
        "tensorflow.core.protobuf.trackable_object_graph_pb2": "CheckpointableObjectGraph=TrackableObjectGraph",
        f"{_PYTHON}.checkpoint.checkpoint": "capture_dependencies list_objects object_metadata",
        f"{_PYTHON}.trackable.autotrackable": "Checkpointable=AutoTrackable",
        f"{_PYTHON}.trackable.base": "CheckpointableBase=Trackable",
        f"{_PYTHON}.trackable.data_structures": "List Mapping NoDependency",
    },
    "cluster_resolver": {
        "tf.distribute.cluster_resolver": """ClusterResolver GCEClusterResolver KubernetesClusterResolver
            SimpleClusterResolver SlurmClusterResolver TFConfigClusterResolver TPUClusterResolver
            UnionClusterResolver=UnionResolver""",
    },
    "compiler": {f"{_PYTHON}.compiler.xla": "jit/ xla/"},
    "deprecated": {
        f"{_PYTHON}.ops.logging_ops": """audio_summary histogram_summary image_summary merge_all_summaries merge_summary
            scalar_summary""",
    },
    "distribute": {
        "tf.distribute": """CrossDeviceOps DistributionStrategy=Strategy OneDeviceStrategy ReplicaContext
            get_distribution_strategy=get_strategy get_loss_reduction get_replica_context get_strategy
            has_distribution_strategy=has_strategy has_strategy in_cross_replica_context""",
    },
    "proto": {"tf.io": "decode_proto encode_proto"},
    "signal": {
        "tf.signal": """frame hamming_window hann_window inverse_stft inverse_stft_window_fn
            linear_to_mel_weight_matrix mfccs_from_log_mel_spectrograms overlap_and_add stft""",
    },
    "staging": {f"{_PYTHON}.ops.data_flow_ops": "StagingArea"},
    "stateless": {
        "tf.random": """stateless_multinomial stateless_random_normal=stateless_normal
            stateless_random_uniform=stateless_uniform stateless_truncated_normal""",
    },
    "util": {
        "tf": "constant_value=get_static_value make_ndarray make_tensor_proto",
        f"{_PYTHON}.framework.meta_graph": "ops_used_by_graph_def stripped_op_list_for_graph",
    },
}


def rows() -> Iterator[Row]:
    for area in AREAS:
        for name, target in names_of(area).items():
            yield Moved(f"{ROOT}.{area}.{name}", target)
    for path, way_forward in NAMES.items():
        yield Unsupported(f"{ROOT}.{path}", way_forward)


@functools.cache
def names_of(area: str) -> dict[str, str]:
    """Each old name in an area, with its target in the form that names.load() takes."""
    targets = {}
    for source, entries in AREAS.get(area, {}).items():
        for entry in entries.split():
            old, _, new = entry.rstrip("/").partition("=")
            targets[old] = f"{source}.{new or old}" if entry.endswith("/") else _attribute(source, new or old)
    return targets


def _attribute(source: str, name: str) -> str:
    first, *rest = source.split(".")
    if first == "tf":
        return "tensorflow.compat.v1:" + ".".join([*rest, name])
    return f"{source if first else __package__ + source}:{name}"
