"""The graphrt side of `graphrt verify`: compares each step with the recorded one, and carries on from that.

The program is given the reference's results, and the graph its feeds and weights, so rounding never builds up.
"""

from __future__ import annotations

import atexit
import importlib
import json
import os
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TypeVar

import numpy as np

from graphrt._frames import SourceLine
from graphrt._patching import hooks
from graphrt.errors import GraphrtError
from graphrt.verify import causes, closeness, sensitivity
from graphrt.verify.reading import RecordedStep, Recording, Values
from graphrt.verify.recorder import graphs, seeding, steps
from graphrt.verify.recorder.recording import as_array, as_bytes
from graphrt.verify.recorder.scratch import Scratch
from graphrt.verify.verdict import Difference, Verdict

if TYPE_CHECKING:
    from tensorflow import Operation, Tensor
    from tensorflow.compat.v1 import Session

Item = TypeVar("Item", "Tensor", "Operation")
_MARGIN = 10  # A gap is rounding up to so many times what nudged inputs cause.


class Pair(NamedTuple):
    item: Tensor | Operation  # A tensor, or a variable's op.
    old: np.ndarray
    new: np.ndarray
    start: np.ndarray | None = None

    def distance(self) -> float:
        return closeness.distance(self.old, self.new, self.start)

    def movement(self, plain: np.ndarray, nudged: np.ndarray) -> float:
        """How far a nudge moved our value, in the units of `distance`. Where all is noise, ours has another size."""
        if self.old.dtype.kind != "f" or not self.old.shape == plain.shape == nudged.shape:
            return closeness.distance(plain, nudged, self.start)
        with np.errstate(all="ignore"):
            moved = np.where(np.isfinite(plain), self.old + (nudged - plain), self.old).astype(self.old.dtype)
        return closeness.distance(self.old, moved, self.start)


def _matched(recorded: Values, ours: dict[Item, np.ndarray]) -> list[Pair]:
    """By name. Libraries name some things otherwise today; those go by order and shape."""
    by_name = {item.name: item for item in ours}
    spare = [item for item in ours if item.name not in recorded]
    pairs = []
    for name, old in recorded.items():
        if old is None:
            continue
        item = by_name.get(name)
        if item is None:
            alike = [place for place, other in enumerate(spare) if as_array(ours[other]).shape == old.shape]
            item = spare.pop(alike[0]) if alike else None
        if item is not None:
            pairs.append(Pair(item, old, _plain(ours[item])))
    return pairs


def _plain(value: np.ndarray) -> np.ndarray:
    value = as_array(value)
    if value.dtype.kind in "OSU":
        return np.array([as_bytes(text) for text in value.ravel().tolist()], object).reshape(value.shape)
    return value


class Replay:
    def __init__(self, recording: Recording, most_steps: int, scratch: Scratch, answer: Path) -> None:
        self._recording, self._scratch, self._answer = recording, scratch, answer
        self._last = min(most_steps, recording.steps)
        self._home = os.getpid()
        self._steps = self._values = self._batches_taken = 0
        self._changed_constants: list[Operation] = []
        self._line: SourceLine | None = None
        self.hooks: steps.Hooks | None = None

    def _conclude(self, difference: Difference | None = None, failure: str | None = None) -> NoReturn:
        Verdict(self._steps, self._values, self._batches_taken, difference, failure).save(self._answer)
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)  # No handler of the program's may catch this, and none of its threads may hold it up.

    def _place(self, line: SourceLine | None) -> tuple[str, int, str] | None:
        return line and (self._scratch.original(os.path.abspath(line.file)), line.number, line.text)

    def _differ(self, what: str, old: str, new: str, origin: Operation | None, cause: str | None = None) -> NoReturn:
        self._conclude(Difference(
            self._place(self._line), what, old, new, cause or (causes.kind_of(origin) if origin else causes.FEED),
            f"{origin.name} ({origin.type})" if origin else None, self._place(origin and causes.built_at(origin)),
        ))

    def _report(self, role: str, pair: Pair, origin: Operation | None, cause: str | None = None) -> NoReturn:
        where, old, new = closeness.describe(pair.old, pair.new, pair.start)
        self._differ(f"{role} {pair.item.name}{where}", old, new, origin, cause)

    def _apart(self, pairs: Iterable[Pair]) -> list[Pair]:
        pairs = list(pairs)
        self._values += len(pairs)
        return [pair for pair in pairs if pair.distance() > closeness.TOLERANCE]

    def _weights(self, session: Session, recorded: Values, variables: Iterable[Operation]) -> list[Pair]:
        ordered = sorted(variables, key=lambda op: op._id) if recorded else []
        values = graphs.read(session, ordered)
        steps.unread(session).difference_update(values)
        return _matched(recorded, {op: values[op] for op in ordered if op in values})

    def _check_initial_weights(self, session: Session, recorded: Values) -> None:
        pairs = self._weights(session, recorded, steps.unread(session))
        for pair in self._apart(pairs):
            self._report("the starting value of", pair, causes.of_initial_value(pair.item))
        graphs.write(session, {pair.item: pair.old for pair in pairs})

    def observe(self, step: steps.Step) -> list[np.ndarray]:
        from tensorflow.python.framework import errors

        self._line = SourceLine(step.file, step.line)
        if self._steps >= self._last:
            if self._steps < self._recording.steps or self._recording.ended_by != "exit":
                self._conclude()
            self._differ("the program's path", "had ended", "runs another step", None)
        try:
            return self._compare(step, self._recording.step(self._steps))
        except errors.OpError:
            raise
        except GraphrtError as error:
            self._conclude(failure=str(error))
        except Exception:
            self._conclude(failure=f"The comparison failed at {self._line}:\n{traceback.format_exc()}")

    def _compare(self, step: steps.Step, old: RecordedStep) -> list[np.ndarray]:
        from tensorflow.python.framework import errors

        session, plan = step.session, step.plan
        self._check_path(step, old)
        self._check_initial_weights(session, old.before)
        feeds = dict(step.feeds)
        for pair in (pairs := _matched(old.feeds, feeds)):
            feeds[pair.item] = pair.old
        for pair in self._apart(pairs):
            self._report("the feed", pair, None)
        # What this step initializes has no earlier value as a rule, and finding that out takes two runs a variable.
        running = set(plan.ops)
        before = graphs.read(session, [op for op in plan.variables if graphs.initializer(op) not in running])
        try:
            feeds.update(self._batches_in_any_order(step, old, feeds))
            feeds = step.without_races(feeds)
            watched = [tensor for tensor in step.watched() if tensor not in feeds]
            values = step.run(feeds, watched)
        except errors.OpError as error:
            if type(error).__name__ != old.error:
                message = f"{type(error).__name__}: {_gist(error.message)}"
                self._differ("the outcome", old.error or "no error", message, error.op, causes.OP)
            self._steps += 1
            raise
        if old.error:
            self._differ("the outcome", old.error, "no error", None, causes.OP)

        results, inner = values[:len(step.fetches)], dict(zip(watched, values[len(step.fetches):], strict=True))
        sources = {tensor: inner[tensor] for tensor in plan.sources if tensor in inner}
        for pair in self._apart(_matched(old.sources, sources)):
            self._report("the input", pair, pair.item.op)
        compared = {
            place: Pair(tensor, recorded, _plain(results[place]))
            for place, (key, tensor) in enumerate(zip(step.keys, step.fetches, strict=True))
            if (recorded := old.results.get(key)) is not None
        }
        updated = [
            pair._replace(start=first) if (first := before.get(pair.item)) is not None and first.shape == pair.old.shape
            else pair for pair in self._weights(session, old.after, plan.variables)
        ]
        apart = [pair for pair in self._apart([*compared.values(), *updated]) if not _read_in_a_race(pair, updated)]
        inputs = {**feeds, **{tensor: as_array(value) for tensor, value in sources.items()}}
        # Inner tensors are recorded at a plan's first run only, and a constant's effect may show later.
        differing = [*self._changed_constants, *causes.differing_ops(old, inner)]
        self._changed_constants = [op for op in differing if op.type == "Const"]
        for pair in _beyond_rounding(apart, step, inputs, before):
            is_result = hasattr(pair.item, "dtype")
            role = "the result" if is_result else "the updated" if pair.start is not None else "the starting value of"
            self._report(role, pair, causes.in_step(pair.item.op if is_result else pair.item, step, old, differing))

        graphs.write(session, {pair.item: pair.old for pair in updated if not np.array_equal(pair.old, pair.new)})
        for place, pair in compared.items():
            results[place] = pair.old if isinstance(results[place], np.ndarray) else pair.old[()]
        self._steps += 1
        return results

    def _check_path(self, step: steps.Step, old: RecordedStep) -> None:
        keys = {key for key, tensor in zip(step.keys, step.fetches, strict=True) if graphs.has_plain_value(tensor)}
        feeds = sum(map(graphs.has_plain_value, step.feeds))
        if step.is_direct and old.is_direct:
            is_same = feeds == len(old.feeds) and (old.error is not None or keys == set(old.results))
            is_same &= old.error is not None or not old.after or step.plan.writes
        else:  # Hooks add fetches by the clock.
            is_same = step.is_direct == old.is_direct and (not old.results or not keys or bool(keys & set(old.results)))
        if not is_same:
            self._differ(
                "the program's path",
                f"a step at {old.file}:{old.line}, with {len(old.feeds)} feeds and "
                f"{len(old.results)} results", f"a step with {feeds} feeds and {len(keys)} results", None,
            )

    def _batches_in_any_order(
        self, step: steps.Step, old: RecordedStep, feeds: dict[Tensor, np.ndarray]
    ) -> dict[Tensor, np.ndarray]:
        """What threads race to put in a queue is not repeatable on 1.15 either, so the reference's batch is used."""
        from tensorflow.python.client.session import BaseSession

        queued = [tensor for tensor in step.plan.sources if tensor.op.type.startswith("QueueDequeue")]
        runners = step.session.graph.get_collection("queue_runners") if queued else []
        if not any(len(r.enqueue_ops) > 1 or "Shuffle" in r.queue.queue_ref.op.type for r in runners):
            return {}
        ours = dict(zip(queued, BaseSession.run(step.session, queued, feeds), strict=True))
        self._batches_taken += 1
        return {**ours, **{pair.item: pair.old for pair in _matched(old.sources, ours)}}

    def at_exit(self) -> None:
        if os.getpid() != self._home:
            return
        session = self.hooks.last_session if self.hooks else None
        if self._steps < self._last:
            old = self._recording.step(self._steps)
            self._line = None
            difference = Difference(None, "the program's path", f"goes on at {old.file}:{old.line}",
                                    "has ended", causes.FEED, None, None)
            # The command trusts this only if the program ended without an error.
            Verdict(self._steps, self._values, self._batches_taken, difference, None).save(self._answer)
            return
        if session is not None and not session._closed and self._steps == self._recording.steps:
            self._line = None
            self._check_initial_weights(session, self._recording.last_weights())
        Verdict(self._steps, self._values, self._batches_taken, None, None).save(self._answer)


def _gist(message: str) -> str:
    """Today's message wraps the kernel's own in tracebacks."""
    return message.partition("\t [[")[0].strip().splitlines()[-1] if message.strip() else ""


def _read_in_a_race(pair: Pair, updated: list[Pair]) -> bool:
    """A variable that is fetched in the step that updates it, as the global step is, shows either value."""
    behind = graphs.ancestors([pair.item.op]) if hasattr(pair.item, "dtype") else []
    return not any(op.type.startswith(("Assign", "Apply", "ResourceApply")) for op in behind) and any(
        other.item in behind and other.start is not None and all(
            min(closeness.distance(seen, value) for value in (other.start, other.old)) <= closeness.TOLERANCE
            for seen in (pair.old, pair.new))
        for other in updated
    )


def _beyond_rounding(
    apart: list[Pair], step: steps.Step, feeds: dict[Tensor, np.ndarray], before: dict[Operation, np.ndarray]
) -> list[Pair]:
    trials = sensitivity.trials(step, feeds, before)
    plain = next(trials, None) if apart else None
    while plain and apart and (nudged := next(trials, None)):
        apart = [
            pair for pair in apart
            if pair.item not in plain or pair.old.shape != pair.new.shape or pair.old.dtype != pair.new.dtype
            or pair.distance() > _MARGIN * pair.movement(plain[pair.item], nudged[pair.item])
        ]
    return apart


def start(job_file: str) -> None:
    """What `graphrt run --verify-job` calls before the script."""
    job = json.loads(Path(job_file).read_text(encoding="utf-8"))
    scratch = Scratch(job["scratch"])
    replay = Replay(Recording(Path(job["recording"])), job["steps"], scratch, Path(job["answer"]))

    def attach(tensorflow: ModuleType) -> None:
        v1 = tensorflow.compat.v1
        scratch.cover_tensorflow(v1)
        seeding.seed_tensorflow(v1)
        replay.hooks = steps.Hooks(replay)

    hooks.after_import("tensorflow", attach)
    hooks.after_import("gym.utils.seeding", seeding.seed_gym)
    hooks.after_import("h5py", scratch.cover_h5py)
    hooks.after_import("cv2", scratch.cover_opencv)
    # As on the reference, where importing it comes before the seeds and may draw.
    importlib.import_module("tensorflow")
    scratch.cover_python()
    seeding.seed_python()
    atexit.register(replay.at_exit)
