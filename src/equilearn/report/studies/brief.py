"""What there is to say about a study, and how the terminal and the page say it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from equilearn.report.headline import Headline
from equilearn.report.summary import FORMAT_VERSION, as_json_values, summarize
from equilearn.report.templating import render
from equilearn.report.words import Summary, what_looks_wrong, what_was_read
from equilearn.roads.results.solution import Solution

#: A table shows at most so many rows. The CSV files have all.
_MOST_ROWS = 25
_INTERRUPTED = "The search was interrupted, and this is the best that it had found."


class Brief(NamedTuple):
    """A study in words, figures and tables."""

    title: str
    summary: Summary  # the content of summary.json
    findings: list[str]  # the first is the lead
    figures: tuple[tuple[str, str], ...]  # each a number and what it means
    tables: Mapping[str, pd.DataFrame]  # by title, with text in their cells
    method: list[str]  # how the answer was found and checked
    drawings: Callable[[], dict[str, Any]]  # the page's `map`, and its `counts` if it has any


def study_summary(base: Solution, meta: Summary, **entries: Any) -> dict[str, Any]:
    """Return a study's `meta` and further entries, with what was read for its `base`."""
    read = summarize(base)
    facts = {key: read[key] for key in ("version", "demand", "notes", "warnings", "game")}
    return as_json_values({"format": FORMAT_VERSION, **meta, **entries, **facts})


def brief_in_words(brief: Brief) -> list[str]:
    """Return the lines for the terminal."""
    said = [*what_was_read(brief.summary), *what_looks_wrong(brief.summary), *_findings(brief)]
    for title, table in _tables(brief).items():
        said += ["", f"{title}:", table.to_string(index=False)]
    return [*said, "", *brief.method, f"It took {brief.summary['seconds']:.3g} s."]


def brief_html(brief: Brief) -> str:
    """Return the page."""
    summary = brief.summary
    return render(
        "comparison.html",
        title=f"{summary['game']['name']}: {brief.title}",
        description=None,
        headline=Headline(_findings(brief), brief.figures, convergence=tuple(brief.method)),
        warnings=summary["warnings"],
        changes=(),
        tables=_tables(brief),
        read=what_was_read(summary),
        version=summary["version"],
        seconds=summary["seconds"],
        is_study=True,
        **brief.drawings(),
    )


def _findings(brief: Brief) -> list[str]:
    return [*brief.findings, *[_INTERRUPTED] * (brief.summary["status"] == "interrupted")]


def _tables(brief: Brief) -> dict[str, pd.DataFrame]:
    """Return the tables that have rows, cut to a length that can be read."""
    shown = {}
    for title, table in brief.tables.items():
        cut = f" (the first {_MOST_ROWS} of {len(table):,})" * (len(table) > _MOST_ROWS)
        if len(table):
            shown[title + cut] = table.head(_MOST_ROWS)
    return shown
