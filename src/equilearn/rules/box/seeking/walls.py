"""Finds where readings fail, and keeps the probe on the good side.

A score test asks whether failures go with the probe, or are random dropouts. If they go with it,
the learner draws a *wall*: the plane `normal · place = wall`, between the good probes and the
failed ones. While the estimate presses against the wall, the probe creeps beyond it, twice as far
after each clean epoch. So a wall is found by bisection, and one that has gone is soon left behind.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking.memory import TINY, excess
from equilearn.rules.box.seeking.regression import LINEAR, SQUARE, standard_terms

#: The test remembers about this many failures.
_MEMORY = 30
#: Failures go with the probe if they beat chance by this many standard deviations: about 1 in 100.
_LOCATED = 4
#: The first creep, as a share of the probe's reach. A sinusoid is that near its top 3% of the time.
_FIRST_CREEP = 0.005
#: The probe narrows by the second share if more than the first fails at its two ends.
_TOO_MANY, _NARROWING = 0.1, 0.7


@inner
def reach(knobs: Any) -> float:
    """How far along the normal a probe goes from its centre. Many knobs seldom all peak at once."""
    farthest = square = 0.0
    for knob in knobs:
        farthest += abs(knob.normal) * knob.width
        square += (knob.normal * knob.width) ** 2
    return min(farthest, math.sqrt(2 * square))


@kernel
def watch_failures(own: Any, knobs: Any) -> None:
    """Draw the wall anew if this epoch's failures call for it, and else let the probe creep on."""
    readings, failures = own.readings[: own.length], 0
    for reading in readings:
        failures += math.isnan(reading)
    if failures == len(readings):
        return
    if failures and _are_located(own, knobs, failures) and _draw(own, knobs):
        return
    if own.wall < math.inf:
        for i, depth in enumerate(_depths(own, knobs)):
            if not math.isnan(readings[i]):
                own.wall = max(own.wall, depth)
        if own.confined:
            own.creep = min(max(2 * own.creep, _FIRST_CREEP * reach(knobs)), 1.0)


@kernel
def _are_located(own: Any, knobs: Any, failures: int) -> bool:
    """Whether failures lie to one side. If they lie at both ends, the probe is narrowed."""
    share, keep, side = failures / own.length, _MEMORY / (_MEMORY + failures), 0.0
    own.failure_variance = keep**2 * own.failure_variance + failures * (1 - share)
    for knob in knobs:
        terms = standard_terms(knob.places[: own.length])
        knob.failure_side *= keep
        knob.failure_rim *= keep
        for i in range(own.length):
            if math.isnan(own.readings[i]):
                knob.failure_side += terms[LINEAR, i]
                knob.failure_rim += terms[SQUARE, i]
        side += knob.failure_side**2 / own.failure_variance
        rim = max(knob.failure_rim, 0.0) ** 2 / own.failure_variance
        if share > _TOO_MANY and excess(rim, 1) > _LOCATED:
            knob.ceiling = _NARROWING * knob.width
    return excess(side, len(knobs)) > _LOCATED


@kernel
def _depths(own: Any, knobs: Any) -> np.ndarray:
    """How far along the normal each probe of the epoch was."""
    depths = np.zeros(own.length)
    for knob in knobs:
        for i in range(own.length):
            depths[i] += knob.normal * knob.places[i]
    return depths


@kernel
def _draw(own: Any, knobs: Any) -> bool:
    """Put the wall where it best parts failed probes from good ones, if any place does."""
    length, distance = TINY, own.wall
    for knob in knobs:
        distance -= knob.normal * knob.estimate
        knob.normal = knob.failure_side / (knob.width + TINY)
        length += knob.normal**2
    for knob in knobs:
        knob.normal /= math.sqrt(length)
        distance += knob.normal * knob.estimate
    # An old wall turns about the estimate.
    own.wall = distance
    depths, readings = _depths(own, knobs), own.readings
    first_bad, best = math.inf, 0
    for i, depth in enumerate(depths):
        if math.isnan(readings[i]):
            majority = 0
            for k, other in enumerate(depths):
                majority += (other >= depth) * (1 if math.isnan(readings[k]) else -1)
            if majority > best:
                first_bad, best = depth, majority
    if not best:
        return False
    last_good = own.wall if own.wall < first_bad else -math.inf
    for i, depth in enumerate(depths):
        if depth < first_bad and not math.isnan(readings[i]):
            last_good = max(last_good, depth)
    own.wall = last_good if last_good > -math.inf else first_bad
    own.creep = (first_bad - own.wall) / 2
    return True
