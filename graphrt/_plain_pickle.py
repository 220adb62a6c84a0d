"""Reads pickles from Python 2 and 3 without running code from them: only arrays and plain containers are built."""

from __future__ import annotations

import collections
import functools
import io
import math
import pickle
import struct
from collections.abc import Callable
from typing import IO, Any, ClassVar

import numpy as np

from graphrt.errors import InputError

_Unpickler: Any = pickle._Unpickler  # type: ignore[attr-defined]  # The C one does not let BUILD be checked.
_DAMAGE = (
    pickle.UnpicklingError, struct.error, ArithmeticError, AttributeError, EOFError, LookupError, MemoryError,
    RecursionError, TypeError, ValueError,
)


class NotPlainError(InputError):
    """The pickle is damaged, or holds something that only code could rebuild."""


class Opaque:
    """What a pickle says about an object that was not built.

    A class or function is a subclass of this, with its dotted `name`. What calling it would have made is an instance.
    """

    name: ClassVar[str]
    args: tuple[object, ...] = ()
    state: object = None

    def __new__(cls, /, *args: object, **kwargs: object) -> Opaque:
        made = super().__new__(cls)
        made.args = args
        return made

    def __call__(self, *args: object) -> Opaque:
        return type(self)(*args)

    def __repr__(self) -> str:
        return f"<{self.name}, not built>"

    def _drop(self, *contents: object) -> None:
        """The items of a subclass of dict, list or set."""

    __setitem__ = append = extend = add = _drop


def loads(content: bytes, *, encoding: str = "latin1", opaque: bool = False) -> Any:
    return load(io.BytesIO(content), encoding=encoding, opaque=opaque)


def load(file: IO[bytes], *, encoding: str = "latin1", opaque: bool = False) -> Any:
    """`encoding` is for Python 2's strings. With opaque=True, what is not plain becomes an Opaque, not an error."""
    try:
        return _PlainUnpickler(file, encoding, opaque).load()
    except NotPlainError:
        raise
    except _DAMAGE as error:
        raise NotPlainError(f"The pickle is damaged or cut short ({type(error).__name__}: {error}).") from None


def load_npy(file: IO[bytes], *, encoding: str = "latin1") -> np.ndarray:
    """An .npy file, or a member of an .npz, even if it holds objects. For a saved dict, take `.item()`."""
    start = file.tell()
    version = np.lib.format.read_magic(file)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    if read_header(file)[2].hasobject:
        return load(file, encoding=encoding)
    file.seek(start)
    return np.lib.format.read_array(file, allow_pickle=False)


def _text(value: str | bytes) -> str:
    return value.decode("latin1") if isinstance(value, bytes) else value


def _raw(value: str | bytes = b"", encoding: str = "latin1") -> bytes:
    """Protocols before 3 spell bytes as Latin-1 text."""
    return value.encode("latin1") if isinstance(value, str) else bytes(memoryview(value))


def _array_class(*args: object) -> None:
    raise TypeError("numpy.ndarray is called directly, which NumPy's own pickles never do")


_CONTAINERS: dict[str, Callable[..., object]] = {
    **{f"builtins.{kind.__name__}": kind for kind in (bool, complex, dict, float, frozenset, int, list, set, tuple)},
    "builtins.bytes": _raw,
    "builtins.bytearray": lambda *args: bytearray(_raw(*args)),
    "builtins.slice": slice,
    "_codecs.encode": _raw,
    "collections.Counter": collections.Counter,
    "collections.OrderedDict": collections.OrderedDict,
    "collections.defaultdict": collections.defaultdict,
    "collections.deque": collections.deque,
    "numpy.ndarray": _array_class,
}


class _PlainUnpickler(_Unpickler):
    """NumPy trusts a pickle's layout of a dtype, and would read pointers from it. So each is made anew and checked."""

    dispatch: ClassVar[dict[int, Callable[..., None]]] = dict(_Unpickler.dispatch)

    def __init__(self, file: IO[bytes], encoding: str, opaque: bool) -> None:
        super().__init__(file, encoding=encoding)
        self._opaque = opaque
        self._unfinished: dict[int, object] = {}
        self._makers: dict[str, Callable[..., object]] = {
            **_CONTAINERS,
            "numpy.dtype": lambda code, *flags: self._begin(np.dtype(_text(code), copy=True)),
            "numpy.core.multiarray._reconstruct": lambda *args: self._begin(np.empty(0, np.int8)),
            "numpy.core.multiarray.scalar": self._scalar,
            "numpy.core.numeric._frombuffer": self._from_buffer,
        }

    def find_class(self, module: str, name: str) -> object:
        path = f"{module}.{name}".replace("numpy._core.", "numpy.core.").replace("__builtin__.", "builtins.")
        if path in self._makers:
            return self._makers[path]
        if self._opaque:
            return _opaque_class(path)
        raise NotPlainError(
            f"The pickle holds a {path!r}, which is not an array or a plain container. Building it could run any code."
        )

    def _begin(self, value: object) -> object:
        self._unfinished[id(value)] = value
        return value

    def _finished(self, dtype: object) -> np.dtype:
        if not isinstance(dtype, np.dtype) or id(dtype) in self._unfinished:
            raise TypeError("an array has no proper dtype")
        return dtype

    def _scalar(self, dtype: object, content: Any) -> object:
        kind = self._finished(dtype)
        return np.frombuffer(_raw(content), kind, 1)[0] if kind.itemsize else kind.type()

    def _from_buffer(self, content: Any, dtype: object, shape: Any, order: Any, axes: Any = None) -> np.ndarray:
        flat = np.frombuffer(bytearray(memoryview(content)), self._finished(dtype))
        return flat.reshape(shape, order=order) if axes is None else flat.reshape(shape).transpose(axes)

    def _build(self) -> None:
        state, target = self.stack.pop(), self.stack[-1]
        if isinstance(target, Opaque):
            target.state = state
        elif id(target) not in self._unfinished:
            if state:
                raise TypeError(f"attributes are set on a {type(target).__name__}")
        elif isinstance(target, np.dtype):
            target.__setstate__(self._checked_dtype(target, *state[1:]).__reduce__()[2])  # type: ignore[attr-defined]
        else:
            shape, dtype, is_fortran, content = state[-4:]
            if self._finished(dtype).hasobject and len(content) != math.prod(shape):
                raise ValueError("an array has too few or too many items")
            target.__setstate__((1, shape, dtype, is_fortran, content))
        self._unfinished.pop(id(target), None)

    dispatch[pickle.BUILD[0]] = _build

    def _checked_dtype(
        self, plain: np.dtype, order: str | bytes, block: Any, names: Any, fields: Any, size: int, *rest: Any
    ) -> np.dtype:
        if block is not None:
            return np.dtype((self._finished(block[0]), block[1]))
        if names is not None:
            return np.dtype({
                "names": [_text(name) for name in names], "formats": [self._finished(fields[n][0]) for n in names],
                "offsets": [fields[name][1] for name in names], "itemsize": size,
            })
        if plain.kind in "mM":
            unit, count = rest[-1][1][:2]
            plain = np.dtype(f"{plain.kind}8[{count}{_text(unit)}]")
        return plain.newbyteorder(_text(order))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=1024)
def _opaque_class(path: str) -> type[Opaque]:
    return type("Opaque", (Opaque,), {"name": path})
