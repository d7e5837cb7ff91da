"""Every Python example in the README and the docs runs, a page at a time, in an empty folder."""

import re
from pathlib import Path

import pytest

import equilearn as el

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(p.read_text("utf-8"))
]


@pytest.mark.large
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    text = page.read_text("utf-8")
    if "<!-- needs public data -->" in text:
        request.getfixturevalue("data")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(BLOCK.findall(text)), str(page), "exec"), {"__name__": "example"})


def test_the_api_page_lists_the_public_names():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "api.md").read_text("utf-8")))
    assert listed - {"ValueError"} == set(el.__all__)


def test_links_lead_to_pages_and_headings():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(
            r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [
                    re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
                ]
                assert anchor in slugs, (page.name, name, anchor)
