"""Every Python example in the README and the docs runs, a page at a time, in an empty folder."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(p.read_text())
]


@pytest.mark.large
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    text = page.read_text()
    if "<!-- needs public data -->" in text:
        request.getfixturevalue("data")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(BLOCK.findall(text)), str(page), "exec"), {"__name__": "example"})
