"""Plans the probes of an epoch: centre + width x sin(phase) for each knob.

| Kind | Its probes | Why |
|---|---|---|
| Tone | The phase advances by the knob's frequency. | Players do not disturb each other's fits. |
| Scrambled | Each phase is drawn at random. | It shows the response at every lag. |
| Sweep | They are spread evenly over the range. | It finds the best of several peaks. |
| Slow | Scrambled, and each is held for long. | A sluggish plant has time to respond. |
| Still | All are at the estimate. | The interval is narrow enough. |
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import failures, scales, slow_trials, timing
from equilearn.rules.box.seeking.means import SURE, bending, clip
from equilearn.rules.box.seeking.memory import LONGEST_EPOCH, SHORTEST_EPOCH, Kind

#: The frequencies, in radians a probe. Slower ones meet drift, and at π a sinusoid stands still.
BAND = (0.35 * math.pi, 0.95 * math.pi)
#: An epoch lasts the learner's age over this, so that its fit has a fair share in the pool.
_EPOCHS_IN_AN_AGE = 4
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


@inner
def _stir(own: Any) -> None:
    """Mix the readings' ups and downs into the generator, so that devices of one seed part ways."""
    mixed = 0
    for i in range(1, min(own.length, SHORTEST_EPOCH)):
        mixed = 2 * mixed + (own.readings[i] > own.readings[i - 1])
    own.generator = (own.generator + mixed) % (MODULUS - 1) + 1


@kernel
def plan_epoch(own: Any, knobs: Any, kind: int) -> None:
    """Fill in the probes of the next epoch. A tone is played only if nothing speaks against it."""
    _stir(own)
    own.probes, own.epochs, own.tick = own.probes + own.length, own.epochs + 1, 0
    # Each further knob has two more coefficients, and a longer lag leaves fewer pairs to compare.
    more = len(knobs) - 1 + max(own.settings.max_delay - USUAL_DELAY, 0)
    least = min(SHORTEST_EPOCH + 2 * more, LONGEST_EPOCH)
    # One knob needs no more than half of the longest, and so notices a change sooner.
    most = clip(LONGEST_EPOCH / 2 * len(knobs), least, LONGEST_EPOCH)
    # Failed probes are made up for.
    enough = least / max(1 - own.failure_share, 1 / SURE) + abs(failures.lead(own))
    own.length = int(clip(max(own.age / _EPOCHS_IN_AN_AGE, enough), least, most))
    if kind == Kind.TONE and slow_trials.start_if_due(own, knobs, least):
        kind = Kind.SLOW.value
    own.narrow = kind == Kind.TONE and own.epochs % _NARROW_EVERY == 0 and bending(knobs) > SURE
    too_short = own.length <= SHORTEST_EPOCH * len(knobs)  # to tell tones apart
    if kind == Kind.TONE and (too_short or own.confined or timing.is_in_doubt(own)):
        kind = Kind.SCRAMBLED.value
    own.kind = kind
    if kind == Kind.TONE and not (own.settings.indexed or own.detuning):
        own.detuning = _uniform(own)
    for knob in knobs:
        places, width = knob.places[: own.length], knob.width
        if own.narrow:
            width = max(_NARROW_SHARE * width, scales.narrowest(knob.settings, knob.centre))
        if kind == Kind.TONE:
            _tone(own, knob, width, places)
        elif kind == Kind.SWEEP:
            _sweep(own, places)
        elif kind == Kind.STILL:
            places[:] = knob.estimate
        else:
            for i in range(len(places)):
                places[i] = knob.centre + width * math.sin(2 * math.pi * _uniform(own))


@inner
def _sweep(own: Any, places: np.ndarray) -> None:
    """Evenly spaced places, shuffled by Fisher and Yates's method. Later sweeps are shifted."""
    shift = _uniform(own) if own.probes else 0.5
    for i in range(len(places)):
        other = int(_uniform(own) * (i + 1))
        places[i] = places[other]
        places[other] = (i + shift) / len(places)


@inner
def _tone(own: Any, knob: Any, width: float, places: np.ndarray) -> None:
    (low, high), frequency = BAND, knob.settings.frequency
    if own.detuning:
        frequency = low + (frequency - low + own.detuning * (high - low)) % (high - low)
    # After a jump of phase, a device of the same frequency adds noise to the fit, and not bias.
    if not own.settings.steady and (own.narrow or not own.settings.indexed):
        knob.phase = 2 * math.pi * _uniform(own)
    turn, wave = np.exp(1j * frequency), np.exp(1j * (frequency * own.probes + knob.phase))
    for i in range(len(places)):
        places[i] = knob.centre + width * wave.imag
        wave *= turn
