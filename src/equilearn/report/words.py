"""Turns a summary into sentences, for the terminal and the top of the report."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from equilearn._util.words import counted

Summary = Mapping[str, Any]
#: Writes a number, with or without a unit.
Writer = Callable[[float], str]
#: A sentence lists at most so many numbers, events or groups, and so many end points of replicates.
_MOST_LISTED, _MOST_ENDS = 8, 3
_MOST_TYPES = 12
_WHY_SOLVER_STOPPED = {
    "stalled": "it made no more progress",
    "capped": "it reached its limit of iterations or time",
    "interrupted": "it was interrupted",
}
_VERDICTS = {
    "converged": "Learning has converged.",
    "still converging": "Learning is still converging.",
    "oscillating": "Learning is oscillating, by overshoot or by noise, and has not converged.",
    "stalled": "Learning has stalled short of equilibrium.",
    "diverged": "Learning has diverged.",
    "cannot tell yet": "The recorded rounds cannot tell yet whether learning converges.",
}
#: The relative gaps up to which traffic is said to be at equilibrium, and close to it.
_AT_EQUILIBRIUM, _NEAR_EQUILIBRIUM = 1e-6, 1e-2
#: The kinds of event, as results store them, that change what is believed and not the roads.
_FALSE_DATA = "false-report", "phantom-traffic", "false-detectors"
#: A peak in travel time below this share of the undisturbed run's is not worth a mention.
NEGLIGIBLE_EXCESS = 1e-6
#: From here on a float no longer holds every digit before the point, so it gets an exponent.
_LONGEST_INTEGER = 1e15


def number(value: float | None, digits: int = 4) -> str:
    """Format a number to `digits` significant digits, but keep all digits before the point."""
    if value is None or not np.isfinite(value):
        return "not finite"
    if 10 ** (digits - 1) <= abs(value) < _LONGEST_INTEGER:
        return f"{value:,.0f}"
    return f"{value:,.{digits}g}"


def _listed(values: Any) -> str:
    """Format an entry for each player, with brackets around a player's several numbers."""
    if not isinstance(values, list):
        return number(values)
    items = [f"({_listed(v)})" if isinstance(v, list) else number(v) for v in values[:_MOST_LISTED]]
    return ", ".join(items) + ", ..." * (len(values) > _MOST_LISTED)


def event_in_words(event: Mapping[str, Any]) -> str:
    """Name an event and the rounds in which it is in force."""
    first, last = event["first"], event["last"]
    when = f"from round {first:,}" if last is None else f"in rounds {first:,} to {last:,}"
    return f"{event['label']} {when}"


def what_happened(summary: Summary) -> list[str]:
    """Return the outcome in sentences and in the game's own units, convergence first."""
    said = how_it_ended(summary)
    if "steering" in summary:
        # The outcome of steering comes first, unless the run was cut short.
        said.insert(0 if summary["status"] == "done" else 1, summary["steering"]["outcome"])
    if "total_travel_time" in summary:
        total = f"Total travel time is {number(summary['total_travel_time'], 7)}"
        if "objective" in summary:
            total += f", and the Beckmann objective {number(summary['objective'], 10)}"
        said.append(f"{total}.")
    return said + list_of_events(summary) + effects_of_events(summary) + further_findings(summary)


def how_it_ended(summary: Summary) -> list[str]:
    """Say whether a solve or a run converged, and how near it came."""
    said = _outcome_of_solve(summary) if "target_gap" in summary else _outcome_of_run(summary)
    if "signal_gap" in summary and summary.get("adaptive_signals"):
        gap = number(summary["signal_gap"], 3)
        said.append(f"The signals' gap is {gap}; it is 0 if none could lessen its own delay.")
    return said


def list_of_events(summary: Summary) -> list[str]:
    """Return a sentence that lists the events, if there are any."""
    if not (events := summary["game"].get("events")):
        return []
    listed = "; ".join(map(event_in_words, events[:_MOST_LISTED]))
    return [f"Events: {listed}{'; and more' * (len(events) > _MOST_LISTED)}."]


def effects_of_events(summary: Summary, total: Writer = number, each: Writer = number) -> list[str]:
    """Say what the events did. `total` writes a time summed over trips, and `each` one trip's."""
    said = []
    if summary.get("most_stranded"):
        most = number(summary["most_stranded"])
        said.append(f"Up to {most} trips a round were stranded, and travel times leave them out.")
        if summary.get("stranded"):
            said.append(f"In the last round {number(summary['stranded'])} still have no route.")
    return said + (_resilience(summary, total, each) if "resilience" in summary else [])


def further_findings(
    summary: Summary, each: Writer = number, distance: Writer = number
) -> list[str]:
    """Say how groups, side streets and tolls fared, with these writers of times and distances."""
    said = []
    if through := summary.get("through_traffic"):
        which = " in the first replicate" * (summary.get("replicates", 1) > 1)
        said.append(f"{_through_traffic(through, distance)}{which}.")
    if len(groups := summary.get("groups", ())) > 1:
        said += _group_costs(groups[:_MOST_LISTED], each, "rounds" in summary)
    if "sinr_db" in summary:
        said.append(
            f"At the mean gains the estimates give SINRs of {_listed(summary['sinr_db'])} dB."
        )
    if summary.get("revenue"):
        said.append(f"Tolls raise {number(summary['revenue'], 7)}.")
    if summary.get("price_of_anarchy") is not None:
        said.append(f"The price of anarchy is {number(summary['price_of_anarchy'], 6)}.")
    if summary.get("replicates", 1) > 1:
        which = "The other figures" if "ends" in summary else "These"
        said.append(f"{which} are means over {summary['replicates']:,} replicates.")
    return said


def _through_traffic(found: Summary, distance: Writer) -> str:
    if found["through_share"] is None:
        return "Nobody drives on the side streets"
    said = f"Through traffic is {found['through_share']:.1%} of the driving on side streets"
    if found["distance"]:
        said += f": {distance(found['through_distance'])} of {distance(found['distance'])}"
    return said


def _group_costs(groups: list[Summary], each: Writer, is_run: bool) -> list[str]:
    costs = [f"{each(row['cost'])} for {row['group']}" for row in groups if row["cost"] is not None]
    opening, when = ("In the last round a", " in the last round") if is_run else ("A", "")
    said = [f"{opening} trip costs {', '.join(costs)}."] if costs else []
    idle = [row["group"] for row in groups if row["cost"] is None]
    return said + [f"The group {name} makes no trips{when}." for name in idle]


def _outcome_of_solve(summary: Summary) -> list[str]:
    goal = "system optimum" if summary["optimum"] == "system" else "user equilibrium"
    gap = f"a relative gap of {number(summary['relative_gap'], 3)}"
    if summary["status"] == "converged":
        return [f"The solver found the {goal}, to {gap}."]
    why = _WHY_SOLVER_STOPPED.get(summary["status"], summary["status"])
    return [
        f"The solver stopped short of the {goal}: {why}.",
        f"It reached {gap}, and was asked for {summary['target_gap']:g}.",
    ]


def _outcome_of_run(summary: Summary) -> list[str]:
    after = f"After {counted(summary['rounds'], 'round')}"
    said = [] if summary["status"] == "done" else [f"The run was {summary['status']}."]
    if summary.get("nobody_travels"):
        return [*said, f"{after} nobody travels, so there is no equilibrium to judge."]
    if verdict := summary.get("verdict"):
        said.append(_VERDICTS[verdict])
        if verdict == "stalled" and _misled(summary):
            said[-1] = "Learning has stalled short of the true equilibrium, under false data."
    without_figures = len(said)
    if (gap := summary.get("relative_gap")) is not None:
        said.append(f"{after} the relative gap is {number(gap, 3)}: {_meaning_of_gap(summary)}.")
    elif "gap" in summary:
        said.append(f"{after} the gap is {number(summary['gap'], 3)}; it is 0 at an equilibrium.")
    if "ends" in summary:
        said.append(_end_points(summary))
    elif "estimate" in summary:
        opening = "The" if "gap" in summary else f"{after} the"
        said.append(f"{opening} players' estimates are {_listed(summary['estimate'])}.")
    if summary.get("equilibrium") is not None:
        which = "One" if "ends" in summary else "The"
        said.append(f"{which} equilibrium is {_listed(summary['equilibrium'])}.")
    return said if len(said) > without_figures else [*said, f"{after} the run ended."]


def _end_points(summary: Summary) -> str:
    shown = summary["ends"][:_MOST_ENDS]
    places = [f"{end['replicates']:,} at {_listed(end['estimate'])}" for end in shown]
    if others := summary["replicates"] - sum(end["replicates"] for end in shown):
        places.append(f"{others:,} elsewhere")
    return f"The replicates ended apart: {'; '.join(places)}."


def _misled(summary: Summary) -> bool:
    """Whether drivers or signals are given false data in the last round."""
    end = summary["rounds"]
    return any(
        event["kind"] in _FALSE_DATA and event["first"] <= end <= (event["last"] or end)
        for event in summary["game"].get("events", ())
    )


def _resilience(summary: Summary, total: Writer, each: Writer) -> list[str]:
    """Say what the events cost, whether traffic recovered, and which group lost the most."""
    found = summary["resilience"]
    if found["events_begin"] is None:
        return ["The run ended before the first event."]
    said = [_excess_time(found, total), _recovery(summary)]
    if len(found["groups"]) > 1 and not found["stranded"]:
        worst = max(found["groups"], key=lambda row: row["excess_per_trip"] or 0.0)
        if (loss := worst["excess_per_trip"] or 0.0) > 0:
            said.append(
                f"Drivers in the group {worst['group']} lost the most: {each(loss)} each, "
                "summed over the whole run."
            )
    return said


def _excess_time(found: Summary, total: Writer) -> str:
    if (summed := found["summed_excess"]) is None:
        return (
            "With the stranded trips missing, travel time cannot be compared with that of the "
            "undisturbed run."
        )
    said = (
        f"Summed over all rounds, travel time was {total(abs(summed))} "
        f"{'more' if summed >= 0 else 'less'} than in the undisturbed run."
    )
    if found["peak_excess_share"] > NEGLIGIBLE_EXCESS:
        peak, percent = total(found["peak_excess"]), number(100 * found["peak_excess_share"], 3)
        said += f" The excess was largest in round {found['peak_round']:,}: {peak} ({percent}%)."
    return said


def _recovery(summary: Summary) -> str:
    """Say when traffic recovered from the events, or why no recovery is seen."""
    found = summary["resilience"]
    end, rounds = found["events_end"], found["rounds_to_recover"]
    if end is None:
        return "The events last to the end of the run, so no recovery is seen."
    if rounds is not None:
        when = f"{counted(rounds, 'round')} after" if rounds else "as soon as"
        return f"Traffic recovered {when} the events ended."
    if summary["rounds"] <= end + summary["game"].get("longest_lag", 0):
        return "Some drivers have yet to hear that the events ended, so no recovery is seen."
    if found["undisturbed_swings"]:
        return "Traffic swings even without the events, so no recovery can be told."
    return f"The events ended in round {end:,}, and no lasting recovery is seen."


def _meaning_of_gap(summary: Summary) -> str:
    """Explain the last round's gap. It may be low by luck, so the rounds before it count too."""
    gap, worst = summary["relative_gap"], summary.get("worst_recent_gap") or 0.0
    who = "the traffic that has a route" if summary.get("stranded") else "traffic"
    if worst <= _AT_EQUILIBRIUM and summary.get("verdict") == "converged":
        return f"{who} is at equilibrium, to within a millionth of its cost"
    saving = f"the cheapest routes cost {100 * gap:.2g}% less"
    if gap > _NEAR_EQUILIBRIUM:
        return f"{who} is not at equilibrium, and {saving}"
    if worst > _NEAR_EQUILIBRIUM:
        whose = "this gap or the signals'" if summary.get("adaptive_signals") else "the gap"
        return f"{saving}, but {whose} has lately been as high as {number(worst, 3)}"
    return f"{who} is close to equilibrium, and {saving}"


def what_was_read(summary: Summary) -> list[str]:
    """Say how large the network is, what became of its trips, and what was assumed."""
    game, said = summary["game"], list(summary["notes"])
    if "demand" not in summary:
        return said
    # If the network came from a file, its notes give these counts already.
    if not any(note.startswith("Read ") for note in said):
        counts = (counted(game[f"{noun}s"], noun) for noun in ("link", "node", "zone"))
        said.insert(0, "The network has {}, {} and {}.".format(*counts))
    said += about_side_streets(game.get("avoid", {}), summary.get("through_traffic"))
    trips = {name: number(value, 9) for name, value in summary["demand"].items()}
    balance = "{read} read = {assigned} assigned + {intrazonal} within a zone + {dropped} dropped"
    pairs = counted(game["pairs"], "origin-destination pair")
    if "classes" in game:
        pairs += f", counted apart for each of {game['classes']:,} classes"
    return [*said, f"Trips: {balance.format(**trips)}.", f"Routes are chosen for {pairs}."]


def about_side_streets(avoided: Summary, streets: Summary | None) -> list[str]:
    """Say how each group perceives the link types that it avoids, and which are side streets."""
    said = []
    for group, avoid in avoided.items():
        seen = ", ".join(f"{1 + by:g} times for {kind}" for kind, by in avoid.items() if by)
        said.append(f"To the group {group}, empty links seem to take longer: {seen}.")
    if streets:
        kinds = f" of type {_types(streets['link_types'])}" if streets["link_types"] else ""
        said.append(f"The side streets are {counted(streets['links'], 'link')}{kinds}.")
        if streets["main_types"]:
            said[-1] += f" Main roads are of type {_types(streets['main_types'])}."
    return said


def _types(kinds: list[str]) -> str:
    return ", ".join(kinds[:_MOST_TYPES]) + ", ..." * (len(kinds) > _MOST_TYPES)


def what_looks_wrong(summary: Summary) -> list[str]:
    """Return a line for each warning on the data."""
    return [f"Warning: {warning}" for warning in summary.get("warnings", ())]
