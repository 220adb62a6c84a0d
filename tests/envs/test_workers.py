"""A conv encoder in worker processes, after the parent has used TensorFlow."""

import os

import pytest

PROGRAM = """
    import functools, sys
    {imports}
    import gymnasium, numpy as np

    class Frames(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(0, 255, (64, 64, 3), np.uint8)
        action_space = gymnasium.spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            return self.np_random.integers(256, size=(64, 64, 3), dtype=np.uint8), {{}}

    def use_tensorflow():
        import tensorflow as tf
        tf.matmul(tf.ones([512, 512]), tf.ones([512, 512]))
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            session.run(tf.sin(tf.random.uniform([1 << 20])))

    if __name__ == "__main__":
        use_tensorflow()
        import graphrt
        {body}
"""


def run(run_python, models, imports, body):
    environment = {key: value for key, value in os.environ.items() if key != "TF_OVERRIDE_GLOBAL_THREADPOOL"}
    return run_python(PROGRAM.format(imports=imports, body=body), models / "conv_slim/frozen.pb", env=environment)


def test_fork_spawn_and_forkserver(run_python, models):
    run(
        run_python,
        models,
        "import graphrt",
        """
        session, lite = (graphrt.load_encoder(sys.argv[1], engine=engine) for engine in ("session", "litert"))
        session.batch(np.zeros((64, 64, 64, 3))), lite.batch(np.zeros((64, 64, 64, 3)))
        expected = session(Frames().reset(seed=0)[0])

        def make(encoder):
            encoder = encoder or graphrt.load_encoder(sys.argv[1])
            encoder.batch(np.zeros((64, 64, 64, 3)))
            env = graphrt.wrap(Frames(), encoder, "replace")
            env.unwrapped.has_tensorflow = "tensorflow" in sys.modules
            return env

        for context in ("fork", "spawn", "forkserver"):
            encoders = [session, lite, None] if context == "fork" else [session, lite]
            makers = [functools.partial(make, each) for each in encoders]
            envs = gymnasium.vector.AsyncVectorEnv(makers, context=context)
            np.testing.assert_allclose(envs.reset(seed=[0] * len(encoders))[0], [expected] * len(encoders), atol=1e-4)
            assert context == "fork" or list(envs.get_attr("has_tensorflow")) == [True, False]
            envs.close()
        np.testing.assert_array_equal(session(Frames().reset(seed=0)[0]), expected)
    """,
    )


@pytest.mark.slow
def test_graphrt_imported_too_late_gives_an_error_not_a_hang(run_python, models):
    output = run(
        run_python,
        models,
        "",
        """
        import multiprocessing
        encoder = graphrt.load_encoder(sys.argv[1])
        runtime = graphrt.Runtime({"x": (1,)}, lambda x: x)

        def child():
            for call in (lambda: runtime([1]), lambda: encoder.batch(np.zeros((64, 64, 64, 3)))):
                try:
                    print("ran", len(call()), flush=True)
                except graphrt.GraphrtError as error:
                    print(error, flush=True)

        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join(90)
        process.kill()
        assert process.exitcode == 0
    """,
    )
    first, second = output.splitlines()
    assert "forked child" in first
    assert "`import graphrt` before" in second or (os.cpu_count() == 1 and second == "ran 64")
