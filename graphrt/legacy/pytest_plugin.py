"""`pytest --legacy`: runs an old test suite under the compatibility layer.

pytest loads this into every run, of any project and on any release of pytest. Unasked, it must change nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from graphrt import _process
from graphrt.errors import GraphrtError
from graphrt.legacy import GYM_VERSIONS, NUMPY_VERSIONS, TF_VERSIONS

_process.share_pools()

_VERSIONS = {"python": (2, 3), "tf": TF_VERSIONS, "gym": GYM_VERSIONS, "numpy": NUMPY_VERSIONS}
_OWN_OPTION = re.compile(rb"""addoption\([^)]*["']--legacy["']""")


def pytest_addoption(parser: pytest.Parser) -> None:
    for name, choices in _VERSIONS.items():
        parser.getgroup("graphrt").addoption(
            f"--legacy-{name}", dest=f"graphrt_{name}", type=type(choices[0]), choices=choices,
            help=f"as `graphrt run --{name}`; implies --legacy",
        )


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Iterator[None]:
    # This early because an old suite's conftest.py imports TensorFlow and gym too.
    options = early_config.known_args_namespace
    chosen = {name: value for name in _VERSIONS if (value := getattr(options, f"graphrt_{name}"))}
    places = [path for text in options.file_or_dir if (path := Path(text.partition("::")[0])).exists()]
    is_wanted = chosen or "--legacy" in args or options.help
    is_ours = is_wanted and not _is_taken(parser) and not _project_defines_it(places or [Path()])
    if chosen or is_ours and "--legacy" in args:
        _enable(places[0] if places else None, chosen)
        early_config.pluginmanager.import_plugin("graphrt.legacy.old_pytest")
    yield
    if is_ours and not _is_taken(parser):
        parser.getgroup("graphrt").addoption(
            "--legacy", action="store_true", help="give the tests the old APIs, as `graphrt run` does"
        )
    elif is_ours and "--legacy" in args and not chosen:
        raise pytest.UsageError(
            "--legacy is graphrt's option and a plugin's too. Add `-p no:graphrt_legacy` for the plugin's."
        )


def _is_taken(parser: pytest.Parser) -> bool:
    groups = [parser._anonymous, *parser._groups]
    return any("--legacy" in option.names() for group in groups for option in group.options)


def _project_defines_it(places: list[Path]) -> bool:
    """Whether a conftest.py that is about to load has a --legacy of its own, which then is the one that is meant."""
    folders = {
        folder for place in map(Path.resolve, places) for folder in (place, *place.parents, *place.glob("test*"))
    }
    files = (folder / "conftest.py" for folder in folders)
    return any(file.is_file() and _OWN_OPTION.search(file.read_bytes()) for file in files)


def _enable(place: Path | None, chosen: dict[str, int | str]) -> None:
    from graphrt._patching import startup
    from graphrt.legacy import project

    layer = {name: value for name, value in chosen.items() if name != "python"}
    try:
        project.enter(
            place, int(chosen.get("python", 0)) or None, startup.Startup("graphrt.legacy:enable_legacy", layer)
        )
    except GraphrtError as error:
        raise pytest.UsageError(str(error)) from error
