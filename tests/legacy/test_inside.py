import subprocess
import sys
from pathlib import Path

import pytest

INSIDE = Path(__file__).with_name("inside")
AREAS = sorted({test.relative_to(INSIDE).parts[0] for test in INSIDE.glob("*/**/test_*.py")})


@pytest.mark.parametrize("area", AREAS)
def test_area_passes_with_the_layer_on(area):
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "--legacy", "-q", "-p", "no:cacheprovider", INSIDE / area],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=1200,
    )
    assert process.returncode == 0, process.stdout
    assert " passed" in process.stdout
