"""Moves the estimate by a Newton step within a trust region, and chooses the probe's width."""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import pooling, scales, walls
from equilearn.rules.box.seeking.memory import TINY, Activity, clip

#: A step goes at most this many widths from the probe's centre: the fit says little beyond.
TRUST = 2.0
#: The width changes by no more than these factors in an epoch.
_SHRINK, _GROW = 0.5, 1.5
#: The probe may cost as much payoff as the noise's standard deviation. From this age on, that
#: allowance falls as the fourth root of the age.
_THRIFT_AGE = 30
#: Near a bound the probe keeps to the room that it has, but may always be this / √age wide.
_CROWDED_WIDTH = 2.0


@inner
def _stiffness(knob: Any) -> float:
    """The curvature to divide by. Its standard error is added, which damps an unsure step."""
    known = knob.curvature
    return math.sqrt(max(known.value, 0.0) ** 2 + known.variance) + TINY


@kernel
def steer(own: Any, knobs: Any, changed: bool) -> None:
    """Move each knob's estimate toward the peak of the pooled fit, and adapt its width."""
    targets, yielding = np.empty(len(knobs)), np.empty(len(knobs))
    for j, knob in enumerate(knobs):
        place, yielding[j] = knob.slope.place, 1 / _stiffness(knob)
        step = pooling.slope_at(knob, place, 0.0) * yielding[j]
        if not knob.slope.weight:
            place, step = knob.estimate, 0.0
        # Long steps are shortened by a stiffer spring, so that they still slide along a wall.
        shortening = max(abs(step) / (2 * TRUST * knob.width + TINY), 1.0)
        targets[j], yielding[j] = place + step / shortening, yielding[j] / shortening
    blocked = _project(knobs, targets, yielding, own.wall)
    own.activity, own.confined = Activity.AT_A_WALL if blocked else Activity.REFINING, blocked
    moved, kept_width = 0.0, 0.0
    for j, knob in enumerate(knobs):
        target, radius = clip(targets[j], 0.0, 1.0), TRUST * knob.width
        if changed:
            # Players who all take whole steps overshoot together, and reverse (Kesten, 1958).
            reverses = (target - knob.estimate) * knob.step < 0
            knob.gain = max(knob.gain / 2, 0.1) if reverses else min(knob.gain * _GROW, 1.0)
            target = knob.estimate + knob.gain * (target - knob.estimate)
        trusted = clip(target, knob.centre - radius, knob.centre + radius)
        if trusted != target:
            own.activity, knob.ceiling = Activity.CLIMBING, 1.0
        own.confined |= target != targets[j] and len(knobs) == 1 and not changed
        knob.step, knob.estimate = trusted - knob.estimate, trusted
        before = knob.width
        set_width(own, knob, _wanted_width(own, knob, len(knobs), trusted != target), knobs)
        kept_width += min(knob.width / before, 1.0) ** 2 if before else 1.0
        moved += (knob.step / before) ** 2 if before else 0.0
    # What was measured elsewhere, or with a wider probe, says less about this place.
    pooling.forget(own, knobs, kept_width / len(knobs) / (1 + moved / len(knobs)))


@inner
def _wanted_width(own: Any, knob: Any, knobs: int, climbing: bool) -> float:
    if climbing:
        return _GROW * knob.width
    # What a narrow probe makes vanish was not noise, but a shape that the fit could not follow.
    noise = own.noise.value
    if own.narrow_noise.weight:
        noise = min(noise, own.narrow_noise.value) if own.noise.weight else own.narrow_noise.value
    allowance = math.sqrt(noise / knobs) * (1 + own.age / _THRIFT_AGE) ** -0.25
    # A probe of width b costs curvature x b² / 4, or slope x b where it is held off the optimum.
    width = math.sqrt(4 * allowance / _stiffness(knob))
    if own.activity == Activity.AT_A_WALL or not 0 < knob.estimate < 1:
        width = min(width, allowance / (abs(knob.slope.value) + TINY))
    return clip(width, _SHRINK * knob.width, _GROW * knob.width)


@kernel
def set_width(own: Any, knob: Any, width: float, knobs: Any) -> None:
    """Give a knob this width, as far as its room, its ceiling and its caps allow."""
    room = min(knob.estimate, 1 - knob.estimate)
    if knob.normal:
        gap, slant = own.wall + own.creep, 0.0
        for other in knobs:
            gap, slant = gap - other.normal * other.estimate, slant + abs(other.normal)
        room = min(room, gap / slant)
    crowded = min(_CROWDED_WIDTH / math.sqrt(own.age + 1), 0.2)
    width = min(width, knob.ceiling, max(room, crowded))
    fit_width(knob, width)


@inner
def fit_width(knob: Any, width: float) -> None:
    scale, place = knob.settings, knob.estimate
    knob.width = max(min(width, scales.widest(scale, place)), scales.narrowest(scale, place))


@kernel
def place_probe(own: Any, knobs: Any) -> None:
    """Centre the probe on the estimate, or as near to it as clears the bounds and the wall."""
    centres, yielding = np.empty(len(knobs)), np.empty(len(knobs))
    for j, knob in enumerate(knobs):
        centres[j], yielding[j] = clip(knob.estimate, knob.width, 1 - knob.width), knob.width**2
    own.confined |= _project(knobs, centres, yielding, own.wall + own.creep - walls.reach(knobs))
    for j, knob in enumerate(knobs):
        knob.centre = clip(centres[j], knob.width, 1 - knob.width)
        if knob.settings.integer:
            nearest = scales.setting_at(knob.settings, knob.centre)
            knob.centre = scales.place_of(knob.settings, nearest)


@kernel
def _project(knobs: Any, places: np.ndarray, yielding: np.ndarray, limit: float) -> bool:
    """Move `places` back to the depth `limit`, each as far as it yields. Say if they were deeper."""
    depth, total = 0.0, TINY
    for j, knob in enumerate(knobs):
        depth += knob.normal * places[j]
        total += knob.normal**2 * yielding[j]
    if depth <= limit:
        return False
    for j, knob in enumerate(knobs):
        places[j] -= (depth - limit) * knob.normal * yielding[j] / total
    return True
