"""What a wrapper keeps for each of its envs between steps: state, noise, and values of the step before."""

from __future__ import annotations

import numpy as np

from graphrt.envs.parts import Moment
from graphrt.envs.wiring import Call, Wiring
from graphrt.model import arguments
from graphrt.model.noise import Noise

# Keeps the latents' noise apart from the env's own stream, which comes from the same seed.
_LATENT_STREAM = 0x6C6174

Rows = slice | np.ndarray


class Episodes:
    def __init__(self, wiring: Wiring, count: int) -> None:
        self._wiring, self._is_seeded = wiring, False
        self.noises = [wiring.calls[-1].runner.noise.branch() for _ in range(count)]
        self._states = [call.runner.model.first_state(count) for call in wiring.calls]
        self._earlier = [np.zeros((count, *part.shape(True)), part.spec.dtype) for part in wiring.remembered]
        self._is_one_call = len(wiring.calls) == len(wiring.shown) == 1 and not (self._states[0] or self._earlier)

    def seed(self, row: int, seed: int) -> None:
        self.noises[row], self._is_seeded = Noise([int(seed), _LATENT_STREAM]), True

    def encode(self, moment: Moment, rows: Rows = slice(None), keeps: bool = True) -> np.ndarray:
        """The latents of these envs. Without `keeps`, they stay where they were."""
        fresh, wiring = moment.fresh, self._wiring
        if self._is_one_call:
            moment.results.append(self._run(wiring.calls[0], moment, [], rows))
            return wiring.shown[0].read(moment)
        has_fresh = fresh.any()
        moment.earlier = [_restarted(kept[rows], fresh, 0) if has_fresh else kept[rows] for kept in self._earlier]
        states = []
        for call, kept in zip(wiring.calls, self._states, strict=True):
            model = (call.runner.engine or call.runner.start()).model
            state = [one[rows] for one in kept]
            if has_fresh:
                state = [_restarted(one, fresh, start.first) for one, start in zip(state, model.state, strict=True)]
            results = self._run(call, moment, state, rows)
            if has_fresh and call.waits_a_step:
                for result, start in zip(
                    results, [0] * len(call.outputs) + [one.first for one in model.state], strict=True
                ):
                    result[fresh] = start
            moment.results.append(results)
            states.append(results[len(call.outputs) :])
        if keeps:
            now = [np.array(part.source.rows(moment, True)) for part in wiring.remembered]
            for kept, new in zip([self._earlier, *self._states], [now, *states], strict=True):
                for whole, value in zip(kept, new, strict=True):
                    whole[rows] = value
        shown = [part.read(moment) for part in wiring.shown]
        return (
            shown[0]
            if len(shown) == 1
            else np.concatenate([one.reshape(len(fresh), -1) for one in shown], 1, dtype=wiring.dtype)
        )

    def _run(self, call: Call, moment: Moment, state: list[np.ndarray], rows: Rows) -> list[np.ndarray]:
        engine = call.runner.engine or call.runner.start()
        values = []
        for feed, (name, port) in zip(call.feeds, engine.model.inputs.items(), strict=True):
            value = feed.read(moment)
            is_ready = value.dtype is port.spec.dtype
            values.append(
                value if is_ready else arguments.checked(engine.model, port, value, f"the input {name!r}", True)
            )
        values += state
        if not engine.model.sampled:
            return engine.rows(values, self.noises[0])
        noises = [self.noises[row] for row in np.arange(len(self.noises))[rows]]
        if not self._is_seeded:
            return engine.rows(values, noises[0])
        # Each env has a stream of its own, and one run takes one seed.
        each = [engine.rows([value[row : row + 1] for value in values], noise) for row, noise in enumerate(noises)]
        return list(map(np.concatenate, zip(*each, strict=True)))


def _restarted(rows: np.ndarray, fresh: np.ndarray, first: object) -> np.ndarray:
    rows = rows.copy()
    rows[fresh] = first
    return rows
