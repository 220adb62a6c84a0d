"""Adapters for NumPy functions that give another value, dtype or order today, with no error."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from graphrt.legacy.numpy import promotion, ragged
from graphrt.legacy.numpy.arguments import Function
from graphrt.legacy.numpy.promotion import all_promoted, promoted

_ndarray = np.ndarray


def ufunc(real: Function) -> Function:
    """A scalar operand gives NumPy 1's dtype, and a ragged list is an array of objects."""
    signed = real.__name__ in promotion.SIGNED_FIRST
    by_value = np.__version__.startswith("1.")

    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) < 2:
            return real(*args, **kwargs)
        left, right = args[0], args[1]
        if type(left) in (list, tuple) or type(right) in (list, tuple):
            left, right = (np.asanyarray(ragged.as_array(x)) if type(x) in (list, tuple) else x for x in (left, right))
        left, right = promoted(left, right, signed)
        if by_value and np.isscalar(left) != np.isscalar(right):
            # NumPy 1.26 would shrink the scalar again, by a rule that is not quite 1.18's.
            left, right = (np.reshape(x, 1) if isinstance(x, np.generic) and type(y) is _ndarray and y.ndim else x
                           for x, y in ((left, right), (right, left)))
        return real(left, right, *args[2:], **kwargs)

    return call


def promotes_two(real: Function) -> Function:
    """A scalar among the first two arguments gives NumPy 1's dtype."""
    return lambda *args, **kwargs: real(*all_promoted(*args[:2]), *args[2:], **kwargs)


def polyval(real: Function) -> Function:
    """A scalar `x` gives NumPy 1's dtype."""
    return lambda p, x: real(p, all_promoted(p, x)[1] if np.ndim(p) > 1 else x)


def clip(real: Function) -> Function:
    """The bounds give NumPy 1's dtype, and one that is NaN is no bound."""
    keywords = ("a_min", "a_max", "min", "max")

    def call(*args: Any, **kwargs: Any) -> Any:
        value, rest = (args[0], args[1:]) if args else (kwargs.pop("a"), ())
        named = [key for key in keywords if key in kwargs]
        bounds = [None if isinstance(bound, float) and bound != bound else bound
                  for bound in (*rest[:2], *map(kwargs.get, named))]
        if isinstance(value, _ndarray) and value.ndim and value.dtype.kind == "f":  # By far the commonest case.
            bounds = [promoted(value, bound)[1] for bound in bounds]
        elif not all(isinstance(number, float | int | None) for number in (value, *bounds)):
            value, *bounds = all_promoted(value, *bounds)
        kwargs.update(zip(named, bounds[len(rest[:2]):], strict=True))
        return real(value, *bounds[:len(rest[:2])], *rest[2:], **kwargs)

    return call


def where(real: Function) -> Function:
    """A scalar among the choices gives NumPy 1's dtype."""
    return lambda condition, *values: real(condition, *(promoted(*values) if len(values) == 2 else values))


def select(real: Function) -> Function:
    """A scalar among the choices gives NumPy 1's dtype."""

    def call(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
        *choices, default = all_promoted(*choicelist, default)
        return real(condlist, choices, default)

    return call


def choose(real: Function) -> Function:
    """A scalar among the choices gives NumPy 1's dtype."""

    def call(a: Any, choices: Any, *args: Any, **kwargs: Any) -> Any:
        return real(a, all_promoted(*choices) if isinstance(choices, list | tuple) else choices, *args, **kwargs)

    return call


def result_type(real: Function) -> Function:
    """A scalar counts by its value."""
    return promotion.result_type


def can_cast(real: Function) -> Function:
    """A scalar counts by its value."""

    def call(from_: Any, to: Any, casting: str = "safe") -> bool:
        if type(from_) in promotion.SCALARS:
            from_ = promotion.smallest_type(from_, np.dtype(to).kind != "u")
        return real(from_, to, casting)

    return call


def _double(value: Any) -> Any:
    dtype = getattr(value, "dtype", None)
    is_single = isinstance(dtype, np.dtype) and dtype.kind in "fc" and dtype.char not in "dDgG"
    return value.astype(np.result_type(dtype, np.float64)) if is_single else value


def in_double(real: Function) -> Function:
    """Computes in double precision."""
    return lambda *args, **kwargs: real(*map(_double, args[:1]), *args[1:], **kwargs)


def real_fft(real: Function) -> Function:
    """Computes in double precision, on the real part."""
    return lambda a, *args, **kwargs: real(_double(np.real(a)), *args, **kwargs)


def widens_scalars(real: Function) -> Function:
    """A NumPy scalar counts as 64 bits wide."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return real(*(arg.item() if isinstance(arg, np.number) else arg for arg in args), **kwargs)

    return call


def quantile(real: Function) -> Function:
    """Interpolates in double precision."""

    def call(a: Any, q: Any, *args: Any, interpolation: str | None = None, **kwargs: Any) -> Any:
        if interpolation is not None:
            kwargs["method"] = interpolation
        a = np.asanyarray(a)
        if kwargs.get("method", args[3] if len(args) > 3 else "linear") in ("linear", "midpoint"):
            a = a.astype(np.float64) if a.dtype.kind == "b" else _double(a)
        return real(a, _double(q), *args, **kwargs)

    return call


def linspace(real: Function) -> Function:
    """Computes in double precision, takes a float for `num`, and cuts towards zero for an integer dtype."""
    signature = inspect.signature(real)

    def call(start: Any, stop: Any, num: Any = 50, *args: Any, **kwargs: Any) -> Any:
        start, stop = promoted(*(end if np.ndim(end) else _double(end) for end in (start, stop)))
        if not args and not kwargs:
            return real(start, stop, int(num))
        given = signature.bind(start, stop, int(num), *args, **kwargs).arguments
        dtype = given.pop("dtype", None)
        result = real(**given)
        if dtype is None:
            return result
        return (result[0].astype(dtype), result[1]) if given.get("retstep") else result.astype(dtype)

    return call


def unique(real: Function) -> Function:
    """Keeps each NaN, and gives the inverse flat."""

    def call(ar: Any, return_index: bool = False, return_inverse: bool = False, *args: Any, **kwargs: Any) -> Any:
        result = real(ragged.as_array(ar), return_index, return_inverse, *args, **{"equal_nan": False} | kwargs)
        if not return_inverse:
            return result
        return tuple(part.ravel() if at == 1 + bool(return_index) else part for at, part in enumerate(result))

    return call


def gives_floats(real: Function) -> Function:
    """Gives floats for integers."""

    def call(x: Any, *args: Any, **kwargs: Any) -> Any:
        result = real(x, *args, **kwargs)
        integers = isinstance(result, np.ndarray | np.generic) and result.dtype.kind in "biu"
        return result.astype(np.promote_types(result.dtype, np.float16)) if integers else result

    return call


def gives_list(real: Function) -> Function:
    """Gives several arrays in a list, not a tuple."""

    def call(*args: Any, **kwargs: Any) -> Any:
        result = real(*args, **kwargs)
        return list(result) if isinstance(result, tuple) else result

    return call


def gives_int(real: Function) -> Function:
    """Gives a Python int."""

    def call(*args: Any, **kwargs: Any) -> Any:
        result = real(*args, **kwargs)
        return int(result) if len(args) + len(kwargs) == 1 else result

    return call


def sign(real: Function) -> Function:
    """The sign of a complex number is that of its real part, or else of its imaginary part."""

    def call(x: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(x, _ndarray | np.generic | complex) and np.iscomplexobj(x):
            x = np.where(np.real(x) == 0, np.imag(x), np.real(x)).astype(np.result_type(x))
        return real(x, *args, **kwargs)

    return call


def lstsq(real: Function) -> Function:
    """Cuts singular values off at machine precision."""
    return lambda a, b, rcond=-1: real(a, b, rcond)
