import json
import runpy
from pathlib import Path

import pytest

RECORDER = runpy.run_path(str(Path(__file__).with_name("record_images.py")))
ANSWERS = json.loads(Path(RECORDER["RECORD"]).read_text())


@pytest.mark.parametrize("case", RECORDER["CASES"])
def test_case_gives_the_old_pixels(case):
    kind, sums = RECORDER["outcome"](case)
    assert (kind, sums) == (ANSWERS[case][0], pytest.approx(ANSWERS[case][1], rel=1e-5))
