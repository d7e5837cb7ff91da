"""Chooses the rounds of a run that a map shows, and reads the traffic in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.report.charts.model import even_sample
from equilearn.report.signals import has_signals
from equilearn.report.words import NEGLIGIBLE_EXCESS
from equilearn.roads.results.effects import link_conditions
from equilearn.roads.results.signals import capacity_factors
from equilearn.roads.studies.resilience import resilience


class Frames(NamedTuple):
    """The links by (frame, link), as means over the replicates. What was not recorded is NaN."""

    rounds: list[int]  # of each frame; empty for a solution, which has one frame
    flow: Floats
    time: Floats
    capacity: Floats
    free_time: Floats
    effects: np.ndarray  # sums of `Effect`
    reference: Floats | None  # the flow of the base or of the undisturbed run, if there is one


def frames_of(result: Result, rounds: Sequence[int]) -> Frames:
    """Return the traffic of a solution, or that in some of a run's `known_rounds`."""
    data, conditions = result.data, link_conditions(result, rounds)
    if has_signals(result):
        conditions = conditions._replace(capacity=conditions.capacity * _by_green(result, rounds))
    if not result.has_rounds:
        return Frames([], data["flow"].values[None], data["time"].values[None], *conditions, None)
    flow, time = (_history(result, n, rounds, data[f"final_{n}"].values) for n in ("flow", "time"))
    reference = None
    if "undisturbed_group_flow" in data:
        last = data["undisturbed_group_flow"].values.sum(axis=1)
        reference = _history(result, "undisturbed_flow", rounds, last)
    return Frames(list(rounds), flow, time, *conditions, reference)


def _by_green(result: Result, rounds: Sequence[int]) -> Floats:
    """Return by (frame, link) the factor by which signals change the capacity."""
    data = result.data
    if not result.has_rounds:
        return data["capacity_factor"].values[None]
    factor = _history(result, "capacity_factor", rounds, data["final_capacity_factor"].values)
    if "green" in data:
        green = data["green"].mean("replicate").reindex(round=rounds).values
        factor = np.where(np.isnan(factor), capacity_factors(result, green.T).T, factor)
    return np.where(data["link_signal"].values < 0, 1.0, factor)


def _history(result: Result, name: str, rounds: Sequence[int], last: Floats) -> Floats:
    """Return a variable's mean by (round, link), given its `last` value by (replicate, link)."""
    data, known = result.data, {}
    if name in data:
        known = dict(zip(data["round"].values.tolist(), data[name].values, strict=True))
    if f"peak_{name}" in data:
        known[result.meta["undisturbed"]["peak_round"]] = data[f"peak_{name}"].values
    known[result.meta["rounds"]] = last
    missing = np.full(data.sizes["link"], np.nan)
    return np.array([known[t].mean(axis=0) if t in known else missing for t in rounds])


def known_rounds(result: Result) -> list[int]:
    """List the rounds for which a result holds the flows. A solution has none."""
    if not result.has_rounds:
        return []
    rounds = {result.meta["rounds"]}
    if "flow" in result.data:
        rounds.update(result.data["round"].values.tolist())
    if "peak_flow" in result.data:
        rounds.add(result.meta["undisturbed"]["peak_round"])
    return sorted(rounds)


def peak_round(result: Result) -> int | None:
    """Return the worst of the `known_rounds`, from the first event on if any has begun.

    That is the round with the most stranded trips, then with the most excess over the undisturbed
    run, or else with the most travel time. It is None if the result cannot tell, or if no round was
    worse than in the undisturbed run, as when a road opens.
    """
    data, rounds = result.data, np.array(known_rounds(result))
    if len(rounds) < 2:
        return None
    if "undisturbed" in result.meta and (found := resilience(result))["peak_round"]:
        if found["peak_excess_share"] <= NEGLIGIBLE_EXCESS:
            return None
        if found["peak_round"] in rounds:
            return int(found["peak_round"])
    if events := begun_events(result):
        rounds = rounds[rounds >= min(event["first"] for event in events)]
    if "daily_travel_time" in data:
        daily = {
            n: data[n].sum("group").mean("replicate").values for n in data if "day" in data[n].dims
        }
        excess = daily["daily_travel_time"] - daily.get("undisturbed_travel_time", 0.0)
        order = np.lexsort((-excess[rounds - 1], -daily["daily_stranded"][rounds - 1]))
        return int(rounds[order[0]])
    if "total_travel_time" not in data:
        return None
    time = data["total_travel_time"].mean("replicate").reindex(round=rounds).values
    return int(rounds[np.argmax(np.nan_to_num(time))])


def begun_events(result: Result) -> list[dict]:
    """Return the events of a run that began before it ended."""
    events = result.meta["game"].get("events", ()) if result.has_rounds else ()
    return [event for event in events if event["first"] <= result.meta["rounds"]]


def slider_rounds(result: Result, most: int) -> list[int]:
    """Choose up to `most` of the `known_rounds`, and always the last and the peak.

    Next come the rounds in which events begin and end, then those just before, and then others
    that are spread over the run.
    """
    if not (known := known_rounds(result)):
        return []
    events = begun_events(result)
    edges = [e["first"] for e in events] + [e["last"] + 1 for e in events if e["last"]]
    wanted = [known[-1], peak_round(result), *edges, known[0], *(t - 1 for t in edges)]
    available = set(known)
    chosen = [t for t in dict.fromkeys(wanted) if t in available][: max(most, 2)]
    others = sorted(available.difference(chosen))
    # Those chosen so far hold both ends, so the sample's own ends would add little.
    room = max(most - len(chosen), 0)
    spread = even_sample(len(others), room + 2)[1:-1] if room < len(others) - 1 else range(room)
    return sorted(chosen + [others[i] for i in spread if i < len(others)])
