"""Works out, once, what each input of each encoder takes, and in which order the encoders run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphrt.envs import members, parts, sources, spaces
from graphrt.envs.options import Options
from graphrt.envs.parts import Feed, Part
from graphrt.errors import InputError
from graphrt.model.engines import trials
from graphrt.model.model import Decision, Port
from graphrt.model.noise import Noise
from graphrt.preprocessing.function import Function, runner_of
from graphrt.preprocessing.signal import Signal
from graphrt.preprocessing.staged_runner import StagedRunner
from graphrt.spec import Spec


@dataclass
class Call:
    runner: StagedRunner
    feeds: list[Feed]
    outputs: list[parts.Result]
    waits_a_step: bool  # It takes something of the step before, so it has no turn at reset.


class Wiring:
    """`shown` are the results that make up the latent."""

    def __init__(self, space: Any, action_space: Any, encoder: Any, options: Options) -> None:
        encoders = list(encoder) if isinstance(encoder, list | tuple) else [encoder]
        self._space, self._action_space = space, action_space
        self._scope = members.under(space, options.key)
        self.calls: list[Call] = []
        self.remembered: list[parts.Earlier] = []
        self.decisions: list[Decision] = []
        self.reads_infos = False
        self._under_way: list[StagedRunner] = []
        self._told = self._by_input(options.inputs, encoders)
        self._unused = set(self._told)
        self.shown = [part for encoder in encoders for part in self._parts(encoder, np.dtype(np.float32))]
        if self._unused:
            known = sorted({name for call in self.calls for name in call.runner.input_names})
            raise InputError(f"inputs= names {next(iter(self._unused))!r}, which is no input. The inputs are: {known}.")
        if not all(isinstance(part, parts.Result) for part in self.shown):
            raise InputError(f"Expected encoders or Output(encoder, name), found {encoders!r}.")
        del self._told, self._unused
        self.dtype = self.shown[0].spec.dtype
        self.shape: tuple[Any, ...] = self.shown[0].spec.shape
        if len(self.shown) > 1:
            self.dtype = np.result_type(
                np.float32, *(part.spec.dtype for part in self.shown if part.spec.dtype.kind == "f")
            )
            self.shape = (sum(part.spec.sample().size for part in self.shown),)

    @staticmethod
    def _by_input(inputs: Any, encoders: Sequence[Any]) -> dict[Any, Any]:
        if inputs is None or isinstance(inputs, Mapping):
            return dict(inputs or {})
        return {getattr(encoders[-1], "encoder", encoders[-1]): inputs}

    @property
    def paths(self) -> list[tuple[Any, ...]]:
        """Of the members that are encoded."""
        taken = [part for call in self.calls for feed in call.feeds for part in feed.parts]
        return list(dict.fromkeys(part.path for part in taken if isinstance(part, parts.Member)))

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Of the latent, where preprocessing alone makes it."""
        return next(iter(self.calls[-1].runner.model.outputs.values())).bounds if len(self.shown) == 1 else None

    @property
    def plain_runner(self) -> StagedRunner | None:
        """The one encoder, if it takes the observation as it is and keeps nothing."""
        call = self.calls[0]
        is_plain = len(self.calls) == 1 and call.runner.model.is_plain and len(call.feeds[0].parts) == 1
        is_whole = (
            self.paths == [()] and spaces.kind_of(self._space) == "Box" and self._space.shape == call.feeds[0].shape
        )
        return call.runner if is_plain and is_whole else None

    def _parts(self, source: Any, dtype: np.dtype) -> list[Part]:
        if isinstance(source, list):
            return [part for one in source for part in self._parts(one, dtype)]
        if isinstance(source, Function):
            return list(self._call(source).outputs)
        if isinstance(source, sources.Output):
            names = list(runner_of(source.encoder).known.outputs) if isinstance(source.encoder, Function) else []
            if source.name not in names:
                raise InputError(f"Expected Output(encoder, one of {names}), found {source.name!r}.")
            return [self._call(source.encoder).outputs[names.index(source.name)]]  # type: ignore[arg-type]
        if isinstance(source, sources.Previous):
            found = self._parts(source.source, dtype)
            self.remembered += [parts.Earlier(part, slot) for slot, part in enumerate(found, len(self.remembered))]
            return list(self.remembered[-len(found) :])
        if isinstance(source, sources.LastAction):
            return [parts.Action(self._action_space)]
        if isinstance(source, sources.LastReward):
            return [parts.Reward()]
        if isinstance(source, sources.Info):
            self.reads_infos = True
            return [parts.InfoValue(source.key, source.shape, dtype)]
        if isinstance(source, type):
            raise InputError(f"Expected {source.__name__}(...) in inputs=, found the class itself.")
        path, space = members.under(self._space, source, "inputs")
        return [parts.Member(inner, leaf) for inner, leaf in spaces.leaves(space, path).items()]

    def _call(self, encoder: Function) -> Call:
        runner = runner_of(encoder)
        if done := next((call for call in self.calls if call.runner is runner), None):
            return done
        if runner in self._under_way:
            raise InputError("inputs= makes an encoder take its own output. Load it with state= to carry that.")
        self._under_way.append(runner)
        feeds = self._feeds(encoder, runner)
        # Run once, so that a size that an open axis cannot take fails here and not mid-episode.
        model = runner.model
        values = [
            np.zeros((1, *feed.shape), port.spec.dtype) for feed, port in zip(feeds, model.inputs.values(), strict=True)
        ]
        results = runner.start().rows(values + trials.example(model, 1)[len(values) :], Noise())
        outputs = [
            parts.Result(
                f"the output {name!r} of {encoder!r}", Spec(rows.shape[1:], rows.dtype), len(self.calls), index
            )
            for index, (name, rows) in enumerate(zip(model.outputs, results, strict=False))
        ]
        waits = any(isinstance(part, parts.Earlier) for feed in feeds for part in feed.parts)
        self.calls.append(Call(runner, feeds, outputs, waits))
        return self.calls[-1]

    def _feeds(self, encoder: Function, runner: StagedRunner) -> list[Feed]:
        names = runner.input_names
        told = {name: self._told_parts(encoder, runner, name) for name in names}
        for name in runner.awaiting:
            told[name] = told[name] or [members.box_to_preprocess(self._scope[1], self._scope[0])]
        if runner.awaiting:
            runner.fit({name: _signal(told[name]) for name in runner.awaiting})
        feeds = []
        for name, port in runner.model.inputs.items():
            wanted = _one_step(port.spec) if runner.model.state else port.spec
            feed = (
                Feed.fitting(told[name], wanted)
                if told[name]
                else members.select(self._scope[1], self._scope[0], wanted)
            )
            if feed is None:
                given = ", ".join(
                    f"{part.title}: {part.space if part.is_discrete else part.spec}" for part in told[name]
                )
                raise InputError(f"The input {name!r} takes {port.spec}, which doesn't fit {given}. Check inputs=.")
            boxes = [
                part for part in feed.parts if isinstance(part, parts.Member) and spaces.kind_of(part.space) == "Box"
            ]
            for box in boxes:
                runner.fit({name: Signal.of_space(box.space)})
                _require_meant_range(name, port, Signal.of_space(box.space), len(names) > 1)
            received = f" ({_signal(boxes)})" if len(boxes) == len(feed.parts) == 1 else ""
            self.decisions.append(
                Decision("told" if told[name] else "proved", f"The input {name!r} takes {feed}{received}.")
            )
            feeds.append(feed)
        return feeds

    def _told_parts(self, encoder: Function, runner: StagedRunner, name: str) -> list[Part]:
        """By inputs=, or by a member of the same name."""
        is_sole = len(runner.input_names) == 1
        if encoder in self._told and not is_sole:
            raise InputError(
                f"This encoder has several inputs. Pass inputs= a dict with keys among {runner.input_names}."
            )
        key = encoder if encoder in self._told else name
        if key in self._told:
            self._unused.discard(key)
            spec = runner.core.inputs[name].spec if runner.core else Spec(())
            source = self._told[key]
            if isinstance(source, sources.Info) and not source.shape and None not in spec.shape:
                source = sources.Info(source.key, spec.shape)  # type: ignore[arg-type]
            return self._parts(source, spec.dtype)
        path, space = self._scope
        if runner.core and runner.core.takes_dict and spaces.kind_of(space) == "Dict" and name in space.spaces:
            return self._parts((*path, name), np.dtype(np.float32))
        if not is_sole:
            raise InputError(
                f"Nothing feeds the input {name!r}: the observation, {space}, has no member of that name. Pass "
                f"inputs={{{name!r}: ...}} with a key, () for the whole observation, graphrt.LastAction(), "
                "graphrt.Info(key) or another encoder."
            )
        return []


def _one_step(spec: Spec) -> Spec:
    """An env gives one step at a time, so a recurrent model's open time axis has length one."""
    return (
        Spec((1, *spec.shape[1:]), spec.dtype)
        if spec.shape[:1] == (None,) and len(spec.shape) > 1 and None not in spec.shape[1:]
        else spec
    )


def _signal(given: Sequence[Part]) -> Signal:
    if len(given) == 1 and spaces.kind_of(given[0].space) == "Box":
        return Signal.of_space(given[0].space)
    shapes = [part.shape(True) for part in given]
    shape = shapes[0] if len(given) == 1 else (sum(int(np.prod(one)) for one in shapes),)
    return Signal.of_dtype(shape, np.result_type(*(part.spec.dtype for part in given)))


def _require_meant_range(name: str, port: Port, signal: Signal, by_name: bool) -> None:
    if signal.is_pixels and not port.takes_pixels and (port.spec.dtype.kind == "f" or port.dtype_sets_range):
        scaled, cast = (
            f"{{{name!r}: {steps}}}" if by_name else steps for steps in ("[..., Scale(0, 1)]", "[..., Cast('float32')]")
        )
        raise InputError(
            f"The model would receive {signal} as floats, and its graph doesn't scale them. Most were trained on 0 to "
            f"1: pass load_encoder preprocess={scaled}. If it was trained on 0 to 255, pass preprocess={cast}."
        )
