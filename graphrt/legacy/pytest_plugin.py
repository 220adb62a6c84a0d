"""`pytest --legacy`: runs an old test suite under the compatibility layer.

pytest loads this into every run, of any project and on any release of pytest. Unasked, it must change nothing.
"""

from __future__ import annotations

from pathlib import Path

import pytest

from graphrt import _process

_process.share_pools()

_VERSIONS = {"python": (2, 3), "tf": (1, 2), "gym": ("0.15", "0.25", "0.26"), "numpy": (1, 2)}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("graphrt")
    group.addoption("--legacy", action="store_true", help="give the tests the old APIs, as `graphrt run` does")
    for name, choices in _VERSIONS.items():
        group.addoption(
            f"--legacy-{name}",
            type=type(choices[0]),
            choices=choices,
            help=f"as `graphrt run --{name}`; implies --legacy",
        )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # This early because an old suite's conftest.py imports TensorFlow and gym too.
    options = early_config.known_args_namespace
    chosen = {name: value for name in _VERSIONS if (value := getattr(options, f"legacy_{name}"))}
    if options.legacy or chosen:
        from graphrt._patching import startup
        from graphrt.errors import GraphrtError
        from graphrt.legacy import project

        places = [Path(argument.partition("::")[0]) for argument in options.file_or_dir]
        python = chosen.pop("python", None)
        try:
            project.enter(
                next(filter(Path.exists, places), None), python, startup.Startup("graphrt.legacy:enable_legacy", chosen)
            )
        except GraphrtError as error:
            raise pytest.UsageError(str(error)) from error
        early_config.pluginmanager.import_plugin("graphrt.legacy.old_pytest")
