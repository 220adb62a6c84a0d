from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_is_current(graphrt_run):
    generated = graphrt_run(DOCS / "make_coverage.py", env={"PYTHONIOENCODING": "utf-8"}).stdout
    assert generated == (DOCS / "coverage.md").read_text(encoding="utf-8"), (
        "Run: graphrt run docs/make_coverage.py > docs/coverage.md"
    )
