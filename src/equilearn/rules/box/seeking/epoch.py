"""The method of `Seeking` on one page: what a learner does with the readings of an epoch.

An epoch is a run of probes with one centre and one width. Each knob's range is scaled to [0, 1].
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn.rules.box.seeking import intervals, pooling, scales, steering, timing, walls
from equilearn.rules.box.seeking.memory import Activity
from equilearn.rules.box.seeking.probes import plan_epoch
from equilearn.rules.box.seeking.regression import dot, fit_epoch
from equilearn.rules.box.seeking.screening import screen

#: The first width. After a sweep of twelve, it reaches past both neighbours of the best probe.
FIRST_WIDTH = 0.125
#: A probe that gets no readings, or no response, is widened by this factor.
_SEARCH = 3
#: Fewer readings than this are not fitted.
_FEWEST = 6


@kernel
def begin(own: Any, knobs: Any) -> None:
    """Start afresh from the estimate. A single knob without caps first sweeps its range."""
    pooling.forget(own, knobs, 0.0)
    own.wall, own.confined, own.failure_variance = math.inf, False, 0.0
    own.activity = Activity.SWEEPING if _may_sweep(knobs) else Activity.STARTING
    for knob in knobs:
        knob.normal = knob.failure_side = knob.failure_rim = knob.lowest = 0.0
        knob.ceiling = knob.gain = knob.highest = 1.0
        steering.fit_width(knob, FIRST_WIDTH)


@kernel
def finish_epoch(own: Any, knobs: Any) -> None:
    """Learn from the epoch that has ended, and plan the next."""
    kept, readings = screen(own, knobs)
    if own.activity == Activity.RESTING:
        if intervals.is_disturbed(own, readings):
            pooling.forget(own, knobs, 0.0)
            own.activity = Activity.STARTING
    else:
        walls.watch_failures(own, knobs)
        _learn(own, knobs, kept, readings)
        if intervals.update_intervals(own, knobs):
            own.activity, own.level.weight = Activity.RESTING, 0.0
    prepare(own, knobs)


@kernel
def prepare(own: Any, knobs: Any) -> None:
    """Plan the probes of the next epoch, around the estimate."""
    steering.place_probe(own, knobs)
    plan_epoch(own, knobs)


@kernel
def _learn(own: Any, knobs: Any, kept: np.ndarray, readings: np.ndarray) -> None:
    if not len(kept):
        return _search(own, knobs, Activity.NO_READINGS)
    if len(kept) > 1 and not dot(readings, readings):
        return _search(own, knobs, Activity.UNRESPONSIVE)
    best, changed = kept[np.argmax(readings)], False
    if not own.age:
        pooling.forget(own, knobs, 0.0)
    if len(kept) >= _FEWEST:
        fit = fit_epoch(own, knobs, kept, readings)
        if own.scrambled and timing.retime(own, knobs, kept, fit):
            return begin(own, knobs) if own.hold == 1 else pooling.forget(own, knobs, 0.0)
        if own.activity != Activity.SWEEPING:
            changed = pooling.pool(own, knobs, fit)
            pooling.check_narrow_against_wide(own, knobs)
    else:
        own.age += own.length  # so that epochs lengthen
    if own.activity == Activity.SWEEPING:
        own.activity, knobs[0].estimate = Activity.STARTING, knobs[0].places[best]
        return steering.fit_width(knobs[0], FIRST_WIDTH)
    return steering.steer(own, knobs, changed)


@kernel
def _may_sweep(knobs: Any) -> bool:
    return len(knobs) == 1 and not scales.is_capped(knobs[0].settings)


@kernel
def _search(own: Any, knobs: Any, finding: int) -> None:
    """Widen a probe that told nothing. One that spans the range already starts afresh."""
    if _may_sweep(knobs) and (knobs[0].width == 0.5 or own.activity == Activity.SWEEPING):
        begin(own, knobs)
        return
    own.activity = finding
    for knob in knobs:
        knob.ceiling = 1.0
        steering.fit_width(knob, _SEARCH * knob.width)
