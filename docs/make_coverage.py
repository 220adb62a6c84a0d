"""Prints the coverage page from the tables of old names: graphrt run docs/make_coverage.py > docs/coverage.md"""

import sys
import textwrap
from collections import defaultdict

from graphrt._patching import names

INTRODUCTION = """\
# Coverage of old names

These are the names that today's libraries lack and that `graphrt run` restores or refuses. Names that still exist,
such as most of `tf.compat.v1`, are not listed. `graphrt doctor PATH` checks a project's names for you.

The page is generated from the tables in `graphrt/legacy/`: `graphrt run docs/make_coverage.py > docs/coverage.md`."""

SECTIONS = {
    "tf.contrib": ("tensorflow.contrib",),
    "TensorFlow and Keras": ("tensorflow", "keras"),
    "gym": ("gym", "atari_py"),
    "NumPy": ("numpy",),
    "Python and other libraries": ("",),
}


def section_of(row):
    return next(title for title, prefixes in SECTIONS.items() if row.old.startswith(prefixes))


def table(heading, rows):
    return "\n".join([heading, "|---|---|", *(f"| {left} | {right} |" for left, right in rows)])


def code(words):
    return ", ".join(f"`{word}`" for word in words)


def page(rows):
    parts = [INTRODUCTION]
    for title in SECTIONS:
        restored, refused = defaultdict(list), defaultdict(list)
        for row in [row for row in rows if section_of(row) == title]:
            parent, _, name = row.old.rpartition(".")
            if isinstance(row, names.Unsupported):
                refused[textwrap.shorten(row.way_forward, 1000).replace("|", r"\|")].append(row.old)
            else:
                restored[f"`{parent}`" if parent else "(modules)"].append(name)
        parts.append(f"## {title}")
        parts.append(table("| In | Restored |", ((parent, code(found)) for parent, found in sorted(restored.items()))))
        if refused:
            parts.append(table("| Not provided | Way forward |", ((code(old), way) for way, old in refused.items())))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    if not names.recorded():
        sys.exit("The tables load with the layer: run this under `graphrt run`.")
    sys.stdout.write(page(names.recorded()))
