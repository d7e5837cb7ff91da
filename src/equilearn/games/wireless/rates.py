"""The expected payoffs of the wireless game: by an integral under fading, or else unfaded."""

from typing import Any, NamedTuple

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn._util.types import Floats, Ints
from equilearn.engine.space import Space
from equilearn.games.box import Expectation
from equilearn.games.wireless.channel import Channel, from_decibels
from equilearn.games.wireless.fading import Rician
from equilearn.games.wireless.interference import PER_DECIBEL
from equilearn.games.wireless.targets import (
    LARGEST_S,
    NEGLIGIBLE,
    SPACING,
    Fades,
    describe_fades,
    target_payoff,
)


def power_of(action: Floats, in_decibels: bool) -> tuple[Floats, Floats]:
    """The linear powers that the actions stand for, and their derivatives in the actions."""
    if in_decibels:
        return from_decibels(action), PER_DECIBEL * from_decibels(action)
    return np.asarray(action, float), np.ones(action.shape)


class _Qualities(NamedTuple):
    """The expected payoffs before the cost of power, with their derivatives."""

    value: Floats  # (links,)
    slope: Floats  # (pairs,) the derivative of the receiver's value in the transmitter's power
    curvature: Floats  # (pairs,) the derivative of that slope in the receiving link's own power


@kernel
def _rayleigh_rate(heard: Floats, slope: Floats, curvature: Floats) -> float:
    """One link's expected rate under Rayleigh fading, by the lemma of Hamdi (2010):

        E ln(1 + SINR) = ∫₀^∞ e^(−s) x₀ / (1 + s x₀) ∏_{i≥1} 1 / (1 + s x_i) ds.

    `heard` holds the mean received powers x over the noise, the link's own x₀ first. `slope` is
    filled with the derivatives in each x, and `curvature` with the derivatives of those in x₀.
    """
    value, s, total, shrink = 0.0, LARGEST_S, 1 + heard.sum(), np.exp(-SPACING)
    factor = np.empty_like(heard)
    slope[:] = curvature[:] = 0.0
    while s * total > NEGLIGIBLE:
        weight = SPACING * s * np.exp(-s)
        for k in range(len(heard)):
            factor[k] = 1 / (1 + s * heard[k])
            weight *= factor[k]
        value += weight * heard[0]
        slope[0] += weight * factor[0]
        curvature[0] -= 2 * s * weight * factor[0] ** 2
        for k in range(1, len(heard)):
            slope[k] -= s * weight * heard[0] * factor[k]
            curvature[k] -= s * weight * factor[0] * factor[k]
        s *= shrink
    return value if heard.min() >= 0 else np.nan


@kernel
def _unfaded_rate(heard: Floats, slope: Floats, curvature: Floats) -> float:
    """One link's ln(1 + SINR), with the same arguments as `_rayleigh_rate`."""
    unwanted = 1 + heard[1:].sum()
    total = unwanted + heard[0]
    slope[0], slope[1:], curvature[:] = 1 / total, -heard[0] / (total * unwanted), -1 / total**2
    return np.log1p(heard[0] / unwanted)


@kernel
def _mean_qualities(
    first: Ints, gains: Floats, powers: Floats, targets_db: Floats, fades: Fades
) -> tuple[Floats, Floats, Floats]:
    """The three arrays of `_Qualities`, without the bandwidth, as means over the frames."""
    values, (slopes, curvatures) = np.zeros(len(first) - 1), np.zeros((2, len(powers)))
    slope, curvature = np.empty((2, len(powers)))
    for frame in gains:
        heard = frame * powers
        for j in range(len(values)):
            own, end = first[j], first[j + 1]
            x, dx, dxx = heard[own:end], slope[own:end], curvature[own:end]
            if len(targets_db):
                values[j] += target_payoff(x, targets_db[j], fades, dx, dxx)
            elif fades.present:
                values[j] += _rayleigh_rate(x, dx, dxx)
            else:
                values[j] += _unfaded_rate(x, dx, dxx)
            for k in range(own, end):
                slopes[k] += slope[k] * frame[k]
                curvatures[k] += curvature[k] * frame[k] * frame[own]
    return values / len(gains), slopes / len(gains), curvatures / len(gains)


class ExpectedPayoffs(Expectation):
    """The expected payoffs ω E quality_j − κ_j p_j, in time that is linear in the pairs.

    The quality is the rate ln(1 + SINR_j), whose fading must be Rayleigh or none. If `targets_db`
    is not empty, it is −(SINR_j in dB − target_j)², under any fading.
    """

    def __init__(
        self,
        space: Space,
        channel: Channel,
        *,
        noise: Floats,
        bandwidth: float,
        price: Floats,
        targets_db: Floats,
        fading: Rician | None,
        in_decibels: bool,
    ) -> None:
        super().__init__(space)
        self.channel, self.bandwidth, self.price = channel, bandwidth, price
        self.targets_db, self.in_decibels = targets_db, in_decibels
        self.fades = describe_fades(fading)
        self.method = "integral" if fading else "closed form"
        self._gains, self._own = channel.gains / noise[channel.receiver], channel.first[:-1]

    def payoffs(self, action: Floats) -> Floats:
        return self.deviations(action, action)

    def deviations(self, action: Floats, own: Floats) -> Floats:
        return self._qualities(action, own).value - self.price * self._power(own)

    def gradient(self, action: Floats) -> Floats:
        own_slopes = self._qualities(action, action).slope[self._own]
        return (own_slopes - self.price) * self._power_slope(action)

    def total_gradient(self, action: Floats) -> Floats:
        slopes = np.bincount(self.channel.sender, self._qualities(action, action).slope)
        return (slopes - self.price) * self._power_slope(action)

    def jacobian(self, action: Floats) -> Any:
        from scipy.sparse import csr_array

        channel, power_slope = self.channel, self._power_slope(action)
        curvatures = self._qualities(action, action).curvature * power_slope[channel.sender]
        curvatures *= power_slope[channel.receiver]
        if self.in_decibels:
            curvatures[self._own] += PER_DECIBEL * self.gradient(action)
        return csr_array((curvatures, channel.sender, channel.first), copy=True)

    def _qualities(self, action: Floats, own: Floats) -> _Qualities:
        """The qualities if each link alone plays its part of `own` against the others' `action`."""
        powers = self._power(action)[self.channel.sender]
        powers[self._own] = self._power(own)
        terms = _mean_qualities(
            self.channel.first, self._gains, powers, self.targets_db, self.fades
        )
        return _Qualities(*(self.bandwidth * term for term in terms))

    def _power(self, action: Floats) -> Floats:
        return power_of(action, self.in_decibels)[0]

    def _power_slope(self, action: Floats) -> Floats:
        return power_of(action, self.in_decibels)[1]


class CommonPayoff(Expectation):
    """The game in which every player earns the sum of all the payoffs of a `separate` game."""

    def __init__(self, separate: Expectation) -> None:
        super().__init__(separate.space)
        self.separate, self.method = separate, separate.method

    def payoffs(self, action: Floats) -> Floats:
        return np.full(self.space.players, self.separate.payoffs(action).sum())

    def gradient(self, action: Floats) -> Floats:
        return self.separate.total_gradient(action)

    def total_gradient(self, action: Floats) -> Floats:
        return self.space.players * self.gradient(action)
