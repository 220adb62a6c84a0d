"""`pytest --legacy`: runs an old test suite under the compatibility layer. Inert without the flag."""

from __future__ import annotations

import pytest

from graphrt.errors import GraphrtError
from graphrt.legacy import GYM_VERSIONS, NUMPY_VERSIONS, TF_VERSIONS, enable_legacy, project


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("graphrt")
    group.addoption("--legacy", action="store_true", help="give the tests the old APIs, as `graphrt run` does")
    group.addoption("--legacy-tf", type=int, choices=TF_VERSIONS, help="as `graphrt run --tf`; implies --legacy")
    group.addoption("--legacy-gym", choices=GYM_VERSIONS, help="as `graphrt run --gym`; implies --legacy")
    group.addoption("--legacy-numpy", type=int, choices=NUMPY_VERSIONS, help="as `graphrt run --numpy`; likewise")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # This early because an old suite's conftest.py imports TensorFlow and gym too.
    options = early_config.known_args_namespace
    chosen = {name: value for name in ("tf", "gym", "numpy") if (value := getattr(options, f"legacy_{name}"))}
    if options.legacy or chosen:
        try:
            project.enter(*(path.partition("::")[0] for path in options.file_or_dir), ".")
            enable_legacy(**chosen)
        except GraphrtError as error:
            raise pytest.UsageError(str(error)) from error
        early_config.pluginmanager.import_plugin("graphrt.legacy.old_pytest")
