"""Recognises a crash that a plant reports as a reading, such as a throughput of 0.

Such readings are far lower than the rest, and their probes all lie to one side of the others.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import failures
from equilearn.rules.box.seeking.means import SURE, TINY
from equilearn.rules.box.seeking.memory import BROKEN, Activity, Kind

#: A crash is a drop of this share of the epoch's range, and of the largest spread so far.
_CRASH = 0.6
#: The fewest readings in a group that can show a side or a dead time of its own.
_GROUP = 3


@kernel
def mark_crashes(own: Any, knobs: Any, ordered: np.ndarray) -> bool:
    """Mark the lowest readings as `BROKEN` if they are a crash, and say whether they were."""
    least = _CRASH * max(ordered[-1] - ordered[0], own.largest_spread)
    if own.activity == Activity.CLIMBING and ordered[len(ordered) // 2] < own.floor:
        _break_below(own, own.floor)  # most of the probe has stepped off a cliff
        return True
    # A few readings far above the rest are outliers or prizes.
    for i in range(1, len(ordered) - _GROUP + 1):
        if ordered[i] - ordered[i - 1] > least and _go_with_probe(own, knobs, ordered[i]):
            _break_below(own, ordered[i])
            return True
    return False


@inner
def _break_below(own: Any, least_good: float) -> None:
    for i in range(own.length):
        if own.readings[i] < least_good:
            own.readings[i] = BROKEN


@kernel
def _go_with_probe(own: Any, knobs: Any, least_good: float) -> bool:
    """Whether the low readings come from one side, at the known dead time or clearly at another."""
    if _lie_apart(own, knobs, least_good, failures.lead(own), 1):
        return True
    if own.kind != Kind.TONE and own.hold == 1:
        for delay in range(own.settings.max_delay + 1):
            if _lie_apart(own, knobs, least_good, own.delay - delay, _GROUP):
                own.failure_evidence[delay] += 2 * SURE
                return True
    return False


@kernel
def _lie_apart(own: Any, knobs: Any, least_good: float, ahead: int, fewest: int) -> bool:
    """Whether a plane divides the probes of low readings from the rest, `fewest` or more of each.

    Reading i comes from probe i + `ahead`. The plane may cross one knob, lie along the wall, or
    face the low readings' mean place.
    """
    sides, lows, goods = np.zeros(own.length), 0, 0
    for i in range(max(-ahead, 0), own.length - max(ahead, 0)):
        low, good = BROKEN < own.readings[i] < least_good, own.readings[i] >= least_good
        sides[i + ahead], lows, goods = int(low) - int(good), lows + low, goods + good
    if min(lows, goods) < fewest or lows * goods < 2 * fewest**2:
        return False
    along_wall, toward_lows = np.zeros(own.length), np.zeros(own.length)
    for knob in knobs:
        if _are_divided(knob.places, sides, 1.0, 0) or _are_divided(knob.places, sides, -1.0, 0):
            return True
        offset = 0.0
        for i, side in enumerate(sides):
            offset += knob.places[i] * ((side > 0) / lows - (side < 0) / goods)
        for i in range(own.length):
            along_wall[i] += knob.normal * knob.places[i]
            toward_lows[i] += offset * knob.places[i] / (knob.width**2 + TINY)
    if len(knobs) == 1:
        return False
    # Neither direction is exact, so a few good probes may lie beyond a low one.
    strays = int(goods / SURE**2)
    if own.wall < math.inf and _are_divided(along_wall, sides, 1.0, 2 * strays):
        return True
    return lows >= _GROUP + len(knobs) - 2 and _are_divided(toward_lows, sides, 1.0, strays)


@inner
def _are_divided(places: np.ndarray, sides: np.ndarray, sign: float, strays: int) -> bool:
    """Whether the low probes lie beyond all the good ones but `strays`, and those are spread."""
    first_low, first_good, last_good, beyond = math.inf, math.inf, -math.inf, 0
    for i, side in enumerate(sides):
        if side > 0:
            first_low = min(first_low, sign * places[i])
    for i, side in enumerate(sides):
        if side < 0:
            first_good = min(first_good, sign * places[i])
            last_good = max(last_good, sign * places[i])
            beyond += sign * places[i] >= first_low
    return first_good < last_good and beyond <= strays
