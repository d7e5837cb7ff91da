"""What events cost, against the run that would have been without them."""

from dataclasses import replace
from typing import Any

import numpy as np

from equilearn.engine.errors import InputError, check_number
from equilearn.engine.game import Game
from equilearn.engine.kernels import Floats
from equilearn.engine.play import Part, play
from equilearn.engine.record import Record
from equilearn.engine.result import Result
from equilearn.engine.teams import Rules

TOLERANCE = 1e-3
#: What is kept of the undisturbed run.
_KEPT = "daily_travel_time", "daily_cost", "final_group_flow", "final_time"


def play_disturbed(
    game: Game | Part,
    rules: Rules,
    rounds: int = 1000,
    *,
    tolerance: float = TOLERANCE,
    **options: Any,
) -> Result:
    """`play` a routing game with events, and then again with the same seed and without them.

    The result is that of the first run, with `undisturbed_*` variables from the second.
    tolerance: traffic has recovered once its travel time stays within this share of the
        undisturbed run's. Under noise, within that run's own range over its second half will do.
    """
    from equilearn.roads.game import RoutingGame

    check_number("tolerance", tolerance, above=0, most=1)
    whole = game.game if isinstance(game, Part) else game
    if not (isinstance(whole, RoutingGame) and whole.events and whole.daily):
        raise InputError("play_disturbed needs a RoutingGame with events, and its daily totals.")
    result = play(game, rules, rounds, **options)
    if result.status != "done":
        return result
    again: dict[str, Any] = options | {
        "seed": result.meta["seed"],
        "record": Record(at=[], keep=[]),
    }
    twin = whole.undisturbed()
    calm = play(
        replace(game, game=twin) if isinstance(game, Part) else twin, rules, rounds, **again
    )
    if calm.status != "done":
        return Result(result.data, result.meta | {"status": calm.status})
    kept = {f"undisturbed_{name.partition('_')[2]}": calm.data[name].variable for name in _KEPT}
    facts = {"tolerance": float(tolerance), "seconds": calm.seconds}
    return Result(result.data.assign(kept), result.meta | {"undisturbed": facts})


def resilience(result: Result) -> dict[str, Any]:
    """The measures of a result of `play_disturbed`, from its means over the replicates.

    An excess is in total travel time, in which stranded trips do not count. `rounds_to_recover`
    counts from `events_end`, and is None if the run ends before the events or the recovery do.
    """
    if "undisturbed" not in result.meta:
        raise InputError("Resilience needs a result of play_disturbed, or of a scenario's events.")
    data, facts, rounds = result.data, result.meta["undisturbed"], result.meta["rounds"]

    def mean(name: str) -> Floats:
        return data[name].values.mean(axis=0)  # (day, group)

    calm, stranded = mean("undisturbed_travel_time"), mean("daily_stranded")
    lost, paid = mean("daily_travel_time") - calm, mean("daily_cost") - mean("undisturbed_cost")
    excess, usual = lost.sum(axis=1), calm.sum(axis=1)
    events = [event for event in result.meta["game"]["events"] if event["first"] <= rounds]
    begin = min((event["first"] for event in events), default=1)
    end = max((event["last"] or rounds for event in events), default=rounds)
    peak = begin - 1 + int(np.argmax(excess[begin - 1 :]))
    band = max(facts["tolerance"] * usual[-1], np.ptp(usual[rounds // 2 :]))
    astray = np.flatnonzero(np.abs(excess[end:]) > band)
    recovery = int(astray[-1]) + 1 if len(astray) else 0
    return {
        "peak_excess": float(excess[peak]),
        "peak_excess_share": float(excess[peak] / usual[peak]) if usual[peak] else 0.0,
        "peak_round": peak + 1 if events else None,
        "summed_excess": float(excess.sum()),
        "events_end": end if end < rounds else None,
        "rounds_to_recover": recovery if end + recovery < rounds else None,
        "recovery_band": float(band),
        "stranded": float(stranded.sum()),
        "groups": [
            {
                "group": str(name),
                "excess_travel_time": float(lost[:, g].sum()),
                "excess_per_trip": float(lost[:, g].sum() / trips) if trips else 0.0,
                "excess_cost": float(paid[:, g].sum()),
                "stranded": float(stranded[:, g].sum()),
            }
            for g, (name, trips) in enumerate(
                zip(data["group"].values, data["group_trips"].values, strict=True)
            )
        ],
    }
