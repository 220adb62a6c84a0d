"""Which of NumPy's functions old code gets through which adapters."""

from __future__ import annotations

import collections
import functools
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

from graphrt._patching.patches import patch, reason
from graphrt.legacy.numpy import arguments, relay, results, sorting
from graphrt.legacy.numpy.arguments import Function

_Adapter = Callable[[Function], Function]

_BINARY_UFUNCS = " ".join(
    name for name, value in vars(np).items()
    if isinstance(value, np.ufunc) and value.nin == 2 and not value.signature and name != "ldexp"
)

# A function passes through its adapters from the last to the first.
ADAPTERS: dict[_Adapter, str] = {
    arguments.takes_ragged: "append argmax argmin argsort array_equal array_split atleast_1d atleast_2d average copy "
    "cumsum delete empty_like expand_dims flip insert max amax mean min amin ndim ones_like prod ravel repeat roll "
    "shape size median sort split squeeze std sum swapaxes take tile transpose var zeros_like",
    arguments.constructor: "array asarray asanyarray ascontiguousarray",
    arguments.takes_dtype: "empty frombuffer fromfile ones zeros",
    arguments.saves_ragged: "save savez savez_compressed",
    arguments.joins: "column_stack concatenate dstack hstack stack vstack",
    arguments.histogram: "histogram histogram2d histogramdd",
    arguments.wraps_integers: "copyto full full_like insert put putmask",
    arguments.ignores_indices_out_of_range: "delete",
    arguments.takes_float_indices: "delete insert",
    arguments.takes_scalar: "nonzero where",
    arguments.reads_text: "genfromtxt loadtxt",
    arguments.fromstring: "fromstring",
    arguments.issubdtype: "issubdtype",
    arguments.reshape: "reshape",
    arguments.set_printoptions: "set_printoptions",
    arguments.solve: "linalg.solve",
    results.ufunc: _BINARY_UFUNCS,
    results.promotes_two: "allclose array_equal isclose kron union1d",
    results.in_double: "fft.fft fft.fft2 fft.fftn fft.hfft fft.ifft fft.ifft2 fft.ifftn fft.irfft fft.irfft2 "
    "fft.irfftn histogramdd unwrap",
    results.real_fft: "fft.ihfft fft.rfft fft.rfft2 fft.rfftn",
    results.widens_scalars: "angle fft.fftfreq fft.rfftfreq geomspace logspace sinc tril_indices triu_indices",
    results.quantile: "nanpercentile nanquantile percentile quantile",
    results.gives_floats: "ceil fix floor trunc",
    results.gives_list: "atleast_1d atleast_2d atleast_3d broadcast_arrays gradient meshgrid",
    results.gives_int: "count_nonzero",
    results.can_cast: "can_cast",
    results.choose: "choose",
    results.clip: "clip",
    results.linspace: "linspace",
    results.lstsq: "linalg.lstsq",
    results.polyval: "polyval",
    results.result_type: "result_type",
    results.select: "select",
    results.sign: "sign",
    results.unique: "unique",
    results.where: "where",
    sorting.argsort: "argsort",
    sorting.argpartition: "argpartition",
    sorting.partition: "partition",
}


class _OldFunction:
    """Calls the old behaviour; in all else (pickles, equality, ufunc methods) it is the real function."""

    __slots__ = ("__call__", "__wrapped__", "_path")
    __call__: Function

    def __init__(self, path: str, adapters: list[_Adapter], real: Function) -> None:
        self._path = path
        self.__wrapped__ = real
        self.__call__ = functools.reduce(lambda call, adapt: functools.wraps(real)(adapt(call)), adapters, real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__) if isinstance(self.__wrapped__, np.ufunc) else type(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._path,)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def install() -> None:
    by_function = collections.defaultdict(list)
    for adapter, paths in ADAPTERS.items():
        for path in paths.split():
            by_function[path].append(adapter)
    for path, adapters in by_function.items():
        module, _, name = f"numpy.{path}".rpartition(".")
        wrap = functools.partial(_OldFunction, f"{module}:{name}", adapters)
        patch(np if module == "numpy" else module, name, wrap=wrap, why=" ".join(map(reason, adapters)), old_only=True)
    for adapting in (arguments, results, sorting):
        relay.warnings_from(adapting.__name__, str(adapting.__file__))
