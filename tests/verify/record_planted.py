"""Records planted.py, with no fault, on the real TensorFlow 1.15.5, through the one-file recorder."""

import os
import subprocess
import sys
import tempfile
import zipfile

HERE = os.path.dirname(os.path.abspath(__file__))
SOURCES = os.path.join(HERE, "..", "..", "graphrt", "verify", "recorder")

with tempfile.TemporaryDirectory() as folder:
    recorder = os.path.join(folder, "recorder.pyz")
    with zipfile.ZipFile(recorder, "w") as archive:
        archive.writestr("__main__.py", "from graphrt_recorder.command import main; main()")
        for name in os.listdir(SOURCES):
            if name.endswith(".py"):
                archive.write(os.path.join(SOURCES, name), "graphrt_recorder/" + name)
    subprocess.run([sys.executable, recorder, "--record", "planted.rec", "planted.py"], cwd=HERE, check=True)
