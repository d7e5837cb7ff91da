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

#: Totals that differ by less than this share of a choice's whole effect count as equal.
TIE = 1e-4
#: A search ends after this many exchanges in a row without a gain, beyond one for each option held.
_PATIENCE = 40


class Moves(Protocol):
    """What a search may do to a choice."""

    #: 1 if the total travel time is to be high, and -1 if it is to be low.
    sign: float

    def extend(self, trial: Trial, banned: Collection[int]) -> Trial | None:
        """Add the most promising option that is not `banned`, or return None if there is none."""

    def settle(self, trial: Trial) -> Trial:
        """Improve a choice without adding to it."""


def search(trials: Trials, moves: Moves, size: int, start: Trial, until: float) -> Trial:
    """Find a good choice of at most `size` options. Stop exchanging when `until` solves are made."""

    def better(trial: Trial, other: Trial) -> bool:
        return moves.sign * (trial.total - other.total) > TIE * abs(other.total - trials.base.total)

    def filled(trial: Trial, banned: Collection[int]) -> Trial:
        # A step may lose for a later one to gain, so the best on the way is kept.
        best = trial
        for _ in range(size - len(trial.choice)):
            if trials.interrupted or (longer := moves.extend(trial, banned)) is None:
                break
            trial, banned = longer, ()
            best = trial if better(trial, best) else best
        return moves.settle(best)

    best, rng = filled(start, ()), np.random.default_rng(0)
    untried, misses = _exchanges(best.choice, rng), 0
    while trials.made < until and not trials.interrupted and misses < _PATIENCE + size:
        dropped, misses = next(untried), misses + 1
        kept = {option: amount for option, amount in best.choice.items() if option not in dropped}
        shorter = trials.solve(kept, best) if kept else trials.base
        if not math.isnan(shorter.total) and better(found := filled(shorter, dropped), best):
            best, untried, misses = found, _exchanges(found.choice, rng), 0
    return best


def _exchanges(choice: Choice, rng: np.random.Generator) -> Iterator[Collection[int]]:
    """Yield the options to drop: each one alone, and then several at random."""
    options = list(choice)
    yield from ([option] for option in rng.permutation(options).tolist())
    for _ in count():
        yield rng.permutation(options)[: rng.geometric(0.5) + 1].tolist()


def interleaved(*rankings: np.ndarray) -> list[int]:
    """Merge lists of options, the best of each first, and name each option once."""
    place = np.concatenate([np.arange(len(ranking)) for ranking in rankings])
    merged = np.concatenate(rankings)[np.argsort(place, kind="stable")]
    return list(dict.fromkeys(merged.tolist()))
