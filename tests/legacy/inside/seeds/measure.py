"""Compares seeds with what record_seeds.py found on TensorFlow 1.15.5. Run it under `graphrt run`.

    measure.py pieces [WORD]                   lists the pieces whose op counts or seeds differ
    measure.py api [WORD]                      the same, for the calls that whole_api.py found
    measure.py survey                          says how many of the 200 random models agree
    measure.py cover                           rewrites graphrt/legacy/seeds/measured.txt from both
    measure.py ops "FLAT None tf.nn.elu(x)"    lists a piece's ops; run it on 1.15 too, and diff, to find a rule
"""

import collections
import json
import re
import sys
from pathlib import Path

import tensorflow as tf
from seed_cases import building, models

DATA = Path(__file__).with_name("data")


def load(name):
    return json.loads((DATA / f"{name}.json").read_text(encoding="utf-8"))


def _agrees(case, theirs):
    try:
        ours = building.count_piece(case)
    except Exception as error:
        ours = repr(error)[:200]
    if ours != theirs:
        print(case, "| 1.15:", theirs, "| here:", ours, flush=True)
    return None if isinstance(ours, str) else ours == theirs  # An error is no silent difference.


def _compare(name, word):
    agreeing = [_agrees(case, theirs) for case, theirs in load(name).items() if re.search(word, case)]
    print(f"{agreeing.count(True)} of {len(agreeing)} agree.")


def pieces(word=""):
    _compare("pieces", word)
    _compare("stateful", word)


def api(word=""):
    _compare("api", word)


def survey():
    recorded = load("survey")
    others = [name for name, row in recorded.items() if not models.agree(models.numbers(row["recipe"]), row["numbers"])]
    print(f"{len(recorded) - len(others)} of {len(recorded)} agree. The others: {others}")


def uses_of(cases):
    """For each case, whether it agrees and which of today's modules built it."""
    from graphrt._tf import events
    from graphrt.legacy.seeds import audit

    seen = set()

    class Noting(events.Listener):
        def after_op(self, *_):
            seen.update(audit.builders(sys._getframe(1)))

        after_function_op = derive_seed = after_op

    events.subscribe(Noting())
    for case, theirs in cases.items():
        seen.clear()
        yield case, (_agrees(case, theirs), sorted(seen))


def write_covered(uses):
    """A module is covered if it helped to build a case that agrees. A count that differs is blamed on a function."""
    from graphrt.legacy.seeds import audit

    agreeing = collections.Counter(tuple(builder) for agrees, builders in uses if agrees for builder in builders)
    differing = {module: set() for module, _ in agreeing}
    for agrees, builders in uses:
        if agrees is False and all(m in differing and f not in differing[m] for m, f in builders):
            module, function = min(builders, key=lambda builder: agreeing[tuple(builder)], default=("", ""))
            differing.get(module, set()).add(function)
    print(f"{sum(agrees is True for agrees, _ in uses)} of {len(uses)} agree.")
    rows = (" ".join([module, *sorted(functions)]) + "\n" for module, functions in sorted(differing.items()))
    audit.MEASURED.write_text("".join(rows), encoding="utf-8")


def cover():
    write_covered([use for _, use in uses_of({**load("pieces"), **load("stateful"), **load("api")})])


def ops(*cases):
    for case in cases:
        print(case, building.count_piece(case))
        for op in tf.get_default_graph().get_operations():
            print(op.type, op.name)


if __name__ == "__main__":
    {command.__name__: command for command in (pieces, api, survey, cover, ops)}[sys.argv[1]](*sys.argv[2:])
