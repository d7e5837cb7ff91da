"""Plans the probes of an epoch: centre + width x sin(phase) for each knob.

In a *tone* the phase advances by the knob's frequency. Players with different frequencies do not
disturb each other's fits. But a tone cannot tell a late response from one of the other sign, so in
a *scrambled* epoch each phase is drawn at random, which shows the response at every lag.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import scales, timing
from equilearn.rules.box.seeking.memory import LONGEST_EPOCH, Activity, clip

#: The frequencies, in radians a probe. Slower ones meet drift, and at π a sinusoid stands still.
BAND = (0.25 * math.pi, 0.95 * math.pi)
#: The shortest epoch fits a cubic to one knob with eight readings to spare.
_SHORTEST_EPOCH = 12
#: An epoch lasts this share of the learner's age, so that its fit has a fair share in the pool.
_EPOCH_SHARE = 0.25
#: Tones can be told apart, and from their harmonics, in this many probes for each knob.
_PROBES_FOR_A_TONE = 16
#: One epoch in so many is narrow, and has this share of the width: a sixth of the bias.
_NARROW_EVERY, _NARROW_SHARE = 4, 0.4
#: The dead time that the shortest epoch is long enough to reveal.
USUAL_DELAY = 8
#: The "minimal standard" generator (Park, Miller and Stockmeyer, 1993). It is easy to save.
MODULUS, _MULTIPLIER = 2**31 - 1, 48271


@inner
def _uniform(own: Any) -> float:
    own.generator = own.generator * _MULTIPLIER % MODULUS
    return own.generator / MODULUS


@kernel
def _stir(own: Any) -> None:
    """Mix the readings' ups and downs into the generator, so that devices of one seed part ways."""
    mixed = 0
    for i in range(1, min(own.length, 30)):
        mixed = 2 * mixed + (own.readings[i] > own.readings[i - 1])
    own.generator = (own.generator + mixed) % (MODULUS - 1) + 1


@kernel
def plan_epoch(own: Any, knobs: Any) -> None:
    """Choose the length and the kind of the next epoch, and fill in its probes."""
    _stir(own)
    own.probes, own.epochs, own.tick = own.probes + own.length, own.epochs + 1, 0
    own.length = _length(own, len(knobs))
    own.narrow = own.epochs % _NARROW_EVERY == 0 and own.activity != Activity.SWEEPING
    own.scrambled = (
        own.narrow
        or own.confined
        or own.activity == Activity.SWEEPING
        or own.length < _PROBES_FOR_A_TONE * len(knobs)
        or timing.is_in_doubt(own)
    )
    hop = 0.0 if own.settings.indexed else _uniform(own)
    for knob in knobs:
        places = knob.places[: own.length]
        if own.activity == Activity.SWEEPING:
            _sweep(own, places)
        elif own.activity == Activity.RESTING:
            places[:] = knob.estimate
        else:
            _sinusoid(own, knob, places, hop)


@inner
def _length(own: Any, knobs: int) -> int:
    # Each further knob has two more coefficients, and a longer lag leaves fewer pairs to compare.
    least = _SHORTEST_EPOCH + 2 * (knobs - 1) + max(own.settings.max_delay - USUAL_DELAY, 0) * 2
    # One knob needs no more than half of the longest, and so notices a change sooner.
    most = max(LONGEST_EPOCH / 2 * knobs, least)
    return int(min(clip(_EPOCH_SHARE * own.age, least, most), LONGEST_EPOCH))


@kernel
def _sweep(own: Any, places: np.ndarray) -> None:
    """Evenly spaced places across the whole range, shuffled by Fisher and Yates's method."""
    for i in range(len(places)):
        other = int(_uniform(own) * (i + 1))
        places[i] = places[other]
        places[other] = (i + 0.5) / len(places)


@kernel
def _sinusoid(own: Any, knob: Any, places: np.ndarray, hop: float) -> None:
    scale, width, centre = knob.settings, knob.width, knob.centre
    if own.narrow:
        width = max(_NARROW_SHARE * width, scales.narrowest(scale, centre))
    if own.scrambled:
        for i in range(len(places)):
            places[i] = centre + width * math.sin(2 * math.pi * _uniform(own))
        return
    low, high = BAND
    frequency = scale.frequency
    if hop:
        frequency = low + (frequency - low + hop * (high - low)) % (high - low)
    if not own.settings.steady:
        # Two devices with one frequency then add noise to each other's fits, and not bias.
        knob.phase = 2 * math.pi * _uniform(own)
    turn = np.exp(1j * frequency)
    wave = np.exp(1j * (frequency * own.probes + knob.phase))
    for i in range(len(places)):
        places[i] = centre + width * wave.imag
        wave *= turn
