"""Puts times and distances into the units that a reader knows, if the network states its own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from equilearn.io.roads.units import METRES, MINUTES
from equilearn.report.words import number


class Unit(NamedTuple):
    """A unit in which to show a quantity, and the factor from the network's own unit to it."""

    name: str
    factor: float = 1.0

    def __call__(self, value: float | None, digits: int = 4) -> str:
        """Write a value of the network's unit in this one, such as "1,250 vehicle-km"."""
        return f"{self.figure(value, digits)} {self.name}"

    def figure(self, value: float | None, digits: int = 4) -> str:
        """Write the number alone."""
        return number(None if value is None else value * self.factor, digits)


class Units(NamedTuple):
    """The units of a time summed over vehicles, of one vehicle's time, and of vehicle-distance."""

    total_time: Unit
    trip_time: Unit
    distance: Unit
    #: Those of "time" and "length" for which the network states no unit.
    unknown: tuple[str, ...]

    @classmethod
    def of(cls, game: Mapping[str, Any]) -> "Units":
        """Return the units for a result's `meta["game"]`. Feet and miles give vehicle-miles."""
        time, length = game.get("time_unit"), game.get("length_unit")
        total = each = Unit("time units")
        if time:
            total, each = Unit("vehicle-hours", MINUTES[time] / 60), Unit("minutes", MINUTES[time])
        distance = Unit("length units")
        if length:
            name, unit = ("vehicle-miles", "mi") if length in ("ft", "mi") else ("vehicle-km", "km")
            distance = Unit(name, METRES[length] / METRES[unit])
        stated = {"time": time, "length": length}
        return cls(total, each, distance, tuple(name for name in stated if not stated[name]))

    def caveat(self, has_lengths: bool) -> str:
        """Return a sentence on the units that are not known, or "" if all are."""
        unknown = [name for name in self.unknown if has_lengths or name != "length"]
        if not unknown:
            return ""
        return (
            f"The network does not state its unit of {' or of '.join(unknown)}, so these figures "
            "are in its own units. Totals are summed over all vehicles."
        )
