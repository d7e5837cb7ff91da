"""What can happen to a network, or to the reports on it, over a range of rounds."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from equilearn.engine.errors import InputError, check_count, check_number
from equilearn.engine.game import NEVER
from equilearn.engine.pointers import Bound
from equilearn.roads.delay import Delay
from equilearn.roads.groups import Streams
from equilearn.roads.network import Network, positions
from equilearn.roads.roads import check_costs


class Conditions:
    """The state of the roads in round `t`. Two-dimensional arrays are (stream, link)."""

    def __init__(
        self, network: Network, streams: Streams, events: Sequence["Event"], t: int
    ) -> None:
        self.network, self.streams = network, streams
        self.barred, self.fixed_cost = streams.barred.copy(), streams.fixed_cost.copy()
        self.capacity_factor = np.ones(len(network.links))
        self.trips = streams.pairs.trips.copy()
        self.false_cost, self.phantom_flow = np.zeros((2, *self.barred.shape))
        for event in events:
            if event.first <= t <= event.last:
                event.apply(self)
        delay: Any = network.delay
        if (self.capacity_factor != 1).any():
            delay = replace(delay, capacity=delay.capacity * self.capacity_factor)
        self.delay: Delay = delay

    def reached(self, groups: Collection[str] | None, links: Collection[Hashable]) -> np.ndarray:
        """A mask of these links, for the streams of these groups or of all."""
        names = [group.name for group in self.streams.groups]
        wanted = names if groups is None else [groups] if isinstance(groups, str) else groups
        for name in wanted:
            if name not in names:
                raise InputError(f"There is no group {name!r}. The groups are {', '.join(names)}.")
        chosen = np.isin(names, list(wanted))[self.streams.group]
        return np.outer(chosen, self.network.select(links))


@dataclass(frozen=True, kw_only=True)
class Event:
    """`rounds` is the first and the last, inclusive. Without a last one, it goes on for ever."""

    rounds: Sequence[int | None] = (1, None)
    kind: ClassVar[str]

    def __post_init__(self) -> None:
        if len(self.rounds) not in (1, 2):
            raise InputError(f"rounds must be (first, last), not {self.rounds!r}.")
        check_count("The first of rounds", self.first, most=NEVER - 1)
        check_count("The last of rounds", self.last, least=self.first, most=NEVER - 1)

    @property
    def first(self) -> Any:
        return self.rounds[0]

    @property
    def last(self) -> Any:
        return NEVER - 1 if len(self.rounds) == 1 or self.rounds[1] is None else self.rounds[1]

    def apply(self, now: Conditions) -> None:
        raise NotImplementedError

    def moves(self, table: Any) -> list[Bound]:
        """Kernels to run in each of its rounds, once the times are known and before the costs."""
        return []

    def describe(self) -> dict[str, Any]:
        last = None if self.last == NEVER - 1 else int(self.last)
        label = self.kind.replace("-", " ")
        return {"kind": self.kind, "label": label, "first": int(self.first), "last": last}


@dataclass(frozen=True)
class Closure(Event):
    """Nobody can use these links. Trips that have no other route are stranded."""

    links: Collection[Hashable]
    kind = "closure"

    def apply(self, now: Conditions) -> None:
        now.barred |= now.reached(None, self.links)


@dataclass(frozen=True)
class CapacityCut(Event):
    """These links keep `factor` times their capacity."""

    links: Collection[Hashable]
    factor: float
    kind = "capacity-cut"

    def apply(self, now: Conditions) -> None:
        check_number("factor", self.factor, above=0)
        now.capacity_factor[now.network.select(self.links)] *= self.factor


@dataclass(frozen=True)
class Toll(Event):
    """These links cost `add` more, in the unit of time. It stays out of travel time.

    A group with a `toll_factor` of its own counts the toll that many times.
    """

    links: Collection[Hashable]
    add: float
    groups: Collection[str] | None = None
    kind = "toll"

    def apply(self, now: Conditions) -> None:
        check_number("add", self.add)
        weight = now.streams.of_groups("toll_factor", 1.0)[:, None]
        now.fixed_cost += self.add * weight * now.reached(self.groups, self.links)
        check_costs(now.network, now.fixed_cost.min(axis=0))


@dataclass(frozen=True)
class Surge(Event):
    """`factor` times the trips: all, or those from `origins` to `destinations`."""

    factor: float
    origins: Collection[Hashable] | None = None
    destinations: Collection[Hashable] | None = None
    kind = "surge"

    def apply(self, now: Conditions) -> None:
        check_number("factor", self.factor, least=0)
        pairs, hit = now.streams.pairs, np.ones(len(now.trips), bool)
        for zones, end in (self.origins, pairs.origin), (self.destinations, pairs.destination):
            if zones is not None:
                places = positions(now.network.zones, list(zones))
                if (places < 0).any():
                    raise InputError(f"There is no zone {list(zones)[np.argmin(places)]}.")
                hit &= np.isin(end, places)
        now.trips[hit] *= self.factor


@dataclass(frozen=True)
class FalseReport(Event):
    """These links are reported to cost `add` more than they do, to `groups` or to all."""

    links: Collection[Hashable]
    add: float
    groups: Collection[str] | None = None
    kind = "false-report"

    def apply(self, now: Conditions) -> None:
        check_number("add", self.add)
        now.false_cost += self.add * now.reached(self.groups, self.links)


@dataclass(frozen=True)
class PhantomTraffic(Event):
    """Sensors count `flow` more on these links than is there, and `groups` or all believe them."""

    links: Collection[Hashable]
    flow: float
    groups: Collection[str] | None = None
    kind = "phantom-traffic"

    def apply(self, now: Conditions) -> None:
        check_number("flow", self.flow)
        now.phantom_flow += self.flow * now.reached(self.groups, self.links)
