"""Averages the fits of many epochs, each weighted by its precision, and predicts from them."""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import coupling
from equilearn.rules.box.seeking.means import TINY, YOUTH, add
from equilearn.rules.box.seeking.memory import MOST_COUPLED, Kind
from equilearn.rules.box.seeking.regression import CUBE, LINEAR, SQUARE, Fit

#: An epoch's weight grows as this power of the age, so that the way to the optimum is forgotten.
#: While the learner is young, the second number is added.
_RECENCY, _YOUNG_RECENCY = 0.7, 3.0
#: A skewed peak has a cubic term of about this x its curvature / its distance from a bound.
_USUAL_SKEW = 0.3
#: A peak that is this near a bound is as likely to be skewed as not, like one of log(x) - x. The
#: odds of symmetry grow as the second power of that distance.
_SKEWED_ROOM, _SYMMETRY_POWER = 1 / 6, 8


@kernel
def forget(own: Any, knobs: Any, keep: float) -> None:
    """Keep only this share of the age, and of the weight of all that was learned."""
    own.age *= keep
    fade(own, knobs, keep)


@kernel
def fade(own: Any, knobs: Any, keep: float) -> None:
    """Keep this share of the weight of all that was learned."""
    own.noise.weight *= keep
    own.narrow_noise.weight *= keep
    for knob in knobs:
        knob.slope.weight *= keep
        knob.curvature.weight *= keep
        knob.skew.weight *= keep
        for k in range(min(len(knobs), MOST_COUPLED)):
            knob.coupling[k].weight *= keep
        knob.quadrature.weight *= keep
        # Narrow epochs are rare, so a stale mean of them would stand for long.
        knob.narrow_slope.weight *= keep if keep > 1 / 3 else 0.0


@inner
def slope_noise(own: Any) -> float:
    """The variance of a reading, as far as it disturbs the slope of this epoch.

    Other players' tones add to the noise but not to the slope's error, and slow fading does the
    opposite. `own.dispersion` allows for both.
    """
    if own.narrow:
        return own.narrow_noise.value * max(own.dispersion, 1.0)
    return own.noise.value * (own.dispersion if own.kind == Kind.TONE else max(own.dispersion, 1.0))


@kernel
def pool(own: Any, knobs: Any, kept: np.ndarray, fit: Fit) -> None:
    """Add an epoch's fit to the means."""
    noise, count = own.narrow_noise if own.narrow else own.noise, len(fit.residuals)
    # Weights come from the noise of earlier epochs, or rare large payoffs would be played down.
    earlier, earlier_for_slope = noise.value, slope_noise(own)
    age = min(own.age + count, own.settings.max_age)
    # At the greatest age, the weight of one more epoch goes, to make room for this one.
    power = _RECENCY + _YOUNG_RECENCY / (1 + own.age / YOUTH) + (age < own.age + count)
    own.age = age
    fade(own, knobs, max(1 - count / age, 0.0) ** power)
    # The noise is remembered for less long, since it changes with the widths of all players.
    recent = 1 - count / max(YOUTH, age / 10)
    own.noise.weight *= recent
    own.narrow_noise.weight *= recent
    add(noise, fit.noise, count, 0.0)
    if len(knobs) <= MOST_COUPLED:
        coupling.measure(own, knobs, kept, fit, earlier)
    for j, knob in enumerate(knobs):
        found, information = fit.coefficients[j], fit.information[j]
        weight = information[LINEAR] / earlier_for_slope
        variance = slope_noise(own) / information[LINEAR]
        _add_slope(knob.slope, fit, j, weight, variance)
        if own.narrow:
            _add_slope(knob.narrow_slope, fit, j, weight, variance)
        _add_term(knob.curvature, -2 * found[SQUARE], information[SQUARE] / 4, earlier, noise.value)
        _add_term(knob.skew, found[CUBE], information[CUBE], earlier, noise.value)


@inner
def _add_slope(mean: Any, fit: Fit, j: int, weight: float, variance: float) -> None:
    share = add(mean, fit.coefficients[j, LINEAR], weight, variance)
    mean.place += share * (fit.place[j] - mean.place)
    mean.skew_factor += share * (fit.skew_factor[j] - mean.skew_factor)


@inner
def _add_term(mean: Any, found: float, information: float, earlier: float, noise: float) -> None:
    """A harmonic may or may not meet another player's tone, so its variance is mostly measured."""
    variance = noise / information
    if mean.weight:
        # The miss includes the mean's own error, which Welford's factor takes out.
        own_part = mean.weight / (mean.weight + information / earlier)
        variance = (variance + 3 * own_part * (found - mean.value) ** 2) / 4
    add(mean, found, information / earlier, variance)


@inner
def _belief_in_skew(knob: Any) -> float:
    """The share of the measured skew that is real, as the mean of a spike-and-slab posterior."""
    skew, curvature = knob.skew, knob.curvature
    if not skew.weight:
        return 0.0
    room = max(min(knob.estimate, 1 - knob.estimate), knob.width)
    usual = (_USUAL_SKEW / room) ** 2 * (curvature.value**2 + curvature.variance)
    shrinkage = usual / (usual + skew.variance + TINY)
    evidence = shrinkage * skew.value**2 / (2 * skew.variance + TINY)
    symmetry = (room / _SKEWED_ROOM) ** _SYMMETRY_POWER * math.exp(-evidence)
    return shrinkage / (1 + symmetry / math.sqrt(1 - shrinkage + TINY))


@kernel
def slope_at(knob: Any, place: float, skew_factor: float) -> float:
    """The slope that the means predict for a probe at `place`, with this factor of skew."""
    slope = knob.slope
    bias = _belief_in_skew(knob) * knob.skew.value * (skew_factor - slope.skew_factor)
    return slope.value + bias - knob.curvature.value * (place - slope.place)
