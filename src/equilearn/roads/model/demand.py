"""The trips between zones, and the user classes that make them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, at_key, check_number
from equilearn._util.immutable import Immutable, read_only
from equilearn._util.types import Floats
from equilearn.roads.model.ids import IdColumn, Ids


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
    """

    demand: Demand
    name: str = "all"
    toll_factor: float = 0.0
    distance_factor: float = 0.0
    car_equivalents: float = 1.0
    barred: Ids = ()
    extra_toll: ArrayLike = 0.0
    source: str | None = None

    def __post_init__(self) -> None:
        check_number("car_equivalents", self.car_equivalents, above=0)
