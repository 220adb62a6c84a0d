import os
import zipfile

import pytest


@pytest.fixture
def index(tmp_path, monkeypatch):
    """index(name, version, ...) puts a wheel in the only place that installs can take packages from."""
    folder = tmp_path / "wheel house"
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", folder.as_uri())
    monkeypatch.setenv("UV_NO_CACHE", "1")

    def publish(name, version, *requires, tag="py3-none-any", compiled=False, code="", module=None):
        stem = name.replace("-", "_")
        module, info = module or stem, f"{stem}-{version}.dist-info"
        files = {
            f"{module}/__init__.py": f"version = {version!r}\n{code}",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            + "".join(f"Requires-Dist: {line}\n" for line in requires),
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            **({f"{module}/core.so": ""} if compiled else {}),
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        path = folder / f"{stem}-{version}-{tag}.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            for inside, text in files.items():
                wheel.writestr(inside, text)
        return path

    return publish


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "old prøject"
    folder.mkdir()
    return folder
