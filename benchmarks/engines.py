"""graphrt's engines beside other runtimes, on the same frozen graphs with the same number of threads.

usage: python benchmarks/engines.py [THREADS]        needs the `all` and `benchmarks` extras
"""

import functools
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import microseconds_per_call

import graphrt
from graphrt._tf.quiet import import_quietly, quiet_startup
from graphrt.preprocessing import Grey, Resize, Scale
from graphrt.preprocessing.function import runner_of

# The peers must not report their use.
sys.modules["openvino_telemetry"] = None
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

THREADS = int(sys.argv[1]) if len(sys.argv) > 1 else 1
BATCHES = (1, 16, 256)
rng = np.random.default_rng(0)

WORKER = """
import pickle, sys, time
began = time.perf_counter()
encoder = pickle.load(open(sys.argv[1], "rb"))
encoder(encoder.input_spec.sample())
seconds = time.perf_counter() - began
import psutil
megabytes = psutil.Process().memory_info().rss / 1e6
print(f"{seconds:.2f} s, {megabytes:.0f} MB, TensorFlow imported: {'tensorflow' in sys.modules}")
"""


def convolutions(layers, width):
    """Random weights, as constants: speed doesn't depend on training."""
    import tensorflow as tf

    def weights(*shape):
        return (np.random.default_rng(0).normal(size=shape) / np.sqrt(np.prod(shape[:-1]))).astype(np.float32)

    def build(net):
        for depth, size, stride in layers:
            net = tf.nn.conv2d(net, weights(size, size, net.shape[-1], depth), stride, "VALID")
            net = tf.nn.relu(tf.nn.bias_add(net, weights(9, depth)[0]))
        flat = int(np.prod(net.shape[1:]))
        return tf.matmul(tf.reshape(net, [-1, flat]), weights(flat, width))

    return build


def models():
    mlp = Path(__file__).parents[1] / "tests/encoders/data/mlp_vae/frozen.pb"
    yield "MLP", (4,), np.float32, functools.partial(graphrt.load_encoder, mlp, output="mean")
    vae = convolutions([(32, 4, 2), (64, 4, 2), (128, 4, 2), (256, 4, 2)], 32)
    yield "Conv VAE", (64, 64, 3), np.float32, functools.partial(graphrt.load_encoder, vae, input_shape=(64, 64, 3))
    trunk, steps = (
        convolutions([(32, 8, 4), (64, 4, 2), (64, 3, 1)], 512),
        [Grey("skimage"), Resize(84, 84, "skimage"), Scale(-1, 1)],
    )
    yield (
        "Atari + DQN",
        (210, 160, 3),
        np.uint8,
        functools.partial(graphrt.load_encoder, trunk, input_shape=(84, 84, 1), preprocess=steps),
    )


@functools.cache
def whole_graph(model):
    from graphrt.freezing.nodes import Nodes

    nodes = Nodes.parse(model.graph, model.weights)
    nodes.embed_weights()
    return nodes.graph_def()


def tensorflow_peers(model, batch):
    import tensorflow as tf

    graph_def = whole_graph(model)
    with tf.Graph().as_default():
        given, result = tf.import_graph_def(graph_def, return_elements=[model.feeds[0], model.fetches[0]])
        session = tf.compat.v1.Session(config=tf.compat.v1.ConfigProto(intra_op_parallelism_threads=THREADS))
    yield "sess.run", lambda: session.run(result, {given: batch})
    for name, xla in (("tf.function", False), ("tf.function, XLA", True)):
        function = tf.function(
            lambda x: tf.import_graph_def(graph_def, {model.feeds[0]: x}, [model.fetches[0]])[0], jit_compile=xla
        )
        concrete = function.get_concrete_function(tf.TensorSpec(batch.shape, batch.dtype))
        yield name, lambda concrete=concrete: concrete(tf.constant(batch)).numpy()


@functools.cache
def as_onnx(model):
    import tf2onnx

    graph_def = whole_graph(model)
    return tf2onnx.convert.from_graph_def(graph_def, input_names=[model.feeds[0]], output_names=[model.fetches[0]])[
        0
    ].SerializeToString()


def other_peers(model, converted, batch):
    import onnxruntime
    import openvino
    from ai_edge_litert.interpreter import Interpreter

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Or it takes a core from the next contender.
    onnx = onnxruntime.InferenceSession(as_onnx(model), options, ["CPUExecutionProvider"])
    yield "ONNX Runtime", lambda: onnx.run(None, {model.feeds[0]: batch})[0]
    binding, result = onnx.io_binding(), onnx.run(None, {model.feeds[0]: batch})[0].copy()
    binding.bind_cpu_input(model.feeds[0], batch)
    binding.bind_output(model.fetches[0], "cpu", 0, result.dtype, result.shape, result.ctypes.data)
    yield "ONNX Runtime, I/O binding", lambda: (onnx.run_with_iobinding(binding), result)[1]

    core = openvino.Core()
    network = core.read_model(as_onnx(model))
    network.reshape(list(batch.shape))
    request = core.compile_model(
        network,
        "CPU",
        {
            "INFERENCE_NUM_THREADS": THREADS,
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        },
    ).create_infer_request()
    yield "OpenVINO", lambda: request.infer([batch], share_inputs=True)[0]

    lite = Interpreter(model_content=converted, num_threads=THREADS)
    given, made = lite.get_input_details()[0]["index"], lite.get_output_details()[0]["index"]
    lite.resize_tensor_input(given, batch.shape)
    lite.allocate_tensors()
    yield "raw LiteRT", lambda: (lite.set_tensor(given, batch), lite.invoke(), lite.get_tensor(made))[2]


def measure(encoders, batch):
    calls = {
        f"graphrt {name}": functools.partial(encoder, batch[0])
        if len(batch) == 1
        else functools.partial(encoder.batch, batch)
        for name, encoder in encoders.items()
    }
    expected = calls["graphrt session"]()
    calls["graphrt litert"]()
    model = runner_of(encoders["litert"]).model
    converted = model.converted["litert"]
    calls = {**dict(tensorflow_peers(model, batch)), **dict(other_peers(model, converted, batch)), **calls}
    for name, call in calls.items():
        np.testing.assert_allclose(np.reshape(call(), expected.shape), expected, atol=1e-3, err_msg=name)
    return microseconds_per_call(calls, rounds=15 if len(batch) < 256 else 7)


def python_overhead(encoder):
    observation = encoder.input_spec.sample()
    encoder(observation)
    slot, batch = runner_of(encoder).engine._idle_for_one[0], observation[None]
    (put, invoke, get), given, made = slot.calls, slot.input, slot.output
    times = microseconds_per_call(
        {"ours": lambda: encoder(observation), "bare": lambda: (put(given, batch), invoke(), get(made, 0))}
    )
    print(f"\ngraphrt's own Python on LiteRT, above the three native calls: {times['ours'] - times['bare']:.2f} µs")


def worker_start(encoders):
    for name, encoder in encoders.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "encoder").write_bytes(pickle.dumps(encoder))
            done = subprocess.run(
                [sys.executable, "-c", WORKER, Path(folder, "encoder")], capture_output=True, text=True, check=True
            )
        print(f"A new process unpickles the MLP and encodes once, on {name}: {done.stdout.strip()}")


def main():
    import_quietly("tensorflow")
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(THREADS)
    columns, loaded = {}, {}
    with quiet_startup():
        for title, shape, dtype, load in models():
            loaded[title] = {
                engine: load(engine=engine, threads=THREADS) for engine in ("session", "litert", "onnx", "auto")
            }
            for count in BATCHES:
                batch = (rng.random((count, *shape)) * (255 if dtype == np.uint8 else 1)).astype(dtype)
                columns[f"{title} ×{count}"] = measure(loaded[title], batch)
    print(f"µs per call, {THREADS} thread(s)\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in next(iter(columns.values())):
        cells = [f"{times[name]:,.{int(times[name] < 100)}f}" for times in columns.values()]
        best = [times[name] == min(times.values()) for times in columns.values()]
        marked = [f"**{cell}**" if wins else cell for cell, wins in zip(cells, best, strict=True)]
        print(f"| {name} | {' | '.join(marked)} |")
    behind = [
        times["graphrt auto"] / min(time for name, time in times.items() if "graphrt" not in name)
        for times in columns.values()
    ]
    print(f"| auto against the best peer | {' | '.join(f'{ratio - 1:+.0%}' for ratio in behind)} |")
    python_overhead(loaded["MLP"]["litert"])
    worker_start({name: loaded["MLP"][name] for name in ("session", "litert", "onnx")})


if __name__ == "__main__":
    main()
