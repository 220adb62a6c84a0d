"""Recognises uncaught errors that mean a script is older or newer than the layer that it runs under."""

from __future__ import annotations

import re
import sys
import traceback
from importlib import metadata

from packaging.version import Version

from graphrt.legacy.packages import table
from graphrt.legacy.python2 import detection

_NEWER_GYM = "This looks like code for gym 0.26. Try `graphrt run --gym 0.26`."
_OLDER_GYM = "This looks like code for gym 0.21 or older. Try `graphrt run --gym 0.15`."
_EAGER = "If this is TensorFlow 2 code, which runs eagerly, try `graphrt run --tf 2`."
_SIZE_ONE = (
    "From 2.4, NumPy refuses to use an array of size one as a number, which old code does all the time. "
    "Run: pip install 'numpy<2.4'"
)


def hint_for(error: BaseException, tf: int, gym: str) -> str | None:
    if "graphrt.legacy.python2.loading" not in sys.modules and detection.explains(error):
        return "This looks like Python 2 code. Try `graphrt run --python 2`."
    if type(error) is ModuleNotFoundError and error.name and "." not in error.name:
        return advice_for_missing(error.name)
    frames = traceback.extract_tb(error.__traceback__)
    symptom = f"{error} | {frames[-1].line if frames else ''}"
    if "gym" in sys.modules:
        if gym != "0.26" and re.search(r"\(expected 5, got 4\).*step\(|unpack \(expected 2.*\.reset\(", symptom):
            return _NEWER_GYM
        if gym == "0.26" and re.search(r"unpack \(expected 4\b.*step\(", symptom):
            return _OLDER_GYM
        if gym != "0.25" and re.search(r"keyword argument '(new_step_api|return_info)'", symptom):
            return "This looks like code for gym 0.25. Try `graphrt run --gym 0.25`."
    if "only 0-dimensional arrays can be converted" in f"{error} {error.__cause__}" and _numpy_refuses_size_one():
        return _SIZE_ONE
    if tf == 1 and re.search(r"Tensor' object has no attribute 'numpy'|when eager execution is enabled", symptom):
        return _EAGER
    return None


def advice_for_missing(module: str) -> str:
    command = f"`graphrt install {table.IMPORTS.get(module, 'PACKAGE')}`"
    return f"Run `graphrt install` in the project's folder. If its requirements omit {module}, run {command}."


def _numpy_refuses_size_one() -> bool:
    return Version(metadata.version("numpy")).release >= (2, 4)
