"""Simulated plants with known optima, on which tuners are measured. Higher payoffs are better.

A `Plant` has one tuner. `Cournot`, `Farm` and `Uplink` have one for each player.
"""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass
class Plant:
    """A subclass has `bounds`, an `optimum` and `value`, the steady payoff without noise."""

    seed: int = 0
    noise: float = 0.0
    #: Whether the knobs take whole numbers only.
    integer = False

    @cached_property
    def rng(self):
        return np.random.default_rng([self.seed, 99])

    def step(self, x):
        """Play one round, and return its reading."""
        return self.value(x) + self.noise * self.rng.normal()

    def error(self, x):
        """The RMS distance to the optimum, in % of the range."""
        span = np.diff(self.bounds)[:, 0]
        return 100 * float(np.sqrt(np.mean(((x - self.optimum) / span) ** 2)))


@dataclass
class Sluggish:
    """Another plant, whose readings come `dead` rounds late.

    They also pass a first-order lag with a time constant of `lag` rounds, and a sensor that takes
    the mean of `average` rounds. The noise comes last.
    """

    plant: Plant
    dead: int = 0
    lag: float = 0.0
    average: int = 1

    def __post_init__(self):
        self.pipe = deque(maxlen=self.dead + self.average)
        self.kept = np.exp(-1 / self.lag) if self.lag else 0.0

    def __getattr__(self, name):
        return getattr(self.plant, name)

    def step(self, x):
        value, pipe = self.plant.value(x), self.pipe
        pipe.append(value + (pipe[-1] - value) * self.kept if pipe else value)
        oldest = list(pipe)[: self.average]
        return sum(oldest) / len(oldest) + self.plant.noise * self.plant.rng.normal()


@dataclass
class Hill(Plant):
    """A parabola with its peak at 3."""

    noise: float = 0.02
    bounds, optimum = ((0.0, 10.0),), np.array([3.0])

    def value(self, x):
        return 1 - ((float(x[0]) - 3) / 5) ** 2


@dataclass
class ShadedPV(Plant):
    """The power of a solar module at a voltage. It has peaks of 79, 46 and 56 W.

    The module is three blocks of 20 cells with bypass diodes, which get 100%, 25% and 20% of the
    light. Each follows the single-diode model, with a third of a 60-cell module's parameters:
    9 A of light current, 2e-10 A of saturation current, 0.3 Ω in series, 400 Ω in shunt, and a
    thermal voltage of 1.55 V.
    """

    noise: float = 0.5
    bounds = ((0.0, 38.0),)

    def __post_init__(self):
        amps, diode, volts = np.linspace(0, 9, 1500), np.linspace(14, -1, 1500), 0
        for light in 1, 0.25, 0.2:
            current = 9 * light - 2e-10 * np.expm1(diode / (1.55 / 3)) - diode / (400 / 3)
            volts = volts + np.maximum(np.interp(amps, current, diode - 0.1 * current), -0.5)
        self.volts, self.amps = volts[::-1].copy(), amps[::-1].copy()
        self.optimum = self.volts[[np.argmax(self.volts * self.amps)]]

    def value(self, x):
        return float(x[0] * np.interp(x[0], self.volts, self.amps, right=0))


@dataclass
class Bowl(Plant):
    """A paraboloid in several knobs, whose peak is drawn at random."""

    noise: float = 0.002
    knobs: int = 5

    def __post_init__(self):
        self.bounds = [(0.0, 1.0)] * self.knobs
        self.optimum = self.rng.uniform(0.15, 0.85, self.knobs)

    def value(self, x):
        return -float(np.mean((x - self.optimum) ** 2))


@dataclass
class RandomPeak(Plant):
    """A smooth peak whose place, and whose curvature and skew in each knob, are drawn at random.

    At a distance u from the peak, a knob with the curvature c and the skew s costs
    2c (e^(su) − 1 − su) / s², which is cu² near the peak. `skew` is the largest |s|.
    """

    knobs: int = 1
    skew: float = 0.0

    def __post_init__(self):
        self.bounds = [(0.0, 1.0)] * self.knobs
        self.optimum = self.rng.uniform(0.05, 0.95, self.knobs)
        self.curvatures = 10 ** self.rng.uniform(-0.5, 0.5, self.knobs)
        self.skews = self.skew * self.rng.uniform(-1, 1, self.knobs)

    def value(self, x):
        u, s = x - self.optimum, self.skews
        costs = 2 * (np.expm1(s * u) - s * u) / s**2 if self.skew else u**2
        return -float(self.curvatures @ costs)


@dataclass
class Ridge(Plant):
    """Two knobs, with a curved ridge along y = 0.2 + 2 (x − 0.5)²."""

    noise: float = 0.01
    bounds, optimum = ((0.0, 1.0),) * 2, np.array([0.5, 0.2])

    def value(self, x):
        return -float((x[0] - 0.5) ** 2 + (x[1] - 0.2 - 2 * (x[0] - 0.5) ** 2) ** 2)


@dataclass
class LogRate(Plant):
    """A parabola in the logarithm of a learning rate, which is the knob."""

    noise: float = 0.05
    bounds, optimum = ((-5.0, -1.0),), np.array([-3.5])

    def value(self, x):
        return -float((x[0] + 3.5) ** 2)


@dataclass
class LearningRate(Plant):
    """`LogRate` with the rate itself as the knob. The error is in % of its four decades."""

    noise: float = 0.05
    bounds, optimum = ((1e-5, 1e-1),), np.array([10**-3.5])

    def value(self, x):
        return -float(np.log10(x[0] / self.optimum[0]) ** 2)

    def error(self, x):
        return 25 * (-self.value(x)) ** 0.5


@dataclass
class Threads(Plant):
    """The throughput of a whole number of threads, by the universal scalability law."""

    noise: float = 0.1
    bounds, optimum, integer = ((1.0, 64.0),), np.array([14.0]), True

    def value(self, x):
        n = round(float(x[0]))
        return n / (1 + 0.03 * (n - 1) + 0.005 * n * (n - 1))


@dataclass
class Cliff(Plant):
    """A throughput that rises with the knob up to 70. Beyond that it reads `crash`."""

    noise: float = 1.0
    crash: float = 0.0
    bounds, optimum = ((0.0, 100.0),), np.array([70.0])

    def value(self, x):
        return float(x[0]) if x[0] <= 70 else self.crash


@dataclass
class Limited(Plant):
    """A payoff that still rises where a weighted mean of the knobs reaches a limit.

    Beyond the limit the plant gives no reading, says that a constraint is broken, or reads 0, as
    `sign` is "none", "flag" or "zero". The payoff comes `dead` rounds late, and the limit shows
    `limit_dead` rounds late. A share `dropouts` of the readings is lost, in runs that last `outage`
    rounds on average.
    """

    noise: float = 0.01
    knobs: int = 1
    sign: str = "none"
    dead: int = 0
    limit_dead: int = 0
    dropouts: float = 0.0
    outage: float = 0.0

    def __post_init__(self):
        self.bounds = [(0.0, 1.0)] * self.knobs
        self.limit, beyond = self.rng.uniform(0.4, 0.7), self.rng.uniform(0.3, 0.6)
        weights = self.rng.uniform(0.2, 1, self.knobs)
        self.weights = weights / weights.sum()
        outward = self.weights / (self.weights @ self.weights)
        slant = self.rng.uniform(-0.15, 0.15, self.knobs)
        self.optimum = self.limit + slant - (self.weights @ slant) * outward
        self.peak = self.optimum + beyond * outward
        self.past = deque(maxlen=1 + max(self.dead, self.limit_dead))
        self.down = False

    def value(self, x):
        return 1.5 - float(np.mean((x - self.peak) ** 2))

    def report(self, x):
        """Play one round, and return its reading and whether it was feasible."""
        self.past.appendleft(x)
        seen, tested = (self.past[min(n, len(self.past) - 1)] for n in (self.dead, self.limit_dead))
        broken, chance = self.weights @ tested > self.limit, self.dropouts
        if self.outage:
            chance = 1 - 1 / self.outage if self.down else chance / (1 - chance) / self.outage
        self.down = self.rng.random() < chance
        if self.down or (broken and self.sign == "none"):
            return None, True
        level = 0.0 if broken and self.sign == "zero" else self.value(seen)
        return level + self.noise * self.rng.normal(), not (broken and self.sign == "flag")


class Cournot:
    """Firms that sell at 12 less their total output. At the equilibrium, n make 12 / (n + 1)."""

    bounds = (0.0, 6.0)

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def payoffs(self, outputs):
        return outputs * (12 - outputs.sum()) + 0.2 * self.rng.normal(size=len(outputs))


class Farm:
    """A row of wind turbines five diameters apart, with the wakes of the Jensen model.

    Each sets its axial induction, and all are paid the total power. A wake takes a round to reach
    the next turbine.
    """

    bounds, turbines = (0.0, 0.5), 5

    def __init__(self):
        self.order = np.arange(self.turbines)
        behind = self.order[:, None] - self.order
        self.travel = np.maximum(behind, 0)
        self.wake = np.where(behind > 0, 1 / (1 + 0.4 * self.travel) ** 2, 0)
        self.past = None

    def power(self, inductions, upwind):
        """The total power, if turbine i meets the wake of j's induction `upwind[i, j]`."""
        speed = 1 - np.sqrt(((2 * self.wake * upwind) ** 2).sum(axis=1))
        return float((4 * inductions * (1 - inductions) ** 2 * speed**3).sum())

    def payoffs(self, inductions):
        earlier = [inductions] * self.turbines if self.past is None else self.past
        self.past = np.array([inductions, *earlier[:-1]])
        total = self.power(inductions, self.past[self.travel, self.order])
        return np.full(self.turbines, total)

    def optimum(self):
        from scipy.optimize import minimize

        start, bounds = np.full(self.turbines, 1 / 3), [self.bounds] * self.turbines
        return minimize(lambda a: -self.power(a, a), start, bounds=bounds).x


class Uplink:
    """Seven hexagonal cells 500 m apart, each with a user who wants an SINR of 3 dB.

    Powers are in dBm. The path loss is 128.1 + 37.6 log10(km) dB, with 8 dB of shadowing.
    """

    bounds, users, target_db = (-37.0, 23.0), 7, 3.0
    noise = 10 ** (-116 / 10)

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        cells = np.r_[0, 500 * np.exp(1j * np.pi / 3 * np.arange(6))]
        users = cells + 250 * np.sqrt(rng.uniform(0.02, 1, 7)) * np.exp(2j * np.pi * rng.random(7))
        km = np.abs(cells[:, None] - users) / 1000
        gains = 10 ** (-(128.1 + 37.6 * np.log10(km) + 8 * rng.normal(size=(7, 7))) / 10)
        self.own, self.cross = np.diag(gains), gains - np.diag(np.diag(gains))

    def payoffs(self, dbm):
        powers = 10 ** (dbm / 10)
        sinr = self.own * powers / (self.cross @ powers + self.noise)
        return -((10 * np.log10(sinr) - self.target_db) ** 2)

    def least_powers(self):
        """The powers that meet all targets exactly, or None if the bounds do not hold any."""
        needed = 10 ** (self.target_db / 10) / self.own
        powers = np.linalg.solve(np.eye(7) - needed[:, None] * self.cross, needed * self.noise)
        low, high = 10 ** (np.array(self.bounds) / 10)
        return 10 * np.log10(powers) if ((low < powers) & (powers < high)).all() else None
