"""An encoder that follows a Runtime's weights while it trains."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model
from graphrt.preprocessing.stage import Stage
from graphrt.preprocessing.staged_runner import StagedRunner

if TYPE_CHECKING:
    from graphrt.runtime.followers import Followed

_following: weakref.WeakSet[FollowingRunner] = weakref.WeakSet()


class FollowingRunner(StagedRunner):
    """The weights are copied at the first call after they have changed. A copy of it keeps those of that moment."""

    def __init__(self, core: Model, stages: Mapping[str, Stage], settings: Settings, followed: Followed) -> None:
        self._followed: Followed | None = followed
        self._is_stale = False
        super().__init__(core, stages, settings)
        followed.add(self)
        _following.add(self)
        self.weights_changed()  # They may have, since they were read.

    def _forget_engine(self) -> None:
        super()._forget_engine()
        self._parked: Engine | None = None

    def _use(self, *arguments: Any) -> None:
        super()._use(*arguments)
        self._parked = None
        if self._is_stale:
            self.weights_changed()

    def weights_changed(self) -> None:
        """Calls go through start() while there is no engine, so the usual call pays for no check."""
        with self.lock:
            self._is_stale, self._parked = True, self.engine or self._parked
            self.engine = self.caller = None

    def catch_up(self) -> None:
        with self.lock:
            if self._is_stale and self._followed and self.core and not self._closed:
                weights = {**self.core.weights, **self._followed.read(self.core.weights)}
                self.core = replace(self.core, weights=weights)
                self._model = self._model and replace(self._model, weights=weights, converted={})
                if self._parked:
                    self._parked.take_weights(self._model)  # type: ignore[attr-defined]
                self.engine, self._parked, self._is_stale = self._parked, None, False

    def start(self) -> Engine:
        with self.lock:
            self.catch_up()
            return super().start()

    @property
    def model(self) -> Model:
        self.catch_up()
        return super().model

    def close(self) -> None:
        with self.lock:
            self.engine = self.engine or self._parked
            super().close()

    def __getstate__(self) -> dict[str, object]:
        self.catch_up()
        return {**super().__getstate__(), "_followed": None, "_parked": None}


def _catch_up_before_fork() -> None:
    for runner in list(_following):
        runner.catch_up()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_catch_up_before_fork)
