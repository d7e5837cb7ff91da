"""The method of `Seeking` on one page: what a learner does with the readings of an epoch.

An epoch is a run of probes with one centre and one width. Each knob's range is scaled to [0, 1].
"""

from typing import Any

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn.rules.box.seeking import (
    checks,
    failures,
    intervals,
    pooling,
    search,
    slow_trials,
    steering,
    timing,
)
from equilearn.rules.box.seeking.memory import Activity, Kind
from equilearn.rules.box.seeking.probes import plan_epoch
from equilearn.rules.box.seeking.regression import dot, fit_epoch
from equilearn.rules.box.seeking.screening import screen
from equilearn.rules.box.seeking.walls import needs_survey, watch_failures

#: Fewer readings than this are not fitted, since they would not show the noise.
_FEWEST = 8


@kernel
def start(own: Any, knobs: Any, may_sweep: bool) -> None:
    """Begin from the estimate, and plan the first epoch."""
    sweep = search.start_afresh(own, knobs) and may_sweep
    steering.place_probe(own, knobs)
    plan_epoch(own, knobs, Kind.SWEEP.value if sweep else Kind.TONE.value)


@kernel
def finish_epoch(own: Any, knobs: Any) -> None:
    """Learn from the epoch that has ended, and plan the next."""
    kept, readings = screen(own, knobs)
    silent = failures.is_silent(own) or not len(kept)
    flat = len(kept) > 1 and not dot(readings, readings)
    kind = Kind.TONE.value
    if own.kind == Kind.SLOW:
        fits = len(kept) >= _FEWEST and not flat and not timing.settles_at_once(own)
        odd = fits and slow_trials.contradicts(own, knobs, fit_epoch(own, knobs, kept, readings))
        slow_trials.conclude(own, knobs, odd)
    elif own.kind == Kind.STILL and not intervals.is_disturbed(own, kept):
        kind = Kind.STILL.value
    elif own.kind == Kind.STILL:
        pooling.forget(own, knobs, 0.0)
        own.activity = Activity.STARTING
        intervals.update_intervals(own, knobs)
    elif own.kind != Kind.TONE and failures.retime(own, knobs):
        kind = Kind.SWEEP.value if search.start_afresh(own, knobs) else kind
    else:
        watch_failures(own, knobs)
        if silent or flat or search.sees_only_noise(own, knobs):
            sweep = search.look_further(own, knobs, silent)
        else:
            sweep = _learn(own, knobs, kept, readings)
            sweep |= search.can_sweep(knobs) and needs_survey(own)
        if intervals.update_intervals(own, knobs):
            kind, own.activity, own.level.weight = Kind.STILL.value, Activity.RESTING, 0.0
        elif sweep:
            kind = Kind.SWEEP.value
    own.silence = own.prompt_change = own.late_change = 0
    steering.place_probe(own, knobs)
    plan_epoch(own, knobs, kind)


@kernel
def _learn(own: Any, knobs: Any, kept: np.ndarray, readings: np.ndarray) -> bool:
    """Fit the epoch, check it, pool it and steer. Return whether to sweep next."""
    highest, changed = own.readings[kept[np.argmax(readings)]], False
    if not own.age:
        pooling.forget(own, knobs, 0.0)
    if len(kept) < _FEWEST:
        own.age += own.length  # so that the epochs lengthen
    else:
        fit = fit_epoch(own, knobs, kept, readings)
        if own.kind != Kind.TONE and timing.retime(own, knobs, kept, fit):
            pooling.forget(own, knobs, 0.0)
            # After a new dead time, the estimate is wrong too. After a lag it is only rough.
            return own.hold == 1 and search.start_afresh(own, knobs)
        if own.kind != Kind.SWEEP and checks.admit(own, knobs, fit):
            if own.kind == Kind.TONE:
                timing.watch_quadrature(own, knobs, kept, fit)
            changed = not own.narrow and checks.notice_change(own, knobs, fit)
            pooling.pool(own, knobs, kept, fit)
            if not own.narrow:
                checks.check_narrow_against_wide(own, knobs)
        if timing.settles_at_once(own):
            timing.adopt(own, own.delay, 1)
    if own.kind == Kind.SWEEP:
        search.go_to_best_of_sweep(own, knobs)
    elif search.is_far_below_sweep(own, highest):
        return search.return_to_peak(own, knobs)
    else:
        steering.steer(own, knobs, changed)
    return False
