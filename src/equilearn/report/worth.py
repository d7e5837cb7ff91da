"""Names the links on which a toll or more capacity would save the most time."""

from typing import Any

import pandas as pd

from equilearn.report.summary import as_json_values
from equilearn.report.words import Summary, number

_MOST_LINKS = 3
#: A saving below this share of the largest effect, or of a vehicle on the busiest link, is noise.
_ROUNDING = 1e-9


def summarize_worth(worth: pd.DataFrame) -> dict[str, Any]:
    """Return for `toll` and `capacity` the best rows of `link_worth`, as `link` and `saving`."""
    best = {}
    for name in "toll", "capacity":
        least = _ROUNDING * max(worth[name].abs().max(), worth["flow"].max())
        rows = worth[worth[name] > least].nlargest(_MOST_LINKS, name)
        best[name] = rows[["link"]].assign(saving=rows[name]).to_dict("records")
    return as_json_values(best)


def worth_in_words(best: Summary | None) -> list[str]:
    """Describe what `summarize_worth` returned. None gives no words."""
    said = []
    for name, rows in (best or {}).items():
        links = ", ".join(f"{number(row['saving'])} on link {row['link']}" for row in rows)
        unit = "unit of time that all drivers pay" if name == "toll" else "unit"
        saving = f"saves the most travel time, for each {unit}: {links}"
        said.append(f"More {name} {saving if rows else 'saves no travel time on any link'}.")
    return said
