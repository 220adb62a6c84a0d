import subprocess
import sys
from pathlib import Path

import pytest

SCOREBOARD = Path(__file__).parents[2] / "benchmarks" / "scoreboard.py"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it stops programs by their process group")


def scoreboard(folder, listing):
    (folder / "list.txt").write_text(listing, encoding="utf-8-sig")
    return subprocess.run(
        [sys.executable, SCOREBOARD, folder, folder / "list.txt", "--reference", sys.executable],
        capture_output=True, text=True, timeout=300,
    )


def test_each_outcome_is_counted_for_what_it_is_and_the_checkout_is_untouched(tmp_path):
    checkout = tmp_path / "my repo"
    checkout.mkdir()
    (checkout / "fine.py").write_text("open('made', 'w')")
    (checkout / "broken.py").write_text("raise SystemExit('a|b')")
    (checkout / "ours_fails.py").write_text("import sys; assert 'graphrt.legacy' not in sys.modules")
    listing = "".join(f"'my repo' {name}.py  # note\r\n" for name in ("fine", "broken", "ours_fails"))
    _, _, fine, broken, ours_fails, _, total = scoreboard(tmp_path, listing).stdout.splitlines()
    assert "| runs to its end | runs to its end | not compared: " in fine
    assert "| fails: a b |  |" in broken
    assert "| runs to its end | fails: AssertionError |" in ours_fails
    assert total.startswith("Of 2 programs that work on the reference, 1 run") and total.endswith("agrees on 0.")
    assert not (checkout / "made").exists()


@pytest.mark.parametrize("line", ["absent train.py", ".. train.py", "'unclosed"])
def test_a_bad_line_is_named_before_anything_runs(tmp_path, line):
    process = scoreboard(tmp_path, f"\n{line}")
    assert (process.returncode, process.stdout) == (1, "")
    assert "list.txt:2" in process.stderr
