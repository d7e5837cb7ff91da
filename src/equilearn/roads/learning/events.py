"""Events: what can happen to a network, or to the reports on it, over a range of rounds.

An `Event` changes the `Conditions`, which are built anew whenever an event starts or ends. One that
must follow the flows from round to round also adds kernels, which work on the `LinkState`. The
events that come with the library are in built_in_events.py and signal_events.py.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from equilearn._numba.pointers import Bound
from equilearn._util.arguments import checked, converter
from equilearn._util.errors import InputError, at_key, check_number
from equilearn._util.types import Floats
from equilearn.roads.learning.groups import UserClasses
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.model.ids import Ids, positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads, check_costs
from equilearn.roads.model.signals import signal_positions
from equilearn.roads.schemes.delays import with_capacity_factor
from equilearn.roads.schemes.periods import ENDLESS, Rounds, first_and_last, period
from equilearn.roads.schemes.selection import LinkChoice, Links, as_links


class Conditions:
    """The roads in round `t`, as the events then in force make them.

    It starts from the undisturbed roads, and each event's `apply` changes its attributes in place.
    A class is one group's part of one `Traffic`.

    Attributes:
        barred: By (class, link), whether the link is closed to the class.
        fixed_cost: By (class, link), the cost besides time.
        bias: By (class, link), the part of that which is perceived and not paid.
        toll: By (class, link), the money that a vehicle pays, which `fixed_cost` already weighs.
        capacity_factor: By link, what its capacity is multiplied by.
        class_trips: The vehicles of each class on each of its OD pairs. `scale_trips` changes them.
        false_cost: By (class, link), what is added to the reported cost.
        phantom_flow: By (class, link), flow that sensors count and that is not there.
        forced_green: By phase, the share at which its signal is held, or 0 if it is not.
        frozen: By signal, whether it keeps the split that it has learned.
        detector_factor: By link, what its signal's count of the flow is multiplied by.
        detector_flow: By link, what is then added to that count.
        marginal_pricing: Whether an event's kernels charge flow x slope, so that the gap and the
            objective must count that toll.
        changed_network: The network with the changed capacities, once all events have been applied.
        delay: Its times as a function of the assigned flow, on top of any preload.
    """

    def __init__(
        self, network: Network, user_classes: UserClasses, events: Sequence["Event"], t: int
    ) -> None:
        self.network, self.user_classes, self._key = network, user_classes, "events"
        self.barred, self.fixed_cost = user_classes.barred.copy(), user_classes.fixed_cost.copy()
        self.bias, self.toll = user_classes.bias, user_classes.toll
        self.capacity_factor = np.ones(len(network.links))
        self.class_trips = user_classes.pairs.trips.copy()
        self.false_cost, self.phantom_flow = np.zeros((2, *self.barred.shape))
        self.forced_green = np.zeros(len(network.signal_table.start))
        self.frozen = np.zeros(len(network.signals), bool)
        self.detector_factor = np.ones(len(network.links))
        self.detector_flow = np.zeros(len(network.links))
        self.marginal_pricing = False
        for place, event in sorted(enumerate(events), key=lambda item: not item[1].sets_the_roads):
            if type(event).apply is Event.apply:
                raise InputError(
                    f"events.{place}: {type(event).__name__} does nothing. Subclass Event, and "
                    "define apply(now)."
                )
            if event.first <= t <= event.last:
                self._key = f"events.{place}"
                self._apply(event)
        if (self.fixed_cost < user_classes.fixed_cost).any():
            with at_key(f"events: with the tolls of round {t}"):
                check_costs(self.network, self.fixed_cost.min(axis=0))
        self.changed_network = with_capacity_factor(self.network, self.capacity_factor)
        self.delay: Delay = self.changed_network.preloaded_delay

    @cached_property
    def priced(self) -> Delay:
        """The time plus any toll that follows the flow, as a delay function."""
        return self.delay.marginal() if self.marginal_pricing else self.delay

    @property
    def forced(self) -> np.ndarray:
        """For each signal, whether its split is forced."""
        return self.forced_green[self.network.signal_table.first_phase[:-1]] > 0

    @property
    def held(self) -> np.ndarray:
        """For each signal, whether it is forced or frozen."""
        return self.forced | self.frozen

    def find_signals(self, names: Ids | None) -> np.ndarray:
        """Return the positions of the signals with these names or, with None, of all."""
        with at_key(f"{self._key}.signals"):
            return signal_positions(self.network.signals, names)

    def reached(self, groups: Collection[str] | None, links: LinkChoice) -> np.ndarray:
        """Return a mask by (class, link) of these links, for these groups or, with None, all."""
        names = [group.name for group in self.user_classes.groups]
        wanted = names if groups is None else groups
        for name in wanted:
            if name not in names:
                raise InputError(
                    f"{self._key}.groups: there is no group {name!r}. "
                    f"Choose from: {', '.join(names)}."
                )
        chosen = np.isin(names, list(wanted))[self.user_classes.group]
        return np.outer(chosen, self.select(links))

    def select(self, links: LinkChoice) -> np.ndarray:
        """Return a mask of the links that these ids, or this `Links`, stand for."""
        with at_key(f"{self._key}.links"):
            network = self.network
            return links.mask(network) if isinstance(links, Links) else network.select(links)

    def scale_trips(
        self, factor: float, origins: Ids | None = None, destinations: Ids | None = None
    ) -> None:
        """Multiply the trips from some zones to others. None stands for all zones."""
        check_number(f"{self._key}: the factor on trips", factor, least=0)
        chosen = self._among(origins, "origin") & self._among(destinations, "destination")
        self.class_trips[chosen] *= factor

    def _among(self, zones: Ids | None, end: str) -> np.ndarray:
        """Return a mask of the pairs whose `end`, "origin" or "destination", is in these zones."""
        if zones is None:
            return np.ones(len(self.class_trips), bool)
        wanted = list(zones)
        places = positions(self.network.zones, wanted)
        if (places < 0).any():
            raise InputError(
                f"{self._key}.{end}s: {self.network.name} has no zone {wanted[np.argmin(places)]}."
            )
        return np.isin(getattr(self.user_classes.pairs, end), places)

    def _apply(self, event: "Event") -> None:
        """Let an event make its changes, and refuse those that would be ignored or impossible."""
        shapes = {name: np.shape(value) for name, value in vars(self).items()}
        event.apply(self)
        who = f"{self._key}: {type(event).__name__}"
        for name, value in vars(self).items():
            if name not in shapes:
                raise InputError(f"{who} sets now.{name}, which does not exist.")
            if np.shape(value) != shapes[name]:
                raise InputError(f"{who} replaces now.{name}. Change that array in place.")
            if isinstance(value, np.ndarray) and not np.isfinite(value).all():
                raise InputError(f"{who} leaves a value in now.{name} that is not finite.")
        if self.capacity_factor.min() <= 0:
            raise InputError(f"{who} leaves a link no capacity. To close it, set now.barred.")
        table, green = self.network.signal_table, self.forced_green
        if green.any():
            totals = np.bincount(table.phase_signal, green)[self.forced]
            if (np.sign(green) != self.forced[table.phase_signal]).any() or not np.allclose(
                totals, 1
            ):
                raise InputError(f"{who} must force a signal to shares above 0 that sum to 1.")


class LinkState(NamedTuple):
    """What `Event.moves` may use of a run. The arrays are the run's own, and change each round."""

    roads: Roads  # without any event
    threads: int  # how many the run may use
    flow: Floats  # (link, replicate) in car equivalents; to read, as are the next two
    time: Floats
    slope: Floats  # d(time)/d(flow)
    fixed_cost: Floats  # (class, link) `moves` may add to this, until the conditions next change
    charge: Floats  # (class, link, replicate) the cost besides time, which a kernel may write


@checked
@dataclass(frozen=True, kw_only=True)
class Event:
    """The base class of what happens to the roads over a range of rounds.

    To add an event, write a frozen dataclass with a `kind`, and a method `apply` that changes the
    conditions in place. This one triples the trips from some zones and halves some links' capacity:

        @dataclass(frozen=True)
        class Match(el.Event):
            stadium: list
            links: list
            kind = "match"

            def apply(self, now):
                now.scale_trips(3, origins=self.stadium)
                now.capacity_factor[now.select(self.links)] *= 0.5

    Events that overlap are applied one after the other, so add or multiply rather than assign.

    Args:
        rounds: The first and the last round, inclusive. Without a last one, it goes on for ever.

    Attributes:
        kind: The event's name in results.
        limits: For each numeric field that has a range, its bounds `least`, `above` or `most`, as
            in `{"factor": {"above": 0}}`.
    """

    rounds: Rounds = (1, None)
    kind: ClassVar[str] = "event"
    _wanted: ClassVar = "an event such as Closure"
    limits: ClassVar[dict[str, dict[str, float]]] = {}
    #: Whether it gives the roads that all other events then act on, as a timed `Change` does.
    sets_the_roads: ClassVar[bool] = False

    def __post_init__(self) -> None:
        # A user's subclass has a constructor of its own, which `checked` has not seen.
        object.__setattr__(self, "rounds", first_and_last("rounds", self.rounds))
        for name, limits in self.limits.items():
            check_number(name, getattr(self, name), **limits)
        period(self.rounds)

    @property
    def first(self) -> Any:
        """The first round in which the event is in force."""
        return self.rounds[0]

    @property
    def last(self) -> Any:
        """The last round in which it is in force, or a huge number if it never ends."""
        return ENDLESS if len(self.rounds) == 1 or self.rounds[1] is None else self.rounds[1]

    def apply(self, now: Conditions) -> None:
        """Change the conditions of the event's rounds. Every subclass defines this.

        It is called anew whenever any event starts or ends, and also before play, as a check.

        Args:
            now: The conditions. Change its arrays `barred`, `fixed_cost`, `false_cost` and
                `phantom_flow` by (class, link), or `capacity_factor` by link.
                `now.reached(groups, links)` and `now.select(links)` turn ids into masks for those.
                `now.scale_trips(factor, origins, destinations)` changes the demand.
                `Conditions` lists those that act on signals.
        """
        raise NotImplementedError

    def moves(self, state: LinkState) -> list[Bound]:
        """Return kernels to run in each of the event's rounds. Most events need none.

        They run when the round's times are known, and before its costs are.

        Args:
            state: The run's arrays. A kernel reads `flow`, `time` and `slope` by (link, replicate),
                and writes the cost besides time to `charge` by (class, link, replicate). Without a
                kernel, `charge` equals `fixed_cost` by (class, link), to which this method may add.
        """
        return []

    def describe(self) -> dict[str, Any]:
        """Return the event's kind, label and rounds, as JSON values for a result's metadata."""
        last = None if self.last == ENDLESS else int(self.last)
        label, links = self.kind.replace("-", " "), getattr(self, "links", ())
        if links := converter(LinkChoice)("links", links):
            label += f" on {as_links(links)}"
        return {"kind": self.kind, "label": label, "first": int(self.first), "last": last}
