"""The Python samples on these pages run as written. Those for test mode and old scripts run with their own tests."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("wrapping-envs", "encoders", "runtime", "pixels", "many-envs", "engines")),
]


@pytest.mark.parametrize("page", PAGES)
def test_samples_run(page, models, tmp_path, monkeypatch):
    shutil.copytree(models / "mlp_vae/checkpoint", tmp_path / "runs/vae")
    shutil.copytree(models / "conv_slim/checkpoint", tmp_path / "runs/conv_vae")
    monkeypatch.chdir(tmp_path)
    samples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert samples
    for sample in samples:
        exec(compile(sample, page, "exec"), {"__name__": "sample"})


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in pages if f"docs/{page.name}" not in readme] == []
