"""Records what each snippet in cases/ prints. The tests run this same file under `graphrt run --python 2`."""

import glob
import io
import json
import os
import re
import shutil
import sys
import tempfile

HERE = os.path.dirname(os.path.abspath(__file__))


def printed_by(module, source):
    with io.open(module + ".py", "w", encoding="utf-8") as file:
        file.write(u"# coding: utf-8\n" + source)
    console, sys.stdout = sys.stdout, open("printed", "w")
    try:
        __import__(module)
    except Exception as error:
        sys.stdout.write("raised " + type(error).__name__)
        sys.stderr.write("%s: %r\n" % (module, error))
    finally:
        sys.stdout.close()
        sys.stdout = console
    with io.open("printed", encoding="utf-8", errors="replace") as file:
        return file.read().splitlines()


def main():
    answers = {}
    for path in sorted(glob.glob(os.path.join(HERE, "cases", "*.py2"))):
        with io.open(path, encoding="utf-8") as file:
            parts = re.split(r"(?m)^#: (\w+)\n", file.read())
        for name, source in zip(parts[1::2], parts[2::2]):
            module = str(os.path.basename(path)[:-4] + "_" + name)
            folder = tempfile.mkdtemp()
            os.chdir(folder)
            sys.path.insert(0, folder)
            answers[module] = printed_by(module, source)
            sys.path.remove(folder)
            os.chdir(HERE)
            shutil.rmtree(folder)
    with open(os.path.join(HERE, "answers.json"), "w") as file:
        json.dump(answers, file, indent=0, sort_keys=True, separators=(",", ": "))


main()
