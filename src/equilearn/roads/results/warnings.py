"""Warnings that a result's data look wrong: links loaded several times over, trips that take days.

They come from the result alone, so a stored one gives them too. The warnings on islands and on
zones that cannot be reached need no flows: `Roads.warnings` has them, and results pass them on.
"""

from functools import cached_property

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads
from equilearn.roads.model.connectivity.islands import MOST, largest_part
from equilearn.roads.results.effects import link_conditions
from equilearn.roads.results.tables import by_link, link_capacity, link_index, link_loads
from equilearn.roads.routes.storing import StoredRoutes

#: A link is overloaded above this volume over capacity, at which the usual BPR function gives 13
#: times the free time. It must also take over _SLOWDOWN times that time, as some never congest.
_OVERLOAD, _SLOWDOWN = 3.0, 2.0
#: Any large model has a few such links. They get a warning if they lose this share of all time.
_NOTABLE_LOSS = 0.05
#: Above this relative gap a jam may be the doing of the routes, as in a run's first rounds.
_SETTLED_GAP = 0.1
#: A day in each unit of time. An unknown unit gets the benefit of the doubt, as seconds.
_DAY = {"s": 86_400.0, "min": 1_440.0, "h": 24.0, None: 86_400.0}
#: Trips of over a day get a warning if they are this share of all. Learners leave traces of flow
#: on absurd routes.
_NOTABLE_TRIPS = 1e-3


@checked
def data_warnings(result: OnRoads) -> list[str]:
    """Say what looks wrong in the data behind a result, as the commands and the report do.

    It looks for islands, zones that cannot be reached, links that are loaded several times over,
    and trips that take over a day.

    Args:
        result: A solution, or a run on roads. Of a run, the first replicate's last round is used.

    Returns:
        A message for each finding, which names the file, and the zone or the links that explain
            most of it. The list is empty if nothing looks wrong.
    """
    review = _Review(result)
    return [*result.meta["game"].get("warnings", ()), *review.overloads(), *review.long_trips()]


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1 else f"{value:.2g}"


class _Review:
    """The flows and times of one result, and the words for what is wrong with them."""

    def __init__(self, result: Result) -> None:
        self.result, self.data, self.game = result, result.data, result.meta["game"]
        self.flow, self.time = by_link(result, "flow"), by_link(result, "time")
        self.free_time = link_conditions(result, [result.meta.get("rounds", 1)]).free_time[0]
        self.file = self.game.get("source", self.game["name"])
        self.demand = " and ".join(self.game.get("demand_sources", ())) or "the demand"

    def overloads(self) -> list[str]:
        """Warn of links that carry several times their capacity, if they matter in the total."""
        capacity, load = link_capacity(self.result), link_loads(self.result)
        limited = np.isfinite(capacity) & (self.time > self.free_time)
        # With capacities of 1 throughout, the delays are formulas in the flow itself.
        if (self.data["capacity"].values[limited] == 1).all():
            return []
        over = (load > _OVERLOAD) & (self.time > _SLOWDOWN * self.free_time)
        lost = np.where(over, self.flow * (self.time - self.free_time), 0.0)
        if not lost.sum() > _NOTABLE_LOSS * (self.flow @ self.time):
            return []
        # Poor routes jam a few links. They do not put most of all driving on overloaded ones.
        driven = self.flow * self.free_time
        if not (self._settled or driven[over].sum() > MOST * driven[limited].sum()):
            return []
        worst, count = int(np.argmax(load * (lost > 0))), int(over.sum())
        spent = self._routes.flow * self._routes.sums(over * self.time)
        zone = self._zone_behind(spent, "the time spent there")
        if zone and "connector" in self.data:
            zone.append("If they enter the roads at too few nodes, give the zone more connectors.")
        said = [
            f"In {self.file}, {counted(count, 'link')} {'carry' if count > 1 else 'carries'} over "
            f"{_OVERLOAD:g} times {'their' if count > 1 else 'its'} capacity, and link "
            f"{self._labels[worst]} carries {load[worst]:,.1f} times its capacity of "
            f"{_amount(capacity[worst])}.",
            *self._links_behind(lost, "the time that is lost there"),
            *zone,
            f"Check the capacities, and that {self.demand} is for the same period"
            f"{', unless the events explain it' * bool(self.game.get('events'))}.",
        ]
        return [" ".join(said)]

    def long_trips(self) -> list[str]:
        """Warn of trips that take over a day."""
        unit = self.game.get("time_unit")
        day, time = _DAY[unit], self.time if self._settled else self.free_time
        cheapest = self.data.get("pair_cheapest")
        bound = np.inf if cheapest is None else cheapest.values.max(initial=0.0)
        if min(bound, time[self.flow > 0].sum()) <= day:
            return []
        routes = self._routes
        taken = routes.sums(time)
        trips = np.where(taken > day, routes.flow, 0.0)
        if not trips.sum() > _NOTABLE_TRIPS * routes.flow.sum():
            return []
        doubt = ", even if its times are in seconds" * (unit is None)
        jammed = trips @ routes.sums(self.free_time) < MOST * (trips @ taken)
        said = [
            f"In {self.file}, {_amount(trips.sum())} of {_amount(routes.flow.sum())} trips take "
            f"over a day{doubt}: {trips @ taken / trips.sum() / day:,.1f} days on average.",
            *self._links_behind(self.flow * time, "all travel time"),
            *self._zone_behind(trips, "these trips"),
            f"Most of their time is delay, so check the capacities against {self.demand}."
            if jammed
            else "The links are slow even when empty. Check the units of length, speed and time.",
        ]
        return [" ".join(said)]

    @cached_property
    def _settled(self) -> bool:
        """Whether the flows are near enough to an equilibrium to show faults of the data."""
        if "relative_gap" in self.result.meta:
            return self.result.meta["relative_gap"] <= _SETTLED_GAP
        gaps = self.data.get("relative_gap")
        return gaps is not None and gaps.values[-1, 0] <= _SETTLED_GAP

    @cached_property
    def _routes(self) -> StoredRoutes:
        return StoredRoutes(self.data)

    @cached_property
    def _labels(self) -> np.ndarray:
        return link_index(self.result).labels

    def _links_behind(self, weight: Floats, what: str) -> list[str]:
        """Name the connectors or the link with most of the weight, or else the leading type."""
        data, total = self.data, weight.sum()
        if "connector" in data and (share := weight @ data["connector"].values / total) > MOST:
            return [f"Centroid connectors account for {share:.0%} of {what}."]
        if np.count_nonzero(weight) > 1 and (share := weight.max() / total) > MOST:
            return [f"Link {self._labels[weight.argmax()]} accounts for {share:.0%} of {what}."]
        if "link_type" in data and (data["link_type"].values != data["link_type"].values[0]).any():
            kind, share = largest_part(data["link_type"].values, weight)
            if kind != "":
                return [f"Links of the type {kind} account for {share:.0%} of {what}."]
        return []

    def _zone_behind(self, by_route: Floats, what: str) -> list[str]:
        """Name the zone whose trips have most of a weight by route, if there is one."""
        weight = np.bincount(self._routes.pair, by_route, self.data.sizes["pair"])
        ends = [self.data[f"pair_{end}"].values for end in ("origin", "destination")]
        zone, share = largest_part(np.concatenate(ends), np.tile(weight, 2))
        # Every trip has two ends, so a zone's share of the trips is twice that of the ends.
        if not 2 * share > MOST:
            return []
        ways = [
            way for way, end in zip(("from", "to"), ends, strict=True) if weight @ (end == zone)
        ]
        return [f"Trips {' and '.join(ways)} zone {zone} account for {2 * share:.0%} of {what}."]
