"""Makes graphrt's start-up calls; see graphrt/_patching/startup.py.

Any Python that a script starts will load this file. All but the one that graphrt runs on go on untouched.
"""

import json
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _run_shadowed_sitecustomize() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


def _start() -> None:
    request = json.loads(os.environ.get("GRAPHRT_STARTUP", "{}"))
    if request.get("prefix") != os.path.realpath(sys.prefix):
        return
    # The very graphrt that started us, which need not be installed.
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(_HERE))))
    try:
        import graphrt  # noqa: F401
    finally:
        del sys.path[0]
    from graphrt._patching import startup

    startup.begin(request["calls"])


if __name__ == "sitecustomize":
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != _HERE]
    try:
        _start()
    except Exception:
        # Python would print one line and run the script without the layer.
        sys.__excepthook__(*sys.exc_info())  # type: ignore[arg-type]
        sys.stderr.write("graphrt could not start. `graphrt doctor` checks the installation.\n")
        sys.stderr.flush()
        os._exit(1)
    _run_shadowed_sitecustomize()
