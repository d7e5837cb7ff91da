"""What a learner remembers. A learner is one player in one state.

It has a `LEARNER` record, which kernels call `own`, and a `KNOB` record for each coordinate of its
action. Places and widths are shares of a knob's range, and payoffs are multiples of `own.unit`.
The names of the fields are also the keys of a saved `Seeker`, apart from `settings`.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner

#: The most probes in an epoch, which bounds the memory.
LONGEST_EPOCH = 128
#: The longest dead time that can be looked for. An epoch must outlast it.
LONGEST_DELAY = 100
#: Keeps divisors above 0.
TINY = 1e-150


class Activity(IntEnum):
    """What a learner concluded from its last epoch."""

    STARTING = 0
    SWEEPING = 1
    CLIMBING = 2
    REFINING = 3
    AT_A_WALL = 4
    RESTING = 5
    UNRESPONSIVE = 6
    NO_READINGS = 7


def _record(*fields: Any) -> np.dtype:
    """A record type in which a bare name is a float."""
    return np.dtype([(f, float) if isinstance(f, str) else f for f in fields], align=True)


#: A weighted mean over epochs, with its total weight and the variance of its error.
MEAN = _record("value", "weight", "variance")
#: A mean of slopes, with the mean place at which they were measured, and the mean factor by which
#: the skew biases them. That factor is ¾b² for a sinusoid of amplitude b.
SLOPE = _record("place", "skew_factor", "value", "weight", "variance")

_KNOB_SETTINGS = _record(
    *("low", "high", "log", "integer"),
    *("max_probe", "max_change", "tolerance", "frequency"),
)
KNOB = _record(
    ("settings", _KNOB_SETTINGS),
    "estimate",
    "lowest",  # the ends of the interval
    "highest",
    "centre",  # of the probe: the estimate, shifted so that the probe clears bounds and walls
    "width",  # the amplitude of a wide probe
    "ceiling",  # on the width, after a wider probe proved harmful
    "phase",
    "step",  # the last move of the estimate
    "gain",  # the share of the Newton step that is taken
    ("slope", SLOPE),  # from all epochs
    ("narrow_slope", SLOPE),  # from the narrow ones
    ("curvature", MEAN),  # minus the second derivative
    ("skew", MEAN),  # the coefficient of the cubic term
    "drift",  # a moving average of the slope's surprises, in standard errors
    "failure_side",  # how much failures lie to one side of the probe
    "failure_rim",  # and toward both of its ends
    "normal",  # the knob's part of the direction in which the wall lies
    ("places", float, (LONGEST_EPOCH,)),  # the probes of this epoch
)

_LEARNER_SETTINGS = _record(
    "sign",  # -1 to minimise
    "max_delay",
    "max_age",
    "indexed",  # whether the frequencies are the learner's own for good
    "steady",  # whether the phases are too
)
LEARNER = _record(
    ("settings", _LEARNER_SETTINGS),
    ("activity", np.int64),
    ("generator", np.int64),  # the state of its random numbers
    ("epochs", np.int64),
    ("probes", np.int64),  # in all earlier epochs
    ("length", np.int64),  # the probes in this epoch
    ("tick", np.int64),  # the rounds of this epoch that are over
    ("narrow", np.int64),  # whether this epoch is narrow
    ("scrambled", np.int64),  # whether its phases are random
    ("delay", np.int64),  # the rounds before a probe first shows in the readings
    ("hold", np.int64),  # the rounds for which a probe is held, so that the reading can settle
    ("confined", np.int64),  # whether the estimate presses against a bound or a wall
    "age",  # the probes since the plant last seemed to change
    "unit",
    "largest_spread",  # of the readings of any epoch
    "outlier_epochs",  # how many recent epochs had outliers
    ("noise", MEAN),  # the variance of a reading, in wide epochs
    ("narrow_noise", MEAN),
    "correlation",  # of the noise, from one probe to the next
    ("level", MEAN),  # of the readings while resting
    "failure_variance",  # of `failure_side` and `failure_rim`, if failures are random
    "wall",  # how far along `normal` readings are known to be good
    "creep",  # how far beyond that the probe may go
    ("lag_evidence", float, (LONGEST_DELAY + 3,)),
    ("readings", float, (LONGEST_EPOCH,)),  # of this epoch's probes, with NaN for a failure
)


@inner
def clip(value: float, low: float, high: float) -> float:
    """Clip `value` to the bounds. NaN becomes `low`."""
    return min(value, high) if value > low else low


@inner
def add(mean: Any, value: float, weight: float, variance: float) -> float:
    """Add a measurement to a `MEAN`, and return its share in the result."""
    if not weight > 0:
        return 0.0
    mean.weight += weight
    share = weight / mean.weight
    mean.value = (1 - share) * mean.value + share * value
    mean.variance = (1 - share) ** 2 * mean.variance + share**2 * variance
    return share


@inner
def excess(chi_square: float, freedom: float) -> float:
    """By how many standard deviations a χ² statistic exceeds its mean."""
    return (chi_square - freedom) / np.sqrt(2 * freedom)
