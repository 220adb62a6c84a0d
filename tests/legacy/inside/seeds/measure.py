"""Compares seeds with real TensorFlow 1.15.5. Run `record` with its Python, and the rest under `graphrt run`.

    measure.py record [pieces probes keras survey]   writes data/*.json
    measure.py pieces                                lists the pieces whose op counts or seeds differ
    measure.py survey                                says how many of the 200 random models agree
    measure.py cover                                 rewrites graphrt/legacy/seeds/measured.txt from matching pieces
    measure.py ops "FLAT None tf.nn.elu(x)"          lists a piece's ops; diff the two sides to find a new rule
"""

import collections
import json
import sys
from pathlib import Path

import tensorflow as tf
from seed_cases import building, models

DATA = Path(__file__).with_name("data")
PROBES = range(60)
SURVEY = range(2000, 2200)


def load(name):
    return json.loads((DATA / f"{name}.json").read_text(encoding="utf-8"))


def _models(numbers):
    recipes = {str(number): models.draw(number) for number in numbers}
    return {name: {"recipe": recipe, "numbers": models.numbers(recipe)} for name, recipe in recipes.items()}


def _keras():
    from seed_cases.standalone_keras import MODELS, numbers

    return {f"{name} {seed}": numbers(name, seed) for name in MODELS for seed in (0, 7)}


RECORDINGS = {
    "pieces": lambda: {case: building.count_piece(case) for case in building.single_pieces()},
    "probes": lambda: _models(PROBES),
    "keras": _keras,
    "survey": lambda: _models(SURVEY),
}


def record(*names):
    assert tf.__file__.endswith("tensorflow/__init__.py") and "graphrt" not in sys.modules, "Use real TensorFlow 1.15."
    for name in names or RECORDINGS:
        rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in RECORDINGS[name]().items())
        (DATA / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


def pieces():
    for case, theirs in load("pieces").items():
        ours = building.count_piece(case)
        if ours != theirs:
            print(case, "\n  1.15:", theirs, "\n  here:", ours)


def survey():
    recorded = load("survey")
    others = [name for name, row in recorded.items() if not models.agree(models.numbers(row["recipe"]), row["numbers"])]
    print(f"{len(recorded) - len(others)} of {len(recorded)} agree. The others: {others}")


def cover():
    from graphrt.legacy.seeds import audit, ledger

    seen, measured = set(), collections.defaultdict(set)

    def noting(create_op):
        def create(*args, **kwargs):
            seen.update(audit.builders(sys._getframe(1)))
            return create_op(*args, **kwargs)

        return create

    ledger.wrap_attribute(tf.Graph, "_create_op_internal", noting)
    ledger.on_derived_seed.append(lambda graph: seen.update(audit.builders(sys._getframe(1))))
    for case, theirs in load("pieces").items():
        seen.clear()
        if building.count_piece(case) != theirs:
            print("differs:", case)
            continue
        for module, function in map(str.split, seen):
            measured[module].add(function)
    rows = (" ".join([module, *sorted(functions)]) + "\n" for module, functions in sorted(measured.items()))
    audit.MEASURED.write_text("".join(rows), encoding="utf-8")


def ops(case):
    print(building.count_piece(case))
    for op in tf.get_default_graph().get_operations():
        print(op.type, op.name)


if __name__ == "__main__":
    {command.__name__: command for command in (record, pieces, survey, cover, ops)}[sys.argv[1]](*sys.argv[2:])
