"""Resilience: what events cost, measured against the same run without them."""

from dataclasses import replace
from typing import Any

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_number
from equilearn._util.types import Floats
from equilearn.engine.game import Game
from equilearn.engine.play import Part, play
from equilearn.engine.randomness import has_randomness
from equilearn.engine.record import Record
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import Run
from equilearn.engine.teams import Rules
from equilearn.roads.learning.game import RoutingGame

#: The default of `tolerance` in `play_disturbed`.
TOLERANCE = 1e-3
#: The scatter between two noisy runs is estimated as this many times the largest change from one
#: round to the next in the second half of the undisturbed run.
_SCATTER_MARGIN = 1.5
#: Where traffic oscillates, a recovery needs at least this many rounds without harm.
_QUIET_ROUNDS = 10
#: Scatter beyond this share of the travel time could hide real harm, so it is not allowed for.
_MOST_SCATTER = 0.2
#: What is kept of the undisturbed run.
_KEPT = "daily_travel_time", "daily_cost", "final_group_flow", "final_time"


@checked
def play_disturbed(
    game: Game | Part,
    rules: Rules,
    rounds: int = 1000,
    *,
    tolerance: float = TOLERANCE,
    **options: Any,
) -> Result:
    """Play a routing game with its events, and then again with the same seed and without them.

    Args:
        game: A `RoutingGame` with events.
        rules: One rule for all, or one for each group by name, as for `play`.
        rounds: How many rounds to play.
        tolerance: A round does harm if its excess travel time is above this share of the mean
            travel time in the second half of the undisturbed run.
        **options: Further arguments of `play`, such as `seed` and `replicates`.

    Returns:
        The first run, with `undisturbed_*` variables from the second. `resilience` measures it.
            If its worst round was not recorded, both are played again up to that round, and
            `peak_flow`, `peak_time` and `peak_undisturbed_flow` describe it.
    """
    check_number("tolerance", tolerance, above=0, most=1)
    whole = game.game if isinstance(game, Part) else game
    if not (isinstance(whole, RoutingGame) and whole.events and whole.daily):
        raise InputError("game must be a RoutingGame with events, and its daily totals.")
    result = play(game, rules, rounds, **options)
    if result.status != "done":
        return result
    # Flows by round serve the map, which a part of the replicates does not get.
    for_map = isinstance(game, Game)
    record = Record(at=[], keep=[])
    if for_map and "flow" in result.data:
        record = Record(at=result.data["round"].values.tolist(), keep=["flow"])
    again: dict[str, Any] = options | {"seed": result.meta["seed"], "record": record}
    twin = whole.undisturbed()
    paired = replace(game, game=twin) if isinstance(game, Part) else twin
    undisturbed = play(paired, rules, rounds, **again)
    if undisturbed.status != "done":
        return Result(result.data, result.meta | {"status": undisturbed.status})
    kept = {
        f"undisturbed_{name.split('_', 1)[-1]}": undisturbed.data[name].variable
        for name in (*_KEPT, *(record.keep or ()))
    }
    facts = {"tolerance": float(tolerance), "seconds": undisturbed.seconds}
    result = Result(result.data.assign(kept), result.meta | {"undisturbed": facts})
    return _with_peak(result, whole, rules, again) if for_map else result


def _with_peak(result: Result, game: RoutingGame, rules: Rules, options: dict[str, Any]) -> Result:
    """Add the flows of the worst round if it was not recorded, by playing both runs up to it.

    Which round is the worst is known only once both have ended.
    """
    peak, data = resilience(result)["peak_round"], result.data
    recorded = data["round"].values if "flow" in data else [result.meta["rounds"]]
    if peak is None or peak in recorded:
        return result
    options, ends = options | {"record": Record(at=[], keep=[])}, []
    for played in game, game.undisturbed():
        if (run := play(played, rules, peak, **options)).status != "done":
            return result
        ends.append(run.data)
    at_peak = {
        "peak_flow": ends[0]["final_flow"].variable,
        "peak_time": ends[0]["final_time"].variable,
        "peak_undisturbed_flow": ends[1]["final_flow"].variable,
    }
    if "final_capacity_factor" in ends[0]:
        at_peak["peak_capacity_factor"] = ends[0]["final_capacity_factor"].variable
    facts = result.meta["undisturbed"] | {"peak_round": peak}
    return Result(data.assign(at_peak), result.meta | {"undisturbed": facts})


@checked
def resilience(result: Run) -> dict[str, Any]:
    """Measure what the events of a run cost, and how long traffic took to recover.

    An excess is the total travel time less that of the undisturbed run, both as means over the
    replicates. It is None if trips were stranded, since their missing time would pass for a saving.

    Args:
        result: A result of `play_disturbed`, or of a scenario with events.

    Returns:
        A dictionary of JSON values. `peak_excess`, `peak_excess_share` and `peak_round` describe
            the worst round, and `summed_excess` and `stranded` all rounds. `rounds_to_recover`
            counts from `events_end` to the last round whose excess is above `recovery_band`, and is
            None if the run does not show that the harm is over. If noise has widened the band, the
            count goes on until the excess is first within the tolerance. `groups` has each group's
            losses.
    """
    if "undisturbed" not in result.meta:
        raise InputError("Resilience needs a result of play_disturbed, or of a scenario's events.")
    data, rounds = result.data, result.meta["rounds"]

    def mean(name: str) -> Floats:
        return data[name].values.mean(axis=0)  # (day, group)

    undisturbed, stranded = mean("undisturbed_travel_time"), mean("daily_stranded")
    lost = mean("daily_travel_time") - undisturbed
    paid = mean("daily_cost") - mean("undisturbed_cost")
    excess, usual = lost.sum(axis=1), undisturbed.sum(axis=1)
    events = [event for event in result.meta["game"]["events"] if event["first"] <= rounds]
    begin = min((event["first"] for event in events), default=1)
    end = max((event["last"] or rounds for event in events), default=rounds)
    peak = begin - 1 + int(np.argmax(excess[begin - 1 :]))
    figures = {
        "peak_excess": float(excess[peak]),
        "peak_excess_share": float(excess[peak] / usual[peak]) if usual[peak] else 0.0,
        "peak_round": peak + 1 if events else None,
        "summed_excess": float(excess.sum()),
    }
    groups = []
    for g, name in enumerate(data["group"].values):
        trips, whole = data["group_trips"].values[g], not stranded[:, g].any()
        groups.append(
            {
                "group": str(name),
                "excess_travel_time": float(lost[:, g].sum()) if whole else None,
                "excess_per_trip": float(lost[:, g].sum() / trips) if whole and trips else None,
                "excess_cost": float(paid[:, g].sum()) if whole else None,
                "stranded": float(stranded[:, g].sum()),
            }
        )
    return {
        **(dict.fromkeys(figures) if stranded.any() else figures),
        "events_begin": begin if events else None,
        "events_end": end if end < rounds else None,
        **_recovery(result, excess[end:], usual),
        "stranded": float(stranded.sum()),
        "groups": groups,
    }


def _recovery(result: Result, excess: Floats, usual: Floats) -> dict[str, Any]:
    """Find when the harm ends. `excess` begins after the events, and `usual` is undisturbed."""
    late = usual[len(usual) // 2 :]
    band = result.meta["undisturbed"]["tolerance"] * late.mean()
    scatter = _SCATTER_MARGIN * np.abs(np.diff(late)).max(initial=0.0)
    # Traffic swings if it covers its range more than twice, where a drift would cover it once.
    swings = np.ptp(late) > band and np.abs(np.diff(late)).sum() > 2 * np.ptp(late)
    lag = result.meta["game"].get("longest_lag", 0)
    # Drivers with a lag hear of the events late, and then swing with a period of about 4 lag + 2.
    quiet = max(4 * lag + 2, _QUIET_ROUNDS if swings else 0)
    rounds = _end_of_harm(excess, band, quiet)
    # A user's own rule may be random too, which shows in replicates that differ.
    random = has_randomness(result) or np.ptp(result.data["undisturbed_cost"].values, axis=0).any()
    if swings and not random and np.abs(excess[-quiet:]).max(initial=0.0) > band:
        rounds = None  # the runs swing out of phase, so an excess below the band proves nothing
    elif rounds is None and swings and random and scatter <= _MOST_SCATTER * late.mean():
        rounds = _end_of_harm_under_noise(excess, band, scatter, lag, quiet)
        band = band if rounds is None else scatter
    return {
        "rounds_to_recover": rounds,
        "recovery_band": float(band),
        "undisturbed_swings": bool(swings),
    }


def _end_of_harm(excess: Floats, band: float, least_quiet: int) -> int | None:
    """Count the rounds up to the last above the band, or return None if harm may resume.

    The quiet rounds after it must be at least `least_quiet`, and twice the longest earlier pause.
    """
    harmed = np.flatnonzero(excess > band) + 1
    last, longest_pause = harmed.max(initial=0), np.diff(harmed, prepend=0).max(initial=1) - 1
    return int(last) if len(excess) - last >= max(2 * longest_pause, least_quiet) else None


def _end_of_harm_under_noise(
    excess: Floats, band: float, scatter: float, lag: int, least_quiet: int
) -> int | None:
    """Count the rounds until the excess, no longer above the scatter, is first within the band.

    The mean excess from there on must be within the band too, up to two standard errors.
    """
    last = (np.flatnonzero(excess > scatter) + 1).max(initial=lag)
    back = last + np.flatnonzero(excess[last:] <= band)
    if not len(back) or len(rest := excess[back[0] :]) < least_quiet:
        return None
    return int(back[0]) if rest.mean() - 2 * rest.std() / np.sqrt(len(rest)) <= band else None
