"""Import paths inside old contrib's packages, such as tensorflow.contrib.rnn.python.ops.core_rnn_cell."""

from __future__ import annotations


def _views(area: str, package: str, files: str) -> dict[str, str]:
    return {f"{package}.{file}": area for file in files.split()}


def _same(package: str, source: str, files: str) -> dict[str, str]:
    return {f"{package}.{file}": f"{source}.{file}" for file in files.split()}


# Each of these paths shows all the names of an area in the table.
VIEWS = {
    **_views("crf", "crf.python.ops", "crf"),
    **_views("cudnn_rnn", "cudnn_rnn.python", "layers.cudnn_rnn ops.cudnn_rnn_ops"),
    **_views("data", "data.python.ops", """batching counter enumerate_ops error_ops get_single_element grouping
        interleave_ops iterator_ops parsing_ops prefetching_ops random_ops readers resampling scan_ops shuffle_ops
        sliding unique writers"""),
    **_views("distributions", "distributions.python.ops", """cauchy deterministic distribution_util half_normal
        independent inverse_gamma logistic mixture mixture_same_family mvn_diag mvn_full_covariance mvn_tril
        onehot_categorical poisson relaxed_bernoulli relaxed_onehot_categorical sample_stats"""),
    **_views("distributions.bijectors", "distributions.python.ops", "bijectors"),
    **_views("eager", "eager.python", "datasets saver tfe"),
    **_views("eager.metrics", "eager.python", "metrics metrics_impl"),
    **_views("factorization", "factorization.python.ops", "clustering_ops kmeans"),
    **_views("framework", "framework.python", """framework.checkpoint_utils framework.tensor_util ops.ops
        ops.script_ops ops.sort_ops"""),
    **_views("image", "image.python.ops", "dense_image_warp image_ops interpolate_spline sparse_image_warp"),
    **_views("layers", "layers.python.layers", "embedding_ops encoders"),
    **_views("learn", "learn.python.learn", """estimators.dnn estimators.estimator estimators.linear
        estimators.model_fn estimators.run_config metric_spec"""),
    **_views("learn.datasets", "learn.python.learn", "datasets"),
    **_views("learn.datasets.base", "learn.python.learn.datasets", "base"),
    **_views("learn.datasets.mnist", "learn.python.learn.datasets", "mnist"),
    **_views("learn.preprocessing", "learn.python.learn", """preprocessing preprocessing.text
        preprocessing.categorical_vocabulary"""),
    **_views("legacy_seq2seq", "legacy_seq2seq.python.ops", "seq2seq"),
    **_views("lookup", "lookup", "lookup_ops"),
    **_views("metrics", "metrics.python.ops", "confusion_matrix_ops set_ops"),
    **_views("nn", "nn.python.ops", "alpha_dropout cross_entropy sampling_ops scaled_softplus"),
    **_views("opt", "opt.python.training", """adamax addsign external_optimizer lars_optimizer lazy_adam_optimizer
        moving_average_optimizer nadam_optimizer powersign variable_clipping_optimizer weight_decay_optimizers"""),
    # core_rnn and core_rnn_cell_impl are where TensorFlow 1.0 and 1.1 kept the core cells.
    **_views("rnn", "rnn.python.ops", """core_rnn core_rnn_cell core_rnn_cell_impl fused_rnn_cell gru_ops lstm_ops rnn
        rnn_cell"""),
    **_views("seq2seq", "seq2seq.python.ops", """attention_wrapper basic_decoder beam_search_decoder beam_search_ops
        decoder helper loss"""),
    **_views("slim.nets", "slim.python.slim", "nets"),
    **_views("summary", "summary", "summary"),
    **_views("training", "training.python.training", "bucket_ops device_setter hparam"),
    **_views("tpu", "tpu.python.tpu", "tpu tpu_config tpu_estimator tpu_optimizer"),
    # These hold no names. Libraries import them whether or not they are used.
    **_views("tensor_forest", "tensor_forest.python", "ops.data_ops tensor_forest"),
}

# Each of these paths is the very module named.
SAME_MODULES = {
    **_same("framework.python.ops", "tf_slim.ops", "arg_scope variables"),
    **_same("layers.python.layers", "tf_slim.layers", """initializers layers normalization optimizers regularizers
        rev_block_lib summaries utils"""),
    **_same("layers.python.ops", "tf_slim.layers", "bucketization_op sparse_ops"),
    **_same("losses.python.losses", "tf_slim.losses", "loss_ops"),
    "losses.python.metric_learning.metric_loss_ops": "tf_slim.losses.metric_learning",
    **_same("metrics.python.metrics", "tf_slim.metrics", "classification"),
    **_same("metrics.python.ops", "tf_slim.metrics", "histogram_ops metric_ops"),
    **_same("slim.python.slim", "tf_slim", "evaluation learning model_analyzer queues summaries"),
    **_same("slim.python.slim.data", "tf_slim.data", """data_decoder data_provider dataset dataset_data_provider
        parallel_reader prefetch_queue tfexample_decoder"""),
    **_same("slim.python.slim.nets", "tf_slim.nets", """alexnet inception inception_v1 inception_v2 inception_v3
        overfeat resnet_utils resnet_v1 resnet_v2 vgg"""),
    **_same("training.python.training", "tf_slim.training", "evaluation training"),
    "keras.api.keras": "tensorflow.keras",
    "keras.python.keras": "tensorflow.keras",
}
