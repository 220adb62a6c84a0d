"""Reads TensorFlow's protobuf files, binary or text."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from google.protobuf import message, text_format

from graphrt._files import as_text, require_real_content
from graphrt.errors import ModelError

_MOST_BYTES = 2**31 - 1  # Protobuf's own limit.


def parse(path: Path, kind: Any, required_field: str, description: str) -> Any:
    if path.stat().st_size > _MOST_BYTES:
        raise ModelError(f"Expected {description} in {path}, found a file over the 2 GiB that one can have.")
    require_real_content(path)
    content = path.read_bytes()
    try:
        proto = kind.FromString(content)
        if _has(proto, required_field):
            return proto
        reason = "nothing of the kind" if content else "an empty file"
    except (message.DecodeError, UnicodeDecodeError):
        reason = "a file that is cut short or of another kind"
    try:
        proto = text_format.Parse(as_text(content), kind(), allow_unknown_field=True)
        if _has(proto, required_field):
            return proto
    except text_format.ParseError as error:
        if path.suffix == ".pbtxt":
            reason = f"an error at {ascii(str(error)[:200])[1:-1]}"
    raise ModelError(f"Expected {description} in {path}, found {reason}. Copy or export it again.")


def _has(proto: Any, name: str) -> bool:
    return any(field.name == name for field, _ in proto.ListFields())
