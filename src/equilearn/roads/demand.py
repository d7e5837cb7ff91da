"""Trips between zones, and the classes of traffic that make them."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from equilearn.engine.errors import InputError, check_number
from equilearn.engine.kernels import Floats
from equilearn.roads.network import id_array


class Demand:
    """`trips[i]` go from the zone `origin[i]` to the zone `destination[i]`. Repeated pairs add."""

    def __init__(self, origin: ArrayLike, destination: ArrayLike, trips: ArrayLike) -> None:
        self.origin, self.destination = id_array(origin), id_array(destination)
        self.trips: Floats = np.asarray(trips, float)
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
        return Demand(self.origin, self.destination, self.trips * np.asarray(factor, float))

    def __repr__(self) -> str:
        return f"<Demand: {self.trips.sum():,.6g} trips in {len(self.trips):,} entries>"


@dataclass(frozen=True, eq=False)
class Traffic:
    """A class of vehicles, to which a link costs time + toll_factor toll + distance_factor length.

    car_equivalents: how many cars' worth of congestion one vehicle causes.
    barred: the ids of the links that it may not use.
    """

    demand: Demand
    name: str = "all"
    toll_factor: float = 0.0
    distance_factor: float = 0.0
    car_equivalents: float = 1.0
    barred: Collection[Hashable] = ()

    def __post_init__(self) -> None:
        check_number("toll_factor", self.toll_factor)
        check_number("distance_factor", self.distance_factor)
        check_number("car_equivalents", self.car_equivalents, above=0)
