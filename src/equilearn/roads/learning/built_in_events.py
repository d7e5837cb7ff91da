"""The built-in events: closures, capacity cuts, tolls, surges in demand and false data."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

from equilearn._util.arguments import checked
from equilearn.roads.learning.events import Conditions, Event
from equilearn.roads.model.ids import Ids
from equilearn.roads.schemes.selection import LinkChoice


@checked
@dataclass(frozen=True)
class Closure(Event):
    """Nobody can use these links. Trips that have no other route are stranded, and counted.

    Args:
        links: The closed links, as their ids or as a `Links`.
        rounds: The first and the last round, inclusive. By default, all.
    """

    links: LinkChoice
    kind = "closure"

    def apply(self, now: Conditions) -> None:
        now.barred |= now.reached(None, self.links)


@checked
@dataclass(frozen=True)
class CapacityCut(Event):
    """These links lose part of their capacity, as in an incident.

    Args:
        links: The links, as their ids or as a `Links`.
        factor: What their capacity is multiplied by. It must be above 0.
        rounds: The first and the last round, inclusive. By default, all.
    """

    links: LinkChoice
    factor: float
    kind = "capacity-cut"
    limits: ClassVar = {"factor": {"above": 0}}

    def apply(self, now: Conditions) -> None:
        now.capacity_factor[now.select(self.links)] *= self.factor


@checked
@dataclass(frozen=True)
class Toll(Event):
    """These links cost more. The toll counts in costs, and stays out of travel time.

    Args:
        links: The tolled links, as their ids or as a `Links`.
        add: The toll, in the unit of time. A group with a `toll_factor` of its own counts it that
            many times.
        groups: The names of the groups that pay. By default, all.
        rounds: The first and the last round, inclusive. By default, all.
    """

    links: LinkChoice
    add: float
    groups: Collection[str] | None = None
    kind = "toll"

    def apply(self, now: Conditions) -> None:
        weight = now.user_classes.of_groups("toll_factor", 1.0)[:, None]
        now.fixed_cost += self.add * weight * now.reached(self.groups, self.links)


@checked
@dataclass(frozen=True)
class Surge(Event):
    """The demand rises or falls, for all origin-destination pairs or for some.

    Args:
        factor: What the trips are multiplied by.
        origins: The ids of the zones from which trips change. By default, all.
        destinations: The ids of the zones to which trips change. By default, all.
        rounds: The first and the last round, inclusive. By default, all.
    """

    factor: float
    origins: Ids | None = None
    destinations: Ids | None = None
    kind = "surge"
    limits: ClassVar = {"factor": {"least": 0}}

    def apply(self, now: Conditions) -> None:
        now.scale_trips(self.factor, self.origins, self.destinations)


@checked
@dataclass(frozen=True)
class FalseReport(Event):
    """These links are reported to cost more, or less, than they do. True costs do not change.

    Args:
        links: The links, as their ids or as a `Links`.
        add: What is added to their reported cost, in the unit of time. The sum is cut off at 0.
        groups: The names of the groups that get the report. By default, all.
        rounds: The first and the last round, inclusive. By default, all.
    """

    links: LinkChoice
    add: float
    groups: Collection[str] | None = None
    kind = "false-report"

    def apply(self, now: Conditions) -> None:
        now.false_cost += self.add * now.reached(self.groups, self.links)


@checked
@dataclass(frozen=True)
class PhantomTraffic(Event):
    """Sensors count traffic that is not there, and the reported times follow from that count.

    Args:
        links: The links, as their ids or as a `Links`.
        flow: The flow that is counted on each beyond the true one, in car equivalents.
        groups: The names of the groups that believe the sensors. By default, all.
        rounds: The first and the last round, inclusive. By default, all.
    """

    links: LinkChoice
    flow: float
    groups: Collection[str] | None = None
    kind = "phantom-traffic"

    def apply(self, now: Conditions) -> None:
        now.phantom_flow += self.flow * now.reached(self.groups, self.links)
