"""Records op counts, seeds and numbers on the real TensorFlow 1.15.5, in data/. It takes a few minutes."""

import json
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from seed_cases import building, models, standalone_keras, stateful, whole_api


def _models(numbers):
    recipes = {str(number): models.draw(number) for number in numbers}
    return {name: {"recipe": recipe, "numbers": models.numbers(recipe)} for name, recipe in recipes.items()}


RECORDINGS = {
    "pieces": lambda: {case: building.count_piece(case) for case in building.single_pieces()},
    "stateful": lambda: {
        case: building.count_piece(case)
        for case in (f"FLAT {batch} {line}" for line in stateful.LINES for batch in (None, building.BATCH))
    },
    "api": whole_api.discover,
    "probes": lambda: _models(range(60)),
    "keras": lambda: {
        f"{name} {seed}": standalone_keras.numbers(name, seed) for name in standalone_keras.MODELS for seed in (0, 7)
    },
    "survey": lambda: _models(range(2000, 2200)),
}


def record(name):
    assert "graphrt" not in sys.modules, "Use the real TensorFlow 1.15."
    rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in RECORDINGS[name]().items())
    with open(os.path.join(sys.path[0], "data", f"{name}.json"), "w", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    for recording in RECORDINGS:
        record(recording)
