"""Fits the payoff's local shape to the readings of one epoch, by least squares.

Each knob has three terms: its probe u, u² and u³, made orthogonal to each other. For a sinusoid
these are its first three harmonics. The knobs are fitted in turn until they agree, which is called
backfitting (Buja, Hastie and Tibshirani, 1989). Slow noise is first filtered out of the readings
and the terms alike (Prais and Winsten, 1954).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn.rules.box.seeking.means import TINY, YOUTH, clip

LINEAR, SQUARE, CUBE = 0, 1, 2
#: Each pass over the knobs leaves a small part of their disagreement.
_PASSES = 6
#: A term that is this small beside its raw power is rounding, as is the cube of three settings.
_NEGLIGIBLE = 1e-16
#: A filter with a correlation of 1 would lose the first reading.
_MOST_CORRELATION = 0.95


class Fit(NamedTuple):
    """The fit of one epoch. The first four arrays have a row for each knob."""

    coefficients: np.ndarray  # of each term
    information: np.ndarray  # the noise's variance over this is a coefficient's variance
    place: np.ndarray  # where the linear coefficient is the slope
    skew_factor: np.ndarray  # how much of the cubic coefficient the linear one includes
    residuals: np.ndarray
    noise: float  # the variance of the residuals
    spare: float  # the share of the readings that the fit has not used up
    total: float  # the variance of the readings


@kernel
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def _subtract(values: np.ndarray, factor: float, term: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] -= factor * term[i]


@kernel
def remove_mean(values: np.ndarray) -> float:
    """Subtract the mean, and return it."""
    mean = 0.0
    for value in values:
        mean += value
    mean /= len(values)
    for i in range(len(values)):
        values[i] -= mean
    return mean


@kernel
def whiten(values: np.ndarray, correlation: float) -> None:
    """Remove the mean, and the part of each value that the one before predicts."""
    remove_mean(values)
    if correlation:
        for i in range(len(values) - 1, 0, -1):
            values[i] -= correlation * values[i - 1]
        values[0] *= math.sqrt(1 - correlation**2)
        remove_mean(values)


@kernel
def _make_terms(
    places: np.ndarray, kept: np.ndarray, correlation: float, terms: np.ndarray, power: np.ndarray
) -> tuple[float, float]:
    """Fill in a knob's terms and their sums of squares. Return its `place` and `skew_factor`."""
    linear, square, cube = terms[LINEAR], terms[SQUARE], terms[CUBE]
    for i, probe in enumerate(kept):
        linear[i] = places[probe] - places[kept[0]]
    middle = places[kept[0]] + remove_mean(linear)
    for i, offset in enumerate(linear):
        square[i], cube[i] = offset**2, offset**3
    in_linear = np.zeros(3)
    for k in range(3):
        raw = dot(terms[k], terms[k])
        whiten(terms[k], correlation)
        for lower in range(k):
            share = dot(terms[k], terms[lower]) / power[lower] if power[lower] else 0.0
            _subtract(terms[k], share, terms[lower])
            in_linear[k] += share * (lower == LINEAR)
        left = dot(terms[k], terms[k])
        power[k] = left if left > _NEGLIGIBLE * raw else 0.0
    return middle + in_linear[SQUARE] / 2, in_linear[CUBE]


@kernel
def fit_epoch(own: Any, knobs: Any, kept: np.ndarray, readings: np.ndarray) -> Fit:
    """Fit the `readings` of the probes `kept`. The array of readings becomes the residuals."""
    count, size = len(kept), len(knobs)
    terms, power = np.empty((size, 3, count)), np.empty((size, 3))
    coefficients, place, skew_factor = np.zeros((size, 3)), np.empty(size), np.empty(size)
    whiten(readings, own.correlation)
    total = dot(readings, readings) / (count - 1)
    for j, knob in enumerate(knobs):
        place[j], skew_factor[j] = _make_terms(
            knob.places[:], kept, own.correlation, terms[j], power[j]
        )
    # As many terms are fitted together as leave half of the readings spare. Each of the others
    # is regressed alone on what then remains, starting from what earlier epochs have shown.
    joint = min(count // (2 * size), 3)
    if joint <= SQUARE:
        for j, knob in enumerate(knobs):
            known = knob.curvature
            belief = known.value**2 / (known.value**2 + known.variance + TINY)
            coefficients[j, SQUARE] = -known.value / 2 * belief * (known.weight > 0)
            _subtract(readings, coefficients[j, SQUARE], terms[j, SQUARE])
    for _ in range(_PASSES if size > 1 else 1):
        for j in range(size):
            for k in range(joint):
                change = dot(readings, terms[j, k]) / power[j, k] if power[j, k] else 0.0
                _subtract(readings, change, terms[j, k])
                coefficients[j, k] += change
    spare = 1 - joint * (size - 1) / count  # the share of a term that other knobs leave to it
    for j in range(size):
        for k in range(3):
            if k >= joint and power[j, k]:
                coefficients[j, k] += dot(readings, terms[j, k]) / (power[j, k] * spare)
            power[j, k] *= spare
    left = dot(readings, readings) + _NEGLIGIBLE * total
    rate = count / (count + YOUTH)
    # Removing the mean makes even white residuals correlate by -1 / count.
    found = dot(readings[1:], readings[:-1]) / left + 1 / count
    own.correlation = clip(own.correlation + rate * found, 0.0, _MOST_CORRELATION)
    freedom = count - 1 - joint * size
    noise = left / freedom
    return Fit(
        coefficients, power, place, skew_factor, readings, noise, freedom / (count - 1), total
    )


@kernel
def standard_terms(places: np.ndarray) -> np.ndarray:
    """The rows u and u² of a knob's probes, each with a mean of 0 and a mean square of 1 or 0."""
    terms = np.empty((2, len(places)))
    for k in range(2):
        for i, place in enumerate(places):
            terms[k, i] = terms[LINEAR, i] ** 2 if k == SQUARE else place - places[0]
        remove_mean(terms[k])
        power = dot(terms[k], terms[k]) / len(places)
        factor = 1 / math.sqrt(power) if power > k * _NEGLIGIBLE else 0.0
        for i in range(len(places)):
            terms[k, i] *= factor
    return terms
