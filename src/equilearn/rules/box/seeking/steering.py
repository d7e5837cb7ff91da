"""Moves the estimate by a Newton step within a trust region, and centres the probe on it."""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import pooling, scales, walls, widths
from equilearn.rules.box.seeking.means import TINY, clip
from equilearn.rules.box.seeking.memory import Activity

#: A step goes at most this many widths from the probe's centre: the fit says little beyond.
TRUST = 2.0
#: The least share of a Newton step that is taken.
_LEAST_GAIN = 0.1


@kernel
def steer(own: Any, knobs: Any, changed: bool) -> None:
    """Move each knob's estimate toward the peak of the pooled fit, and adapt its width."""
    targets, yielding = np.empty(len(knobs)), np.empty(len(knobs))
    for j, knob in enumerate(knobs):
        targets[j], yielding[j] = _newton(knob)
    own.confined = _project(knobs, targets, yielding, own.wall)
    own.activity = Activity.AT_A_WALL if own.confined else Activity.REFINING
    for j, knob in enumerate(knobs):
        target = clip(targets[j], 0.0, 1.0)
        own.confined |= target != targets[j] and len(knobs) == 1
        if changed:
            # Players who all take whole steps overshoot together, and reverse (Kesten, 1958).
            reverses = (target - knob.estimate) * knob.step < 0
            knob.gain = clip(
                knob.gain * (widths.SHRINK if reverses else widths.GROW), _LEAST_GAIN, 1
            )
            target = knob.estimate + knob.gain * (target - knob.estimate)
        radius = TRUST * knob.width
        trusted = clip(target, knob.centre - radius, knob.centre + radius)
        knob.step, knob.estimate = trusted - knob.estimate, trusted
        climbing = trusted != target and own.activity != Activity.AT_A_WALL
        if climbing:
            own.activity, knob.ceiling = Activity.CLIMBING, 1.0
        widths.adapt(own, knob, knobs, climbing)
    _forget_elsewhere(own, knobs)


@inner
def _newton(knob: Any) -> tuple[float, float]:
    """Where the pooled fit peaks, and how far that place would yield to a unit of slope."""
    if not knob.slope.weight:
        return knob.estimate, TINY
    place, yielding = knob.slope.place, 1 / widths.stiffness(knob)
    if knob.width >= scales.widest(knob.settings, knob.estimate) and scales.is_capped(
        knob.settings
    ):
        # A capped probe may never show the curvature, so it must not wait for that.
        yielding = 1 / max(knob.curvature.value, widths.stiffness(knob) / TRUST)
    step = pooling.slope_at(knob, place, 0.0) * yielding
    # A long step is shortened by a stiffer spring, so that it still slides along a wall.
    shortening = max(abs(step) / (2 * TRUST * knob.width + TINY), 1.0)
    return place + step / shortening, yielding / shortening


@inner
def _forget_elsewhere(own: Any, knobs: Any) -> None:
    """What was measured at another place, or with a much wider probe, says less about this one."""
    travelled = wider = 0.0
    for knob in knobs:
        if knob.width and knob.slope.weight:
            offset = clip(knob.estimate, knob.width, 1 - knob.width) - knob.slope.place
            travelled += (offset / knob.width) ** 2 / len(knobs)
            wider += knob.slope.skew_factor / (2 * knob.width**2) / len(knobs)
    # A learner that is on the move keeps its epochs short.
    if own.activity == Activity.CLIMBING or (travelled > 1 / 3 and not own.confined):
        own.age /= 2
    if own.activity != Activity.AT_A_WALL:
        pooling.fade(own, knobs, min(1 / (travelled + wider + TINY), 1.0) ** 2)


@kernel
def place_probe(own: Any, knobs: Any) -> None:
    """Centre the probe on the estimate, or as near to it as clears the bounds and the wall."""
    centres, yielding = np.empty(len(knobs)), np.empty(len(knobs))
    for j, knob in enumerate(knobs):
        centres[j], yielding[j] = clip(knob.estimate, knob.width, 1 - knob.width), knob.width**2
    if own.wall < math.inf:
        limit = own.wall + own.creep - walls.reach(knobs)
        own.confined |= _project(knobs, centres, yielding, limit)
    for j, knob in enumerate(knobs):
        knob.centre = clip(centres[j], knob.width, 1 - knob.width)
        if knob.settings.integer:
            nearest = scales.setting_at(knob.settings, knob.centre)
            knob.centre = scales.place_of(knob.settings, nearest)


@kernel
def _project(knobs: Any, places: np.ndarray, yielding: np.ndarray, limit: float) -> bool:
    """Move `places` back to the depth `limit`, each as far as it yields. Say if they moved."""
    depth, total = 0.0, TINY**2
    for j, knob in enumerate(knobs):
        depth += knob.normal * places[j]
        total += knob.normal**2 * yielding[j]
    if depth <= limit:
        return False
    for j, knob in enumerate(knobs):
        places[j] -= (depth - limit) * knob.normal * yielding[j] / total
    return True
