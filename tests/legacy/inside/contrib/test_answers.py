"""Every case against the answers of real TensorFlow 1.15: variables, initializers, shapes, values and gradients."""

import json
import sys
from pathlib import Path

import pytest
import tensorflow as tf

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))
from contrib_cases import CASES, observe  # noqa: E402

ANSWERS = json.loads((HERE / "data" / "answers.json").read_text(encoding="utf-8"))


def close_to(digest):
    return (
        digest if isinstance(digest, str) else [digest[0], *(pytest.approx(n, rel=1e-4, abs=3e-5) for n in digest[1:])]
    )


def test_every_case_has_been_recorded():
    assert list(CASES) == list(ANSWERS)


@pytest.mark.parametrize("name", CASES)
def test_case_gives_the_answer_of_tf115(name):
    seen, expected = observe(name), ANSWERS[name]
    assert seen["variables"] == expected["variables"]
    assert seen["first values"] == {key: close_to(digest) for key, digest in expected["first values"].items()}
    assert seen["values"] == [close_to(digest) for digest in expected["values"]]
    assert seen["gradients"] == {key: close_to(digest) for key, digest in expected["gradients"].items()}
    vaguer = [(place, ours, theirs) for place, (ours, theirs)
              in enumerate(zip(seen["static shapes"], expected["static shapes"], strict=True))
              if not tf.TensorShape(ours).is_subtype_of(tf.TensorShape(theirs))]
    assert not vaguer
