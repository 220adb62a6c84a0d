# ruff: noqa
# What protoc before 3.19 generated (tensorflow-hub 0.7's *_pb2.py): descriptors made directly.
import tensorflow as tf
from google.protobuf import descriptor, descriptor_pb2, message, reflection
p = descriptor_pb2.FileDescriptorProto(name="r.proto", package="r")
p.message_type.add(name="M").field.add(name="n", number=1, type=5, label=1)
F = descriptor.FileDescriptor(name="r.proto", package="r", syntax="proto2", serialized_pb=p.SerializeToString())
n = descriptor.FieldDescriptor(name="n", full_name="r.M.n", index=0, number=1, type=5, cpp_type=1, label=1, has_default_value=False, default_value=0,
                               message_type=None, enum_type=None, containing_type=None, is_extension=False, extension_scope=None, serialized_options=None, file=F)
D = descriptor.Descriptor(name="M", full_name="r.M", filename=None, file=F, containing_type=None, fields=[n], extensions=[], nested_types=[], enum_types=[], syntax="proto2")
M = reflection.GeneratedProtocolMessageType("M", (message.Message,), dict(DESCRIPTOR=D, __module__="r_pb2"))
print(M(n=3).SerializeToString())
