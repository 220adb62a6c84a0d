def test_contrib_loads_only_what_is_used(graphrt_run):
    process = graphrt_run("""
        import sys
        import tensorflow as tf

        tf.contrib.crf.crf_decode
        print([name for name in ("crf", "layers", "learn") if f"tensorflow.contrib.{name}" in sys.modules])
    """)
    assert process.stdout.strip() == "['crf']"
