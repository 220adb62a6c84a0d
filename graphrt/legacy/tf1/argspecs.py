"""What old code learns when it inspects a function of TensorFlow. Libraries compare their own copies with it."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path

from tensorflow.python.framework import dtypes

from graphrt import _vendor

_DEFAULTS_MAY_NAME = {"dtypes": dtypes, "_dtypes": dtypes}
_Describe = Callable[[Callable[..., object]], inspect.FullArgSpec]


def as_in_tf115(getfullargspec: _Describe) -> _Describe:
    """TensorFlow's functions show the parameters and defaults that they had in 1.15, and no annotations."""

    def describe(function: Callable[..., object]) -> inspect.FullArgSpec:
        found, module = getfullargspec(function), str(getattr(function, "__module__", ""))
        if not module.startswith(("tensorflow.", "tf_keras.")):
            return found
        parameters = _old_parameters(module).get(getattr(function, "__name__", ""))
        if parameters is not None:
            with contextlib.suppress(NameError):  # A default that only its own module knows.
                return getfullargspec(eval(f"(lambda {parameters}: None)", _DEFAULTS_MAY_NAME))
        return found._replace(annotations={})

    return describe


@functools.cache
def _old_parameters(module: str) -> dict[str, str]:
    file = Path(_vendor.folder("tensorflow-1.15.5"), "tensorflow_core", *module.split(".")[1:]).with_suffix(".py")
    source = file.read_text(encoding="utf-8") if file.is_file() else ""
    return dict(re.findall(r"(?ms)^def (\w+)\((.*?)\):", source))
