"""The traffic assignment problem: a network with its demand, checked to fit each other."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Annotated, Any, NamedTuple

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, at_key
from equilearn._util.immutable import Immutable
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.connectivity.islands import (
    Unreachable,
    describe_islands,
    why_unreachable,
)
from equilearn.roads.model.connectivity.reachability import connected
from equilearn.roads.model.demand import Demand, Group, Traffic, check_groups, class_names
from equilearn.roads.model.ids import positions
from equilearn.roads.model.link_values import per_link, refuse
from equilearn.roads.model.network import Network
from equilearn.roads.model.side_streets import (
    LinkSelection,
    bias_of,
    checked_selection,
    describe_avoided,
)

_Selection = Annotated[LinkSelection, checked_selection]


class Pairs(NamedTuple):
    """The origin-destination pairs that are assigned, sorted by class, origin and destination."""

    traffic: Ints  # the user class, as a position in `Roads.classes`
    origin: Ints  # position in `Network.zones`
    destination: Ints
    trips: Floats


def check_costs(network: Network, fixed_cost: Floats) -> None:
    """Refuse a link whose cost can be negative, since routes could then circle for ever."""
    empty = network.delay.evaluate(np.zeros(len(fixed_cost)))[0] + fixed_cost
    refuse(~(empty >= 0), "cost when empty", empty, network.links, "at least 0")


def _named_pairs(demand: Demand) -> Iterable[tuple[str, str]]:
    return zip(map(str, demand.origin), map(str, demand.destination), strict=True)


@checked
class Roads(Immutable):
    """A network and its demand: the problem that `solve` solves and `RoutingGame` plays.

    Args:
        network: The links, nodes and zones.
        demand: One `Demand`, or a `Traffic` for each user class.
        toll_factor: If given, it replaces every class's `toll_factor`.
        distance_factor: If given, it replaces every class's `distance_factor`.
        drop_unreachable: Whether to leave out and count the trips that have no route. Otherwise
            they are refused.
        notes: Sentences on what was assumed in reading the data, which results pass on.
        side_streets: The `Links` on which results tell through traffic from access. By default
            they are the link types that any class or group avoids.

    Attributes:
        classes: The user classes, as a tuple of `Traffic`.
        pairs: The origin-destination pairs that are assigned, as the arrays `traffic`, `origin`,
            `destination` and `trips`. The first three are positions in `classes` and
            `network.zones`.
        balance: An account of all trips, in which read = assigned + intrazonal + dropped.
        dropped: By the name of each class, the `Demand` that is left out for want of a route.
        warnings: Messages on islands, and on the zones whose trips were left out for want of a
            route. Results pass them on.
        toll: By (class, link), the toll that a vehicle pays.
        fixed_cost: By (class, link), the part of the cost that does not depend on flow. Routes
            are chosen by it, so it includes the bias.
        bias: By (class, link), how much dearer than it is a link seems to a class that avoids it.
        barred: By (class, link), whether the class may not use the link.
        car_equivalents: For each class, how many cars one of its vehicles counts as.
    """

    _wanted = "Roads, such as read_roads gives"
    _fixed, _variant = ("network", "classes"), "Use roads.changed for a variant."

    def __init__(
        self,
        network: Network,
        demand: Demand | Traffic | Sequence[Traffic],
        *,
        toll_factor: float | None = None,
        distance_factor: float | None = None,
        drop_unreachable: bool = False,
        notes: Sequence[str] = (),
        side_streets: _Selection | None = None,
    ) -> None:
        given = Traffic(demand) if isinstance(demand, Demand) else demand
        factors = {"toll_factor": toll_factor, "distance_factor": distance_factor}
        overrides: dict[str, Any] = {k: v for k, v in factors.items() if v is not None}
        classes = [given] if isinstance(given, Traffic) else given
        self.network, self.notes, self.drop_unreachable = network, list(notes), drop_unreachable
        self.classes = tuple(replace(traffic, **overrides) for traffic in classes)
        if not self.classes or len({c.name for c in self.classes}) < len(self.classes):
            raise InputError("demand needs at least one class, and each a name of its own.")
        extra = [per_link("extra_toll", c.extra_toll, network.links) for c in self.classes]
        self.toll = network.toll + np.array(extra)
        self.fixed_cost = np.array(list(map(self._fixed_cost, self.classes, self.toll)))
        self.bias = np.array([bias_of(network, c.avoid, c.group or c.name) for c in self.classes])
        self.fixed_cost += self.bias
        self.side_streets = side_streets
        with at_key("side_streets"):
            self.side_street_mask = None if side_streets is None else side_streets.mask(network)
        self.barred = np.array([network.select(traffic.barred) for traffic in self.classes])
        self.car_equivalents = np.array([float(c.car_equivalents) for c in self.classes])
        self.balance = dict.fromkeys(("read", "assigned", "intrazonal", "dropped"), 0.0)
        self.dropped: dict[str, Demand] = {}
        self.warnings: list[str] = []
        parts = [self._pairs(index, traffic) for index, traffic in enumerate(self.classes)]
        self.pairs = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
        if not self.balance["dropped"]:  # a scheme that strands every trip can still be compared
            self.check_trips()
        ends = self.pairs.origin, self.pairs.destination
        self.warnings += describe_islands(network, ends)
        approaches = network.signal_table.link
        if (unlimited := approaches[np.isinf(network.capacity[approaches])]).size:
            self.warnings.append(
                f"Link {network.labels[unlimited[0]]} has a signal and no limit on its capacity, "
                "so no red delays it. Give it a capacity."
            )

    def changed(
        self,
        *,
        network: Network | None = None,
        demand: Demand | Traffic | Sequence[Traffic] | None = None,
        drop_unreachable: bool = False,
        side_streets: _Selection | None = None,
    ) -> "Roads":
        """Return the same problem with another network or another demand.

        Args:
            network: The network to use instead.
            demand: The classes to use instead. If there is only one class, a plain `Demand`
                replaces its trips and keeps its other settings.
            drop_unreachable: Whether to leave out trips that the change leaves without a route.
                Otherwise they are refused, since their absence would look like a saving. Pairs that
                these roads already drop stay dropped.
            side_streets: The side streets to use instead.
        """
        if isinstance(demand, Demand):
            if len(self.classes) > 1:
                raise InputError("These roads have several classes: give a Traffic for each.")
            demand = replace(self.classes[0], demand=demand)
        other = Roads(
            network or self.network,
            demand or self.classes,
            drop_unreachable=self.drop_unreachable or drop_unreachable,
            notes=self.notes,
            side_streets=side_streets or self.side_streets,
        )
        if not drop_unreachable and (stranded := other._dropped_beyond(self)):
            raise InputError(
                f"The change leaves {stranded:,.10g} more trips without a route. To "
                "leave them out, give drop_unreachable=True to changed."
            )
        return other

    def check_trips(self) -> None:
        """Refuse roads on which nobody travels, since there is nothing to solve or to learn."""
        if not len(self.pairs.trips):
            raise InputError("There are no trips to assign between different, connected zones.")

    def split(self, groups: Sequence[Group]) -> "Roads":
        """Return the same problem with a class for each group's part of each class.

        Args:
            groups: The groups of drivers, whose shares sum to 1.
        """
        check_groups(groups)
        parts = zip(product(groups, self.classes), class_names(groups, self.classes), strict=True)
        return self.changed(demand=[self._part(*both, name) for both, name in parts])

    def _part(self, group: Group, traffic: Traffic, name: str) -> Traffic:
        with at_key(f"barred of {group.name}"):
            barred = self.network.select(traffic.barred) | self.network.select(group.barred)
        return replace(
            traffic,
            demand=traffic.demand.scaled(group.share),
            name=name,
            toll_factor=traffic.toll_factor if group.toll_factor is None else group.toll_factor,
            barred=self.network.labels[barred] if barred.any() else (),
            avoid=group.avoided_in(traffic),
            group=group.name,
        )

    def describe(self) -> dict[str, Any]:
        """Return what was read and assumed, as JSON values for a result's metadata."""
        network = self.network
        known = {n: getattr(network, n) for n in ("source", "crs", "length_unit", "time_unit")}
        known["demand_sources"] = list(dict.fromkeys(c.source for c in self.classes if c.source))
        known["warnings"] = list(self.warnings)
        if network.has_turns:
            known["turns"] = network.turns.counts() | {"u_turns": network.u_turns}
        known["signals"] = len(network.signals)
        if (self.car_equivalents != 1).any():
            known["car_equivalents"] = self.car_equivalents.tolist()
        if len(self.classes) > 1:
            known["classes"] = len(self.classes)
        known |= describe_avoided(
            *zip(*((c.name, c.group or c.name, c.avoid) for c in self.classes), strict=True)
        )
        return {
            "kind": "roads",
            "name": network.name,
            "nodes": len(network.nodes),
            "links": len(network.links),
            "zones": len(network.zones),
            "pairs": len(self.pairs.trips),
            **{name: value for name, value in known.items() if value},
            "fingerprint": self.fingerprint,
            "demand": dict(self.balance),
            "notes": list(self.notes),
        }

    @cached_property
    def fingerprint(self) -> str:
        """A checksum of all that decides the equilibrium, apart from a custom delay's shape."""
        network, total = self.network, 0
        graph = network.tail, network.head, network.through, network.zone_of, self.barred
        sizes = network.delay.table, self.fixed_cost, self.car_equivalents, self.pairs.trips
        preload = [network.preload] if network.preload.any() else []
        no_u_turns = np.array([network.u_turns == "forbid"])
        turns: list[Any] = [*network.turns, no_u_turns] if network.has_turns else []
        # Fixed signals leave the capacities as they are.
        signals = network.signal_table if network.signal_table.adapts.any() else ()
        # Single precision hides the last digits, in which machines may differ.
        rounded = (size.astype(np.float32) for size in (*sizes, *preload, *turns, *signals))
        for part in *graph, *self.pairs[:3], *rounded:
            total = zlib.crc32(np.ascontiguousarray(part).data, total)
        return f"{total:08x}"

    def _dropped_beyond(self, earlier: "Roads") -> float:
        """Sum the trips dropped here on pairs that `earlier` did not drop.

        A class is compared with the earlier class of its name, or else with all earlier classes.
        """
        total = 0.0
        for name, dropped in self.dropped.items():
            known = [earlier.dropped[name]] if name in earlier.dropped else earlier.dropped.values()
            before = {pair for demand in known for pair in _named_pairs(demand)}
            total += dropped.trips[[pair not in before for pair in _named_pairs(dropped)]].sum()
        return float(total)

    def _fixed_cost(self, traffic: Traffic, toll: Floats) -> Floats:
        network = self.network
        fixed = traffic.toll_factor * toll + traffic.distance_factor * network.length
        check_costs(network, fixed)
        return fixed

    def _pairs(self, index: int, traffic: Traffic) -> Pairs:
        """Sum one class's trips by OD pair, and enter them in `balance`."""
        demand, zones = traffic.demand, self.network.zones
        used = demand.trips > 0
        ends = demand.origin[used], demand.destination[used]
        origin, destination = (positions(zones, ids) for ids in ends)
        trips = demand.trips[used]
        if (unknown := (origin < 0) | (destination < 0)).any():
            names = np.concatenate([ends[0][origin < 0], ends[1][destination < 0]])
            listed = list(dict.fromkeys(map(str, names)))
            raise InputError(
                f"The demand names zones that {self.network.name} does not have: "
                f"{', '.join(listed[:5])}{', ...' * (len(listed) > 5)} "
                f"({trips[unknown].sum():,.10g} trips). Use the same ids in both."
            )
        within = origin == destination
        self.balance["read"] += float(trips.sum())
        self.balance["intrazonal"] += float(trips[within].sum())
        keys, pair = np.unique(
            (origin.astype(np.int64) * len(zones) + destination)[~within], return_inverse=True
        )
        origin, destination = (part.astype(np.int32) for part in np.divmod(keys, len(zones)))
        trips = np.bincount(pair, trips[~within], len(keys)).astype(float)
        joined = connected(self.network, ~self.barred[index], origin, destination)
        if not joined.all():
            ends = origin[~joined], destination[~joined]
            lost_pairs = Unreachable(*ends, trips[~joined], ~self.barred[index])
            self._refuse_or_warn(traffic, lost_pairs, len(joined))
        lost = zones[origin[~joined]], zones[destination[~joined]], trips[~joined]
        self.dropped[traffic.name] = Demand(*lost)
        self.balance["dropped"] += float(trips[~joined].sum())
        self.balance["assigned"] += float(trips[joined].sum())
        kind = np.full(joined.sum(), index, np.int32)
        return Pairs(kind, origin[joined], destination[joined], trips[joined])

    def _refuse_or_warn(self, traffic: Traffic, lost: Unreachable, pairs: int) -> None:
        """Say which of a class's `pairs` have no route, and why: as an error, or as a warning."""
        network, (reasons, only_zones) = self.network, why_unreachable(self.network, lost)
        whose = f" of class {traffic.name}" if len(self.classes) > 1 else ""
        said = [
            f"No route leads from zone {network.zones[lost.origin[0]]} to zone "
            f"{network.zones[lost.destination[0]]} for its {lost.trips[0]:,.10g} trips{whose}.",
        ]
        if pairs > 1:
            said.append(
                f"In all, {len(lost.trips):,} of {pairs:,} pairs have no route "
                f"({lost.trips.sum():,.10g} trips)."
            )
        said += reasons
        if not self.drop_unreachable:
            raise InputError(
                f"{' '.join(said)} {'Otherwise' if only_zones else 'Add the missing links, or'} "
                "leave these trips out with --drop-unreachable (drop_unreachable in Python and "
                "scenarios)."
            )
        self.warnings.append(
            f"Trips of {traffic.source or 'the demand'} are left out, as "
            f"{network.source or network.name} has no route for them. {' '.join(said)}"
        )

    def __repr__(self) -> str:
        return (
            f"<Roads {self.network.name}: {len(self.network.links):,} links, "
            f"{len(self.pairs.trips):,} pairs, {self.balance['assigned']:,.10g} trips>"
        )
