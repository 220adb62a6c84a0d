"""A Runtime's entry points, whose weights the encoder goes on to follow."""

from __future__ import annotations

from graphrt.loading.formats.live_session import graph_nodes
from graphrt.loading.request import Request
from graphrt.loading.source import Source
from graphrt.runtime.followers import Followed


def read(followed: Followed, request: Request) -> Source:
    request.refuse("a Runtime", "weights", "session", "custom_objects", "tags")
    return Source(graph_nodes(followed.graph), followed.read, dict(followed.inputs), dict(followed.outputs))
