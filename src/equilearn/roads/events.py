"""What can happen to a network, or to the reports on it, over a range of rounds."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from equilearn.engine.errors import InputError, check_count, check_number
from equilearn.engine.game import NEVER
from equilearn.engine.pointers import Bound
from equilearn.roads.delay import Delay
from equilearn.roads.groups import Streams, at_key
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
        for place, event in enumerate(events):
            if event.first <= t <= event.last:
                self._key = f"events.{place}"
                event.apply(self)
        if (self.fixed_cost < streams.fixed_cost).any():
            with at_key(f"events: with the tolls of round {t}"):
                check_costs(network, self.fixed_cost.min(axis=0))
        delay: Any = network.delay
        if (self.capacity_factor != 1).any():
            delay = replace(delay, capacity=delay.capacity * self.capacity_factor)
        self.delay: Delay = delay
        #: The time plus any toll that follows the flow, which an event's `moves` may set.
        self.priced: Delay = delay

    def reached(self, groups: Collection[str] | None, links: Collection[Hashable]) -> np.ndarray:
        """A mask of these links, for the streams of these groups or of all."""
        names = [group.name for group in self.streams.groups]
        wanted = names if groups is None else [groups] if isinstance(groups, str) else groups
        for name in wanted:
            if name not in names:
                raise InputError(
                    f"{self._key}.groups: there is no group {name!r}. "
                    f"Choose from: {', '.join(names)}."
                )
        chosen = np.isin(names, list(wanted))[self.streams.group]
        return np.outer(chosen, self.select(links))

    def select(self, links: Collection[Hashable]) -> np.ndarray:
        """A mask of the links with these ids."""
        with at_key(f"{self._key}.links"):
            return self.network.select(links)

    def among(self, zones: Collection[Hashable], end: str) -> np.ndarray:
        """A mask of the pairs whose `end`, "origin" or "destination", is one of these zones."""
        wanted = [zones] if isinstance(zones, str | int) else list(zones)
        places = positions(self.network.zones, wanted)
        if (places < 0).any():
            raise InputError(
                f"{self._key}.{end}s: {self.network.name} has no zone {wanted[np.argmin(places)]}."
            )
        return np.isin(getattr(self.streams.pairs, end), places)


@dataclass(frozen=True, kw_only=True)
class Event:
    """`rounds` is the first and the last, inclusive. Without a last one, it goes on for ever."""

    rounds: Sequence[int | None] = (1, None)
    kind: ClassVar[str]
    #: Each field that is a number, with the limits that `check_number` takes.
    limits: ClassVar[dict[str, dict[str, float]]] = {}

    def __post_init__(self) -> None:
        for name, limits in self.limits.items():
            check_number(name, getattr(self, name), **limits)
        if not isinstance(self.rounds, tuple | list | np.ndarray) or len(self.rounds) not in (1, 2):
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
        label, links = self.kind.replace("-", " "), getattr(self, "links", ())
        ids = [links] if isinstance(links, str | int) else list(links)
        if ids:
            named = f"link{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}"
            label += f" on {named if len(ids) <= 3 else f'{len(ids):,} links'}"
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
    limits: ClassVar = {"factor": {"above": 0}}

    def apply(self, now: Conditions) -> None:
        now.capacity_factor[now.select(self.links)] *= self.factor


@dataclass(frozen=True)
class Toll(Event):
    """These links cost `add` more, in the unit of time. It stays out of travel time.

    A group with a `toll_factor` of its own counts the toll that many times.
    """

    links: Collection[Hashable]
    add: float
    groups: Collection[str] | None = None
    kind = "toll"
    limits: ClassVar = {"add": {}}

    def apply(self, now: Conditions) -> None:
        weight = now.streams.of_groups("toll_factor", 1.0)[:, None]
        now.fixed_cost += self.add * weight * now.reached(self.groups, self.links)


@dataclass(frozen=True)
class Surge(Event):
    """`factor` times the trips: all, or those from `origins` to `destinations`."""

    factor: float
    origins: Collection[Hashable] | None = None
    destinations: Collection[Hashable] | None = None
    kind = "surge"
    limits: ClassVar = {"factor": {"least": 0}}

    def apply(self, now: Conditions) -> None:
        hit = np.ones(len(now.trips), bool)
        for zones, end in (self.origins, "origin"), (self.destinations, "destination"):
            if zones is not None:
                hit &= now.among(zones, end)
        now.trips[hit] *= self.factor


@dataclass(frozen=True)
class FalseReport(Event):
    """These links are reported to cost `add` more than they do, to `groups` or to all."""

    links: Collection[Hashable]
    add: float
    groups: Collection[str] | None = None
    kind = "false-report"
    limits: ClassVar = {"add": {}}

    def apply(self, now: Conditions) -> None:
        now.false_cost += self.add * now.reached(self.groups, self.links)


@dataclass(frozen=True)
class PhantomTraffic(Event):
    """Sensors count `flow` more on these links than is there, and `groups` or all believe them."""

    links: Collection[Hashable]
    flow: float
    groups: Collection[str] | None = None
    kind = "phantom-traffic"
    limits: ClassVar = {"flow": {}}

    def apply(self, now: Conditions) -> None:
        now.phantom_flow += self.flow * now.reached(self.groups, self.links)
