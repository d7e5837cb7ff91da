"""The local search that tolls and attacks share: add greedily, then drop some and add again.

This is iterated greedy search (Ruiz and Stützle, 2007). It finds a choice that no exchange that it
tried can better, and that need not be the best of all.
"""

import math
from collections.abc import Collection, Iterator
from itertools import count
from typing import Protocol

import numpy as np

from equilearn.roads.studies.searches.trials import Choice, Trial, Trials

#: The search goes on from a new choice that has this share of the best one's effect.
_GOOD_ENOUGH = 0.8
#: A search ends after this many exchanges in a row without a gain, beyond one for each option held.
_PATIENCE = 40


class Moves(Protocol):
    """What a search may do to a choice."""

    #: 1 if the total travel time is to be high, and -1 if it is to be low.
    sign: float

    def extend(self, trial: Trial, banned: Collection[int]) -> Trial | None:
        """Add the most promising option that is not `banned`, or return None if there is none."""


def search(trials: Trials, moves: Moves, size: int, start: Trial, until: float) -> Trial:
    """Find a good choice of at most `size` options. Stop exchanging after `until` solves."""

    def effect(trial: Trial) -> float:
        return moves.sign * (trial.total - trials.base.total)

    def better(trial: Trial, other: Trial) -> bool:
        return effect(trial) > effect(other) and trials.differ(trial.total, other.total)

    def filled(trial: Trial, banned: Collection[int]) -> Trial:
        # A step may lose for a later one to gain, so the best on the way is kept.
        best = trial
        for _ in range(size - len(trial.choice)):
            if trials.interrupted or (longer := moves.extend(trial, banned)) is None:
                break
            trial, banned = longer, ()
            best = trial if better(trial, best) else best
        return best

    best = current = filled(start, ())
    rng, visited, misses = np.random.default_rng(0), {frozenset(best.choice)}, 0
    untried = _exchanges(current.choice, rng)
    while trials.made < until and not trials.interrupted and misses < _PATIENCE + size:
        dropped, misses = next(untried), misses + 1
        kept = {option: much for option, much in current.choice.items() if option not in dropped}
        shorter = trials.solve(kept, current) if kept else trials.base
        if math.isnan(shorter.total):
            continue
        found = filled(shorter, dropped)
        if better(found, best):
            best, misses = found, 0
        is_new = frozenset(found.choice) not in visited
        if better(found, current) or (is_new and effect(found) >= _GOOD_ENOUGH * effect(best)):
            current, untried = found, _exchanges(found.choice, rng)
            visited.add(frozenset(found.choice))
    return best


def _exchanges(choice: Choice, rng: np.random.Generator) -> Iterator[Collection[int]]:
    """Yield the options to drop: each one alone, and then several at random."""
    options = list(choice)
    yield from ([option] for option in rng.permutation(options).tolist())
    for _ in count():
        yield rng.permutation(options)[: rng.geometric(0.5) + 1].tolist()
