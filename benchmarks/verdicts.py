"""How often `status` is wrong, on random runs whose outcome is known.

python -m benchmarks.verdicts [FIRST_SEED [RUNS]]
"""

import sys
from collections import Counter
from typing import NamedTuple

import numpy as np

import equilearn as el
from benchmarks.harness import print_table
from benchmarks.verdict_cases import FAMILIES, LONGER

HORIZONS = 100, 300, 1000, 3000, 10_000
#: "Converged" is false above the first true gap, and nothing else is true below the second.
#: The first is the tolerance, doubled since a record holds only some of the rounds.
NOT_THERE, THERE = 2e-4, 1e-9
RIGHT = {
    "settles": "still converging",
    "cycles": "oscillating",
    "stalls": "stalled",
    "diverges": "diverged",
}
MARKS = "right", "cannot tell yet", "wrong", "false converged"


class Trial(NamedTuple):
    family: str
    result: el.Result
    game: el.Game | None
    outcome: str
    gap: float  # the worst true gap of any replicate, in any round of the last tenth


def play(case, rounds, seed, record):
    options = {"replicates": case.replicates, "seed": seed, "record": record, "threads": 1}
    return el.play(case.game, case.rule, rounds, **options)


def worst_gap(case, rounds, seed):
    record = el.Record(at=range(rounds - min(rounds // 10, 1000), rounds), keep=kept(case))
    run = play(case, rounds, seed, record)
    return float(case.gap(run.data).max())


def kept(case):
    if isinstance(case.game, el.RoutingGame):
        return ["flow"]
    return ["action", "estimate"]


def trial(seed):
    rng, family = np.random.default_rng(seed), FAMILIES[seed % len(FAMILIES)]
    case = family(rng)
    # Searching for routes is slow, and the longer run has to be played too.
    horizons = HORIZONS if case.game.fixed_options else HORIZONS[:3]
    rounds = int(rng.choice(horizons) * rng.choice([1, rng.uniform(0.7, 1)]))
    record = el.Record(every=int(rng.choice([2, 10]))) if rng.random() < 0.1 else None
    result = play(case, rounds, seed, record)
    gap, outcome = worst_gap(case, rounds, seed), case.outcome
    if outcome is None:
        later = worst_gap(case, LONGER * rounds, seed) if gap > THERE else 0.0
        outcome = "settles" if later < max(gap / 2, THERE) else "cycles"
    return Trial(family.__name__, result, case.game if case.give_game else None, outcome, gap)


def mark(tried):
    said = el.status(tried.result, tried.game)
    if said == "converged":
        return "right" if tried.gap <= NOT_THERE else "false converged"
    if said == "cannot tell yet":
        return said
    return "right" if said == RIGHT[tried.outcome] and tried.gap > THERE else "wrong"


def study(seeds):
    """How many runs of each family earned each mark."""
    return Counter((tried.family, mark(tried)) for tried in map(trial, seeds))


def main(first=100_000, runs=1000):
    counts = study(range(first, first + runs))
    names = [family.__name__ for family in FAMILIES]
    table = np.array([[counts[name, word] for word in MARKS] for name in names])
    rows = [[name.replace("_", " "), *row] for name, row in zip(names, table, strict=True)]
    header = ["Family", "Right", "Cannot tell yet", "Wrong", 'False "converged"']
    print_table(f"Verdicts on {runs:,} runs", header, [*rows, ["all", *table.sum(axis=0)]])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
