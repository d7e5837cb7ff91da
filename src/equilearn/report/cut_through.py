"""Presents cut-through against the share of app users: as JSON values, text, charts and a page."""

from typing import Any

import pandas as pd
import tomli_w

from equilearn._util.words import counted
from equilearn.report import svg
from equilearn.report.charts.model import Chart, Line
from equilearn.report.summary import FORMAT_VERSION, as_json_values
from equilearn.report.templating import render
from equilearn.report.units import Unit, Units
from equilearn.report.words import about_side_streets, number, what_looks_wrong, what_was_read
from equilearn.roads.results.through_traffic import DEFINITION
from equilearn.roads.studies.app_shares import CutThroughCurve

_CASES = {"base": "as it is", "scheme": "with the changes"}
#: A point is called a peak if it lies this far above both ends, which is more than ties can cause.
_PEAK = 1.02
#: The classes' trips are sums of shares, and so differ by this much through rounding.
_ROUNDING = 1e-9


def summarize_curve(curve: CutThroughCurve) -> dict[str, Any]:
    """Return the content of a curve's summary.json."""
    meta = {key: value for key, value in curve.meta.items() if key != "scenario"}
    game = {key: value for key, value in meta["game"].items() if key != "avoid"}  # it is in meta
    read = {key: game.pop(key, []) for key in ("demand", "notes", "warnings")}
    rows = curve.table.to_dict("records")
    return as_json_values({"format": FORMAT_VERSION, **meta, **read, "game": game, "curve": rows})


def curve_as_text(curve: CutThroughCurve) -> list[str]:
    """Return the lines for the terminal: what was read, the findings, and the table."""
    summary = summarize_curve(curve)
    return [
        *what_was_read(summary),
        *what_looks_wrong(summary),
        *_findings(curve),
        *_assumptions(curve),
        "",
        _figures(curve).to_string(index=False),
        "",
        f"{_precision(curve)} It took {curve.meta['seconds']:.3g} s.",
    ]


def curve_html(curve: CutThroughCurve) -> str:
    """Return the page of a curve."""
    scenario, figures = curve.meta["scenario"], _figures(curve)
    return render(
        "cut_through.html",
        title=curve.meta["game"]["name"],
        description=scenario["keys"].get("description"),
        findings=_findings(curve),
        assumptions=_assumptions(curve),
        precision=_precision(curve),
        summary=summarize_curve(curve),
        charts=[svg.draw(chart) for chart in curve_charts(curve)],
        columns=list(figures),
        rows=figures.to_numpy().tolist(),
        scenario=tomli_w.dumps(scenario["keys"]),
    )


def curve_charts(curve: CutThroughCurve) -> list[Chart]:
    """Return through traffic, all traffic on the side streets and travel time against the share."""
    measure, unit = _measure(curve)
    shown = {
        f"through_{measure}": ("Through traffic on side streets", unit),
        measure: ("All traffic on side streets", unit),
        "total_travel_time": ("Total travel time", Units.of(curve.meta["game"]).total_time),
    }
    cases, charts = _cases(curve), []
    for name, (title, own) in shown.items():
        lines = [
            Line(_CASES[case] * (len(cases) > 1), own.factor * rows[name].to_numpy(), None)
            for case, rows in cases.items()
        ]
        x, label = 100 * cases["base"]["app_share"].to_numpy(), "drivers who use an app, in %"
        axes: dict[str, Any] = {"log_x": False, "log_y": False, "dots": True}
        charts.append(Chart(name, f"{title}, in {own.name}", label, x, lines, [], **axes))
    return charts


def _cases(curve: CutThroughCurve) -> dict[str, pd.DataFrame]:
    return {str(case): rows for case, rows in curve.table.groupby("case")}


def _measure(curve: CutThroughCurve) -> tuple[str, Unit]:
    """Measure traffic by distance or, if the side streets have no lengths, by time."""
    units = Units.of(curve.meta["game"])
    by_time = curve.table["time"].any() and not curve.table["distance"].any()
    return ("time", units.total_time) if by_time else ("distance", units.distance)


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _change(before: float, after: float, unit: Unit) -> str:
    """Say how a figure changes. A rise to twice as much or more is clearer without a percentage."""
    relative = f" ({after / before - 1:+.1%})" if after < 2 * before else ""
    return f"from {unit.figure(before)} to {unit(after)}{relative}"


def _findings(curve: CutThroughCurve) -> list[str]:
    (measure, unit), cases = _measure(curve), _cases(curve)
    through, hours = f"through_{measure}", Units.of(curve.meta["game"]).total_time

    def compared(before: pd.Series, after: pd.Series) -> str:
        return (
            f"through traffic on side streets goes {_change(before[through], after[through], unit)}"
            f", and total travel time "
            f"{_change(before['total_travel_time'], after['total_travel_time'], hours)}."
        )

    first, last = cases["base"].iloc[0], cases["base"].iloc[-1]
    least, most = _percent(first["app_share"]), _percent(last["app_share"])
    said = [f"As app users go from {least} to {most} of drivers, {compared(first, last)}"]
    if len(cases["base"]) == 1:
        said = [f"With {most} app users, through traffic on side streets is {unit(last[through])}."]
    peak = cases["base"].loc[cases["base"][through].idxmax()]
    if peak[through] > _PEAK * max(first[through], last[through]):
        at = _percent(peak["app_share"])
        said.append(f"Through traffic peaks at {unit(peak[through])}, with {at} app users.")
    if "scheme" in cases:
        changed = cases["scheme"].iloc[-1]
        said.append(f"With the changes and {most} app users, {compared(last, changed)}")
        if (stranded := changed["dropped"] - last["dropped"]) > _ROUNDING * last["dropped"]:
            said[-1] = (
                f"The changes leave {number(stranded)} trips without a route. Their curve lacks "
                "those trips, and so cannot be compared with the other."
            )
    if short := int((curve.table["status"] != "converged").sum()):
        said.insert(0, f"{counted(short, 'solve')} fell short of equilibrium, so take care.")
    return said


def _assumptions(curve: CutThroughCurve) -> list[str]:
    said = about_side_streets(curve.meta["avoid"], curve.meta["side_streets"])
    caveat = Units.of(curve.meta["game"]).caveat(_measure(curve)[0] == "distance")
    return [*said, DEFINITION, *filter(None, [caveat])]


def _precision(curve: CutThroughCurve) -> str:
    gap = number(curve.table["relative_gap"].max(), 2)
    return f"Each row is a user equilibrium, to a relative gap of at most {gap}."


def _figures(curve: CutThroughCurve) -> pd.DataFrame:
    """Return the main columns of the table as text, under headings for a reader."""
    table, (measure, unit) = curve.table, _measure(curve)
    hours = Units.of(curve.meta["game"]).total_time
    columns = {
        "Roads": table["case"].map(_CASES),
        "App users": table["app_share"].map(_percent),
        f"Through, {unit.name}": table[f"through_{measure}"].map(unit.figure),
        f"Access, {unit.name}": table[f"access_{measure}"].map(unit.figure),
        "Through share": table["through_share"].map("{:.1%}".format, "ignore").fillna("–"),
        f"Travel time, {hours.name}": table["total_travel_time"].map(hours.figure),
    }
    return pd.DataFrame(columns).iloc[:, int(len(_cases(curve)) == 1) :]
