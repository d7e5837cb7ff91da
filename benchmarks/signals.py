"""What signals cost the solver and the learners, on one thread."""

import sys

import numpy as np

import equilearn as el
from benchmarks.cities import load
from benchmarks.harness import best_of, print_table

SIGNALS, ROUNDS = 200, 200


def with_signals(roads, busiest, **options):
    """Put signals at the junctions that the most traffic enters, or else at random ones."""
    network = roads.network
    signals = el.signals_at(network, **options)
    order = np.random.default_rng(0).permutation(len(signals))
    if busiest:
        table = network.changed(signals=signals).signal_table
        flow = el.solve(roads, 1e-4).data["flow"].values[table.link]
        order = np.argsort(-np.bincount(table.approach_signal, flow))
    return roads.changed(network=network.changed(signals=[signals[s] for s in order[:SIGNALS]]))


def compare(title, names, run, repeats, **options):
    def rows():
        for name in names:
            plain = load(name)[0]
            cases = plain, *(with_signals(plain, busiest, **options) for busiest in (False, True))
            base, *others = (best_of(repeats, lambda roads=roads: run(roads))[0] for roads in cases)
            yield name, base, *(f"{seconds:.3g} ({seconds / base:.2g}x)" for seconds in others)

    header = ["Network", "No signals", f"{SIGNALS} at random", f"The {SIGNALS} busiest"]
    print_table(title, header, rows())


def solve():
    def converge(roads):
        assert el.solve(roads, 1e-8, threads=1).status == "converged"

    compare("Seconds to a joint gap of 1e-8", ["Chicago Sketch"], converge, 5)


def learn():
    def play(roads):
        return el.play(el.RoutingGame(roads), el.Hedge(), ROUNDS, seed=0, threads=1)

    for rule in el.Hedge(), el.Seeking():
        title = f"Seconds for {ROUNDS} rounds, with signals that follow {type(rule).__name__}"
        compare(title, ["Chicago Sketch"], play, 3, rule=rule)


def main(parts=("solve", "learn")):
    for part in parts:
        {"solve": solve, "learn": learn}[part]()


if __name__ == "__main__":
    main(*[sys.argv[1:]] if sys.argv[1:] else [])
