"""The frequencies of sinusoidal probes, in radians a round: defaults, and a check of others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.errors import InputError, check_count, check_number
from equilearn._util.types import Floats

#: The default frequencies lie here. After aliasing, their sums and differences lie below 0.39π and
#: their third harmonics between 0.41π and 0.79π, so the three bands never overlap.
BAND = (0.805 * np.pi, 0.93 * np.pi)
#: The check compares all pairs of frequencies, so it takes no more than this many.
MOST_EXPLICIT = 1000
#: Tones that are closer than this take hundreds of rounds to tell apart, or from a constant.
_RESOLUTION = 0.01
#: Tones that are closer than this differ by rounding.
_ROUNDING = 1e-13
#: Irrational strides for the player and the coordinate spread any run of indices over the band.
_PLAYER_STRIDE, _COORDINATE_STRIDE = (5**0.5 - 1) / 2, 57**0.5
_CURE = "Change one, or leave the frequencies out."


def default_frequencies(
    index: ArrayLike, coordinate: ArrayLike = 0, band: tuple[float, float] = BAND
) -> Floats:
    """The frequency of a player's coordinate. It does not depend on the number of players."""
    by_player = (np.asarray(index) + 1.0) * _PLAYER_STRIDE
    place = (by_player + np.asarray(coordinate) * _COORDINATE_STRIDE) % 1
    # The spacing is geometric, because in an even one a frequency is often the mean of two others.
    low, high = band
    return low * (high / low) ** place


def aliased(frequencies: ArrayLike) -> Floats:
    """What each frequency looks like when it is sampled once a round: from 0 to π."""
    return np.abs((np.asarray(frequencies, float) + np.pi) % (2 * np.pi) - np.pi)


def check_frequencies(frequencies: Sequence[float]) -> None:
    """Refuse frequencies that alias or resonate, with the reason.

    A seeker reads its slope, curvature and skew at 1, 2 and 3 times its frequency. No other
    probe, and no product of two probes, may land there.
    """
    check_count("The number of frequencies", len(frequencies), most=MOST_EXPLICIT)
    for frequency in frequencies:
        check_number("A frequency", frequency, above=0)
    given = np.array(frequencies, float)
    # The n² products meet the 3n harmonics by chance, unless the tolerance falls as n³.
    tolerance = max(_RESOLUTION / len(given) ** 3, _ROUNDING)
    if (still := given[np.abs(np.sin(given)) < _RESOLUTION]).size:
        raise InputError(
            f"The frequency {still[0]:g} aliases to a multiple of π radians a round, "
            f"where the probe can stand still. {_CURE}"
        )
    one, other = (given[side] for side in np.triu_indices(len(given), 1))
    if (same := np.flatnonzero(np.abs(aliased(one) - aliased(other)) < tolerance)).size:
        raise InputError(
            f"The frequencies {one[same[0]]:g} and {other[same[0]]:g} alias: sampled once a "
            f"round, they are the same probe. {_CURE}"
        )
    # Each has a message, the tones, the frequencies that make them, and the harmonics to avoid.
    combinations = [
        ("{:g}", given, given, given, (2, 3)),
        ("2 x {:g}", 2 * given, given, given, (3,)),
        ("{:g} + {:g}", one + other, one, other, (1, 2, 3)),
        ("{:g} − {:g}", one - other, one, other, (1, 2, 3)),
    ]
    for words, tones, left, right, harmonics in combinations:
        for harmonic in harmonics:
            if found := _meeting(aliased(tones), aliased(harmonic * given), tolerance):
                tone, target = words.format(left[found[0]], right[found[0]]), given[found[1]]
                raise InputError(
                    f"The frequencies resonate: {tone} falls on {harmonic} x {target:g} "
                    f"(modulo 2π, up to sign), so one effect passes for another. {_CURE}"
                )


def _meeting(tones: Floats, targets: Floats, tolerance: float) -> tuple[int, int] | None:
    """The positions of a tone and a target that coincide, if any do."""
    order = np.argsort(targets)
    below, above = np.searchsorted(targets[order], [tones - tolerance, tones + tolerance])
    hits = np.flatnonzero(above > below)
    return (int(hits[0]), int(order[below[hits[0]]])) if hits.size else None
