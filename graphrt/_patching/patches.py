"""Wraps attributes of classes and modules in a way that can be undone while others wrap them too."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


class Patch:
    """Replaces `owner.name` with `wrapper`, which must stay harmless after `remove()`."""

    def __init__(self, owner: Any, name: str, wrap: Callable[[Any], Any]) -> None:
        self._owner, self._name = owner, name
        self._original = vars(owner)[name]
        self._wrapper = wrap(self._original)
        if callable(self._original):
            functools.update_wrapper(self._wrapper, self._original)
        setattr(owner, name, self._wrapper)

    def remove(self) -> None:
        """Puts the original back, unless that would throw away a wrapper that somebody has added since."""
        if vars(self._owner).get(self._name) is self._wrapper:
            setattr(self._owner, self._name, self._original)
