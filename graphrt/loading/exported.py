"""Encoders as .onnx and .tflite files. Reading one imports no TensorFlow."""

from __future__ import annotations

import hashlib
import io
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from graphrt._files import require_real_content, write_atomically
from graphrt.errors import GraphrtError, InputError, ModelError
from graphrt.loading import manifest
from graphrt.loading.request import Request
from graphrt.model.engines import choosing
from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model

ENGINE_BY_SUFFIX = {".onnx": "onnx", ".tflite": "litert"}
# Both engines trust the offsets in a file, so a flipped bit could crash them or change a weight.
_CHECKSUM = b"graphrt_sha256:"
_UNSET = b"0" * 64


def is_exported(source: object) -> bool:
    return isinstance(source, Path) and source.suffix.lower() in ENGINE_BY_SUFFIX and not source.is_dir()


def write(model: Model, path: Path, session: Callable[[], Engine]) -> None:
    name = ENGINE_BY_SUFFIX[path.suffix.lower()]
    if name in model.converted and not model.graph:
        write_atomically(path, model.converted[name])
        return
    if name not in model.converted:
        reference = session()
        try:
            engine = choosing.converted(name, reference, Settings(name))
        except GraphrtError as error:
            raise ModelError(
                f"Cannot write {path}: {error}\nA .pb file or a SavedModel can hold any encoder."
            ) from error
        model = engine.model
        engine.close()
    content = (_as_onnx if name == "onnx" else _as_tflite)(model.converted[name], manifest.write(model))
    write_atomically(path, _with_checksum(content, hashlib.sha256(content).hexdigest().encode()))


def _as_onnx(converted: bytes, described: bytes) -> bytes:
    import onnx

    proto = onnx.ModelProto.FromString(converted)
    proto.metadata_props.add(key=manifest.NAME, value=described)
    proto.metadata_props.add(key="graphrt_checksum", value=_CHECKSUM + _UNSET)
    return bytes(proto.SerializeToString())


def _as_tflite(converted: bytes, described: bytes) -> bytes:
    """Files go after the model as a zip archive, as LiteRT's own metadata does it."""
    content = io.BytesIO(converted)
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(zipfile.ZipInfo(f"{manifest.NAME}.json"), described)
        archive.comment = _CHECKSUM + _UNSET
    return content.getvalue()


def _with_checksum(content: bytes, checksum: bytes) -> bytes:
    head, mark, tail = content.rpartition(_CHECKSUM)
    return head + mark + checksum + tail[len(_UNSET) :]


def read(request: Request, settings: Settings) -> Model:
    path, name = request.source, ENGINE_BY_SUFFIX[request.source.suffix.lower()]
    options = ("output", "input", "state", "batch_axis", "constants", "weights", "input_shape", "input_dtype")
    request.refuse(f"a {path.suffix} file", *options, "custom_objects", "session", "tags")
    if settings.engine not in (name, "auto") or settings.device != "cpu":
        raise InputError(
            f"A {path.suffix} file runs only on engine={name!r}, on the CPU. Leave engine= and device= out."
        )
    try:
        require_real_content(path)
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error
    stored = content.rpartition(_CHECKSUM)[2][: len(_UNSET)]
    if hashlib.sha256(_with_checksum(content, _UNSET)).hexdigest().encode() != stored:
        raise ModelError(
            f"{path} is damaged, was edited, or was not written by graphrt, so its inputs and state aren't known. "
            "Write it again with encoder.save() or `graphrt export`."
        )
    if name == "onnx":
        from graphrt.model.engines.onnx import open_session

        described = open_session(content, 1).get_modelmeta().custom_metadata_map.get(manifest.NAME, "")
    else:
        described = zipfile.ZipFile(io.BytesIO(content)).read(f"{manifest.NAME}.json")
    return replace(manifest.read(described, path), converted={name: content})
