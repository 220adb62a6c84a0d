# ruff: noqa
"""Functions to be saved by old Pythons. This file must stay valid on 2.7. Each case takes no argument."""

import contextlib
import sys

import numpy as np


def branches():
    def sign(x):
        if x < 0 and not x < -5:
            return "small"
        elif 0 <= x < 3 or x == 9:
            return "near"
        return x if x % 2 else -x

    return [sign(x) for x in (-9, -1, 2, 4, 9)]


def loops():
    found = []
    for i in range(6):
        if i == 1:
            continue
        j = 0
        while True:
            j += 2
            if j > i:
                break
        found.append((i, j))
        if i == 4:
            break
    else:
        found.append("never")
    for _ in ():
        pass
    else:
        found.append("else")
    return found


def closures():
    def scale(z, a):
        total = [0]

        def add(x, by=2):
            total[0] += x * by * z + a
            return lambda: total[0]

        return add

    add = scale(3, 1)
    add(1)
    return add(2, by=5)()


def calls():
    def spread(a, b=2, *more, **named):
        return a, b, more, sorted(named.items())

    return spread(1), spread(b=3, a=4), spread(1, *(2, 3), z=1, **{"y": 2}), spread(*[1]), spread(**{"a": 0})


def containers():
    a, (b, c) = 1, [2, 3]
    a, b, c = c, a, b
    row = list(range(8))
    row[1:3] = [a]
    del row[-1], row[:1]
    row[0] += 5
    row[2:] += [b]
    table = {"k": 1, a: 2}
    table["k"] *= 7
    squares = {x: x * x for x in row if x > 4}
    return row[::2], row[:], table["k"], table[3], sorted(squares.items()), sorted({x % 2 for x in row} | {c, 9})


def constants():
    return 2 ** 70, -1 << 40, 1.5e300 * 1e300, -0.0, (None, True), 3 in {1, 3}, (2j).imag, "%s!" % "a", 1 is not None


def exceptions():
    log = []
    for value in (1, 0, "x", 5):
        try:
            try:
                if value == 5:
                    return log
                log.append(10 // value)
            except ZeroDivisionError:
                log.append(sys.exc_info()[0].__name__)
                continue
            except (KeyError, TypeError) as error:
                log.append(type(error).__name__)
                raise
            else:
                log.append("else")
            finally:
                log.append("finally")
        except Exception:
            log.append("outer")
    raise AssertionError


def managers():
    log = []

    @contextlib.contextmanager
    def guard(name):
        try:
            yield name
        except KeyError:
            log.append("swallowed")
        finally:
            log.append(name)

    for key in "abc":
        with guard(key) as name, guard("inner"):
            if name == "b":
                continue
            if name == "c":
                break
            {}[name]
    try:
        with guard("last"):
            raise ValueError("out")
    except ValueError as error:
        log.append(str(error))
    return log


def generators():
    def count(n):
        while n:
            step = yield n
            n -= step or 1

    counter = count(9)
    return next(counter), counter.send(5), list(counter), sum(x * y for x in range(4) for y in range(x))


def arithmetic():
    import os.path
    from math import floor

    whole = np.arange(5)
    part = np.arange(5.0)
    part /= 2
    return 7 / 2, -7 / 2, 7.0 / 2, (whole / 2).tolist(), part[..., 1:3].tolist(), round(2.5), int(floor(1.5)), ~5 ^ 3, \
        type(range(2)).__name__, type(zip("a")).__name__, os.path.basename("a/b")


CASES = [branches, loops, closures, calls, containers, constants, exceptions, managers, generators, arithmetic]

if sys.version_info >= (3,):
    exec("""
def python3():
    def inner(a, b=1, *, c=2, d: int):
        nonlocal total
        total += a + b + c + d
        yield from (total, 0)

    total = 0
    first, *middle, last = *range(3), *inner(1, d=4)
    return first, middle, last, sorted({**{1: 2}, **{3: 4}}), int(np.ones(2) @ np.ones(2)), dict(**{"a": 1}, **{})
CASES.append(python3)
""")
if sys.version_info >= (3, 6):
    exec("""
def formats():
    x = 3.14159
    return f"{x:.2f} {'a'!r:>5} {x}"
CASES.append(formats)
""")
exec("def long_jump():\n    x = 0\n    for i in (1, 2):\n" + "".join(
    "        x += i * " + str(n) + "\n" for n in range(300)
) + "    return x\nCASES.append(long_jump)")
