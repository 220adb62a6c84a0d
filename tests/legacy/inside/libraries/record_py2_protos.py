"""Writes data/protoc-VERSION.txt, as an old protoc generates it. Installs grpcio-tools in a scratch folder."""

import os
import shutil
import subprocess
import sys
import tempfile

DATA = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data")
PYTHON = [sys.executable, "-m"]
SOURCE = """
syntax = "proto2";
package PACKAGE;
enum Kind { SMALL = 0; LARGE = 1; }
message Box {
  message Part { optional Kind kind = 1; }
  optional int32 size = 1;
  optional int32 depth = 2 [default = 7, deprecated = true];
  repeated Part parts = 3;
  map<string, int32> tags = 4;
  oneof choice { string label = 5; Part part = 6; }
  extensions 100 to 199;
}
extend Box { optional string note = 100; }
service Store { rpc Put(Box) returns (Box); }
"""

for protoc, tools in (("3.1", "1.1.3"), ("3.17", "1.39.0")):
    folder, name = tempfile.mkdtemp(), "box" + protoc.replace(".", "_")
    subprocess.check_call(PYTHON + ["pip", "install", "-q", "--no-deps", "-t", folder, "grpcio-tools==" + tools])
    with open(os.path.join(folder, name + ".proto"), "w") as file:
        file.write(SOURCE.replace("PACKAGE", name))
    subprocess.check_call(PYTHON + ["grpc_tools.protoc", "-I.", "--python_out=.", name + ".proto"], cwd=folder)
    shutil.copy(os.path.join(folder, name + "_pb2.py"), os.path.join(DATA, "protoc-" + protoc + ".txt"))
    shutil.rmtree(folder)
