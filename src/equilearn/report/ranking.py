"""Presents a ranking of links or signals, as JSON values and as text for the terminal."""

from typing import Any

from equilearn._util.words import counted
from equilearn.report.summary import FORMAT_VERSION, as_json_values
from equilearn.report.words import number, what_looks_wrong, what_was_read
from equilearn.roads.studies.ranking import Ranking

_ID_COLUMNS = "rank", "link", "from", "to", "signal", "phase"
#: The columns of numbers, with their headings.
_FIGURES = {"flow": "flow", "stranded": "stranded", "excess_travel_time": "excess time"}


def summarize_ranking(ranking: Ranking) -> dict[str, Any]:
    """Return the content of a ranking's summary.json."""
    game = dict(ranking.meta["game"])
    read = {key: game.pop(key) for key in ("demand", "notes")}
    read["warnings"] = game.pop("warnings", [])
    rows = ranking.table.to_dict("records")
    return as_json_values(
        {"format": FORMAT_VERSION, **ranking.meta, **read, "game": game, "ranking": rows}
    )


def ranking_in_words(ranking: Ranking, top: int) -> list[str]:
    """Return lines that list the `top` worst links that strand trips, and the `top` that do not."""
    table, meta = ranking.table, ranking.meta
    summary = summarize_ranking(ranking)
    said = [*what_was_read(summary), *what_looks_wrong(summary)]
    target = "signal" if meta["harm"] == "signal" else "link"
    said.append(
        f"With no {target} harmed, total travel time is {number(meta['total_travel_time'], 7)}."
    )
    harmed = "closed"
    if meta["harm"] == "false-report":
        size = "their own time" if meta["add"] is None else number(meta["add"])
        harmed = f"reported dearer by {size}"
    parts = {"strand trips": table["stranded"] > 0, "strand no trips": table["stranded"] == 0}
    for effect, rows in ((effect, table[part]) for effect, part in parts.items() if part.any()):
        shown = rows.head(top)
        figures = {title: shown[name].map(number) for name, title in _FIGURES.items()}
        title = f"Links that {effect} when {harmed}: the worst {len(shown):,} of {len(rows):,}."
        if target == "signal":
            del figures["stranded"]
            title = (
                "Signals when forced to give one phase all the spare green: "
                f"the worst {len(shown):,} of {len(rows):,}."
            )
        said += ["", title, shown.filter(_ID_COLUMNS).assign(**figures).to_string(index=False)]
    said.append("")
    if meta["status"] != "converged":
        short = counted(int((table["status"] != "converged").sum()), target)
        said.append(f"The solver did not reach the gap {meta['target_gap']:g} for {short}.")
    return [*said, f"It took {meta['seconds']:.3g} s."]
