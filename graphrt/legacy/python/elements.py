"""The ElementTree methods that readers of Pascal VOC and ImageNet labels use."""

from __future__ import annotations

from typing import Any

from graphrt._patching.patches import patch


def restore(module: Any) -> None:
    def getiterator(self: Any, tag: str | None = None) -> list[Any]:
        return list(self.iter(tag))

    why = "Removed in Python 3.9."
    patch(module.Element, "getchildren", lambda self: list(self), why=why)
    for owner in (module.Element, module.ElementTree):
        patch(owner, "getiterator", getiterator, why=why)
