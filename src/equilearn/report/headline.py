"""What a report says first: on roads, what happened to traffic, in units that a reader knows."""

from typing import NamedTuple

import numpy as np

from equilearn.engine.result import Result
from equilearn.report import words
from equilearn.report.signals import signals_in_words
from equilearn.report.units import Units
from equilearn.report.words import Summary, number
from equilearn.roads.routes.storing import StoredRoutes

#: Totals keep their digits before the point, and have at least this many.
_DIGITS = 3


class Headline(NamedTuple):
    """The sentences and figures at the top of a page, and the sentences kept for its end."""

    findings: list[str]  # the first is the lead
    figures: tuple[tuple[str, str], ...] = ()  # each a number and what it means
    caveat: str = ""  # on units that are not known
    alert: str = ""  # why the figures cannot be read as an equilibrium
    convergence: tuple[str, ...] = ()


def headline_of(result: Result, summary: Summary) -> Headline:
    """Return the headline of a run or a solve. Off the roads, convergence is the finding."""
    if not (result.has_links and "pair" in result.data.dims):
        return Headline(words.what_happened(summary))
    units = Units.of(summary["game"])
    trips, time, distance = _totals(result, summary)
    totals = _totals_in_words(trips, time, distance, units, result.has_rounds)
    events = words.effects_of_events(summary, units.total_time, units.trip_time)
    had_effect = summary.get("most_stranded") or summary.get("resilience", {}).get("events_begin")
    findings = [*events, totals] if had_effect else [totals, *events]
    findings[1:1] = words.list_of_events(summary)
    if "steering" in summary:
        findings.insert(0, summary["steering"]["outcome"])
    findings += words.further_findings(summary, units.trip_time, units.distance)
    findings += signals_in_words(result)
    convergence = words.how_it_ended(summary)
    if "objective" in summary:
        convergence.append(f"The Beckmann objective is {number(summary['objective'], 10)}.")
    figures = _figures(trips, time, distance, units, " in the last round" * result.has_rounds)
    if of_events := _figures_of_events(summary.get("resilience", {}), units):
        figures = *of_events, *figures[:1]
    caveat = units.caveat(has_lengths=distance > 0)
    return Headline(findings, figures, caveat, _alert(summary), tuple(convergence))


def _totals(result: Result, summary: Summary) -> tuple[float, float, float]:
    """Return the trips that are made at the end, and their time and distance in all."""
    data = result.data
    if result.has_rounds:
        vehicles = data["final_class_flow"].values.sum(axis=1)
        on_links = np.nansum(vehicles * data["final_time"].values, axis=1).mean()
    else:
        vehicles, on_links = data["class_flow"].values.sum(axis=0), np.nan
    distance = np.mean(vehicles @ data["length"].values)
    time = summary.get("total_travel_time", on_links)
    return float(StoredRoutes(data).flow.sum()), np.nan if time is None else time, float(distance)


def _totals_in_words(trips: float, time: float, distance: float, units: Units, run: bool) -> str:
    if not trips:
        return "In the last round nobody travels."
    said = f"{number(trips, _DIGITS)} trips take {units.total_time(time, _DIGITS)}"
    if distance:
        said += f" and cover {units.distance(distance, _DIGITS)}"
    return f"{'In the last round, ' * run}{said}."


def _figures(
    trips: float, time: float, distance: float, units: Units, when: str
) -> tuple[tuple[str, str], ...]:
    if not trips:
        return ()
    figures = [(number(trips, _DIGITS), f"trips{when}")]
    for unit, value, meaning in (
        (units.total_time, time, "of travel"),
        (units.distance, distance, "driven"),
        (units.trip_time, time / trips, "for the average trip"),
    ):
        figures += [(unit.figure(value, _DIGITS), f"{unit.name} {meaning}")] * bool(value)
    return tuple(figures)


def _figures_of_events(found: Summary, units: Units) -> list[tuple[str, str]]:
    """Return what the events cost, unless none began or trips were stranded."""
    if not found.get("events_begin") or (summed := found["summed_excess"]) is None:
        return []
    unit, more = units.total_time, "more" if summed >= 0 else "fewer"
    figures = [(unit.figure(abs(summed)), f"{more} {unit.name} over all rounds")]
    if (share := found["peak_excess_share"]) > words.NEGLIGIBLE_EXCESS:
        figures.append((f"{share:+.1%}", "travel time in the worst round"))
    if (rounds := found["rounds_to_recover"]) is not None:
        figures.append((number(rounds), f"round{'s' * (rounds != 1)} to recover"))
    return figures


def _alert(summary: Summary) -> str:
    """Say what kept a solve or a run from converging, or return "" if nothing did."""
    ended = words.how_it_ended(summary)
    if "target_gap" in summary:
        return "" if summary["status"] == "converged" else ended[0]
    if summary["status"] != "done":
        return ended[0]
    if summary.get("nobody_travels") or summary.get("verdict") == "converged":
        return ""
    return ended[0] if summary.get("verdict") else "The run recorded nothing to judge it by."
