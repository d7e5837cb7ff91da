"""Turning groups and lasting events into a static problem, which the solver can take."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from equilearn._util.errors import InputError, at_key
from equilearn.roads.learning.built_in_events import CapacityCut, Closure, Surge, Toll
from equilearn.roads.learning.events import Conditions, Event
from equilearn.roads.learning.groups import UserClasses
from equilearn.roads.learning.signal_events import ForcedGreen, FrozenSignal
from equilearn.roads.model.demand import Demand, Group, Traffic
from equilearn.roads.model.ids import Ids, positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.schemes.delays import with_held_signals
from equilearn.roads.studies.marginal_tolls import MarginalTolls


def lasting_roads(
    roads: Roads, groups: Sequence[Group], events: Sequence[Event] = (), rounds: int = 1
) -> Roads:
    """Return the roads under the events that have no end, or that go on in the last of `rounds`.

    Groups become user classes if any has `barred`, `toll_factor` or `avoid`, or if a lasting toll
    names groups.
    """
    lasting, notes = [], list(roads.notes)
    for place, event in enumerate(events):
        facts = event.describe()
        if not (facts["last"] is None or event.first <= rounds <= event.last):
            notes.append(f"The {facts['label']} does not last, and is left out.")
        elif _is_static(event):
            # An event may name only links that the other side of a comparison has.
            if getattr(event, "links", True):
                notes.append(f"The lasting {facts['label']} is applied.")
            lasting.append(replace(event, rounds=(1,)))
        else:
            cure = "use --objective system" if isinstance(event, MarginalTolls) else "use run"
            raise InputError(
                f"events.{place}: a solve cannot apply the lasting {facts['label']}. "
                f"Remove the event, or {cure}."
            )
    user_classes = UserClasses(roads, groups)
    if not roads.drop_unreachable:
        user_classes.check_routes(roads.network)
    for t in {event.first for event in events}:  # so that a faulty event is named by its place
        Conditions(roads.network, user_classes, events, t)
    differ = any(g.barred or g.avoid or g.toll_factor is not None for g in groups)
    if not (differ or any(getattr(event, "groups", None) is not None for event in lasting)):
        user_classes = UserClasses(roads, [Group()])
    if not (len(roads.pairs.trips) and (lasting or differ)):
        unchanged = roads.split(groups) if differ else copy.copy(roads)
        unchanged.notes = notes
        return unchanged
    now = Conditions(roads.network, user_classes, lasting, 1)
    with at_key("under the lasting events"):
        settled = Roads(
            _with_held_signals(now),
            [_as_class(roads, now, user_class) for user_class in range(len(user_classes.names))],
            drop_unreachable=roads.drop_unreachable,
            notes=notes,
            side_streets=roads.side_streets,
        )
    settled.fixed_cost = now.fixed_cost
    settled.warnings = list(dict.fromkeys([*roads.warnings, *settled.warnings]))
    if stranded := settled.balance["dropped"]:
        cause = "events" if lasting else "groups' barred links"
        settled.notes.append(f"The {cause} strand {stranded:,.10g} trips, which take no time here.")
    surges = [event for event in lasting if isinstance(event, Surge)]
    surged = sum(_added_trips(roads.network, lost, surges) for lost in roads.dropped.values())
    for part, added in ("intrazonal", 0.0), ("dropped", surged):
        settled.balance[part] += roads.balance[part] + added
        settled.balance["read"] += roads.balance[part] + added
    return settled


def _is_static(event: Event) -> bool:
    """Whether what an event does is independent of how the run has gone."""
    if isinstance(event, FrozenSignal):  # later on, it keeps whatever it has learned by then
        return event.first == 1
    return isinstance(event, Closure | CapacityCut | Surge | Toll | ForcedGreen)


def _with_held_signals(now: Conditions) -> Network:
    """Return the changed network, with each held signal fixed at a start of the split it shows."""
    table = now.network.signal_table
    green = np.where(now.forced_green, now.forced_green, table.start)
    held = {s: green[table.phases(s)] for s in np.flatnonzero(now.held).tolist()}
    return with_held_signals(now.changed_network, held)


def _added_trips(network: Network, demand: Demand, surges: Sequence[Surge]) -> float:
    """Return how many trips the surges add to a demand that is not assigned."""

    def among(ends: np.ndarray, zones: Ids | None) -> np.ndarray:
        if zones is None:
            return np.ones(len(ends), bool)
        return np.isin(positions(network.zones, ends), positions(network.zones, list(zones)))

    factor = np.ones(len(demand.trips))
    for surge in surges:
        chosen = among(demand.origin, surge.origins) & among(demand.destination, surge.destinations)
        factor[chosen] *= surge.factor
    return float(demand.trips @ (factor - 1))


def _as_class(roads: Roads, now: Conditions, user_class: int) -> Traffic:
    """Describe one user class of a routing game under these conditions as a `Traffic`."""
    user_classes, zones = now.user_classes, roads.network.zones
    pairs, own = user_classes.pairs, user_classes.pairs.traffic == user_class
    group = user_classes.groups[user_classes.group[user_class]]
    return replace(
        roads.classes[user_classes.traffic[user_class]],
        demand=Demand(
            zones[pairs.origin[own]], zones[pairs.destination[own]], now.class_trips[own]
        ),
        name=user_classes.names[user_class],
        toll_factor=user_classes.toll_factor[user_class],
        barred=roads.network.labels[now.barred[user_class]],
        avoid=user_classes.avoid[user_class],
        group=group.name if group.avoid or len(user_classes.groups) > 1 else None,
    )
