"""The description of a line chart, and the conventions that all charts share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

#: The colours of the lines. A chart has no more lines than there are colours.
COLOURS = "#0b6bb5", "#d9600b", "#0e9271", "#b8489a", "#8a6d00", "#4aa8dd", "#6a4fc2", "#777777"
#: A chart is about 400 pixels wide, so more points than this would not show.
MOST_POINTS = 400
#: The percentiles over replicates between which a band is shaded.
BAND = 10, 90
#: Where values differ by more than this factor, a linear axis would squeeze the small ones.
LOG_AXIS_RATIO = 30

#: The variables that get a chart, the most informative first.
TITLES = {
    "relative_gap": "Relative gap",
    "signal_gap": "The signals' gap",
    "gap": "Gap",
    "total_travel_time": "Total travel time",
    "group_cost": "Cost of a trip, by group",
    "believed_cost": "Reported cost of a trip, by group",
    "distance": "Distance to the reference",
    "estimate": "Estimates",
    "action": "Actions",
    "payoff": "Payoffs",
    "regret": "Regret",
    "objective": "Potential",
}
#: The columns of a sweep's table that get a chart, before those variables.
CELL_TITLES = {
    "summed_excess": "Excess travel time, summed over all rounds",
    "peak_excess": "Excess travel time in the worst round",
    "rounds_to_recover": "Rounds to recover",
    "summed_stranded": "Trips stranded, summed over all rounds",
    "through_distance": "Through traffic on side streets",
    "dropped": "Trips dropped for want of a route",
    "revenue": "Toll revenue",
}
_VANISH_AT_EQUILIBRIUM = "relative_gap", "signal_gap", "gap", "distance"


class Line(NamedTuple):
    """One quantity at each of a chart's `x`, as a mean over replicates."""

    label: str
    mean: np.ndarray
    band: np.ndarray | None  # (2, points) the percentiles `BAND`; None for a single replicate
    level: float | None = None  # its value at equilibrium, drawn dashed


class Marks(NamedTuple):
    """Single points that no line joins."""

    label: str
    x: np.ndarray
    y: np.ndarray | None  # None puts them along the foot of the chart
    colour: str
    crosses: bool = False  # in place of dots


class EventSpan(NamedTuple):
    """The rounds that are shaded because an event is in force."""

    label: str
    first: float
    last: float


class Chart(NamedTuple):
    """Lines over a common x axis."""

    name: str  # the variable that is shown
    title: str
    x_label: str
    x: np.ndarray
    lines: list[Line]
    events: list[EventSpan]
    log_x: bool
    log_y: bool
    whole_x: bool = True  # whether ticks belong on whole numbers only
    categories: Sequence[str] | None = None  # a name for each x, if x only counts them
    dots: bool = False  # whether each point is marked
    marks: Sequence[Marks] = ()

    def converted(self, unit: str, factor: float) -> "Chart":
        """Return the chart with its lines multiplied by `factor`, and the `unit` in its title."""
        lines = [
            line._replace(
                mean=factor * line.mean, band=None if line.band is None else factor * line.band
            )
            for line in self.lines
        ]
        return self._replace(title=f"{self.title} ({unit})", lines=lines)


def even_sample(count: int, most: int) -> np.ndarray:
    """Return at most `most` evenly spaced indices below `count`, always including the last."""
    return np.rint(np.linspace(count - 1, 0, min(count, most))).astype(int)[::-1]


def falls_to_zero(name: str, lines: Sequence[Line]) -> bool:
    """Whether the lines show an error on its way to 0, whose rate only a log axis reveals."""
    return name in _VANISH_AT_EQUILIBRIUM and any((line.mean > 0).any() for line in lines)


def omission_note(shown: int, count: int) -> str:
    """Return what a title must add if only `shown` of `count` lines are drawn."""
    return f" (the first {shown} of {count:,})" if count > shown else ""
