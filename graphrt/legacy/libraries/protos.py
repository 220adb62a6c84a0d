"""The `_pb2` files of protoc 3.18 and earlier, which build each descriptor by hand and then wire them together.

Their first call hands over the whole .proto file, already wired. So, as in the C++ protobuf of the time, the other
calls only look their descriptor up, and the assignments repeat what is so.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from google.protobuf import descriptor, descriptor_pool, message

from graphrt._patching.callers import called_by_old_code
from graphrt._patching.patches import patch

_WHY = "_pb2 files from protoc 3.18 and earlier do this."
_WIRING = frozenset({
    "message_type", "enum_type", "containing_type", "containing_oneof", "has_options", "_options",
    "_serialized_options",
})


def restore() -> None:
    if descriptor._USE_C_DESCRIPTORS:
        patch(descriptor.FileDescriptor, "__new__", wrap=functools.partial(_looked_up, _add_file), why=_WHY)


def _add_file(serialized_pb: bytes, **_: object) -> object:
    _allow_the_rest()
    return descriptor_pool.Default().AddSerializedFile(serialized_pb)


@functools.cache
def _allow_the_rest() -> None:
    from google.protobuf import descriptor_pb2

    pool = descriptor_pool.Default()
    finders: dict[str, Callable[..., object]] = {
        "": lambda full_name, **_: pool.FindMessageTypeByName(full_name),
        "Field": lambda full_name, is_extension, **_: (
            pool.FindExtensionByName if is_extension else pool.FindFieldByName
        )(full_name),
        "Enum": lambda full_name, **_: pool.FindEnumTypeByName(full_name),
        "EnumValue": lambda **_: None,  # It is only passed to EnumDescriptor.
        "Oneof": lambda full_name, **_: pool.FindOneofByName(full_name),
        "Service": lambda full_name, **_: pool.FindServiceByName(full_name),
        "Method": lambda full_name, **_: pool.FindMethodByName(full_name),
    }
    for kind, find in finders.items():
        cls = getattr(descriptor, f"{kind}Descriptor")
        patch(cls, "__new__", wrap=functools.partial(_looked_up, find), why=_WHY)
        patch(cls._C_DESCRIPTOR_CLASS, "__setattr__", _wire, why=_WHY)
    file = descriptor_pb2.DESCRIPTOR
    patch(type(file), "__setattr__", _wire, why=_WHY)
    patch(type(file.message_types_by_name), "__setitem__", _add_by_name, why=_WHY)
    patch(type(descriptor_pb2.FileDescriptorProto.DESCRIPTOR.fields), "append", _append, why=_WHY)
    patch(message.Message, "RegisterExtension", staticmethod(_register_extension), why=_WHY)


def _looked_up(find: Callable[..., object], new: Callable[..., object]) -> Callable[..., object]:
    def __new__(cls: type, *args: object, **kwargs: object) -> object:
        return find(**kwargs) if called_by_old_code() and not args else new(cls, *args, **kwargs)

    return __new__


def _wire(self: object, name: str, value: object) -> None:
    if name not in _WIRING or not called_by_old_code():
        raise AttributeError(f"attribute {name!r} of a descriptor is not writable")


def _add_by_name(self: Any, name: str, value: object) -> None:
    if name not in self:
        raise TypeError(f"{name!r} is not in the .proto file, and cannot be added to its descriptor")


def _append(self: Any, value: object) -> None:
    if value not in list(self):
        raise TypeError("A descriptor cannot be given what is not in its .proto file")


def _register_extension(extension: Any) -> None:
    """The pool has registered it with its file; this fails if not."""
    descriptor_pool.Default().FindExtensionByName(extension.full_name)
