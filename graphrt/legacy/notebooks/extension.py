"""`%load_ext graphrt`, and Colab's `%tensorflow_version`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graphrt import legacy
from graphrt._patching import startup

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Does what `graphrt run` does, in a kernel: the legacy layer, and the packages of `graphrt install`."""
    from graphrt.legacy import project

    if legacy._enabled is None:
        project.enter(None, 3, startup.Startup("graphrt.legacy:enable_legacy"))
    add_magics(shell)


def add_magics(shell: InteractiveShell) -> None:
    shell.register_magic_function(tensorflow_version, "line")


def tensorflow_version(line: str) -> None:
    """Checks that the TensorFlow API that the notebook asks for, 1.x or 2.x, is the one in use."""
    from IPython.core.error import UsageError

    active = "1" if str(legacy._enabled).startswith("tf=1") else "2"
    asked = line.partition("#")[0].strip()
    if not asked:
        print(f"Currently selected TF version: {active}.x")
    elif asked.partition(".")[0] not in ("1", "2"):
        raise UsageError(f"%tensorflow_version takes 1.x or 2.x, not {asked!r}.")
    elif asked[0] != active:
        raise UsageError(
            f"The notebook asks for TensorFlow {asked}, and graphrt gives {active}.x. "
            f"Use `graphrt run --tf {asked[0]}`, or restart the kernel and call `enable_legacy(tf={asked[0]})`."
        )
