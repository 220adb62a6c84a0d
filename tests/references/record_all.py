"""Builds the old stacks in .references/, and runs every record_*.py on them. Afterwards git should show no change.

usage: python tests/references/record_all.py [PART OF A RECORDER'S PATH ...]

Needs Linux on x86-64, with python3.7, python2.7 and, for gym's pictures, xvfb-run and OpenGL. A recorder's numbers can
move in their last digits on another make of processor.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
REFERENCES = ROOT / ".references"
# Older releases than the reference's own, for the recorders whose subject they are.
OVERLAYS = {
    "record_python.py": ["scipy==1.2.1", "pandas==0.25.3", "pillow==6.2.1"],
    "record_images.py": ["scikit-image==0.16.2", "imageio==2.9.0", "opencv-python-headless==4.2.0.34"],
    "record_py2_libraries.py": ["scikit-learn==0.20.4", "matplotlib==2.2.5"],
}
# These also record the bytecode of other Pythons.
OTHER_PYTHONS = {"record_functions.py": ["3.5", "3.6"], "record_pickles.py": ["3.6"]}
ENVIRONMENT = {
    **os.environ, "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1", "TF_CPP_MIN_LOG_LEVEL": "3",
    # Otherwise the matrix products are chosen by the processor, and each adds in its own order.
    "TENSORFLOW_USE_CUSTOM_CONTRACTION_KERNEL": "false", "OPENBLAS_CORETYPE": "Sandybridge",
}


def pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True, env=ENVIRONMENT)


def reference(version):
    folder, pins = REFERENCES / version, HERE / f"python{version}.txt"
    python, built_from = folder / "bin/python", folder / "pins.txt"
    if built_from.is_file() and built_from.read_bytes() == pins.read_bytes():
        return python
    base = shutil.which(f"python{version}") or sys.exit(
        f"python{version} is not on the PATH. pyenv and conda-forge have it."
    )
    shutil.rmtree(folder, ignore_errors=True)
    if version == "2.7":
        pip(base, "--target", REFERENCES / "tools", "--upgrade", "virtualenv<17")
        subprocess.run([base, REFERENCES / "tools/virtualenv.py", "--quiet", "--no-download", folder], check=True)
    else:
        subprocess.run([base, "-m", "venv", folder], check=True)
        pip(python, "--upgrade", "pip<24.1", "setuptools<66", "wheel<0.39")
    pip(python, "--no-deps", "--prefer-binary", "--requirement", pins)
    shutil.copy(pins, built_from)
    return python


def record(recorder, version):
    python, environment = reference(version), dict(ENVIRONMENT)
    if recorder.name in OVERLAYS:
        environment["PYTHONPATH"] = str(REFERENCES / recorder.stem)
        pins = ["numpy==" + ("1.16.6" if version == "2.7" else "1.18.5"), *OVERLAYS[recorder.name]]
        pip(python, "--upgrade", "--prefer-binary", "--target", environment["PYTHONPATH"], *pins)
    print(f"{recorder.relative_to(ROOT)} on Python {version}", flush=True)
    # A relative path, since a saved Lambda holds the name of its file.
    done = subprocess.run([python, os.path.relpath(recorder, REFERENCES)], cwd=REFERENCES, env=environment,
                          capture_output=True, text=True)
    if done.returncode:
        print(done.stderr[-3000:])
    return not done.returncode


def main(parts):
    REFERENCES.mkdir(exist_ok=True)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # On several cores, kernels add in varying order.
    recorders = [file for file in sorted(ROOT.glob("tests/**/record_*.py")) if file.parent != HERE]
    failed = []
    for recorder in [file for file in recorders if not parts or any(part in str(file) for part in parts)]:
        versions = ["2.7" if recorder.name.startswith("record_py2_") else "3.7"]
        for version in OTHER_PYTHONS.get(recorder.name, ()):
            if shutil.which(f"python{version}"):
                versions.append(version)
            else:
                print(f"No python{version} on the PATH, so {recorder.name} leaves its files as they are.")
        failed += [recorder.name for version in versions if not record(recorder, version)]
    status = ["git", "status", "--short", "--", "tests", "legacy_examples"]
    changed = subprocess.run(status, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    print(f"Failed: {', '.join(failed) or 'none'}\nChanged:\n{changed or 'nothing'}")
    return bool(failed or changed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
