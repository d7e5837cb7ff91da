"""The scatter plot of a fit to traffic counts, its pins on the map, and its part of a page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from equilearn.report import svg
from equilearn.report.charts.model import COLOURS, Chart, Line, Marks
from equilearn.report.counts.words import counts_in_words
from equilearn.report.maps.pins import Colour, Mark, Pins
from equilearn.report.summary import summarize_fit
from equilearn.report.words import number
from equilearn.roads.results.count_fit import GOOD_GEH, POOR_GEH, CountFit

#: A page lists this many of the counts that fit worst.
_MOST_ROWS = 10
#: The grades of a count, the best first. Blue and orange suit every common colour blindness.
_GRADES = (
    Mark("GEH under 5", "", Colour("#55626e", "#c3ccd4")),
    Mark("flow low", "", Colour("#6db8f5", "#a9d4fa")),
    Mark("flow high", "", Colour("#f2b04e", "#f2cc8a")),
    Mark("very low", "", Colour("#1650a8", "#3f8cf5")),
    Mark("very high", "", Colour("#d6392f", "#f4483e")),
)


def count_chart(fits: Mapping[str, CountFit], title: str = "Flow against count") -> Chart:
    """Return a scatter plot with a colour for each named fit, and a band where GEH is good."""
    largest = max(max(fit.count.max(), fit.flow.max()) for fit in fits.values()) or 1.0
    x = 1.03 * largest * np.linspace(0, 1, 40) ** 2  # the band bends most near 0
    # The flows at which GEH is g solve 2 (flow - count)² = g² (flow + count).
    middle, half = x + GOOD_GEH**2 / 4, GOOD_GEH * np.sqrt(x + GOOD_GEH**2 / 16)
    band = np.clip([middle - half, middle + half], 0, x[-1])
    line = Line("flow = count, and GEH under 5", x, band)
    marks = [
        Marks(name, fit.count, fit.flow, colour)
        for (name, fit), colour in zip(fits.items(), COLOURS[1:], strict=False)
    ]
    return Chart("counts", title, "count", x, [line], [], False, False, False, marks=marks)


def count_pins(fit: CountFit, matrix: Any) -> Pins:
    """Return a pin on each counted link. `matrix` is that of the counts' `CountedLinks`."""
    table, (row, link) = fit.table(), matrix.nonzero()
    size = np.searchsorted([GOOD_GEH, POOR_GEH], table["geh"], side="right")
    grade = np.where(size > 0, 2 * size - (table["difference"] < 0), 0)
    shared = np.bincount(row) > 1
    notes = [
        f"Count {number(count)}{f' on all of {name}' * int(several)}, flow {number(flow)}, "
        f"GEH {geh:.1f}"
        for name, flow, count, geh, several in zip(
            fit.label, fit.flow, fit.count, table["geh"], shared, strict=True
        )
    ]
    tooltips = [(at, notes[one]) for one, at in zip(row, link, strict=True)]
    return Pins("Counts", _GRADES, link, grade[row], tooltips, own_view=True)


def count_section(fit: CountFit, chart: Chart | None = None) -> dict[str, Any]:
    """Return what the macro `section` of `templates/counts.html` shows."""
    worst = fit.table().nlargest(_MOST_ROWS, "geh")
    tables = {"The counts that fit worst": worst, "Screenlines": fit.screenlines()}
    return {
        "words": counts_in_words(summarize_fit(fit)),
        "chart": svg.draw(chart or count_chart({"a count": fit})),
        "tables": {title: _written(table) for title, table in tables.items() if len(table)},
    }


def _written(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "link": ("Link", str),
        "screenline": ("Screenline", str),
        "links": ("Links", number),
        "flow": ("Flow", "{:,.0f}".format),
        "count": ("Count", "{:,.0f}".format),
        "difference": ("Difference", "{:+z,.0f}".format),
        "flow_over_count": ("Flow ÷ count", lambda ratio: f"{ratio:.3f}".replace("nan", "–")),
        "geh": ("GEH", "{:.1f}".format),
    }
    return pd.DataFrame(
        {head: table[name].map(write) for name, (head, write) in columns.items() if name in table}
    )
