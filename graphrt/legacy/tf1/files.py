"""Graphs, checkpoints and SavedModels that old code writes load on TensorFlow 1.15, and its own load here."""

from __future__ import annotations

import copy
import functools
import itertools
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders.routing import for_old_code

if TYPE_CHECKING:
    from tensorflow.compat.v1 import GraphDef, MetaGraphDef


def restore() -> None:
    python = "tensorflow.python.framework"
    patch(f"{python}.ops:Graph", "as_graph_def", wrap=_old_graph_def)
    patch(f"{python}.convert_to_constants", "convert_variables_to_constants_from_session_graph", wrap=_old_graph_def)
    patch(f"{python}.meta_graph", "create_meta_graph_def", wrap=_old_meta_graph)
    patch(f"{python}.importer", "_ProcessGraphDefParam", wrap=_readable_today)


def _old_graph_def(today: Callable[..., GraphDef]) -> Callable[..., GraphDef]:
    """TensorFlow 1.15 refuses a graph whose nodes have newer attributes."""

    def make(*args: object, **kwargs: object) -> GraphDef:
        from graphrt._tf.old_graph_defs import for_tf115

        graph_def = today(*args, **kwargs)
        if for_old_code():
            for_tf115(graph_def)
        return graph_def

    return make


def _old_meta_graph(today: Callable[..., MetaGraphDef]) -> Callable[..., MetaGraphDef]:
    """TensorFlow 1.15 refuses a checkpoint's graph or a SavedModel whose nodes have newer attributes."""

    def make(*args: object, **kwargs: object) -> MetaGraphDef:
        from graphrt._tf.old_graph_defs import meta_graph_for_tf115

        meta_graph = today(*args, **kwargs)
        if for_old_code() and (lacking := meta_graph_for_tf115(meta_graph)):
            _warn_once(", ".join(lacking))
        return meta_graph

    return make


def _readable_today(today: Callable[..., GraphDef]) -> Callable[..., GraphDef]:
    """Today's TensorFlow refuses the shapes in a checkpoint of 1.15 that trains a batch norm."""

    def prepare(*args: object, **kwargs: object) -> GraphDef:
        graph_def = today(*args, **kwargs)
        nodes = itertools.chain(graph_def.node, *(function.node_def for function in graph_def.library.function))
        if any(node.op.startswith(("FusedBatchNormGrad", "ModelDataset")) for node in nodes):
            from graphrt._tf import old_graph_defs

            graph_def = copy.deepcopy(graph_def)
            old_graph_defs.forget_disputed_shapes(graph_def)
            old_graph_defs.restore_options(graph_def)
        return graph_def

    return prepare


@functools.cache
def _warn_once(lacking: str) -> None:
    warnings.warn(f"The saved graph will not load on the real TensorFlow 1.15, which lacks {lacking}. "
                  "Its variables will, into a graph that is built there.", stacklevel=2)
