"""Sets aside the readings of an epoch that should not be fitted: crashes and outliers."""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn.rules.box.seeking.crashes import mark_crashes
from equilearn.rules.box.seeking.means import SURE
from equilearn.rules.box.seeking.memory import BROKEN

#: A reading is an outlier if it is this many interquartile ranges from the median: 8σ if normal.
_OUTLYING = 6
#: Outliers in more recent epochs than this are part of the payoff, as a lottery's prizes are.
_RARE = 2
#: But none counts that is this many times further out than the readings have ever spread.
_WILD = 1000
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
    while len(ordered) and mark_crashes(own, knobs, ordered):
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
