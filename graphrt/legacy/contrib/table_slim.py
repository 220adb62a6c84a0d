"""The areas of the table that tf-slim, the maintained successor of these modules, fills."""

from __future__ import annotations

_PYTHON = "tensorflow.python"

_LAYERS = {
    "tf.nn": "safe_embedding_lookup_sparse",
    "tf_slim.layers": "summaries/",
    "tf_slim.layers.initializers": "variance_scaling_initializer xavier_initializer xavier_initializer_conv2d",
    "tf_slim.layers.layers": """GDN avg_pool2d avg_pool3d batch_norm bias_add conv1d conv2d conv2d_in_plane
        conv2d_transpose conv3d conv3d_transpose convolution convolution1d convolution2d convolution2d_in_plane
        convolution2d_transpose convolution3d convolution3d_transpose dense_to_sparse dropout elu flatten
        fully_connected gdn images_to_sequence layer_norm legacy_fully_connected legacy_linear legacy_relu linear
        max_pool2d max_pool3d maxout one_hot_encoding pool relu relu6 repeat scale_gradient separable_conv2d
        separable_convolution2d sequence_to_images softmax spatial_softmax stack unit_norm""",
    "tf_slim.layers.normalization": "group_norm instance_norm",
    "tf_slim.layers.optimizers": "OPTIMIZER_CLS_NAMES OPTIMIZER_SUMMARIES adaptive_clipping_fn optimize_loss",
    "tf_slim.layers.regularizers": """apply_regularization l1_l2_regularizer l1_regularizer l2_regularizer
        sum_regularizer""",
    "tf_slim.layers.rev_block_lib": "RevBlock recompute_grad rev_block",
    "tf_slim.layers.summaries": """summarize_activation summarize_activations summarize_biases summarize_collection
        summarize_tensor summarize_tensors summarize_variables summarize_weights""",
    ".embeddings": "bow_encoder embed_sequence embedding_lookup_unique",
    ".learn.columns": "infer_real_valued_columns real_valued_column=RealValuedColumn",
}

_VARIABLES = {
    "tf_slim.ops.arg_scope": "add_arg_scope arg_scope arg_scoped_arguments current_arg_scope has_arg_scope",
    "tf_slim.ops.variables": """VariableDeviceChooser add_model_variable assert_global_step assert_or_get_global_step
        assign_from_checkpoint assign_from_checkpoint_fn assign_from_values assign_from_values_fn create_global_step
        filter_variables get_global_step get_local_variables get_model_variables get_or_create_global_step
        get_trainable_variables get_unique_variable get_variable_full_name get_variables get_variables_by_name
        get_variables_by_suffix get_variables_to_restore global_variable local_variable model_variable variable""",
}

AREAS: dict[str, dict[str, str]] = {
    "layers": _LAYERS,
    "framework": {
        **_VARIABLES,
        "tf": """TensorSpec argsort assert_same_float_dtype assert_scalar convert_to_tensor_or_sparse_tensor is_tensor
            sort""",
        f"{_PYTHON}.framework.ops": "get_name_scope prepend_name_scope strip_name_scope",
        f"{_PYTHON}.framework.smart_cond": "smart_case smart_cond smart_constant_value",
        f"{_PYTHON}.framework.tensor_spec": "BoundedTensorSpec",
        f"{_PYTHON}.ops.data_flow_ops": "RecordInput",
        f"{_PYTHON}.ops.init_ops": """convolutional_delta_orthogonal convolutional_orthogonal_1d
            convolutional_orthogonal_2d convolutional_orthogonal_3d""",
        f"{_PYTHON}.training.checkpoint_ops": """load_and_remap_matrix_initializer=_load_and_remap_matrix_initializer
            load_embedding_initializer=_load_embedding_initializer""",
        f"{_PYTHON}.util": "nest/",
        f"{_PYTHON}.util.deprecation": "deprecated deprecated_arg_values deprecated_args",
        ".framework": """assert_scalar_int get_graph_from_inputs get_placeholders init_from_checkpoint
            list_variables load_checkpoint load_variable reduce_sum_n remove_squeezable_dimensions with_same_shape
            with_shape""",
    },
    "losses": {
        "tf_slim.losses": "metric_learning/",
        "tf_slim.losses.loss_ops": """absolute_difference add_loss compute_weighted_loss cosine_distance get_losses
            get_regularization_losses get_total_loss hinge_loss log_loss mean_pairwise_squared_error mean_squared_error
            sigmoid_cross_entropy softmax_cross_entropy sparse_softmax_cross_entropy""",
    },
    "metrics": {
        "tf": "confusion_matrix",
        "tf.sets": "set_difference set_intersection set_size set_union",
        "tf_slim.metrics": """accuracy aggregate_metric_map aggregate_metrics auc_using_histogram
            auc_with_confidence_intervals cohen_kappa count f1_score precision_at_recall
            precision_recall_at_equal_thresholds recall_at_precision sparse_recall_at_top_k """ + " ".join(
            f"streaming_{metric}" for metric in """accuracy auc concat covariance curve_points dynamic_auc
            false_negative_rate false_negative_rate_at_thresholds false_negatives false_negatives_at_thresholds
            false_positive_rate false_positive_rate_at_thresholds false_positives false_positives_at_thresholds mean
            mean_absolute_error mean_cosine_distance mean_iou mean_relative_error mean_squared_error mean_tensor
            pearson_correlation percentage_less precision precision_at_thresholds recall recall_at_k
            recall_at_thresholds root_mean_squared_error sensitivity_at_specificity sparse_average_precision_at_k
            sparse_average_precision_at_top_k sparse_precision_at_k sparse_precision_at_top_k sparse_recall_at_k
            specificity_at_sensitivity true_negatives true_negatives_at_thresholds true_positives
            true_positives_at_thresholds""".split()),  # noqa: SIM905
    },
    "slim": {
        **_LAYERS,
        **_VARIABLES,
        "tensorflow.contrib": "losses/ metrics/",
        "tf_slim": "evaluation/ learning/ model_analyzer/ queues/ summaries/ arg_scope_func_key bucketize",
        "tf_slim.data": """data_decoder/ data_provider/ dataset/ dataset_data_provider/ parallel_reader/ prefetch_queue/
            tfexample_decoder/""",
        # Old slim showed every module that its layers imported, and programs came to rely on these.
        "tf_slim.layers": "initializers/ layers/ normalization/ optimizers/ regularizers/ rev_block_lib/ utils/",
        "tf_slim.ops": "variables/",
        f"{_PYTHON}.framework": "dtypes/ ops/",
        f"{_PYTHON}.ops": "array_ops/ control_flow_ops/ init_ops/ math_ops/ nn/ nn_ops/ variable_scope/",
        f"{_PYTHON}.training": "moving_averages/",
        f"{_PYTHON}.util": "nest/",
    },
    "slim.nets": {
        "tf_slim.nets": """alexnet/ inception/ inception_v1/ inception_v2/ inception_v3/ overfeat/ resnet_utils/
            resnet_v1/ resnet_v2/ vgg/""",
    },
}
