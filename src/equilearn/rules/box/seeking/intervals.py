"""Says where the optimum lies, with 95% confidence, and rests once that is narrow enough.

The interval comes from the narrow epochs alone. Any bias of theirs is small beside their noise,
because the far larger bias of the wide epochs would otherwise have shown in the comparison.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import pooling, scales
from equilearn.rules.box.seeking.memory import Activity, add, clip
from equilearn.rules.box.seeking.regression import dot, remove_mean
from equilearn.rules.box.seeking.steering import TRUST

#: The normal quantile of a two-sided 95% interval.
_Z = 1.96


@kernel
def update_intervals(own: Any, knobs: Any) -> bool:
    """Work out each knob's interval, and return whether all are within their tolerance."""
    narrow_enough = True
    for knob in knobs:
        low, high = _fieller(knob)
        if own.activity == Activity.AT_A_WALL:
            low, high = knob.estimate - knob.width, knob.estimate + knob.width
        elif own.activity != Activity.REFINING:
            low, high = 0.0, 1.0
        knob.lowest, knob.highest = clip(low, 0.0, knob.estimate), clip(high, knob.estimate, 1.0)
        scale = knob.settings
        span = scales.setting_at(scale, knob.highest) - scales.setting_at(scale, knob.lowest)
        narrow_enough &= span <= scale.tolerance
    return narrow_enough


@inner
def _fieller(knob: Any) -> tuple[float, float]:
    """The places at which the slope may be 0, by Fieller's (1954) interval for a ratio."""
    slope, curvature = knob.narrow_slope, knob.curvature
    if not slope.weight:
        return 0.0, 1.0
    sure_slope = slope.value**2 - _Z**2 * slope.variance
    sure_curvature = curvature.value**2 - _Z**2 * curvature.variance
    low, high = -math.inf, math.inf
    if curvature.weight and curvature.value > 0 and sure_curvature > 0:
        middle = slope.value * curvature.value / sure_curvature
        half = math.sqrt(max(middle**2 - sure_slope / sure_curvature, 0.0))
        low, high = middle - half, middle + half
    elif sure_slope > 0:
        low, high = (0.0, high) if slope.value > 0 else (low, 0.0)
    # The fit says nothing about places far from the probe.
    radius = TRUST * knob.width
    low = min(low, radius) if low > -radius else -math.inf
    high = max(high, -radius) if high < radius else math.inf
    return slope.place + low, slope.place + high


@kernel
def is_disturbed(own: Any, readings: np.ndarray) -> bool:
    """Whether the readings of a resting learner have left their level, or mostly fail."""
    count = len(readings)
    if count <= own.length / 2:
        return True
    mean = remove_mean(readings)
    # Correlated noise averages out more slowly.
    variance = dot(readings, readings) / count**2 * (1 + own.correlation) / (1 - own.correlation)
    level, first = own.level, not own.level.weight
    surprise = (mean - level.value) ** 2 - pooling.alarm_level(own, own.epochs) * (
        variance + level.variance
    )
    add(level, mean, count, variance)
    return not first and surprise > 0
