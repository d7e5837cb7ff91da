"""Weighted means over epochs, and the standards of evidence that the method's tests share."""

import math
from typing import Any

from equilearn._numba.kernels import inner

#: A finding is sure if it stands this many standard errors from chance.
SURE = 3.0
#: A learner is young for this many probes. That is also how long it remembers the noise.
YOUTH = 300
#: Keeps divisors above 0.
TINY = 1e-150


@inner
def clip(value: float, low: float, high: float) -> float:
    """Clip `value` to the bounds. NaN becomes `low`."""
    return min(value, high) if value > low else low


@inner
def add(mean: Any, value: float, weight: float, variance: float) -> float:
    """Add a measurement to a `MEAN` record, and return its share in the result."""
    if not weight > 0:
        return 0.0
    mean.weight += weight
    share = weight / mean.weight
    mean.value = (1 - share) * mean.value + share * value
    mean.variance = (1 - share) ** 2 * mean.variance + share**2 * variance
    return share


@inner
def score(mean: Any) -> float:
    """How many standard errors a mean lies above 0. It is 0 for a mean of nothing."""
    return mean.value / math.sqrt(mean.variance + TINY) if mean.weight else 0.0


@inner
def excess(chi_square: float, freedom: float) -> float:
    """By how many standard deviations a χ² statistic exceeds its mean."""
    return (chi_square - freedom) / math.sqrt(2 * freedom)


@inner
def alarm_level(own: Any, tests: int) -> float:
    """The squared score that raises an alarm. It grows, so that a long run has few false ones."""
    return 2 * math.log(SURE**2 * (own.age + own.length) * tests)


@inner
def bending(knobs: Any) -> float:
    """The score of the payoff's downward bend, taking all knobs together."""
    total = 0.0
    for knob in knobs:
        total += score(knob.curvature)
    return total / math.sqrt(len(knobs))


@inner
def is_blind(own: Any, knob: Any) -> bool:
    """Whether neither a knob's slope nor its curvature shows, although the learner is not young."""
    return own.age > YOUTH and abs(score(knob.slope)) < SURE and score(knob.curvature) < SURE / 2
