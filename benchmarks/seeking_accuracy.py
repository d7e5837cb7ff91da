"""How close `Seeking()` gets to the equilibrium, beside release 0.1.0 and its peers.

python -m benchmarks.seeking_accuracy [main] [held-out] [scale] [spsa] [libraries] [--seeds N]
"""

import itertools

import numpy as np
from scipy.stats import gmean

import equilearn as el
from benchmarks import seeking_games as games
from benchmarks.harness import print_table, run_parts
from benchmarks.release import RELEASE, released
from benchmarks.seeking_peers import SPSA, Cernml, Nevergrad

HORIZONS = (1000, 10_000, 100_000)


def errors(case, rule, seeds, horizons=HORIZONS, seed=1):
    """The median error of `seeds` replicates, at each horizon."""
    record = el.Record(at=horizons, keep=["estimate"])
    result = el.play(case.game, rule, horizons[-1], replicates=seeds, seed=seed, record=record)
    return np.median(case.error(result.data.estimate.values), axis=1)


def cells(values):
    return " / ".join(f"{value:.2f}" if value >= 0.2 else f"{value:.2g}" for value in values)


def main_errors(seeds):
    """The errors of `Seeking()` on the six main games, by game and horizon."""
    return np.array([errors(case, el.Seeking(), seeds) for case in games.main_games().values()])


def against_release(seeds):
    ours = main_errors(seeds)
    with released() as call:
        theirs = call(main_errors, seeds)
    ratios = ours / theirs
    figures = zip(games.main_games(), ours, theirs, ratios, strict=True)
    rows = ([name, *map(cells, columns)] for name, *columns in figures)
    header = ["Game", "Seeking()", RELEASE, f"Ours ÷ {RELEASE}"]
    print_table("Error in % of the range, after 10³ / 10⁴ / 10⁵ rounds", header, rows)
    print(f"\nOurs ÷ {RELEASE}, geometric mean: {gmean(ratios, axis=None):.2f}")
    print(f"Ours ÷ {RELEASE}, worst cell: {ratios.max():.2f}")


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
    "main": against_release,
    "held-out": held_out,
    "scale": scale,
    "spsa": spsa,
    "libraries": libraries,
}


def main():
    run_parts(PARTS, __doc__, seeds=20)


if __name__ == "__main__":
    main()
