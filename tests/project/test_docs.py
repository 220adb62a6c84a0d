"""The Python samples on these pages run as written. Those for test mode run in tests/guard."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("wrapping-envs", "encoders", "runtime", "pixels")),
]
OLD_SCRIPT_PAGES = [f"docs/old-{name}.md" for name in ("scripts", "tensorflow", "contrib", "gym")]


def samples_on(page):
    samples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert samples
    return samples


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_samples_run(page, models, tmp_path, monkeypatch):
    shutil.copytree(models / "mlp_vae/checkpoint", tmp_path / "runs/vae")
    shutil.copytree(models / "conv_slim/checkpoint", tmp_path / "runs/conv_vae")
    monkeypatch.chdir(tmp_path)
    for sample in samples_on(page):
        exec(compile(sample, page, "exec"), {"__name__": "sample"})


def test_samples_for_old_scripts_print_what_their_comments_say(tmp_path):
    # The first one switches the layer on. The others assume a new graph.
    code = "".join(f"{sample}\nimport tensorflow\ntensorflow.reset_default_graph()\n"
                   for page in OLD_SCRIPT_PAGES for sample in samples_on(page))
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", code)


def test_no_page_with_samples_is_left_out():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md") if "```python" in page.read_text(encoding="utf-8")}
    assert pages - {*PAGES, *OLD_SCRIPT_PAGES} == {"docs/test-mode.md", "docs/graph-growth.md"}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for page in [*ROOT.glob("*.md"), *pages]:
        for target, part in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            assert not part or part in anchors(linked), f"{page.name} links to {target}#{part}"
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in pages if f"docs/{page.name}" not in readme] == []
