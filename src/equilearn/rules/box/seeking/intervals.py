"""Says where the optimum lies, with 95% confidence, and watches a learner that rests.

The interval must allow for the bias of a wide probe. For one knob that bias is the skew, which is
measured and removed. Several knobs also bias each other, so theirs comes from the narrow epochs.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import scales, widths
from equilearn.rules.box.seeking.means import SURE, add, alarm_level, clip, score
from equilearn.rules.box.seeking.memory import Activity
from equilearn.rules.box.seeking.regression import dot, remove_mean
from equilearn.rules.box.seeking.steering import TRUST

#: The normal quantile of a two-sided 95% interval.
_Z = 1.96
#: The interval is at least this share of the width, for what no cubic can fit.
_SLACK = 1e-3


@kernel
def update_intervals(own: Any, knobs: Any) -> bool:
    """Work out each knob's interval, and return whether all are within their tolerance."""
    narrow_enough = True
    for knob in knobs:
        low, high, estimate = 0.0, 1.0, knob.estimate
        if own.activity == Activity.AT_A_WALL and len(knobs) == 1:
            low, high = estimate - knob.width, estimate + knob.width
        elif own.activity == Activity.REFINING and knob.slope.weight:
            low, high = _around_peak(knob, len(knobs) == 1)
            # An estimate that is still on its way has further to go than it has lately come.
            margin = _SLACK * knob.width
            if not own.confined and not knob.settings.integer and 0 < estimate < 1:
                error = math.sqrt(knob.slope.variance) / widths.stiffness(knob)
                margin += 2 * SURE * max(abs(estimate - knob.slope.place) - 2 * error, 0.0)
            low, high = min(low, estimate - margin), max(high, estimate + margin)
        knob.lowest, knob.highest = clip(low, 0.0, 1.0), clip(high, 0.0, 1.0)
        scale = knob.settings
        span = scales.setting_at(scale, knob.highest) - scales.setting_at(scale, knob.lowest)
        narrow_enough &= span <= scale.tolerance
    return narrow_enough


@inner
def _around_peak(knob: Any, alone: bool) -> tuple[float, float]:
    known, skew = knob.narrow_slope if knob.narrow_slope.weight else knob.slope, knob.skew
    slope, variance = known.value, known.variance
    if alone or not knob.narrow_slope.weight:
        known, factor = knob.slope, knob.slope.skew_factor * (skew.weight > 0)
        slope, variance = (
            known.value - factor * skew.value,
            known.variance + factor**2 * skew.variance,
        )
    low, high = _fieller(slope, variance, knob.curvature)
    # The fit says little about places far from the probe.
    radius = 2 * TRUST * knob.width
    low = min(low, radius) if low > -radius else -math.inf
    high = max(high, -radius) if high < radius else math.inf
    return known.place + low, known.place + high


@inner
def _fieller(slope: float, variance: float, curvature: Any) -> tuple[float, float]:
    """The interval of slope / curvature, by Fieller's (1954) method. It may be open."""
    sure_slope = slope**2 - _Z**2 * variance
    if score(curvature) > _Z:
        sure_curvature = curvature.value**2 - _Z**2 * curvature.variance
        middle = slope * curvature.value / sure_curvature
        half = math.sqrt(max(middle**2 - sure_slope / sure_curvature, 0.0))
        return middle - half, middle + half
    if slope**2 > SURE**2 * variance:
        return (0.0, math.inf) if slope > 0 else (-math.inf, 0.0)
    return -math.inf, math.inf


@kernel
def is_disturbed(own: Any, kept: np.ndarray) -> bool:
    """Whether the readings of a resting learner have left their level, or mostly fail."""
    count, level = len(kept), own.level
    if count < own.length / 4:
        return True
    readings = np.empty(count)
    for i, probe in enumerate(kept):
        readings[i] = own.readings[probe] / own.unit
    mean = remove_mean(readings)
    # Correlated noise averages out more slowly.
    variance = dot(readings, readings) / count**2 * (1 + own.correlation) / (1 - own.correlation)
    allowed = alarm_level(own, own.epochs) * (variance + level.variance) + (1e-12 * mean) ** 2
    disturbed = level.weight > 0 and (mean - level.value) ** 2 > allowed
    add(level, mean, count, variance)
    return disturbed
