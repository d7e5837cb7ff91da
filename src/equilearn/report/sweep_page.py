"""The report of a sweep: one HTML page with its charts and a table of its cells."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
import tomli_w

from equilearn._util.words import counted
from equilearn.engine.result import Result
from equilearn.report import svg
from equilearn.report.charts import sweep_charts
from equilearn.report.templating import render
from equilearn.report.units import Units
from equilearn.report.words import number

#: A subject has only this many cells and outcomes, and the page points to table.csv for the rest.
_MOST_ROWS, _MOST_COLUMNS = 200, 21
#: So many outcomes fit across a sheet of paper, beside the varied keys.
_TABLE_WIDTH = 7
#: The subjects that have tables of their own, each with the stems of its columns and a note.
_SUBJECTS = {
    "What the events cost": (
        (
            "summed_excess",
            "peak_excess",
            "peak_excess_share",
            "peak_round",
            "rounds_to_recover",
            "summed_stranded",
        ),
        "An excess is travel time beyond that of the undisturbed run. There is none if trips were "
        "stranded, and no rounds to recover if the run shows no recovery.",
    ),
    "Cut-through in the last round": (
        ("through_distance", "through_share", "cut_through"),
        "Through traffic is the driving on side streets between a trip's first main road and its "
        "last, in the first replicate. A link type's column is its share of a group's driving, "
        "access included.",
    ),
    "Cut-through at its peak": (
        ("peak_cut_through",),
        "Each link type's largest share of a group's driving since the first event.",
    ),
}


def sweep_in_words(meta: Mapping[str, Any]) -> str:
    """Say how many cells were played, reused and failed, and whether some lack more trips."""
    counts = {"played": "played", "reused": "kept from before", "failed": "failed"}
    said = ", ".join(f"{meta[key]:,} {words}" for key, words in counts.items() if meta[key])
    over = f" over {' × '.join(meta['vary'])}" if meta["vary"] else ""
    said = f"{counted(len(meta['cells']), 'cell')}{over}: {said}."
    dropped = [cell["dropped"] for cell in meta["cells"] if "dropped" in cell] or [0]
    if (least := number(min(dropped))) != (most := number(max(dropped))):
        said += (
            f" They drop from {least} to {most} trips for want of a route. Those trips take no "
            "time here, which is no saving."
        )
    if stranding := sum(bool(cell.get("most_stranded")) for cell in meta["cells"]):
        said += (
            f" Events strand trips in {counted(stranding, 'cell')}, whose travel times leave those "
            "trips out."
        )
    return said


def cell_in_words(values: Mapping[Any, Any], keys: Iterable[Any]) -> str:
    """Name a cell by its values of the varied keys, such as "rounds = 10, seed = 2"."""
    return ", ".join(f"{key} = {values[key]}" for key in keys)


def sweep_html(result: Result, table: pd.DataFrame) -> str:
    """Return the page of a sweep, given its `table` with a row for each cell."""
    meta, scenario = result.meta, result.meta["scenario"]
    failed = [row for row in meta["cells"] if "error" in row][:_MOST_ROWS]
    units = Units.of(meta["game"])
    return render(
        "sweep.html",
        title=scenario["name"] or f"A {meta['game']['kind']} game",
        description=scenario["keys"].get("description"),
        meta=meta,
        lead=sweep_in_words(meta),
        verdicts=Counter(row["verdict"] for row in meta["cells"] if row.get("verdict")),
        caveat=units.caveat("through_distance" in table) * (meta["game"]["kind"] == "roads"),
        charts=[svg.draw(units.applied_to(chart)) for chart in sweep_charts(result)],
        failures=[(cell_in_words(row, meta["vary"]), row["error"]) for row in failed],
        tables=list(_tables(table.head(_MOST_ROWS), list(meta["vary"]), units)),
        scenario=tomli_w.dumps(scenario["keys"]),
    )


def _tables(table: pd.DataFrame, keys: list[str], units: Units) -> Iterator[dict[str, Any]]:
    """Split the table by subject into some that fit on paper. Each repeats the varied keys."""
    left = [name for name in table if name not in keys and name not in ("error", "status")]
    subjects = {}
    for title, (stems, _) in _SUBJECTS.items():
        subjects[title] = [n for stem in stems for n in left if n.partition(".")[0] == stem]
    others = [name for name in left if not any(name in taken for taken in subjects.values())]
    # The verdict comes first in `others`, and a failed cell has none.
    table = table.assign(verdict=table.get("verdict", table["status"]).fillna(table["status"]))
    subjects["The last round"] = list(dict.fromkeys(["verdict", *others]))
    varied = [[key, *map(str, table[key])] for key in keys]
    for title, names in subjects.items():
        columns = [_column(name, table[name], units) for name in names[:_MOST_COLUMNS]]
        parts = [
            list(zip(*varied, *columns[start : start + _TABLE_WIDTH], strict=True))
            for start in range(0, len(columns), _TABLE_WIDTH)
        ]
        if parts:
            note = _SUBJECTS[title][1] if title in _SUBJECTS else ""
            yield {"title": title, "parts": parts, "note": note}


def _column(name: str, values: pd.Series, units: Units) -> list[str]:
    """Return a column's heading and its cells as text."""
    heading = name.replace("cut_through", "cut-through").replace("_", " ").replace(".", ": ")
    if name.endswith("_share") or "cut_through." in name:
        return [heading, *("–" if pd.isna(share) else f"{share:.1%}" for share in values)]
    if unit := units.of_measure(name):
        heading, values = f"{heading} ({unit.name})", values.astype(float) * unit.factor
    return [heading, *map(_as_text, values)]


def _as_text(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return number(value) if isinstance(value, float) else str(value)
