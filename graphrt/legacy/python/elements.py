"""The ElementTree methods that readers of Pascal VOC and ImageNet labels use."""

from __future__ import annotations

from typing import Any

from graphrt._patching.builtin_types import extend


def patch(module: Any) -> None:
    def getiterator(self: Any, tag: str | None = None) -> list[Any]:
        return list(self.iter(tag))

    extend(module.Element, {"getchildren": lambda self: list(self), "getiterator": getiterator})
    module.ElementTree.getiterator = getiterator
