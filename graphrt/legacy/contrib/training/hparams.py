"""Typed hyperparameters that can be overridden from a string such as "layers=[64,64],rate=0.1"."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Iterator
from typing import Any

from graphrt._patching.missing import unsupported
from graphrt.errors import InputError

_TARGET = re.compile(r"([a-zA-Z][\w.]*)(?:\[\s*(\d+)\s*\])?\s*=\s*")
_VALUE = re.compile(r"(\[[^\]]*\]|[^,\[]*)(?:,\s*|$)")
_NO_PROTO = "Use to_json() and parse_json()."


def _assignments(text: str) -> Iterator[tuple[str, int | None, str]]:
    """(name, index, value text) for each part of "a=1,b=[2,3],c[0]=4"."""
    rest = text
    while rest:
        target = _TARGET.match(rest)
        value = target and _VALUE.match(rest, target.end())
        if not (target and value):
            raise InputError(f"Expected name=value or name=[value,...] at {rest!r} in the hyperparameters {text!r}.")
        yield target[1], None if target[2] is None else int(target[2]), value[1]
        rest = rest[value.end():]


def _read(name: str, kind: Any, text: str) -> Any:
    try:
        if kind is not bool:
            return kind(text)
        return text in ("true", "True") or (text not in ("false", "False") and bool(int(text)))
    except (ValueError, TypeError):
        raise InputError(f"The hyperparameter {name} is of type {kind.__name__}, which {text!r} is not.") from None


def parse_values(values: str, type_map: dict[str, Any], ignore_unknown: bool = False) -> dict[str, Any]:
    """Assignments to single entries, "a[1]=5", give a dict from index to value."""
    parsed: dict[str, Any] = {}
    for name, index, text in _assignments(values):
        if name not in type_map:
            if ignore_unknown:
                continue
            raise InputError(f"There is no hyperparameter {name!r}. The known ones are {sorted(type_map)}.")
        place, key = (parsed, name) if index is None else (parsed.setdefault(name, {}), index)
        if not isinstance(place, dict) or key in place:
            raise InputError(f"The hyperparameter {name} is set twice in {values!r}.")
        if not text.startswith("["):
            place[key] = _read(name, type_map[name], text)  # type: ignore[index]
        elif index is None:
            parsed[name] = [_read(name, type_map[name], item) for item in re.findall(r"[^ ,]+", text[1:-1])]
        else:
            raise InputError(f"{name}[{index}] is one entry and cannot be set to the list {text}.")
    return parsed


def _converted(name: str, kind: Any, value: Any) -> Any:
    """Converts only where nothing is lost: an int to a float, but not the reverse, and nothing to a bool or text."""
    if kind in (type(value), type(None)):
        return value
    families: tuple[Any, ...] = ((str, bytes), bool, numbers.Integral, numbers.Number)
    if isinstance(value, bool) or any(issubclass(kind, each) and not isinstance(value, each) for each in families):
        raise InputError(f"The hyperparameter {name} is of type {kind.__name__} and cannot be set to {value!r}.")
    return kind(value)


class HParams:
    """Each hyperparameter is an attribute, and keeps the type of its first value."""

    # With this and the two private attributes, pickles pass both ways between graphrt and TensorFlow 1.15.
    __module__ = "tensorflow.contrib.training.python.training.hparam"

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        if hparam_def:
            raise unsupported("HParams(hparam_def=...)", _NO_PROTO)
        self._hparam_types: dict[str, tuple[type, bool]] = {}
        self._model_structure = model_structure
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise InputError(f"The name {name!r} is taken. To change a hyperparameter, use set_hparam.")
        several = isinstance(value, list | tuple)
        if several and not value:
            raise InputError(f"The hyperparameter {name} cannot start as an empty list, which has no element type.")
        self._hparam_types[name] = type(value[0] if several else value), several
        setattr(self, name, value)

    def _checked(self, name: str, value: Any) -> Any:
        kind, several = self._hparam_types[name]
        if several != isinstance(value, list):
            raise InputError(f"The hyperparameter {name} takes {'a list' if several else 'one value'}, not {value!r}.")
        return [_converted(name, kind, item) for item in value] if several else _converted(name, kind, value)

    def set_hparam(self, name: str, value: Any) -> None:
        setattr(self, name, self._checked(name, value))

    def del_hparam(self, name: str) -> None:
        self._hparam_types.pop(name, None)
        vars(self).pop(name, None)

    def override_from_dict(self, values_dict: dict[str, Any]) -> HParams:
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: dict[str, Any]) -> HParams:
        return self.override_from_dict(values_map)

    def parse(self, values: str) -> HParams:
        kinds = {name: kind for name, (kind, _) in self._hparam_types.items()}
        return self.override_from_dict(parse_values(values, kinds))

    def parse_json(self, values_json: str) -> HParams:
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: int | None = None, separators: Any = None, sort_keys: bool = False) -> str:
        return json.dumps(self.values(), indent=indent, separators=separators, sort_keys=sort_keys)

    def to_proto(self, export_scope: Any = None) -> None:
        raise unsupported("HParams.to_proto", _NO_PROTO)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self:
            return default
        if default is not None:
            self._checked(key, default)
        return getattr(self, key)

    def set_model_structure(self, model_structure: Any) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        return self._model_structure

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"
