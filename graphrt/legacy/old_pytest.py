"""What test suites of the time used and pytest 8 removed. A plugin that `--legacy` loads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pytest

from graphrt._patching.patches import patch

_IS_RECENT = int(pytest.__version__.partition(".")[0]) >= 8


def pytest_configure() -> None:
    if _IS_RECENT:
        patch(pytest, "warns", _warns, old_only=True)


def _warns(expected_warning: Any = Warning, *args: Any, **kwargs: Any) -> Any:
    """warns(None) recorded every warning and required none."""
    if expected_warning is None:
        return pytest.WarningsRecorder(_ispytest=True)
    return pytest.warns(expected_warning, *args, **kwargs)


@pytest.fixture(autouse=True)
def _nose_style_methods(request: pytest.FixtureRequest) -> Iterator[None]:
    """A test class's plain setup() and teardown(), which pytest now passes over without a word."""
    setup, teardown = (_plain_method(request.instance, name) for name in ("setup", "teardown"))
    if setup:
        setup()
    yield
    if teardown:
        teardown()


def _plain_method(instance: object, name: str) -> Any:
    method = getattr(instance, name, None) if _IS_RECENT else None
    is_fixture = "Fixture" in type(method).__name__ or hasattr(method, "_pytestfixturefunction")
    return method if callable(method) and not is_fixture and not hasattr(instance, f"{name}_method") else None
