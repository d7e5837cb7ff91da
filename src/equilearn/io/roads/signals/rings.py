"""Turns a ring-and-barrier plan into a `Signal`.

Within a barrier, each ring runs its timed phases one after another, while the rings run side by
side. A `Signal` has a phase for each set of links that are green together at some time.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from equilearn.roads.model.signals import LEAST_GREEN, Signal, SignalRule

#: Times are rounded to so many decimals, so that rings which change together are seen to.
_DECIMALS = 6


class TimedPhase(NamedTuple):
    """A row of signal_timing_phase, with its times in seconds."""

    barrier: float
    ring: float
    position: float
    green: float
    clearance: float
    least: float  # the share of its green that an actuated phase must keep, and else 0
    links: frozenset[Hashable]


def signal_of(name: str, timed: Sequence[TimedPhase], rule: SignalRule) -> Signal:
    """Return the signal whose starting split gives each link the green time of the plan.

    Time in which no link has green, as in a clearance or a phase for pedestrians, is left out.
    """
    seconds: dict[frozenset[Hashable], np.ndarray] = defaultdict(lambda: np.zeros(2))
    ordered = sorted(timed, key=attrgetter("barrier", "ring", "position"))
    for _, phases in groupby(ordered, attrgetter("barrier")):
        for duration, running in _intervals(list(phases)):
            if links := frozenset().union(*(phase.links for phase in running)):
                seconds[links] += duration, duration * max(phase.least for phase in running)
    green, least = np.transpose(list(seconds.values())) / sum(s[0] for s in seconds.values())
    return Signal(
        name,
        [sorted(links, key=str) for links in seconds],
        green=green.tolist(),
        least_green=np.where(least > 0, least, np.minimum(green, LEAST_GREEN)).tolist(),
        rule=rule,
    )


def _intervals(barrier: Sequence[TimedPhase]) -> Iterator[tuple[float, list[TimedPhase]]]:
    """Cut a barrier wherever a green begins or ends, and yield each piece with its phases."""
    rings = [list(ring) for _, ring in groupby(barrier, attrgetter("ring"))]
    ends = [np.cumsum([phase.green + phase.clearance for phase in ring]) for ring in rings]
    length = max(end[-1] for end in ends)
    greens: list[tuple[float, float, TimedPhase]] = []
    for ring, end in zip(rings, ends, strict=True):
        begin, end[-1] = np.r_[0, end[:-1]], length  # a ring's last phase waits for the others
        stop = end - [phase.clearance for phase in ring]
        greens += zip(begin.round(_DECIMALS), stop.round(_DECIMALS), ring, strict=True)
    for first, last in pairwise(sorted({time for green in greens for time in green[:2]})):
        yield last - first, [phase for begin, stop, phase in greens if begin <= first < stop]
