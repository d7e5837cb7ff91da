"""Sets aside the readings of an epoch that should not be fitted: crashes and outliers."""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking.means import SURE
from equilearn.rules.box.seeking.memory import BROKEN, Activity

#: A reading is an outlier if it is this many interquartile ranges from the median: 8σ if normal.
_OUTLYING = 6
#: Outliers in more recent epochs than this are part of the payoff, as a lottery's prizes are.
_RARE = 2
#: But none counts that is this many times further out than the readings have ever spread.
_WILD = 1000
#: A crash is a drop of this share of the epoch's range, and of the largest spread so far.
_CRASH = 0.6
#: The squares of readings neither overflow nor vanish while they are within this factor of 1.
_SAFE_FACTOR = 1e40


@kernel
def _in_order(readings: np.ndarray) -> np.ndarray:
    """The readings that did not fail, sorted by insertion, which is quick for so few."""
    ordered, count = np.empty(len(readings)), 0
    for reading in readings:
        if not math.isfinite(reading):
            continue
        at, count = count, count + 1
        while at and ordered[at - 1] > reading:
            ordered[at], at = ordered[at - 1], at - 1
        ordered[at] = reading
    return ordered[:count]


@kernel
def screen(own: Any, knobs: Any) -> tuple[np.ndarray, np.ndarray]:
    """Mark crashes as failed, and return which probes are to be fitted and their readings.

    The readings come relative to their median, as multiples of `own.unit`.
    """
    readings = own.readings[: own.length]
    ordered = _in_order(readings)
    while len(ordered) and _mark_crashes(own, knobs, ordered):
        ordered = _in_order(readings)
    kept, values, count = np.empty(len(readings), np.int64), np.empty(len(readings)), 0
    if not len(ordered):
        return kept[:0], values[:0]
    quarter, median = len(ordered) // 4, ordered[len(ordered) // 2]
    spread = ordered[-1 - quarter] - ordered[quarter]
    own.largest_spread = max(own.largest_spread, spread)
    own.floor = ordered[0] - SURE * (ordered[-1] - ordered[0])
    limit, farthest = _outlier_limit(own, ordered, median, spread), 0.0
    for i, reading in enumerate(readings):
        if reading != BROKEN and abs(reading - median) <= limit:
            kept[count], values[count], count = i, reading - median, count + 1
            farthest = max(farthest, abs(reading - median))
    if farthest and not own.unit / _SAFE_FACTOR < farthest < own.unit * _SAFE_FACTOR:
        own.unit, own.age = farthest, 0.0
    for i in range(count):
        values[i] = values[i] / own.unit if farthest else 0.0
    return kept[:count], values[:count]


@kernel
def _outlier_limit(own: Any, ordered: np.ndarray, median: float, spread: float) -> float:
    """How far from the median a reading may be, and still count."""
    own.outlier_epochs *= max(1 - own.length / (own.probes + own.length), 0.0)
    if max(ordered[-1] - median, median - ordered[0]) > _OUTLYING * spread:
        own.outlier_epochs += 1
    if spread and own.outlier_epochs <= _RARE:
        return _OUTLYING * spread
    return _WILD * own.largest_spread if own.largest_spread else math.inf


@kernel
def _mark_crashes(own: Any, knobs: Any, ordered: np.ndarray) -> bool:
    """Mark as failed a group of far lower readings that all lie beyond the others on one knob."""
    least = _CRASH * max(ordered[-1] - ordered[0], own.largest_spread)
    readings = own.readings[: own.length]
    if own.activity == Activity.CLIMBING and ordered[len(ordered) // 2] < own.floor:
        _fail_below(readings, own.floor)  # most of the probe has stepped off a cliff
        return True
    # A few readings far above the rest are outliers or prizes.
    for i in range(1, len(ordered) - _RARE):
        if ordered[i] - ordered[i - 1] > least and _lie_apart(knobs, readings, ordered[i]):
            _fail_below(readings, ordered[i])
            return True
    return False


@inner
def _fail_below(readings: np.ndarray, least_good: float) -> None:
    for i, reading in enumerate(readings):
        if reading < least_good:
            readings[i] = BROKEN


@kernel
def _lie_apart(knobs: Any, readings: np.ndarray, least_good: float) -> bool:
    """Whether some place on one knob divides the readings below `least_good` from the rest."""
    for knob in knobs:
        for side in (-1.0, 1.0):
            first_good, last_good, first_bad = math.inf, -math.inf, math.inf
            for i, reading in enumerate(readings):
                if reading >= least_good:
                    first_good = min(first_good, side * knob.places[i])
                    last_good = max(last_good, side * knob.places[i])
                elif BROKEN < reading < least_good:
                    first_bad = min(first_bad, side * knob.places[i])
            if first_good < last_good < first_bad:
                return True
    return False
