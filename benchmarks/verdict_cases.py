"""Random runs whose outcome is known, by theory or from a much longer run. None uses `status`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import equilearn as el

FORBIDDEN = -1e5
#: The run that settles a doubtful outcome is this many times as long.
LONGER = 30


@dataclass
class Case:
    game: el.Game
    rule: el.Rule
    #: What the run comes to: "settles", "cycles", "stalls" or "diverges". None: play on and see.
    outcome: str | None
    #: From a run's data to its true relative gap by (round, replicate).
    gap: Callable
    replicates: int = 1
    give_game: bool = False


def matrix_case(rng, payoffs, step, outcome, *, alpha=0.0, noise=0.0, replicates=1, forbid=None):
    """Payoffs of range 1 in a random unit and origin, with a forbidden row if `forbid` is given."""
    unit, origin = 10 ** rng.uniform(-3, 3), rng.choice([0, 0, 5, -1000])
    if forbid:
        row = np.stack([np.full(payoffs.shape[2], FORBIDDEN), rng.random(payoffs.shape[2])])
        if forbid == "for both":  # what the one would lose, the other would gain
            row[0] *= rng.uniform(1, 2, len(row[0]))
            row[1] = -row[0]
        payoffs = np.concatenate([payoffs, row[:, None]], axis=1)
    rows = payoffs.shape[1]

    def gap(data):
        x, y = data["action"].values[..., :rows], data["action"].values[..., rows:]
        first, second = y @ payoffs[0].T, x @ payoffs[1]
        return first.max(-1) - (x * first).sum(-1) + second.max(-1) - (y * second).sum(-1)

    start = [rng.dirichlet(np.full(size, 4.0)) for size in payoffs.shape[1:]]
    game = el.MatrixGame(unit * (payoffs + origin), start=start, noise=unit * noise)
    return Case(game, el.Hedge(el.Schedule(step / unit, alpha)), outcome, gap, replicates)


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def solvable_payoffs(rng):
    """One row dominates, and the second player has one best reply to it."""
    payoffs = rng.random((2, *rng.integers(2, 6, 2)))
    payoffs[0] *= 0.7
    payoffs[0, 0] = payoffs[0].max(axis=0) + rng.uniform(0.05, 0.3)
    return payoffs


def cyclic_payoffs(rng):
    """Zero-sum, with an equilibrium inside: Hedge spirals out (Bailey and Piliouras, 2018)."""
    size = rng.integers(2, 5)
    wins = rng.random((size, size)) + 2 * np.eye(size)
    x, y = rng.dirichlet(np.full(size, 8.0), 2)
    wins = wins - (wins @ y)[:, None] - x @ wins
    return np.stack([wins, -wins]) / np.ptp(wins)


def shapley_payoffs(rng):
    """Shapley's game, a little changed. Its one equilibrium repels."""
    return np.stack([np.eye(3), np.roll(np.eye(3), 1, axis=1)]) * 0.9 + 0.1 * rng.random((2, 3, 3))


def dominance(rng):
    noise, replicates = [(0.0, 1), (0.2, 5)][rng.integers(2)]
    step = log_uniform(rng, 0.003, 1)
    return matrix_case(
        rng, solvable_payoffs(rng), step, "settles", noise=noise, replicates=replicates
    )


def potential(rng):
    shared = rng.random(rng.integers(2, 7, 2))
    return matrix_case(rng, np.stack([shared, shared]), log_uniform(rng, 0.01, 1), "settles")


def zero_sum(rng):
    return matrix_case(rng, cyclic_payoffs(rng), log_uniform(rng, 0.1, 2), "cycles")


def shapley(rng):
    return matrix_case(rng, shapley_payoffs(rng), log_uniform(rng, 0.1, 1), "cycles")


def forbidden(rng):
    payoffs, step, alpha, outcome = [
        (cyclic_payoffs, log_uniform(rng, 0.1, 2), 0, "cycles"),
        (shapley_payoffs, log_uniform(rng, 0.1, 1), 0, "cycles"),
        (solvable_payoffs, log_uniform(rng, 1e-7, 1), 0, "settles"),
        (solvable_payoffs, log_uniform(rng, 1e-5, 1), 2, "stalls"),
    ][rng.integers(4)]
    # A large step on such a gain throws the second player into a corner, for a time unknown.
    forbid = "for both" if step < 1e-4 or alpha else "for one"
    return matrix_case(rng, payoffs(rng), step, outcome, alpha=alpha, forbid=forbid)


def coordination(rng):
    shared = np.diag(rng.uniform(0.8, 1, rng.integers(2, 4)))
    step, replicates = log_uniform(rng, 0.05, 1), int(rng.choice([3, 10, 30]))
    payoffs = np.stack([shared, shared])
    return matrix_case(rng, payoffs, step, "settles", noise=0.5, replicates=replicates)


def summable(rng):
    payoffs = [solvable_payoffs, cyclic_payoffs, shapley_payoffs][rng.integers(3)](rng)
    return matrix_case(rng, payoffs, log_uniform(rng, 0.05, 2), "stalls", alpha=rng.uniform(1.3, 3))


def road_case(rng, step, outcome, *, alpha=0.0, lag=0, noise=0.0, replicates=1, routes=None):
    """Two or three sets of parallel links in a row. The step and the noise are per unit of time."""
    widths, unit = rng.integers(2, 4, rng.integers(1, 4)), 10 ** rng.uniform(-1, 2)
    tail = np.arange(len(widths)).repeat(widths)
    free, capacity = unit * rng.uniform(1, 1.5, len(tail)), rng.uniform(0.5, 1.5, len(tail))
    capacity *= 1000 / np.bincount(tail, capacity)[tail]
    trips = rng.uniform(1200, 1600)
    network = el.Network(tail, tail + 1, el.BPR(free, capacity))
    roads = el.Roads(network, el.Demand([0], [len(widths)], [trips]))

    def gap(data):
        flow = data["flow"].values
        time = free * (1 + 0.15 * (flow / capacity) ** 4)
        least = np.minimum.reduceat(time, np.cumsum(widths) - widths, axis=-1).sum(-1)
        return 1 - trips * least / (flow * time).sum(-1)

    routes = routes or str(rng.choice(["all", "discover"]))
    game = el.RoutingGame(roads, noise=noise * unit, groups=[el.Group(lag=lag)], routes=routes)
    return Case(game, el.Hedge(el.Schedule(step / unit, alpha)), outcome, gap, replicates)


def roads_small_steps(rng):
    return road_case(rng, log_uniform(rng, 0.001, 0.2), None)


def roads_large_steps(rng):
    return road_case(rng, log_uniform(rng, 0.5, 30), None)


def roads_lagged(rng):
    return road_case(rng, log_uniform(rng, 0.03, 2), None, lag=int(rng.integers(1, 11)))


def roads_summable(rng):
    step, alpha = log_uniform(rng, 0.01, 0.2), rng.uniform(1.3, 3)
    return road_case(rng, step, "stalls", alpha=alpha, routes="all")


def roads_noisy(rng):
    """Under noise a constant step keeps play astir, and one that shrinks slowly lets it settle."""
    step, alpha, outcome = [
        (log_uniform(rng, 0.05, 0.2), 0.0, "cycles"),
        (log_uniform(rng, 0.3, 1), rng.uniform(0.5, 0.8), "settles"),
    ][rng.integers(2)]
    noise, replicates = log_uniform(rng, 0.1, 0.5), int(rng.choice([1, 4, 16]))
    return road_case(
        rng, step, outcome, alpha=alpha, noise=noise, replicates=replicates, routes="all"
    )


def boxes(rng):
    """Cournot firms. Gradient play is stable for steps below 2 / (firms + 1)."""
    firms, unit = int(rng.integers(2, 5)), 10 ** rng.uniform(-2, 2)
    costs = unit * rng.uniform(5, 15, firms)
    point = (100 * unit + costs.sum()) / (firms + 1) - costs
    step, alpha, top, outcome = [
        (log_uniform(rng, 1e-4, 0.9), 0, 100, "settles"),
        (log_uniform(rng, 1e-3, 0.9), 0, 1e5, "settles"),
        (log_uniform(rng, 1.1, 20), 0, 100, "cycles"),
        (log_uniform(rng, 0.005, 0.1), rng.uniform(1.3, 3), 100, "stalls"),
        (rng.uniform(1.01, 1.015), 0, np.inf, "diverges"),
    ][rng.integers(5)]
    bounds = (0, top * unit) if top < np.inf else (-np.inf, np.inf)
    start = rng.uniform(0.5, 0.9, firms) * unit * (top if top < np.inf else 100)
    game = el.CournotGame(costs, bounds, intercept=100 * unit, start=start)

    def gap(data):  # a gain goes as the square of a distance
        return (np.abs(data["estimate"].values - point).max(-1) / point.max()) ** 2

    rule = el.GradientPlay(el.Schedule(step * 2 / (firms + 1), alpha))
    return Case(game, rule, outcome, gap, give_game=bool(rng.integers(2)))


FAMILIES = [
    dominance,
    potential,
    zero_sum,
    shapley,
    forbidden,
    coordination,
    summable,
    roads_small_steps,
    roads_large_steps,
    roads_lagged,
    roads_summable,
    roads_noisy,
    boxes,
]
