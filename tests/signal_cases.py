"""Roads with signals, and their joint equilibrium by SciPy, which shares no code with equilearn."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

import equilearn as el


def junction(scale=1, **options):
    """Two roads into one signal. Trips from A can take either, and those from M only the second."""
    signal = el.Signal("junction", [[1], [2]], **options)
    delay = el.BPR([20, 30, 0], [4000, 3000, 1])
    network = el.Network(["A", "M", "A"], ["B", "B", "M"], delay, signals=[signal])
    return el.Roads(network, el.Demand(["A", "M"], ["B", "B"], [7000 * scale, 2000 * scale]))


#: With no trip from A on the second road, the best greens are as (t0 x^5 / c^4)^(1/5) of the roads.
_WEIGHTS = (20 * 7000**5 / 4000**4) ** 0.2, (30 * 2000**5 / 3000**4) ** 0.2
BEST_GREEN = _WEIGHTS[0] / sum(_WEIGHTS)


def random_roads(seed, *, plain=False, **options):
    """A source, two layers of three nodes and a sink, with signals at up to four of the nodes.

    Unless `plain`, the signals have uneven starts and overlaps, and some links a preload.
    """
    rng = np.random.default_rng(seed)
    ends = [(0, a) for a in (1, 2, 3)] + [(b, 7) for b in (4, 5, 6)]
    ends += [(a, b) for a in (1, 2, 3) for b in (4, 5, 6) if b == a + 3 or rng.random() < 0.6]
    tail, head = np.transpose(ends)
    count, signals = len(ends), []
    for node in 4, 5, 6, 7:
        phases = [[link] for link in np.flatnonzero(head == node) + 1]
        if len(phases) > 1:
            extra = {"least_green": rng.uniform(0.05, 0.2)}
            if not plain:
                extra["green"] = 0.2 + (1 - 0.2 * len(phases)) * rng.dirichlet([1] * len(phases))
                phases[0] += phases[1] * (len(phases) > 2 and rng.random() < 0.5)
            signals.append(el.Signal(f"at {node}", phases, **extra, **options))
    delay = el.BPR(rng.uniform(1, 3, count), rng.uniform(0.5, 1.5, count), 0.5, rng.integers(1, 5))
    preload = rng.uniform(0, 0.3, count) * (rng.random(count) < 0.3 * (not plain))
    network = el.Network(tail, head, delay, preload=preload, signals=signals)
    return el.Roads(network, el.Demand([0, 1, 2, 3], [7] * 4, rng.uniform(0.3, 1.5, 4)))


class Minimum(NamedTuple):
    flow: np.ndarray
    green: np.ndarray
    potential: object  # a function of (flow, green)

    @property
    def value(self):
        return self.potential(self.flow, self.green)


@cache
def scipy_minimum(seed, plain=False, system=False):
    """Minimize the joint potential of `random_roads`, or else their total time."""
    roads = random_roads(seed, plain=plain)
    network, delay, (tail, head) = roads.network, roads.network.delay, roads.network.ends

    def routes(node):
        onward = (
            [link, *rest] for link in np.flatnonzero(tail == node) for rest in routes(head[link])
        )
        return [[]] if node == 7 else list(onward)

    listed = [(origin, route) for origin in range(4) for route in routes(origin)]
    phases = [(s, np.array(p) - 1) for s, one in enumerate(network.signals) for p in one.phases]
    uses, serves = (
        np.array([np.isin(range(len(tail)), links) for _, links in rows], float)
        for rows in (listed, phases)
    )
    start = np.concatenate([signal.start for signal in network.signals])
    free, power = 1 - serves.any(axis=0), delay.power

    def potential(flow, green):
        capacity = delay.capacity * (green @ serves + free) / (start @ serves + free)
        volume = np.maximum(flow, 0) + network.preload
        rise = delay.b * (volume / capacity) ** power / (1 if system else power + 1)
        return delay.free_time @ (volume * (1 + rise))

    owner = np.array([origin for origin, _ in listed] + [4 + s for s, _ in phases])
    sums = np.equal.outer(np.unique(owner), owner) * 1.0
    totals = np.r_[roads.classes[0].demand.trips, np.ones(len(network.signals))]
    found = minimize(
        lambda x: potential(x[: len(listed)] @ uses, x[len(listed) :]),
        (totals / sums.sum(axis=1))[owner],
        method="SLSQP",
        bounds=[(0, None)] * len(listed) + [(network.signals[s].least_green, 1) for s, _ in phases],
        constraints={"type": "eq", "fun": lambda x: sums @ x - totals, "jac": lambda x: sums},
        options={"ftol": 1e-14, "maxiter": 1000},
    )
    return Minimum(found.x[: len(listed)] @ uses, found.x[len(listed) :], potential)
