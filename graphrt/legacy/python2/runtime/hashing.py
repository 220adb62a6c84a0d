"""Python 2's hash(), which was the same in every run: programs bucket words and seed generators with it."""

from __future__ import annotations

import math

_MASK = 2**64 - 1


def old_hash(value: object) -> int:
    kind = type(value).__hash__
    if isinstance(value, str | bytes):
        units = list(value.encode("utf-8", "surrogateescape")) if isinstance(value, str) else list(memoryview(value))
        state = units[0] << 7 if units else 0
        for unit in units:
            state = (1000003 * state ^ unit) & _MASK
        return _signed(state ^ len(units))
    if isinstance(value, tuple) and kind is tuple.__hash__:
        state, factor = 0x345678, 1000003
        for place, item in enumerate(value):
            state = (state ^ old_hash(item)) * factor & _MASK
            factor += 82520 + 2 * (len(value) - place - 1)
        return _signed(state + 97531)
    if isinstance(value, float) and math.isfinite(value):
        if value.is_integer():
            return old_hash(int(value))
        fraction, exponent = math.frexp(value)
        high = int(fraction * 2**31)
        return _signed(high + int((fraction * 2**31 - high) * 2**31) + (exponent << 15))
    if isinstance(value, int) and kind is int.__hash__:
        size = abs(value) % _MASK or (_MASK if value else 0)
        return _signed(size if value > 0 else -size)
    return hash(value)


def _signed(number: int) -> int:
    signed = (number + 2**63 & _MASK) - 2**63
    return -2 if signed == -1 else signed
