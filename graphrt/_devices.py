"""The device= and threads= arguments."""

from __future__ import annotations

import re

from graphrt.errors import InputError


def check_placement(device: str, threads: int | None) -> None:
    if not re.fullmatch(r"cpu|gpu(:\d+)?", str(device)):
        raise InputError(f"Expected device to be 'cpu', 'gpu' or 'gpu:N', found {device!r}.")
    if threads is not None and threads not in range(1, 1025):
        raise InputError(f"Expected threads to be from 1 to 1024, or None for every core; found {threads!r}.")
