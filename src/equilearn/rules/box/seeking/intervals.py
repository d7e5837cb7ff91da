"""Says where the optimum lies, with 95% confidence, and watches a learner that rests.

The interval must allow for the bias of a wide probe. For one knob that bias is the skew, which is
measured and removed. Several knobs also bias each other, so theirs comes from the narrow epochs.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import coupling, scales, widths
from equilearn.rules.box.seeking.means import SURE, YOUTH, add, alarm_level, clip, score
from equilearn.rules.box.seeking.memory import Activity
from equilearn.rules.box.seeking.regression import dot, remove_mean
from equilearn.rules.box.seeking.steering import TRUST

#: The normal quantile of a two-sided 95% interval.
_Z = 1.96
#: The interval is at least this share of the width, for what no cubic can fit.
_SLACK = 1e-3


@kernel
def update_intervals(own: Any, knobs: Any) -> bool:
    """Work out each knob's interval, and return whether the learner may rest."""
    lows, highs = np.full(len(knobs), -math.inf), np.full(len(knobs), math.inf)
    at_wall = own.activity == Activity.AT_A_WALL and len(knobs) == 1
    for j, knob in enumerate(knobs):
        if at_wall:
            lows[j], highs[j] = -knob.width, knob.width
        elif own.activity == Activity.REFINING and knob.slope.weight:
            low, high = _around_peak(knob, len(knobs) == 1)
            lows[j], highs[j] = low - knob.estimate, high - knob.estimate
    if coupling.applies(own, knobs):
        _allow_for_coupling(knobs, lows, highs)
    # Of the many intervals of a run some are wrong by chance, so resting takes more than one does.
    may_rest = own.age > YOUTH / SURE
    for j, knob in enumerate(knobs):
        scale, estimate, margin = knob.settings, knob.estimate, _SLACK * knob.width
        inside = not own.confined and 0 < estimate < 1
        if inside and not scale.integer:
            # An estimate that is still on its way has further to go than it has lately come.
            error = math.sqrt(knob.slope.variance) / widths.stiffness(knob)
            margin += 2 * SURE * max(abs(estimate - knob.slope.place) - 2 * error, 0.0)
        knob.lowest = clip(estimate + min(lows[j], -margin), 0.0, 1.0)
        knob.highest = 1 - clip(1 - estimate - max(highs[j], margin), 0.0, 1.0)
        span = scales.setting_at(scale, knob.highest) - scales.setting_at(scale, knob.lowest)
        checked = knob.narrow_slope.weight > 0 and score(knob.curvature) > 2 * SURE
        may_rest &= span <= scale.tolerance and (checked or not inside)
    return may_rest


@kernel
def _allow_for_coupling(knobs: Any, lows: np.ndarray, highs: np.ndarray) -> None:
    """Turn the offsets of each knob's own best into those of the joint peak."""
    size = len(knobs)
    stiffness, middles, halves = np.empty(size), np.empty(size), np.empty(size)
    for j, knob in enumerate(knobs):
        stiffness[j] = widths.stiffness(knob)
        middles[j], halves[j] = (lows[j] + highs[j]) / 2, (highs[j] - lows[j]) / 2
    amplifier, sure = coupling.amplify(knobs, stiffness)
    for j in range(size):
        middle, square, coupled = 0.0, 0.0, False
        for k in range(size):
            if amplifier[j, k]:
                coupled |= k != j
                middle += amplifier[j, k] * middles[k]
                square += (amplifier[j, k] * halves[k]) ** 2
        if coupled and sure and math.isfinite(square):
            lows[j], highs[j] = middle - math.sqrt(square), middle + math.sqrt(square)
        elif coupled:
            lows[j], highs[j] = -math.inf, math.inf


@inner
def _around_peak(knob: Any, alone: bool) -> tuple[float, float]:
    known, skew = knob.narrow_slope if knob.narrow_slope.weight else knob.slope, knob.skew
    slope, variance = known.value, known.variance
    # Where no cubic fits, as at a kink, the narrow epochs are the more precise.
    noisier = variance > knob.slope.variance + knob.slope.skew_factor**2 * skew.variance
    if not knob.narrow_slope.weight or (alone and noisier):
        known, factor = knob.slope, knob.slope.skew_factor * (skew.weight > 0)
        slope, variance = (
            known.value - factor * skew.value,
            known.variance + factor**2 * skew.variance,
        )
    # A curvature that was sure is not doubted again just because a narrow epoch showed less of it.
    was_sure = knob.lowest > 0 and knob.highest < 1
    low, high = _fieller(slope, variance, knob.curvature, _Z if was_sure else SURE)
    # The fit says little about places far from the probe.
    radius = 2 * TRUST * knob.width
    low = min(low, radius) if low > -radius else -math.inf
    high = max(high, -radius) if high < radius else math.inf
    return known.place + low, known.place + high


@inner
def _fieller(slope: float, variance: float, curvature: Any, least: float) -> tuple[float, float]:
    """Fieller's (1954) interval of slope / curvature. It is open up to a `least` score."""
    sure_slope = slope**2 - _Z**2 * variance
    if score(curvature) > least:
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
