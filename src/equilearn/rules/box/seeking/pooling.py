"""Averages the fits of many epochs, and notices when they disagree.

Each fit is weighted by its precision. A wide fit that contradicts the average means that the plant
or the other players have changed. A narrow average that contradicts it means that the wide probe
is biased. Either way the learner forgets much of what it knew.
"""

import math
from typing import Any

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking.memory import TINY, add
from equilearn.rules.box.seeking.regression import CUBE, LINEAR, SQUARE, Fit

#: An epoch's weight grows as this power of the age, so that the way to the optimum is forgotten.
_RECENCY = 1.25
#: A skew is believed as far as its square exceeds this many times its variance.
_SKEW_DOUBT = 2.5
#: Wide and narrow probes disagree if they are this many standard errors apart.
_DISAGREEMENT = 3.2
#: The share of the age that is left after a change that was only just noticed.
_AFTER_CHANGE = 0.25
#: Slow drift is looked for over this share of the age.
_DRIFT_SHARE = 0.125
#: An epoch whose noise is this many times the usual has a burst of bad readings.
_BURST = 100


@kernel
def forget(own: Any, knobs: Any, keep: float) -> None:
    """Keep only this share of the age, and of the weight of all that was learned."""
    own.age *= keep
    _fade(own, knobs, keep)


@kernel
def _fade(own: Any, knobs: Any, keep: float) -> None:
    own.noise.weight *= keep
    own.narrow_noise.weight *= keep
    for knob in knobs:
        knob.slope.weight *= keep
        knob.narrow_slope.weight *= keep
        knob.curvature.weight *= keep
        knob.skew.weight *= keep


@inner
def slope_at(knob: Any, place: float, skew_factor: float) -> float:
    """The slope that the average predicts for a probe at `place`, with this factor of skew."""
    slope, skew = knob.slope, knob.skew
    belief = max(1 - _SKEW_DOUBT * skew.variance / (skew.value**2 + TINY), 0.0) * (skew.weight > 0)
    bias = belief * skew.value * (skew_factor - slope.skew_factor)
    return slope.value + bias - knob.curvature.value * (place - slope.place)


@inner
def _surprise(knob: Any, slope: float, variance: float, place: float, skew_factor: float) -> float:
    """By how many standard errors a measured slope differs from the prediction."""
    doubt = variance + knob.slope.variance
    doubt += knob.curvature.variance * (place - knob.slope.place) ** 2
    return (slope - slope_at(knob, place, skew_factor)) / math.sqrt(doubt + TINY)


@kernel
def pool(own: Any, knobs: Any, fit: Fit) -> bool:
    """Add an epoch's fit to the averages, and return whether it showed a change."""
    known, count = own.narrow_noise if own.narrow else own.noise, len(fit.residuals)
    # Weights come from the noise of earlier epochs, or rare large payoffs would be played down.
    usual = known.value
    if not known.weight or fit.noise > _BURST * usual or usual > _BURST**3 * fit.total:
        usual, known.weight = fit.noise, 0.0
    noise = (known.value * known.weight + fit.noise * count) / (known.weight + count)
    keep = 1.0 if own.narrow else _check_for_change(own, knobs, fit, max(noise, fit.noise))
    forget(own, knobs, keep)
    older = min(own.age + count, own.settings.max_age)
    # At the greatest age, the weight that is lost makes room for that of one epoch.
    _fade(own, knobs, max(1 - count / older, 0.0) ** (_RECENCY + (older < own.age + count)))
    own.age = older
    add(known, fit.noise, count, 0.0)
    for j, knob in enumerate(knobs):
        found, information = fit.coefficients[j], fit.information[j]
        weight, variance = information / usual, known.value / information
        _add_slope(knob.slope, fit, j, weight[LINEAR], variance[LINEAR])
        if own.narrow:
            _add_slope(knob.narrow_slope, fit, j, weight[LINEAR], variance[LINEAR])
        add(knob.curvature, -2 * found[SQUARE], weight[SQUARE], 4 * variance[SQUARE])
        add(knob.skew, found[CUBE], weight[CUBE], variance[CUBE])
    return keep < 1


@inner
def _add_slope(mean: Any, fit: Fit, j: int, weight: float, variance: float) -> None:
    share = add(mean, fit.coefficients[j, LINEAR], weight, variance)
    mean.place += share * (fit.place[j] - mean.place)
    mean.skew_factor += share * (fit.skew_factor[j] - mean.skew_factor)


@inner
def alarm_level(own: Any, tests: int) -> float:
    """The squared surprise that counts as a change. It grows, so that a long run has few alarms."""
    return 4 + 2 * math.log((own.age + own.length) * tests)


@kernel
def _check_for_change(own: Any, knobs: Any, fit: Fit, noise: float) -> float:
    """The share of the past to keep, which is 1 unless the slope has jumped or drifted."""
    rate, worst = min(own.length / (_DRIFT_SHARE * own.age + TINY), 0.5), 0.0
    for j, knob in enumerate(knobs):
        if knob.slope.weight and fit.information[j, LINEAR]:
            slope, variance = fit.coefficients[j, LINEAR], noise / fit.information[j, LINEAR]
            surprise = _surprise(knob, slope, variance, fit.place[j], fit.skew_factor[j])
            # This moving average has a variance of 1, as the surprise has.
            knob.drift = (1 - rate) * knob.drift + math.sqrt(rate * (2 - rate)) * surprise
            worst = max(worst, surprise**2, knob.drift**2)
    level = alarm_level(own, len(knobs))
    if worst < level:
        return 1.0
    for knob in knobs:
        knob.drift = 0.0
    return _AFTER_CHANGE * level / worst


@kernel
def check_narrow_against_wide(own: Any, knobs: Any) -> None:
    """If the narrow probes contradict the wide ones, halve the width and start from the narrow."""
    worst = 0.0
    for knob in knobs:
        narrow = knob.narrow_slope
        if narrow.weight:
            found = _surprise(knob, narrow.value, narrow.variance, narrow.place, narrow.skew_factor)
            worst = max(worst, found**2)
    if worst < _DISAGREEMENT**2 + 2 * math.log(len(knobs)):
        return
    # One knob's probe can bias another's slope, so all of them narrow.
    for knob in knobs:
        knob.ceiling, knob.drift = knob.width / 2, 0.0
        for name in range(1):
            slope, narrow = knob.slope, knob.narrow_slope
            slope.value, slope.weight, slope.variance = narrow.value, narrow.weight, narrow.variance
            slope.place, slope.skew_factor = narrow.place, narrow.skew_factor
        knob.narrow_slope.weight = knob.skew.weight = 0.0
