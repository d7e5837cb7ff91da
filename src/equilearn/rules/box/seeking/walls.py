"""Finds where readings fail, and keeps the probe on the good side.

A score test asks whether failures go with the probe, or are random dropouts. If they go with it,
the learner draws a *wall*: the plane `normal · place = wall`, between the good probes and the
failed ones. While the estimate presses against the wall, the probe creeps beyond it, three times as
far after each clean epoch. So a wall is found by bisection, and one that has gone is left behind.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import slant
from equilearn.rules.box.seeking.failures import FAILED, GOOD, UNKNOWN, blame
from equilearn.rules.box.seeking.means import SURE, TINY, YOUTH, alarm_level, clip, excess
from equilearn.rules.box.seeking.memory import Kind
from equilearn.rules.box.seeking.regression import LINEAR, SQUARE, remove_mean, standard_terms

#: The test remembers about this many failures.
_MEMORY = 30
#: The first creep, as a share of the probe's reach. A sinusoid is that near its top 3% of the time.
_FIRST_CREEP = 0.005
#: A place is bad if readings fail there this much more often than elsewhere.
_TOO_MANY = 0.2
#: Where dropouts are common, so many more than usual may come together by chance.
_RUN_OF_DROPOUTS = 2


@inner
def reach(knobs: Any) -> float:
    """How far along the normal a probe goes from its centre. Many knobs seldom all peak at once."""
    farthest = square = 0.0
    for knob in knobs:
        farthest += abs(knob.normal) * knob.width
        square += (knob.normal * knob.width) ** 2
    return min(farthest, math.sqrt(2 * square))


@inner
def safe_depth(own: Any, knobs: Any) -> float:
    """How far the estimate may go. With several knobs, the slant of the wall is only rough."""
    return own.wall - (len(knobs) > 1) * reach(knobs) / SURE


@kernel
def watch_failures(own: Any, knobs: Any) -> None:
    """Draw the wall anew if this epoch's failures call for it, and else let the probe creep on."""
    _note_where_readings_came(own, knobs)
    if own.failure_share == 1 or not (own.failure_share or own.wall < math.inf):
        return
    (outcomes, broken), onsets = blame(own), 0
    for outcome in outcomes:
        onsets += outcome == FAILED
    _count_dropouts(own, knobs, outcomes)
    # A sweep's failures are believed at once, since later probes may be too narrow to locate them.
    certain = broken or own.kind == Kind.SWEEP
    located = onsets > 0 and _are_located(own, knobs, outcomes)
    no_dropouts = broken or own.dropout_share < 1 / _MEMORY
    if no_dropouts and own.failure_share > _TOO_MANY:
        own.edge_counts[:] = 0  # the probe is well beyond the wall, or in a corner
    elif len(knobs) > 1 and own.wall < math.inf:
        _remember_edge(own, knobs, outcomes, no_dropouts)
    if located or (onsets and certain):
        if located or own.wall == math.inf or len(knobs) > 1:
            _turn(own, knobs)
        if _draw(own, knobs, outcomes, not broken):
            return
    if own.wall < math.inf:
        for i, depth in enumerate(_depths(own, knobs)):
            if outcomes[i] == GOOD:
                own.wall = max(own.wall, depth)
        if own.confined:
            own.creep = min(max(SURE * own.creep, _FIRST_CREEP * reach(knobs)), 1.0)


@inner
def _note_where_readings_came(own: Any, knobs: Any) -> None:
    came = 0
    for i in range(own.length):
        came += math.isfinite(own.readings[i])
    own.failure_share = 1 - came / own.length
    for knob in knobs:
        if came == own.length:
            knob.safe_centre = knob.centre
        elif came:
            knob.safe_centre = 0.0
            for i in range(own.length):
                knob.safe_centre += math.isfinite(own.readings[i]) * knob.places[i] / came


@kernel
def _remember_edge(own: Any, knobs: Any, outcomes: np.ndarray, no_dropouts: bool) -> None:
    """Keep the deepest good probe, and the shallowest failed one if that cannot be a dropout."""
    depths, deepest, shallowest = _depths(own, knobs), -1, -1
    for i, depth in enumerate(depths):
        if outcomes[i] == GOOD and (deepest < 0 or depth > depths[deepest]):
            deepest = i
        if outcomes[i] == FAILED and (shallowest < 0 or depth < depths[shallowest]):
            shallowest = i
    if deepest >= 0:
        slant.remember(own, knobs, deepest, GOOD)
    if shallowest >= 0 and no_dropouts:
        slant.remember(own, knobs, shallowest, FAILED)


@kernel
def _count_dropouts(own: Any, knobs: Any, outcomes: np.ndarray) -> None:
    """Keep a moving share of the failures in the half of the probe that is away from the wall."""
    depths = _depths(own, knobs)
    remove_mean(depths)
    for i, depth in enumerate(depths):
        if depth <= 0 and outcomes[i] != UNKNOWN:
            own.dropout_share += (outcomes[i] - own.dropout_share) / _MEMORY


@inner
def needs_survey(own: Any) -> bool:
    """Whether to sweep once more: a narrow probe takes a wide region of failures for dropouts."""
    due = not own.surveyed and own.failure_share > _TOO_MANY and own.age > YOUTH / 2
    own.surveyed |= due
    return due


@kernel
def _are_located(own: Any, knobs: Any, outcomes: np.ndarray) -> bool:
    """Whether failures lie to one side. If they lie at both ends, the probe is narrowed."""
    failures = counted = 0
    for outcome in outcomes:
        failures, counted = failures + (outcome == FAILED), counted + (outcome != UNKNOWN)
    share, keep, side = failures / counted, _MEMORY / (_MEMORY + failures), 0.0
    own.failure_variance = keep**2 * own.failure_variance + failures * (1 - share)
    for knob in knobs:
        terms = standard_terms(knob.places[: own.length])
        knob.failure_side *= keep
        knob.failure_rim *= keep
        for i, outcome in enumerate(outcomes):
            if outcome != UNKNOWN:
                knob.failure_side += (outcome - share) * terms[LINEAR, i]
                knob.failure_rim += (outcome - share) * terms[SQUARE, i]
        side += knob.failure_side**2 / own.failure_variance
    one_sided = excess(side, len(knobs)) > alarm_level(own, 1) / 2
    # One wall is enough for one knob. Several knobs may be in a corner.
    if share > _TOO_MANY / 2 and (len(knobs) > 1 or not one_sided):
        for knob in knobs:
            rim = max(knob.failure_rim, 0.0) ** 2 / own.failure_variance
            if one_sided or excess(rim, 1) > alarm_level(own, 1) / 2:
                knob.ceiling = knob.width / 2
    return one_sided


@kernel
def _depths(own: Any, knobs: Any) -> np.ndarray:
    """How far along the normal each probe of the epoch was."""
    depths = np.zeros(own.length)
    for knob in knobs:
        for i in range(own.length):
            depths[i] += knob.normal * knob.places[i]
    return depths


@kernel
def _turn(own: Any, knobs: Any) -> None:
    """Point the normal toward the side on which readings fail."""
    length, distance = TINY, own.wall
    for knob in knobs:
        distance -= knob.normal * knob.estimate
        knob.normal = knob.failure_side / (knob.width + TINY)
        length += knob.normal**2
    for knob in knobs:
        knob.normal /= math.sqrt(length)
    slant.correct(own, knobs)
    for knob in knobs:
        distance += knob.normal * knob.estimate
    # An old wall turns about the estimate.
    own.wall = distance


@kernel
def _draw(own: Any, knobs: Any, outcomes: np.ndarray, dropouts: bool) -> bool:
    """Put the wall where it best parts failed probes from good ones, if any place does."""
    depths = _depths(own, knobs)
    first_bad, surplus = _best_split(depths, outcomes, dropouts)
    # Where readings have been good before, a few dropouts can look like a wall by chance.
    by_chance = _RUN_OF_DROPOUTS * min(2 * own.dropout_share / _TOO_MANY, 1.0)
    if not surplus > by_chance * (dropouts and first_bad <= own.wall):
        return False
    last_good = own.wall if own.wall < first_bad else -math.inf
    for i, depth in enumerate(depths):
        if depth < first_bad and outcomes[i] == GOOD:
            last_good = max(last_good, depth)
    own.wall = last_good if last_good > -math.inf else first_bad
    own.creep = (first_bad - own.wall) / 2
    return True


@kernel
def _best_split(depths: np.ndarray, outcomes: np.ndarray, dropouts: bool) -> tuple[float, float]:
    """The depth from which failures most exceed the dropouts of the shallow probes, or infinity."""
    middle, shallow, dropped = 0.0, 1, 0
    for depth in depths:
        middle += depth / len(depths)
    for i, depth in enumerate(depths):
        shallow += depth < middle and outcomes[i] != UNKNOWN
        dropped += dropouts and depth < middle and outcomes[i] == FAILED
    usual, split, most = min(dropped / shallow + _TOO_MANY, 1 - _TOO_MANY), math.inf, 0.0
    for i, depth in enumerate(depths):
        if outcomes[i] == FAILED:
            surplus = 0.0
            for k, other in enumerate(depths):
                surplus += (other >= depth and outcomes[k] != UNKNOWN) * (outcomes[k] - usual)
            if surplus > most:
                split, most = depth, surplus
    return split, most


@kernel
def retreat(own: Any, knobs: Any) -> None:
    """Go back from where no reading comes: away from the wall, or to the last good centre."""
    distance = reach(knobs)
    own.wall, own.creep = own.wall - distance, 0.0
    for knob in knobs:
        back = knob.estimate - distance * knob.normal if own.wall < math.inf else knob.safe_centre
        knob.estimate = within_a_step(knob, back)


@inner
def within_a_step(knob: Any, place: float) -> float:
    """Limit a move back, since else `max_probe` and `max_change` could not both hold."""
    return clip(clip(place, knob.centre - 2 * knob.width, knob.centre + 2 * knob.width), 0.0, 1.0)
