"""Moves the estimate by a Newton step within a trust region, and centres the probe on it."""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import coupling, pooling, scales, walls, widths
from equilearn.rules.box.seeking.means import SURE, TINY, YOUTH, clip
from equilearn.rules.box.seeking.memory import SHORTEST_EPOCH, Activity

#: A step goes at most this many widths from the probe's centre: the fit says little beyond.
TRUST = 2.0
#: The least share of a Newton step that is taken.
_LEAST_GAIN = 0.1


@kernel
def steer(own: Any, knobs: Any, changed: bool) -> None:
    """Move each knob's estimate toward the peak of the pooled fit, and adapt its width."""
    targets, yielding = _newton(own, knobs)
    was_climbing = own.activity == Activity.CLIMBING
    own.confined = _project(knobs, targets, yielding, walls.safe_depth(own, knobs))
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
        onward = (trusted - knob.estimate) * knob.step > 0 and was_climbing
        knob.step, knob.estimate = trusted - knob.estimate, trusted
        climbing = trusted != target and own.activity != Activity.AT_A_WALL
        if climbing:
            own.activity, knob.ceiling = Activity.CLIMBING, 1.0
        if climbing and onward and knob.width < widths.FIRST / 2:
            # The way is long, and the probe is still narrow from before a change.
            knob.width, own.age = TRUST * knob.width, min(own.age, SHORTEST_EPOCH * SURE)
        widths.adapt(own, knob, knobs, climbing)
    _forget_elsewhere(own, knobs)


@kernel
def _newton(own: Any, knobs: Any) -> tuple[np.ndarray, np.ndarray]:
    """Where the pooled fit peaks, and how far each knob would yield to a unit of slope."""
    size = len(knobs)
    steps, stiffness, targets, yielding = (
        np.zeros(size),
        np.ones(size),
        np.ones(size),
        np.ones(size),
    )
    for j, knob in enumerate(knobs):
        scale, stiffness[j] = knob.settings, widths.stiffness(knob)
        if knob.width >= scales.widest(scale, knob.estimate) and scales.is_capped(scale):
            # A capped probe may never show the curvature, so it must not wait for that.
            stiffness[j] = max(knob.curvature.value, stiffness[j] / TRUST)
        if knob.slope.weight:
            steps[j] = pooling.slope_at(knob, knob.slope.place, 0.0) / stiffness[j]
    if coupling.applies(own, knobs):
        steps = _joint_steps(knobs, steps, stiffness)
    for j, knob in enumerate(knobs):
        # A long step is shortened by a stiffer spring, so that it still slides along a wall.
        shortening = max(abs(steps[j]) / (2 * TRUST * knob.width + TINY), 1.0)
        targets[j] = (
            knob.slope.place + steps[j] / shortening if knob.slope.weight else knob.estimate
        )
        yielding[j] = 1 / (stiffness[j] * shortening) if knob.slope.weight else TINY
    return targets, yielding


@kernel
def _joint_steps(knobs: Any, steps: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
    """The steps with the knobs' coupling allowed for. They are shortened alike, to keep a ridge."""
    amplifier, joint = coupling.amplify(knobs, stiffness)[0], np.zeros(len(knobs))
    longest = 1.0
    for j, knob in enumerate(knobs):
        for k, step in enumerate(steps):
            if k != j:
                joint[j] += amplifier[j, k] * step
        joint[j] += (amplifier[j, j] - 1) * steps[j]
        longest = max(longest, abs(joint[j]) / (TRUST * knob.width + TINY))
    for j, step in enumerate(steps):
        joint[j] = step + joint[j] / longest
    return joint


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
        own.age = min(own.age / 2, YOUTH)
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
