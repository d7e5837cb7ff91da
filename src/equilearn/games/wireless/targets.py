"""The expected payoff −(SINR in dB − target in dB)² of one link, with its derivatives.

With received powers x over the noise and fades h, the logarithm of the SINR is

    ln x₀ + ln h₀ − ln Y,    where Y = 1 + Σ_{i≥1} x_i h_i.

Its last two terms are independent, so the payoff needs only their first two moments. Those of any
positive Y follow from its Laplace transform, by Frullani's integral and its derivative:

    E ln Y = ∫₀^∞ D(s) ds / s,    E ln² Y = −2 ∫₀^∞ (ln s + γ) D(s) ds / s,

where D(s) = e^(−s) − E e^(−sY) and γ is Euler's constant.
"""

from typing import NamedTuple

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn._util.types import Floats
from equilearn.games.wireless.fading import Rician
from equilearn.games.wireless.interference import PER_DECIBEL

#: The trapezoid rule in ln s errs by about exp(−π² / spacing), which is 5e-15.
SPACING = 0.3
#: An integral starts where e^(−s) is lost in rounding, and runs down until s Σx is negligible.
LARGEST_S, NEGLIGIBLE = 40.0, 1e-14


class Fades(NamedTuple):
    """The distribution of a fade |h|², as the kernels need it."""

    present: bool
    k_factor: float
    log_mean: float  # the mean of ln |h|²
    log_variance: float


@kernel
def _log_transform(s: float, k_factor: float) -> tuple[float, float]:
    """ln E e^(−s |h|²) under Rician fading, and its derivative in s."""
    share = (1 + k_factor) / (1 + k_factor + s)
    scaled = s / (1 + k_factor)
    value = -np.log1p(scaled) - k_factor * scaled * share
    return value, -share * (1 + k_factor * share) / (1 + k_factor)


def describe_fades(fading: Rician | None) -> Fades:
    if fading is None:
        return Fades(False, 0.0, 0.0, 0.0)
    k_factor = float(fading.k_factor)
    if not k_factor:
        return Fades(True, 0.0, -np.euler_gamma, np.pi**2 / 6)
    # A fade can be near 0, so its transform falls only as 1 / s and the integral runs far up.
    log_s = np.arange(np.log(NEGLIGIBLE), -np.log(NEGLIGIBLE), SPACING)
    transform = np.exp([_log_transform(s, k_factor)[0] for s in np.exp(log_s)])
    terms = SPACING * (np.exp(-np.exp(log_s)) - transform)
    mean, square = terms.sum(), -2 * terms @ (log_s + np.euler_gamma)
    return Fades(True, k_factor, float(mean), float(square - mean**2))


@kernel
def _faded_moments(
    heard: Floats, k_factor: float, mean_slope: Floats, square_slope: Floats
) -> tuple[float, float]:
    """E ln Y and E ln² Y for the interferers' mean powers `heard`. Fills in their derivatives."""
    mean, square, s, total = 0.0, 0.0, LARGEST_S, heard.sum()
    log_slope = np.empty_like(heard)
    mean_slope[:] = square_slope[:] = 0.0
    while s * (1 + total) > NEGLIGIBLE:
        log_product = 0.0
        for k in range(len(heard)):
            log_factor, log_slope[k] = _log_transform(s * heard[k], k_factor)
            log_product += log_factor
        weight, to_square = SPACING * np.exp(-s), -2 * (np.log(s) + np.euler_gamma)
        mean -= weight * np.expm1(log_product)
        square -= weight * np.expm1(log_product) * to_square
        weight *= s * np.exp(log_product)
        for k in range(len(heard)):
            mean_slope[k] -= weight * log_slope[k]
            square_slope[k] -= weight * log_slope[k] * to_square
        s *= np.exp(-SPACING)
    return mean, square


@kernel
def target_payoff(
    heard: Floats, target_db: float, fades: Fades, slope: Floats, curvature: Floats
) -> float:
    """One link's expected payoff.

    `heard` holds the mean received powers x over the noise, the link's own x₀ first. `slope` is
    filled with the derivatives in each x, and `curvature` with the derivatives of those in x₀.
    """
    own, weight = heard[0], 1 / PER_DECIBEL**2
    mean_slope, square_slope = curvature[1:], slope[1:]  # both are overwritten in place below
    if fades.present:
        mean, square = _faded_moments(heard[1:], fades.k_factor, mean_slope, square_slope)
    else:
        mean = np.log1p(heard[1:].sum())
        square, mean_slope[:], square_slope[:] = mean**2, np.exp(-mean), 2 * mean * np.exp(-mean)
    # The mean of ln(SINR / target), first without the interference and then with it.
    alone = np.log(own) + fades.log_mean - PER_DECIBEL * target_db
    miss = alone - mean
    slope[0], curvature[0] = -2 * weight * miss / own, -2 * weight * (1 - miss) / own**2
    for k in range(len(mean_slope)):
        slope[k + 1] = weight * (2 * alone * mean_slope[k] - square_slope[k])
        curvature[k + 1] = 2 * weight * mean_slope[k] / own
    return -weight * (miss**2 + (square - mean**2) + fades.log_variance)
