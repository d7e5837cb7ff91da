"""How close `Seeking()` gets to the equilibrium, beside its peers.

python -m benchmarks.seeking_accuracy [main] [held-out] [scale] [spsa] [libraries] [--seeds N]
"""

import argparse
import itertools

import numpy as np
from scipy.stats import gmean

import equilearn as el
from benchmarks import seeking_games as games
from benchmarks.harness import print_table
from benchmarks.seeking_peers import SPSA, Cernml, Nevergrad

HORIZONS = (1000, 10_000, 100_000)
#: The project's targets, which were measured beforehand in the same way and are not run here:
#: a seeker with fixed schedules, and the best of six peers when tuned for each game and horizon.
TARGETS = {
    "W2": ((2.68, 1.05, 0.53), (1.78, 0.71, 0.40)),
    "W20": ((1.53, 0.70, 0.33), (0.90, 0.58, 0.21)),
    "W20c": ((4.04, 1.08, 0.40), (3.41, 1.17, 0.37)),
    "Cour": ((0.99, 0.51, 0.24), (1.19, 0.49, 0.14)),
    "Quad": ((1.88, 0.75, 0.33), (1.61, 0.62, 0.18)),
    "Bnd": ((1.19, 0.51, 0.22), (1.63, 0.97, 0.57)),
}


def errors(case, rule, seeds, horizons=HORIZONS, seed=1):
    """The median error of `seeds` replicates, at each horizon."""
    record = el.Record(at=horizons, keep=["estimate"])
    result = el.play(case.game, rule, horizons[-1], replicates=seeds, seed=seed, record=record)
    return np.median(case.error(result.data.estimate.values), axis=1)


def cells(values):
    return " / ".join(f"{value:.2f}" if value >= 0.2 else f"{value:.2g}" for value in values)


def against_targets(seeds):
    ours = {name: errors(case, el.Seeking(), seeds) for name, case in games.main_games().items()}
    rows = [
        [name, *map(cells, (ours[name], recipe, tuned, tuned / ours[name]))]
        for name, (recipe, tuned) in TARGETS.items()
    ]
    header = ["Game", "Seeking()", "Fixed schedules", "Best tuned peer", "Tuned peer ÷ ours"]
    print_table("Error in % of the range, after 10³ / 10⁴ / 10⁵ rounds", header, rows)
    recipe, tuned = np.swapaxes(list(TARGETS.values()), 0, 1) / list(ours.values())
    print(f"\nTuned peer ÷ ours, geometric mean: {gmean(tuned, axis=None):.2f}")
    print(f"Ours ÷ fixed schedules, worst cell: {1 / recipe.min():.2f}")


def held_out(seeds):
    cases = games.held_out_games() | games.weak_spot()
    rows = (
        [name, *(cells(errors(case, rule, seeds)) for rule in (el.Seeking(), SPSA()))]
        for name, case in cases.items()
    )
    print_table("Other games", ["Game", "Seeking()", "SPSA"], rows)


def scale(seeds):
    rows = (
        [
            links,
            cells(errors(games.sparse_wireless(links), el.Seeking(), max(seeds * 20 // links, 1))),
        ]
        for links in (20, 1000)
    )
    print_table("Links that hear 19 others each", ["Links", "Seeking()"], rows)


def spsa(seeds):
    grid = [SPSA(*pair) for pair in itertools.product((0.02, 0.06), (0.05, 0.1, 0.2))]

    def row(name, case):
        # An error over twenty players varies little between seeds.
        few = seeds if case.game.space.players < 20 else max(seeds // 5, 1)
        best = np.min([errors(case, rule, few) for rule in grid], axis=0)
        return [name, cells(errors(case, SPSA(), few)), cells(best)]

    rows = itertools.starmap(row, games.main_games().items())
    print_table("SPSA", ["Game", "Calibrated", "Best of six settings in each cell"], rows)


def libraries(seeds):
    """These run in Python, so they get fewer seeds and rounds."""

    def row(name, case):
        box = *map(float, case.game.space.bounds[0]), float(case.game.space.start[0])
        few = max(seeds // case.game.space.players // 2, 1)
        cernml = errors(case, Cernml(*box), few, HORIZONS[:2])
        nevergrad = errors(case, Nevergrad(*box, np.random.default_rng(1)), few, HORIZONS[:1])
        return [name, few, cells(cernml), cells(nevergrad)]

    header = ["Game", "Seeds", "cernml-extremum-seeking, 10³ / 10⁴", "nevergrad TBPSA, 10³"]
    print_table("Libraries", header, itertools.starmap(row, games.main_games().items()))


PARTS = {
    "main": against_targets,
    "held-out": held_out,
    "scale": scale,
    "spsa": spsa,
    "libraries": libraries,
}


def main(parts=(), seeds=20):
    for part in parts or PARTS:
        PARTS[part](seeds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=20)
    main(**vars(parser.parse_args()))
