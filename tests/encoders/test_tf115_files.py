"""Files written by real TF 1.15 give the latents that it computed."""

import codecs
import shutil
import warnings

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from numpy.testing import assert_allclose

from graphrt import GraphrtError, load_encoder

pytestmark = pytest.mark.filterwarnings("error::graphrt.errors.ModelWarning")

GRAPH_PATHS = [
    "checkpoint",
    "checkpoint/checkpoint",
    "checkpoint/model.ckpt-300",
    "checkpoint/model.ckpt-300.meta",
    "checkpoint/model.ckpt-300.index",
    "checkpoint/model.ckpt-300.data-00000-of-00001",
    "frozen.pb",
    "saved_model",
    "saved_model/saved_model.pb",
]


def check(encoder, folder):
    expected = np.load(folder / "expected.npz")
    inputs, latents = expected["inputs"], expected["mean" if "mean" in expected else "latents"]
    with encoder:
        assert encoder.graph.finalized and not encoder.sampled
        assert encoder.input_spec.shape == inputs.shape[1:] and encoder.output_spec.shape == latents.shape[1:]
        assert encoder(inputs[0]).dtype == latents.dtype
        assert_allclose([encoder(row) for row in inputs], latents, atol=1e-5, rtol=0)
        many = np.arange(7) % len(inputs)
        assert_allclose(encoder.batch(inputs[many]), latents[many], atol=1e-5, rtol=0)
        assert encoder.batch(inputs[:0]).shape == latents[:0].shape


@pytest.mark.parametrize("path", GRAPH_PATHS)
def test_mlp_by_any_path(models, path):
    check(load_encoder(models / "mlp_vae" / path, output="mean"), models / "mlp_vae")


@pytest.mark.parametrize("path", ["checkpoint", "frozen.pb", "saved_model"])
def test_batch_norm_and_dropout_under_a_switch(models, path):
    encoder = load_encoder(models / "conv_slim" / path)
    ops = {op.type for op in encoder.graph.get_operations()}
    assert not ops & {"Switch", "Merge", "AssignSub", "RandomUniform", "VariableV2", "ApplyAdam"}
    check(encoder, models / "conv_slim")


@pytest.mark.parametrize("output", ["mean", "mean:0", "encoder/mean", "encoder/mean/BiasAdd", 0])
def test_ways_to_name_the_output(models, output):
    check(load_encoder(models / "mlp_vae/checkpoint", output=output, input="obs"), models / "mlp_vae")


def test_signature_and_key(models):
    check(load_encoder(models / "mlp_vae/saved_model", output="serving_default/mean"), models / "mlp_vae")
    check(load_encoder(models / "conv_slim/saved_model", output="serving_default"), models / "conv_slim")


@pytest.mark.parametrize("options", [{"output": "mean"}, {"output": 0}, {"output": "mean", "weights": "weights.h5"}])
def test_h5_whose_lambda_is_not_needed(models, monkeypatch, options):
    monkeypatch.chdir(models / "keras_vae")
    check(load_encoder("encoder.h5", **options), models / "keras_vae")


@pytest.mark.parametrize(
    "path", ["mlp_vae/checkpoint", "mlp_vae/frozen.pb", "mlp_vae/saved_model", "keras_vae/encoder.h5"]
)
def test_several_outputs_are_listed(models, path):
    with pytest.raises(GraphrtError, match="output=") as raised:
        load_encoder(models / path)
    assert all(f"'{name}'" in str(raised.value) for name in ("mean", "log_var", "z"))
    assert "gradients" not in str(raised.value)


@pytest.mark.parametrize(
    "path",
    [
        "old_single_file",
        "old_single_file/model",
        "old_sharded",
        "old_sharded/model-00000-of-00001",
        "lstm_loop/model",
        "lstm_loop/frozen.pb",
        "resource_loop_with_switch",
        "fixed_batch/model",
        "fixed_batch/frozen.pb",
        "batch_size_in_zero_state",
        "no_batch_axis",
        "scaled_by_batch_maximum",
        "uint8_input",
        "float64_input",
        "switch_named_for_testing",
        "renamed_and_partitioned",
        "fed_by_dataset",
        "keras_recurrent",
        "keras_nested_vae",
        "keras_lambda_changes_shape",
    ],
)
def test_awkward_graphs(models, path):
    check(load_encoder(models / "awkward" / path, output="latent"), models / "awkward" / path.partition("/")[0])


def test_keep_prob_must_be_bound(models):
    folder = models / "awkward/keep_prob"
    with pytest.raises(GraphrtError, match="constants={'keep_prob': 1.0}"):
        load_encoder(folder)
    check(load_encoder(folder, constants={"keep_prob": 1}), folder)
    with pytest.warns(UserWarning, match="sampled"):
        assert load_encoder(folder, constants={"keep_prob": 0.5}).sampled


def test_graph_built_for_training_runs_as_its_inference_twin(models):
    folder = models / "awkward/built_for_training"
    with pytest.warns(UserWarning, match=r"3 batch norm\(s\) and 1 dropout"):
        check(load_encoder(folder, output="latent"), folder)
    with pytest.warns(UserWarning, match="sampled"):
        assert load_encoder(folder, output="latent", constants={"is_training": True}).sampled


def test_the_graphs_own_assertions_survive(models):
    with pytest.raises(GraphrtError, match="too large"):
        load_encoder(models / "awkward/fed_by_dataset", output="latent")([1e3, 0, 0])


def test_an_inner_tensor_as_the_input(models, mlp_expected):
    path = models / "mlp_vae/checkpoint"
    front = load_encoder(path, output="encoder/encoder_1")
    back = load_encoder(path, input="encoder/encoder_1", output="mean")
    assert_allclose(back.batch(front.batch(mlp_expected["inputs"])), mlp_expected["mean"], atol=1e-5)


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode(),
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_text_files_as_editors_leave_them(models, tmp_path, encode):
    folder = tmp_path / "my runs [1]" / "café"
    shutil.copytree(models / "mlp_vae/checkpoint", folder)
    (folder / "model.ckpt-400.index").write_bytes(b"a later save that was cut short")
    for recorded in (r"C:\\Users\\Jos\303\251\\model.ckpt-300", r"D:\new\ünï\model.ckpt-300", "/gone/model.ckpt-300"):
        (folder / "checkpoint").write_bytes(encode(f'model_checkpoint_path: "{recorded}"\n'))
        check(load_encoder(folder, output="mean"), models / "mlp_vae")
    graph = tf.compat.v1.GraphDef.FromString((models / "mlp_vae/frozen.pb").read_bytes())
    (folder / "graph.pbtxt").write_bytes(encode(text_format.MessageToString(graph)))
    check(load_encoder(str(folder / "graph.pbtxt").replace("/", "\\"), output="mean"), models / "mlp_vae")


def test_graph_file_with_a_checkpoint(models, tmp_path):
    meta = tf.compat.v1.MetaGraphDef.FromString((models / "mlp_vae/checkpoint/model.ckpt-300.meta").read_bytes())
    (tmp_path / "graph.pb").write_bytes(meta.graph_def.SerializeToString())
    with pytest.raises(GraphrtError, match="isn't frozen.*weights="):
        load_encoder(tmp_path / "graph.pb", output="mean")
    check(load_encoder(tmp_path, output="mean", weights=models / "mlp_vae/checkpoint"), models / "mlp_vae")


@pytest.mark.parametrize("name", ["out.pb", "out.pbtxt", "exported"])
@pytest.mark.parametrize("model", ["conv_slim/checkpoint", "awkward/fixed_batch/model", "awkward/lstm_loop/model"])
def test_saved_encoders_load_again(models, tmp_path, model, name):
    load_encoder(models / model, output=None if "conv" in model else "latent").save(tmp_path / name)
    check(load_encoder(tmp_path / name), (models / model).parent)


def test_tensorflow_itself_opens_a_saved_encoder(mlp, mlp_expected, tmp_path):
    mlp.save(tmp_path / "exported")
    loaded = tf.saved_model.load(str(tmp_path / "exported"))
    latents = loaded.signatures["serving_default"](observation=tf.constant(mlp_expected["inputs"]))["latent"]
    assert_allclose(latents, mlp_expected["mean"], atol=1e-5)


def test_a_supplied_lambda(models):
    def sample(moments):
        return moments[0] + 1

    expected = np.load(models / "keras_vae/expected.npz")
    with pytest.raises(GraphrtError, match="Lambda.*custom_objects={'z'"):
        load_encoder(models / "keras_vae/encoder.h5", output="z")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        encoder = load_encoder(models / "keras_vae/encoder.h5", output="z", custom_objects={"z": sample})
    assert_allclose(encoder.batch(expected["inputs"]), expected["mean"] + 1, atol=1e-5)
    for case in ("keras_nested_vae", "keras_lambda_changes_shape"):
        with pytest.raises(GraphrtError, match="Lambda"):
            load_encoder(models / "awkward" / case)
