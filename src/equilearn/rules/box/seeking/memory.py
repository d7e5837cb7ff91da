"""What a learner remembers. A learner is one player in one state.

It has a `LEARNER` record, which kernels call `own`, and a `KNOB` record for each coordinate of its
action. Places and widths are shares of a knob's range, and payoffs are multiples of `own.unit`.
The names of the fields are also the keys of a saved `Seeker`, apart from `settings`.
"""

import math
from enum import IntEnum
from typing import Any

import numpy as np

#: The fewest probes in an epoch. They fit a cubic to one knob, with eight readings to spare.
SHORTEST_EPOCH = 12
#: The most probes in an epoch, which bounds the memory.
LONGEST_EPOCH = 128
#: The most knobs whose pairs are measured.
MOST_COUPLED = 12
#: The good probes, and the failed ones, that are remembered from next to a wall.
EDGE_PROBES = 16
#: The longest dead time that can be looked for. An epoch must outlast it.
LONGEST_DELAY = 100
#: The reading of a probe that broke a constraint or crashed. NaN is a failure, perhaps a dropout.
BROKEN = -math.inf


class Activity(IntEnum):
    """What a learner concluded from its last epoch."""

    STARTING = 0
    CLIMBING = 1
    REFINING = 2
    AT_A_WALL = 3
    RESTING = 4
    UNRESPONSIVE = 5
    NO_READINGS = 6


class Kind(IntEnum):
    """How the probes of an epoch are chosen. `probes.py` explains each."""

    TONE = 0
    SCRAMBLED = 1
    SWEEP = 2
    SLOW = 3
    STILL = 4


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
    # Steering
    "estimate",
    "step",  # the last move of the estimate
    "gain",  # the share of the Newton step that is taken after a change
    "lowest",  # the ends of the interval
    "highest",
    # The probe
    "centre",  # the estimate, shifted so that the probe clears the bounds and the wall
    "width",  # the amplitude in a wide epoch
    "ceiling",  # on the width, after a wider probe proved harmful
    "phase",
    ("places", float, (LONGEST_EPOCH,)),  # of this epoch's probes
    # The payoff's shape
    ("slope", SLOPE),  # from all epochs
    ("narrow_slope", SLOPE),  # from the narrow ones
    ("curvature", MEAN),  # minus the second derivative
    ("coupling", MEAN, (MOST_COUPLED,)),  # minus the mixed derivative with each earlier knob
    ("skew", MEAN),  # the coefficient of the cubic term
    ("quadrature", MEAN),  # the response at 90° to a tone, which a prompt plant does not have
    "surprise",  # by how many standard errors the last wide slope missed its prediction
    "drift",  # a moving average of that
    # Failures
    "failure_side",  # how much they lie to one side of the probe
    "failure_rim",  # how much they lie at both of its ends
    "safe_centre",  # the mean of the good probes, in the last epoch that had any
    "normal",  # the knob's part of the direction in which the wall lies
    ("edge_places", float, (2 * EDGE_PROBES,)),  # of good probes next to it, then of failed ones
)

_LEARNER_SETTINGS = _record(
    "sign",  # -1 to minimise
    ("max_delay", int),
    "max_age",
    "indexed",  # whether its frequencies are its own for good
    "steady",  # whether its phases are too
)
LEARNER = _record(
    ("settings", _LEARNER_SETTINGS),
    ("activity", int),
    ("confined", int),  # whether the estimate presses against a bound or the wall
    ("generator", int),  # the state of its random numbers
    ("epochs", int),
    ("probes", int),  # in all earlier epochs
    "age",  # the probes since the plant last seemed to change
    "detuning",  # the shift of its frequencies, as a share of the band, or 0 if none is chosen
    "best_place",  # of the last sweep
    "best_reading",  # there, until the learner has settled
    ("returned", int),  # whether it has gone back there
    ("vain_sweeps", int),  # how many sweeps had a best reading that never came again
    # This epoch
    ("kind", int),
    ("narrow", int),
    ("length", int),  # in probes
    ("tick", int),  # the rounds that are over
    ("taken", int),  # the good readings of the current probe
    ("silence", int),  # the failed readings in a row
    ("readings", float, (LONGEST_EPOCH,)),  # of each probe: a payoff, NaN or `BROKEN`
    # Timing
    ("delay", int),  # the rounds before a probe first shows in the readings
    ("hold", int),  # the rounds for which a probe is held, so that the reading can settle
    ("inquiry", int),  # how many more scrambled epochs may look for a suspected lag
    ("responsive", int),  # whether quick probes have been seen to work
    ("next_trial", int),  # the count of probes at which a slow epoch is due
    ("contradicted", int),  # whether the last slow epoch contradicted the quick ones
    ("usual_delay", int),  # the delay to go back to after a slow epoch
    "onset",  # the first reading of the current hold
    "prompt_change",  # how much this epoch's readings have changed at the start of a hold
    "late_change",  # and how much during it
    ("lag_evidence", float, (LONGEST_DELAY + 3,)),
    # The readings' scale and noise
    "unit",
    "largest_spread",  # of the readings of any epoch
    "floor",  # far below the readings of the last epoch
    "outlier_epochs",  # how many recent epochs had outliers
    "bursts",  # how many had far more noise than usual
    ("noise", MEAN),  # the variance of a reading in wide epochs
    ("narrow_noise", MEAN),
    "dispersion",  # the real variance of a tone's slope, over that which the noise implies
    "correlation",  # of the noise, from one probe to the next
    ("level", MEAN),  # of the readings while resting
    # Failures
    "failure_variance",  # of `failure_side` and `failure_rim`, if failures are random
    "dropout_share",  # of the probes that were well clear of the wall
    ("failure_delay", int),  # their dead time, or -1 if it is taken to be the payoff's
    ("failure_evidence", float, (LONGEST_DELAY + 1,)),  # for each dead time
    ("surveyed", int),  # whether the range has been swept again to locate them
    "failure_share",  # of the last epoch's probes
    "wall",  # how far along `normal` readings are known to be good
    "creep",  # how far beyond that the probe may go
    ("edge_counts", int, (2,)),  # how many good and failed probes have been put in `edge_places`
)
