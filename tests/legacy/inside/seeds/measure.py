"""Compares seeds with what record_seeds.py found on TensorFlow 1.15.5. Run it under `graphrt run`.

    measure.py pieces [WORD]                   lists the pieces whose op counts or seeds differ
    measure.py api [WORD]                      the same, for the calls that whole_api.py found
    measure.py survey                          says how many of the 200 random models agree
    measure.py cover                           rewrites graphrt/legacy/seeds/measured.txt from both
    measure.py ops "FLAT None tf.nn.elu(x)"    lists a piece's ops; run it on 1.15 too, and diff, to find a rule
"""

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
    return ours == theirs


def _compare(name, word):
    agreeing = [_agrees(case, theirs) for case, theirs in load(name).items() if re.search(word, case)]
    print(f"{sum(agreeing)} of {len(agreeing)} agree.")


def pieces(word=""):
    _compare("pieces", word)


def api(word=""):
    _compare("api", word)


def survey():
    recorded = load("survey")
    others = [name for name, row in recorded.items() if not models.agree(models.numbers(row["recipe"]), row["numbers"])]
    print(f"{len(recorded) - len(others)} of {len(recorded)} agree. The others: {others}")


def cover():
    """A module is covered if it helped to build a piece that agrees, and no piece that differs is blamed on it."""
    from graphrt._tf import events
    from graphrt.legacy.seeds import audit

    seen, uses = set(), []

    class Noting(events.Listener):
        def after_op(self, *_):
            seen.update(audit.builders(sys._getframe()))

        after_function_op = derive_seed = after_op

    events.subscribe(Noting())
    for case, theirs in {**load("pieces"), **load("api")}.items():
        seen.clear()
        uses.append((_agrees(case, theirs), frozenset(seen)))
    covered = set().union(*(modules for agrees, modules in uses if agrees))
    rarity = {module: sum(module in modules for _, modules in uses) for module in covered}
    for agrees, modules in uses:
        if not agrees and modules and modules <= covered:
            covered.remove(min(sorted(modules), key=rarity.get))
    print(f"{sum(agrees for agrees, _ in uses)} of {len(uses)} agree. Left out:", sorted(set(rarity) - covered))
    audit.MEASURED.write_text("".join(f"{module}\n" for module in sorted(covered)), encoding="utf-8")


def ops(*cases):
    for case in cases:
        print(case, building.count_piece(case))
        for op in tf.get_default_graph().get_operations():
            print(op.type, op.name)


if __name__ == "__main__":
    {command.__name__: command for command in (pieces, api, survey, cover, ops)}[sys.argv[1]](*sys.argv[2:])
