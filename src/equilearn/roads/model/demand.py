"""The trips between zones, and the user classes and groups of drivers that make them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, at_key, check_count, check_number
from equilearn._util.immutable import Immutable, read_only
from equilearn._util.types import Floats
from equilearn.roads.model.ids import IdColumn, Ids
from equilearn.roads.model.link_values import plain_label
from equilearn.roads.model.side_streets import Avoided, check_avoided

#: Each round of lag keeps a copy of all link costs, so it needs some limit.
MOST_LAG = 10_000
#: The shares may miss a sum of 1 by this much, as thirds written in decimals do.
_ROUNDING = 1e-9


@checked
class Demand(Immutable):
    """A trip table, as a list of origin-destination pairs. The trips of a repeated pair add up.

    Args:
        origin: For each entry, the id of the zone in which its trips start.
        destination: For each entry, the id of the zone in which they end.
        trips: For each entry, the number of vehicles in the period that capacities refer to.
    """

    _fixed, _variant = ("origin", "destination", "trips"), "Use scaled, or make a new Demand."

    def __init__(self, origin: IdColumn, destination: IdColumn, trips: ArrayLike) -> None:
        self.origin, self.destination = (read_only(np.array(e)) for e in (origin, destination))
        self.trips: Floats = read_only(np.array(trips, float))
        if not self.origin.shape == self.destination.shape == self.trips.shape:
            raise InputError("origin, destination and trips must be lists of the same length.")
        wrong = ~(np.isfinite(self.trips) & (self.trips >= 0))
        if wrong.any():
            i = int(np.argmax(wrong))
            raise InputError(
                f"The trips from {self.origin[i]} to {self.destination[i]} are {self.trips[i]:g}, "
                "and must be finite and at least 0."
            )

    def scaled(self, factor: ArrayLike) -> "Demand":
        """Return a demand with `factor` times the trips.

        Args:
            factor: One number for all entries, or one for each.
        """
        factors = np.asarray(factor, float)
        if factors.shape not in ((), (1,), self.trips.shape):
            raise InputError(f"factor must be one number, or {len(self.trips):,} in a row.")
        with at_key("factor"), np.errstate(invalid="ignore", over="ignore"):
            return Demand(self.origin, self.destination, self.trips * factors)

    def __repr__(self) -> str:
        return f"<Demand: {self.trips.sum():,.6g} trips in {len(self.trips):,} entries>"


@checked
@dataclass(frozen=True, eq=False)
class Traffic:
    """A user class: vehicles that weigh costs alike and may use the same links.

    To this class a link costs time + toll_factor x (toll + extra_toll) + distance_factor x length.

    Args:
        demand: The class's trips, in vehicles.
        name: Its name in results. Each class needs its own.
        toll_factor: The time that one unit of toll is worth to it.
        distance_factor: The time that one unit of length is worth to it.
        car_equivalents: How many cars' worth of congestion one of its vehicles causes.
        barred: The ids of the links that it may not use. "12:ab" is one direction of link 12.
        extra_toll: What it pays beyond the network's toll, on all links or on each. A negative
            one is a discount.
        source: The name of the file that its trips were read from, for messages.
        avoid: The link types that it avoids, as `Group` describes.
        group: The name of the group of drivers that it is a part of, by which tables sum the
            classes. `Roads.split` sets it.
    """

    demand: Demand
    name: str = "all"
    toll_factor: float = 0.0
    distance_factor: float = 0.0
    car_equivalents: float = 1.0
    barred: Ids = ()
    extra_toll: ArrayLike = 0.0
    source: str | None = None
    avoid: Avoided | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        check_number("car_equivalents", self.car_equivalents, above=0)
        check_avoided(self.name, self.avoid)


@checked
@dataclass(frozen=True)
class Group:
    """A share of every pair's trips, whose drivers have the same information and the same rule.

    `solve` takes groups too. It uses `share`, `toll_factor`, `barred` and `avoid`, since the rest
    only bears on how drivers learn.

    Args:
        name: Its name in results, in events, and among the rules given to `play`.
        share: Its share of the trips. The shares of all groups must sum to 1.
        noise: The standard deviation of the error in each link cost that the group is told, in the
            unit of time. By default it is the `noise` of the `RoutingGame`.
        relative_noise: The same as a share of the cost. By default it is the game's.
        lag: How many rounds old the costs are that it is told.
        reconsider: The share of its drivers that take up the rule's shares each round. The rest
            keep their routes while these are open, so with 0 they never change by choice.
        toll_factor: If given, it replaces each class's `toll_factor` for this group.
        barred: The ids of the links that it may not use.
        avoid: The link types that it avoids, as drivers who follow signs do. With
            `{"residential": 2}`, such a link seems to take twice its free time longer than it
            does. That changes the group's routes, and is no part of any true cost. For the types
            that it names, it replaces each class's `avoid`.
    """

    name: str = "all"
    share: float = 1.0
    noise: float | None = None
    relative_noise: float | None = None
    lag: int = 0
    reconsider: float = 1.0
    toll_factor: float | None = None
    barred: Ids = ()
    avoid: Avoided | None = None

    def __post_init__(self) -> None:
        check_number(f"The share of {self.name}", self.share, least=0, most=1)
        check_count(f"The lag of {self.name}", self.lag, least=0, most=MOST_LAG)
        check_number(f"reconsider of {self.name}", self.reconsider, least=0, most=1)
        for name in "noise", "relative_noise":
            if getattr(self, name) is not None:
                check_number(f"{name} of {self.name}", getattr(self, name), least=0)
        check_avoided(self.name, self.avoid)

    def avoided_in(self, traffic: Traffic) -> Avoided | None:
        """Return the link types that the group's part of a class avoids.

        Args:
            traffic: The class.
        """
        both = *(traffic.avoid or {}).items(), *(self.avoid or {}).items()
        return dict({plain_label(kind): (kind, by) for kind, by in both}.values()) or None


def check_groups(groups: Sequence[Group]) -> None:
    """Refuse groups whose shares do not sum to 1, or whose names repeat."""
    total, names = sum(group.share for group in groups), [group.name for group in groups]
    if abs(total - 1) > _ROUNDING:
        shares = ", ".join(f"{group.name} {group.share:.10g}" for group in groups)
        raise InputError(
            f"The groups' values of share sum to {total:.10g} ({shares}). Make them sum to 1."
        )
    if len(set(names)) < len(names):
        raise InputError(f"Each group needs a name of its own, and these are {names}.")


def class_names(groups: Sequence[Group], classes: Sequence[Traffic]) -> list[str]:
    """Name each group's part of each class, group by group."""
    if len(groups) == 1:
        return [c.name for c in classes]
    return [f"{g.name}/{c.name}" if len(classes) > 1 else g.name for g in groups for c in classes]
