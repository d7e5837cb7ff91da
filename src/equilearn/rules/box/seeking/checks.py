"""Checks each epoch against the earlier ones, and forgets what it contradicts.

A wide fit that contradicts the pool means that the plant or the other players have changed. Narrow
fits that contradict it mean that the wide probe is biased.
"""

import math
from typing import Any

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import pooling, widths
from equilearn.rules.box.seeking.means import SURE, TINY, YOUTH, alarm_level
from equilearn.rules.box.seeking.memory import SHORTEST_EPOCH
from equilearn.rules.box.seeking.regression import LINEAR, Fit

#: An epoch whose noise is this many times the usual has a burst of bad readings.
_BURST = 100
#: A noise that is this many times the whole variance of an epoch came from garbage, now over.
_GARBAGE = 1e9
#: The share of the age that is left after a change that was only just noticed.
_AFTER_CHANGE = 0.25
#: Moving averages of surprises span at least this many epochs.
_FEWEST_EPOCHS = 6


@kernel
def admit(own: Any, knobs: Any, fit: Fit) -> bool:
    """Whether to learn from an epoch. One burst of noise is ignored, and a second is a change."""
    noise = own.narrow_noise if own.narrow else own.noise
    own.bursts *= own.probes / (own.probes + own.length)
    if noise.weight and fit.noise > _BURST * noise.value:
        first, own.bursts = own.bursts < 0.5, own.bursts + 1
        if first and own.length > SHORTEST_EPOCH:
            return False
        # Some age stays, so that the new noise is remembered even if it comes in rare bursts.
        own.age = min(own.age, YOUTH)
        pooling.fade(own, knobs, 0.0)
        widths.widen_for_noise(knobs, fit.noise / (noise.value + TINY))
        noise.value, noise.weight = fit.noise, own.age
    if not noise.weight or noise.value > _GARBAGE * fit.total:
        noise.value, noise.weight = fit.noise, 0.0
    return True


@inner
def _surprise(knob: Any, slope: float, variance: float, place: float, skew_factor: float) -> float:
    """By how many standard errors a measured slope differs from the pool's prediction."""
    doubt = variance + knob.slope.variance
    doubt += knob.curvature.variance * (place - knob.slope.place) ** 2
    return (slope - pooling.slope_at(knob, place, skew_factor)) / math.sqrt(doubt + TINY)


@kernel
def notice_change(own: Any, knobs: Any, fit: Fit) -> bool:
    """Whether a wide epoch's slope has jumped or drifted. If so, much of the past is forgotten."""
    noise = pooling.slope_noise(own) * max(fit.noise / own.noise.value, 1.0)
    rate, worst, scatter = 1 / max(own.age / (SURE * own.length), _FEWEST_EPOCHS), 0.0, 0.0
    for j, knob in enumerate(knobs):
        if knob.slope.weight and fit.information[j, LINEAR]:
            slope, variance = fit.coefficients[j, LINEAR], noise / fit.information[j, LINEAR]
            surprise = _surprise(knob, slope, variance, fit.place[j], fit.skew_factor[j])
            # This moving average has a variance of 1, as the surprise has.
            knob.drift = (1 - rate) * knob.drift + math.sqrt(rate * (2 - rate)) * surprise
            worst = max(worst, surprise**2, knob.drift**2)
            # Differences of surprises show the scatter between epochs, and not a trend.
            scatter += min((surprise - knob.surprise) ** 2 / 2, SURE**2) - 1
            knob.surprise = surprise
    # An epoch that happened to miss all rare large payoffs says nothing about their scatter.
    if SURE**2 * fit.noise > own.noise.value:
        own.dispersion *= 1 + scatter / len(knobs) / (_FEWEST_EPOCHS + min(own.epochs, YOUTH) / 4)
        own.dispersion = max(own.dispersion, 1 / _BURST)
    level = alarm_level(own, len(knobs))
    if not worst > level:
        return False
    for knob in knobs:
        knob.drift = 0.0
    pooling.forget(own, knobs, _AFTER_CHANGE * level / worst)
    return True


@kernel
def check_narrow_against_wide(own: Any, knobs: Any) -> None:
    """If the narrow epochs contradict the pool, halve the width and go on from them alone."""
    worst = 0.0
    for knob in knobs:
        narrow = knob.narrow_slope
        if narrow.weight:
            found = _surprise(knob, narrow.value, narrow.variance, narrow.place, narrow.skew_factor)
            worst = max(worst, found**2)
    # The standard errors of a young learner are themselves unsure.
    if not worst > (SURE**2 + 2 * math.log(2 * len(knobs))) * (1 + SHORTEST_EPOCH * SURE / own.age):
        return
    # One knob's probe can bias another's slope, so all of them narrow.
    for knob in knobs:
        knob.ceiling, knob.drift = knob.width / 2, 0.0
        slope, narrow = knob.slope, knob.narrow_slope
        slope.value, slope.weight, slope.variance = narrow.value, narrow.weight, narrow.variance
        slope.place, slope.skew_factor = narrow.place, narrow.skew_factor
        narrow.weight = knob.skew.weight = 0.0
