"""Learning on matrix games, against Nashpy's learning loops on the same games."""

from collections import deque

import nashpy
import numpy as np

import equilearn as el
from benchmarks.harness import best_of, print_table


def loops(theirs, rounds):
    """Nashpy's loops that take a number of rounds, each with the nearest of our rules."""
    return {
        "fictitious play": (el.DualAveraging(), lambda: deque(theirs.fictitious_play(rounds), 0)),
        "stochastic fictitious play": (
            el.Population(el.DualAveraging(), 1),
            lambda: deque(theirs.stochastic_fictitious_play(rounds), 0),
        ),
        "regret minimization": (
            el.Replicator(0.1),
            lambda: deque(theirs.regret_minimization(iterations=rounds), 0),
        ),
    }


def rows(sizes, rounds):
    for size in sizes:
        payoffs = np.random.default_rng(0).random((2, size, size))
        ours = el.MatrixGame(payoffs)
        for name, (rule, loop) in loops(nashpy.Game(*payoffs), rounds).items():
            el.play(ours, rule, 10)
            fast, _ = best_of(3, lambda g=ours, r=rule: el.play(g, r, rounds, seed=0, threads=1))
            slow, _ = best_of(1, loop)
            yield size, name, type(rule).__name__, rounds / slow, rounds / fast, slow / fast


def paths(sizes):
    for size in sizes:
        payoffs, times = np.random.default_rng(0).random((2, size, size)), np.linspace(0, 10, 1000)
        ours, theirs = el.MatrixGame(payoffs), nashpy.Game(*payoffs)
        el.replicator_path(ours, [1])
        own, path = best_of(3, lambda g=ours, t=times: el.replicator_path(g, t))
        other, halves = best_of(3, theirs.asymmetric_replicator_dynamics)
        yield size, other, own, float(np.abs(path - np.hstack(halves)).max())


def main(sizes=(3, 10, 100), rounds=50_000):
    header = ["Options", "Nashpy's loop", "Our rule", "Its rounds/s", "Our rounds/s", "Ratio"]
    print_table(f"Matrix games: {rounds:,} rounds, whole calls", header, rows(sizes, rounds))
    header = ["Options", "Nashpy, s", "Ours, s", "Largest difference"]
    print_table("The replicator equation to time 10, both by SciPy", header, paths(sizes))


if __name__ == "__main__":
    main()
