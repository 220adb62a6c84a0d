"""Writes data/functions-X.Y.json: saved_functions.py as the running Python marshals it, with what each case returns.

The files for 3.5 and 3.6 come from running this on those Pythons, with NumPy.
"""

import base64
import json
import marshal
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def main():
    namespace = {"__name__": "saved"}
    with open(os.path.join(HERE, "saved_functions.py")) as file:
        exec(compile(file.read(), "saved_functions.py", "exec", 0, True), namespace)
    cases = {
        case.__name__: [base64.b64encode(marshal.dumps(case.__code__)).decode(), json.loads(json.dumps(case()))]
        for case in namespace["CASES"]
    }
    version = ".".join(map(str, sys.version_info[:2]))
    with open(os.path.join(HERE, "data", "functions-" + version + ".json"), "w") as file:
        json.dump(cases, file, sort_keys=True)


if __name__ == "__main__":
    main()
