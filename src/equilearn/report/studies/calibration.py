"""Presents a calibration: its error on counts that it held out, and how far the demand moved."""

from typing import Any

import pandas as pd

from equilearn._util.words import counted
from equilearn.report.counts.figures import count_chart, count_pins, count_section
from equilearn.report.maps.page_data import run_map
from equilearn.report.studies.brief import Brief, study_summary
from equilearn.report.summary import summarize_fit
from equilearn.report.words import Summary, number
from equilearn.roads.results.count_fit import POOR_GEH, CountFit, counted_links
from equilearn.roads.studies.calibration.calibrate import Calibration

#: What a reader is told for each fit, by its key in the summary.
_FITS = {"prior": "prior demand", "counts": "calibrated", "held_out": "held out"}
#: A sentence names at most so many links.
_MOST_NAMED = 5


def calibration_brief(found: Calibration) -> Brief:
    fits = _fits(found)
    conflicts: list[Summary] = [
        {"links": rows["link"].tolist(), "counts": rows["count"].tolist(), "shortfall": shortfall}
        for (_, shortfall), rows in found.contradictions.groupby(["group", "shortfall"])
    ]
    entries: dict[str, Any] = dict.fromkeys(_FITS)
    entries |= {key: summarize_fit(fit) for key, fit in fits.items()}
    times = {"prior_travel_time": found.prior, "total_travel_time": found.solution}
    entries |= {key: solution.total_travel_time for key, solution in times.items()}
    summary = study_summary(found.prior, found.meta, **entries, contradictions=conflicts)
    summary["notes"] += found.fit.notes

    def drawings() -> dict[str, Any]:
        chart = count_chart({_FITS[key]: fit for key, fit in fits.items()})
        pins = count_pins(found.fit, counted_links(found.solution, found.counts).matrix)
        return {"map": run_map(found.solution, [pins]), "counts": count_section(found.fit, chart)}

    figures = [(_rmse(summary[key]), f"%RMSE, {_FITS[key]}") for key in fits]
    figures.append((f"{summary['moved']['share']:.1%}", "of the trips moved"))
    tables = {
        "The fit to the counts": _fits_written(summary, list(fits)),
        "Counts that contradict each other": _conflicts_written(conflicts),
    }
    spreads = ", ".join(f"{number(size, 2)} by {kind}" for kind, size in _spreads(summary).items())
    method = [
        f"The logarithms of the factors were given standard deviations of {spreads}. The counts "
        f"were taken to err {number(summary['spreads']['count'], 2)} times as much as stated.",
        "The fit is local, and counts never fix a demand: others would fit them as well.",
        "The flows of the prior and of the calibrated demand come from cold solves.",
    ]
    findings = [*_errors(summary), _movement(summary["moved"]), *_doubts(found, conflicts)]
    title = "demand fitted to counts"
    return Brief(title, summary, findings, tuple(figures), tables, method, drawings)


def _fits(found: Calibration) -> dict[str, CountFit]:
    fits = zip(_FITS, (found.prior_fit, found.fit, found.held_out), strict=True)
    return {key: fit for key, fit in fits if fit is not None}


def _spreads(summary: Summary) -> dict[str, float]:
    return {kind: size for kind, size in summary["spreads"].items() if kind != "count"}


def _rmse(fit: Summary) -> str:
    return "undefined" if fit["percent_rmse"] is None else f"{fit['percent_rmse']:.1f}"


def _errors(summary: Summary) -> list[str]:
    prior, fitted, held_out = (summary[key] for key in _FITS)
    seen = f"On the {counted(fitted['counts'], 'count')} that the demand was fitted to"
    if prior["percent_rmse"] is None:
        return [f"Every count is 0, and their flows now sum to {number(fitted['total_flow'])}."]
    if held_out is None:
        return [
            f"{seen}, %RMSE goes from {_rmse(prior)} to {_rmse(fitted)}.",
            "No count was held out, so the error on other links is unknown, and likely larger.",
        ]
    said = [
        f"On counts that were held out, %RMSE goes from {_rmse(prior)} to {_rmse(held_out)}. "
        "Expect about that on links without a count.",
        f"{seen}, it is {_rmse(fitted)}.",
    ]
    if (held_out["percent_rmse"] or 0) > (prior["percent_rmse"] or 0):
        said.insert(1, "So there is no sign that this demand is better than the prior.")
    return said


def _movement(moved: Summary) -> str:
    before, after, low, high, shorter, longer = (
        number(moved[name], 3 if "factor" in name else 4)
        for name in (
            *("prior_trips", "trips", "low_factor", "high_factor", "prior_mean_cost", "mean_cost"),
        )
    )
    return (
        f"The trips go from {before} to {after}, and the pairs' changes sum to "
        f"{moved['share']:.1%} of the prior. Nine in ten trips have a factor from {low} to {high}. "
        f"At the prior's costs, the mean trip goes from {shorter} to {longer}."
    )


def _doubts(found: Calibration, conflicts: list[Summary]) -> list[str]:
    said = []
    if conflicts:
        said.append(
            f"No demand can fit {counted(len(conflicts), 'group')} of counts, since vehicles would "
            f"have to appear or vanish. The worst is on {_links(conflicts[0]['links'])}."
        )
    table = found.fit.table()
    poor, unused = table["geh"] > POOR_GEH, table["flow"] + found.prior_fit.flow == 0
    if links := table["link"][poor & unused].tolist():
        said.append(f"No route uses the counted {_links(links)}. Check the network there.")
    apart = table["difference"].abs() > table[["flow", "count"]].min(axis=1)
    if links := table[poor & apart & ~unused].nlargest(len(table), "geh")["link"].tolist():
        said.append(
            f"On {_links(links)}, count and flow still differ by over a factor of 2. The other "
            "counts do not bear such a count out, so it had little or no weight. Check it."
        )
    return said


def _links(labels: list[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    more = f" and {len(distinct) - _MOST_NAMED:,} more" * (len(distinct) > _MOST_NAMED)
    return f"link{'s' * (len(distinct) > 1)} {', '.join(distinct[:_MOST_NAMED])}{more}"


def _fits_written(summary: Summary, keys: list[str]) -> pd.DataFrame:
    fits = [summary[key] for key in keys]
    columns = {
        "Flows": [_FITS[key].capitalize() for key in keys],
        "%RMSE": list(map(_rmse, fits)),
        "GEH under 5": [f"{fit['geh_under_5']:.1%}" for fit in fits],
        "Total flow": [number(fit["total_flow"]) for fit in fits],
        "Total count": [number(fit["total_count"]) for fit in fits],
    }
    return pd.DataFrame(columns)


def _conflicts_written(conflicts: list[Summary]) -> pd.DataFrame:
    def listed(group: Summary) -> str:
        both = zip(group["links"], group["counts"], strict=True)
        return "; ".join(f"{number(count)} on link {link}" for link, count in both)

    shortfall = [number(group["shortfall"], 3) for group in conflicts]
    return pd.DataFrame({"Counts": list(map(listed, conflicts)), "Wrong by at least": shortfall})
