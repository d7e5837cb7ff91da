"""Puts times and distances into the units that a reader knows, if the network states its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from equilearn._util.units import MINUTES, vehicle_distance
from equilearn.report.charts.model import Chart
from equilearn.report.words import number

#: The measures on roads that have a unit.
_OF_A_TRIP = "group_cost", "believed_cost", "regret"
_TOTAL_TIMES = "total_travel_time", "summed_excess", "peak_excess"
_DISTANCES = ("through_distance",)


@dataclass(frozen=True)
class Unit:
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
        distance = Unit(*vehicle_distance(length)) if length else Unit("length units")
        stated = {"time": time, "length": length}
        return cls(total, each, distance, tuple(name for name in stated if not stated[name]))

    def in_car_equivalents(self) -> "Units":
        """Return the units for totals in which a lorry counts as several cars."""
        total, distance = (
            replace(unit, name="car-equivalent " + unit.name.removeprefix("vehicle-"))
            for unit in (self.total_time, self.distance)
        )
        return self._replace(total_time=total, distance=distance)

    def of_measure(self, name: str) -> Unit | None:
        """Return the unit for a measure of a run or a sweep, if the network states its own."""
        if name.partition(".")[0] in _OF_A_TRIP and "time" not in self.unknown:
            return self.trip_time
        if name in _TOTAL_TIMES and "time" not in self.unknown:
            return self.total_time
        return self.distance if name in _DISTANCES and "length" not in self.unknown else None

    def applied_to(self, chart: Chart) -> Chart:
        """Convert a chart of times, costs or distances, and name the unit in its title."""
        unit = self.of_measure(chart.name)
        return chart if unit is None else chart.converted(unit.name, unit.factor)

    def caveat(self, has_lengths: bool) -> str:
        """Return a sentence on the units that are not known, or "" if all are."""
        unknown = [name for name in self.unknown if has_lengths or name != "length"]
        if not unknown:
            return ""
        return (
            f"The network does not state its unit of {' or of '.join(unknown)}, so these figures "
            "are in its own units. Totals are summed over all vehicles."
        )
