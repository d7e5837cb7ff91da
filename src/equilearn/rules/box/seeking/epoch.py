"""The method of `Seeking` on one page: what a learner does with the readings of an epoch.

An epoch is a run of probes with one centre and one width. Each knob's range is scaled to [0, 1].
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import (
    checks,
    intervals,
    pooling,
    scales,
    slow_trials,
    steering,
    timing,
    walls,
    widths,
)
from equilearn.rules.box.seeking.means import SURE, YOUTH, bending, is_blind
from equilearn.rules.box.seeking.memory import SHORTEST_EPOCH, Activity, Kind
from equilearn.rules.box.seeking.probes import plan_epoch
from equilearn.rules.box.seeking.regression import dot, fit_epoch
from equilearn.rules.box.seeking.screening import screen

#: Fewer readings than this are not fitted, since they would not show the noise.
_FEWEST = 8
#: A probe that gets no readings, or no response, is widened by this factor.
_SEARCH = 4


@kernel
def start(own: Any, knobs: Any, may_sweep: bool) -> None:
    """Begin from the estimate, and plan the first epoch."""
    sweep = _start_afresh(own, knobs) and may_sweep
    steering.place_probe(own, knobs)
    plan_epoch(own, knobs, Kind.SWEEP.value if sweep else Kind.TONE.value)


@kernel
def finish_epoch(own: Any, knobs: Any) -> None:
    """Learn from the epoch that has ended, and plan the next."""
    kept, readings = screen(own, knobs)
    kind, silent = Kind.TONE.value, own.silence >= SHORTEST_EPOCH or not len(kept)
    flat = len(kept) > 1 and not dot(readings, readings)
    if own.kind == Kind.SLOW:
        fits = len(kept) >= _FEWEST and not flat
        odd = fits and slow_trials.contradicts(own, knobs, fit_epoch(own, knobs, kept, readings))
        slow_trials.conclude(own, knobs, odd)
    elif own.kind == Kind.STILL and not intervals.is_disturbed(own, kept):
        kind = Kind.STILL.value
    elif own.kind == Kind.STILL:
        pooling.forget(own, knobs, 0.0)
        own.activity = Activity.STARTING
        intervals.update_intervals(own, knobs)
    else:
        walls.watch_failures(own, knobs)
        lost = silent or flat or _is_blind(own, knobs)
        if _search(own, knobs, silent) if lost else _learn(own, knobs, kept, readings):
            kind = Kind.SWEEP.value
        if intervals.update_intervals(own, knobs):
            kind, own.activity, own.level.weight = Kind.STILL.value, Activity.RESTING, 0.0
    own.silence = own.crashed = 0
    steering.place_probe(own, knobs)
    plan_epoch(own, knobs, kind)


@kernel
def _learn(own: Any, knobs: Any, kept: np.ndarray, readings: np.ndarray) -> bool:
    """Fit the epoch, check it, pool it and steer. Return whether a sweep must come next."""
    best, changed = kept[np.argmax(readings)], False
    if len(kept) < _FEWEST:
        own.age += own.length  # so that the epochs lengthen
    else:
        if not own.age:
            pooling.forget(own, knobs, 0.0)
        fit = fit_epoch(own, knobs, kept, readings)
        if own.kind != Kind.TONE and timing.retime(own, knobs, kept, fit):
            pooling.forget(own, knobs, 0.0)
            # After a new dead time, all that was learned is wrong. After a lag it is only faint.
            return own.hold == 1 and _start_afresh(own, knobs)
        if own.kind != Kind.SWEEP and checks.admit(own, knobs, fit):
            if own.kind == Kind.TONE:
                timing.watch_quadrature(own, knobs, kept, fit)
            changed = not own.narrow and checks.notice_change(own, knobs, fit)
            pooling.pool(own, knobs, kept, fit)
            if not own.narrow:
                checks.check_narrow_against_wide(own, knobs)
    if own.kind == Kind.SWEEP:
        own.best_reading = -math.inf
        # Outliers count here, since a narrow peak looks like one.
        for probe in range(own.length):
            place, reading = knobs[0].places[probe], own.readings[probe]
            if reading > own.best_reading and knobs[0].normal * place <= own.wall:
                own.best_place, own.best_reading = place, reading
        _go_to_best(own, knobs, widths.FIRST)
    elif _has_left_the_peak(own, own.readings[best]):
        own.best_reading = -math.inf
        _go_to_best(own, knobs, widths.FIRST / _SEARCH)
    else:
        steering.steer(own, knobs, changed)
    return False


@kernel
def _start_afresh(own: Any, knobs: Any) -> bool:
    """Forget all but the estimate and the timing. Return whether the range can be swept."""
    pooling.forget(own, knobs, 0.0)
    own.activity, own.confined, own.dispersion = Activity.STARTING, False, 1.0
    own.wall, own.failure_variance, own.best_reading = math.inf, 0.0, -math.inf
    for knob in knobs:
        knob.normal = knob.failure_side = knob.failure_rim = knob.lowest = 0.0
        knob.ceiling = knob.gain = knob.highest = 1.0
        knob.safe_centre = knob.estimate
        widths.set_width(knob, widths.FIRST)
    return _can_sweep(knobs)


@inner
def _can_sweep(knobs: Any) -> bool:
    return len(knobs) == 1 and not scales.is_capped(knobs[0].settings)


@inner
def _go_to_best(own: Any, knobs: Any, width: float) -> None:
    pooling.forget(own, knobs, 0.0)
    knobs[0].estimate = own.best_place
    widths.set_width(knobs[0], width)
    if own.activity != Activity.UNRESPONSIVE:
        own.activity = Activity.STARTING


@inner
def _has_left_the_peak(own: Any, highest: float) -> bool:
    """Whether a young learner has fallen far below the best of its sweep, as off a narrow peak."""
    if own.responsive and own.age > YOUTH / 4:
        own.best_reading = -math.inf
    fall = (own.best_reading - highest) / own.unit
    return (
        own.noise.weight > 0
        and fall > SURE * math.sqrt(own.noise.value)
        and fall * own.unit > own.largest_spread
    )


@inner
def _is_blind(own: Any, knobs: Any) -> bool:
    """Whether no probe has had any effect that stands out, over most of a long run."""
    blind = own.age > max(SURE * YOUTH, own.probes / 2) and not own.settings.indexed
    for knob in knobs:
        blind &= is_blind(own, knob)
    return blind and own.hold == 1 and bending(knobs) < 0


@kernel
def _search(own: Any, knobs: Any, silent: bool) -> bool:
    """Widen a probe that told nothing. Return whether a sweep must come next."""
    if silent and own.activity in (Activity.CLIMBING, Activity.REFINING) and own.wall == math.inf:
        # The last step may have gone too far.
        own.activity = Activity.NO_READINGS
        for knob in knobs:
            knob.estimate = (knob.safe_centre + knob.estimate) / 2
        return False
    widened = False
    for knob in knobs:
        before, knob.ceiling = knob.width, 1.0
        widths.set_width(knob, max(_SEARCH * before, widths.FIRST * silent))
        widened |= before < knob.width < 0.5
    if own.kind == Kind.SWEEP or not widened:
        if silent and not _can_sweep(knobs):
            walls.retreat(own, knobs)
        sweep = _can_sweep(knobs) and _start_afresh(own, knobs)
        own.age = 0.0
        own.activity = Activity.NO_READINGS if silent else Activity.UNRESPONSIVE
        return sweep
    if silent:
        own.activity = Activity.NO_READINGS
    return False
