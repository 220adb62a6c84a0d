def test_contrib_loads_only_what_is_used(graphrt_run):
    process = graphrt_run("""
        import sys
        import tensorflow as tf
        import tensorflow.contrib.slim

        tf.contrib.crf.crf_decode, tf.contrib.training.HParams
        print([name for name in ("tf_slim", "tensorflow_estimator", "graphrt.legacy.contrib.rnn",
                                 "graphrt.legacy.contrib.crf") if name in sys.modules])
    """)
    assert process.stdout.strip() == "['graphrt.legacy.contrib.crf']"
