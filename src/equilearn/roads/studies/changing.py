"""Changed roads: at once for a solve, or as events for a run in which changes come on a day."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn.roads.learning.events import Conditions, Event
from equilearn.roads.learning.groups import UserClasses
from equilearn.roads.model.demand import Group
from equilearn.roads.model.roads import Roads
from equilearn.roads.schemes.applying import Scheme
from equilearn.roads.schemes.changes import Change, Changes
from equilearn.roads.schemes.periods import ENDLESS, period

#: Each period between two changes holds a copy of the roads.
_MOST_PERIODS = 200
#: Sums of the same trips in another order may differ by this share.
_ROUNDING = 1e-12


def _scheme(roads: Roads, changes: Changes, groups: Sequence[Group]) -> tuple[Scheme, list[Change]]:
    listed = [changes] if isinstance(changes, Change) else list(changes)
    factors = [group.toll_factor for group in groups if group.share] or [None]
    return Scheme(roads, listed, factors), listed


@checked
def apply_changes(
    roads: Roads,
    changes: Changes,
    *,
    groups: Sequence[Group] = (),
    last_round: int | None = None,
    drop_unreachable: bool = False,
) -> Roads:
    """Return the roads with the changes, as if their files had been edited.

    Access-only streets split a class such as "car" by its trips' ends. The trips that may use the
    streets of the first such change become the class "car (access 1)".

    Args:
        roads: The roads before the changes.
        changes: One `Change`, or several that apply in their order. One whose `rounds` end is left
            out, unless it holds in `last_round`.
        groups: The groups that will drive, if they have a `toll_factor` of their own. A toll that
            no class or group weighs is refused.
        last_round: The last round of the run that these roads stand for.
        drop_unreachable: Whether to leave out and count the trips that lose their last route.
            Otherwise they are refused, since their absence would look like a saving.
    """
    scheme, listed = _scheme(roads, changes, groups)
    spans = [period(change.rounds) for change in listed]
    lasting = [i for i, (a, z) in enumerate(spans) if z == ENDLESS or a <= (last_round or 0) <= z]
    changed = scheme.roads(lasting, scheme.existing(lasting), drop_unreachable)
    _account_for_stranded(roads, changed, drop_unreachable)
    ended = (change for place, change in enumerate(listed) if place not in lasting)
    changed.notes += [f"Left out, since it does not last: {change}." for change in ended]
    return changed


@checked
def schedule_changes(
    roads: Roads, changes: Changes, *, groups: Sequence[Group] = (), drop_unreachable: bool = False
) -> tuple[Roads, list[Event]]:
    """Prepare a run in which changes take effect in their `rounds`.

        roads, events = schedule_changes(roads, Change(add=bypass, rounds=[50]))
        result = play(RoutingGame(roads, events=events), Hedge(), 200)

    Args:
        roads: The roads before the changes.
        changes: One `Change`, or several that apply in their order.
        groups: The groups that will drive, as for `apply_changes`.
        drop_unreachable: Whether to leave out the trips that lose their last route to a change that
            holds in all rounds. Those that lose it during the run are stranded, and counted.

    Returns:
        The roads with the changes that hold in all rounds, and the events that bring the others.
            A link that opens later is in those roads, and barred until then.
    """
    scheme, listed = _scheme(roads, changes, groups)
    always = [place for place, change in enumerate(listed) if change.is_permanent]
    periods = _periods(listed)
    kept = np.any([scheme.existing(always + timed) for timed in [[], *periods.values()]], axis=0)
    first = scheme.roads(always, kept, drop_unreachable)
    _account_for_stranded(roads, first, drop_unreachable)
    events: list[Event] = []
    for (begin, end), timed in periods.items():
        then = scheme.roads(always + timed, kept, drop_unreachable=True)
        if _dropped_more(first, then):
            raise InputError(
                f"The changes of round {begin} give a route to trips that were left out for want "
                "of one, and trips cannot join a run. Let those changes hold in all rounds."
            )
        label = ", and ".join(str(listed[place]) for place in timed)
        events.append(_Period(then, label, rounds=(begin, None if end == ENDLESS else end)))
    return first, events


def _periods(changes: Sequence[Change]) -> dict[tuple[int, int], list[int]]:
    """Return by first and last round the positions of the changes that hold then but not always."""
    spans = {
        i: period(change.rounds) for i, change in enumerate(changes) if not change.is_permanent
    }
    starts = sorted({t for first, last in spans.values() for t in (first, last + 1)})
    if len(starts) > _MOST_PERIODS:
        raise InputError(f"Changes may start or end in at most {_MOST_PERIODS} rounds. Use events.")
    periods = {
        (begin, after - 1): [i for i, (first, last) in spans.items() if first <= begin <= last]
        for begin, after in pairwise(starts)
    }
    return {rounds: timed for rounds, timed in periods.items() if timed}


def _dropped_more(roads: Roads, other: Roads) -> float:
    """Return how many more trips `roads` leave out than `other`, or 0 if they leave out no more."""
    more = roads.balance["dropped"] - other.balance["dropped"]
    return more if more > _ROUNDING * roads.balance["dropped"] else 0.0


def _account_for_stranded(before: Roads, after: Roads, allowed: bool) -> None:
    if not (stranded := _dropped_more(after, before)):
        return
    said = f"The changes leave {stranded:,.10g} more trips without a route"
    if not allowed:
        raise InputError(f"{said}. To leave them out, give drop_unreachable=True.")
    after.notes.append(f"{said}. They take no time here, which is no saving.")


@dataclass(frozen=True, eq=False)
class _Period(Event):
    """The roads from one change to the next, on the same links and with the same classes."""

    roads: Roads
    label: str
    kind = "change"
    sets_the_roads = True

    def apply(self, now: Conditions) -> None:
        then = UserClasses(self.roads, now.user_classes.groups)
        now.network, now.bias, now.toll = self.roads.network, then.bias, then.toll
        now.barred[:], now.fixed_cost[:] = then.barred, then.fixed_cost

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"label": self.label}
