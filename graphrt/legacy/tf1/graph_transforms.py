"""tensorflow.tools.graph_transforms, which was compiled code. Many programs import it and never call it."""

from graphrt._patching.missing import unsupported


def TransformGraph(*arguments: object, **named: object) -> None:
    raise unsupported(
        "tensorflow.tools.graph_transforms.TransformGraph",
        "Use tf.graph_util.extract_sub_graph or tensorflow.python.tools.optimize_for_inference_lib.",
    )
