"""Learning on roads beside the same in NumPy and SciPy, with every gap checked."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import equilearn as el
from benchmarks import baselines
from benchmarks.check import check
from benchmarks.cities import CITIES, command, files, load
from benchmarks.harness import best_of, print_table


def learn(name, *flags):
    """`equilearn learn` with its defaults: the summary, the checked gap and the peak memory."""
    factors = "--toll-factor", str(CITIES[name][1]), "--distance-factor", str(CITIES[name][2])
    with tempfile.TemporaryDirectory() as out:
        printed, memory = command("learn", *files(name), *factors, *flags, "--out", out, "--json")
        flow = pd.read_csv(Path(out, "links.csv"))["flow"].to_numpy()
    return json.loads(printed), check(load(name)[1], flow)["relative_gap"], memory


def cities():
    for name in "Sioux Falls", "Anaheim", "Barcelona", "Winnipeg", "Chicago Sketch":
        summary, gap, _ = learn(name)
        noisy = learn(name, "--noise", "0.1", "--seed", "1")[1]
        instance = load(name)[1]
        theirs, flow = best_of(1, lambda i=instance: baselines.day_to_day(i))
        seconds, their_gap = summary["seconds"], check(instance, flow)["relative_gap"]
        yield name, gap, noisy, seconds, theirs, their_gap, f"{theirs / seconds:.3g}x"


def large():
    for name, rounds in ("Berlin-Center", 1000), ("Philadelphia", 300):
        summary, gap, memory = learn(name, "--rounds", str(rounds))
        yield name, rounds, gap, 1000 * summary["seconds"] / rounds, memory


def ensembles():
    game, rule = el.Scenario.load("strongly-convex").build()[:2]
    el.play(game, rule, 10)
    for replicates, threads in (1000, 2), (1000, 1), (1, 1):
        options = {"replicates": replicates, "threads": threads}
        seconds, _ = best_of(5, lambda o=options: el.play(game, rule, 10_000, **o))
        theirs, _ = best_of(3, lambda r=replicates: baselines.hedge_ensemble(r))
        rates = (replicates * 1e-2 / s for s in (seconds, theirs))
        yield replicates, threads, *rates, f"{theirs / seconds:.3g}x"


def zero_sum(games=50):
    """What the two players could gain against the average play, as a share of the payoff range."""
    record = el.Record(at=[], keep=["average"])
    for shape in (2, 2), (3, 3), (4, 7), (10, 10), (30, 30):
        gaps = []
        for seed in range(games):
            rng = np.random.default_rng(seed)
            draw = rng.normal if seed % 2 else rng.uniform
            payoffs = 10.0 ** rng.integers(-6, 7) * draw(size=shape)
            data = el.play(el.MatrixGame(payoffs), el.Hedge(), 200_000, record=record).data
            row, column = np.split(data.final_average.values[0], [shape[0]])
            gaps.append(((payoffs @ column).max() - (row @ payoffs).min()) / np.ptp(payoffs))
        yield "{} x {}".format(*shape), games, np.median(gaps), max(gaps)


def old_news():
    """The largest gap in the last 100 of 5,000 rounds."""
    record = el.Record(at=range(4901, 5000), keep=["relative_gap"])
    groups = [*(el.Group(lag=lag) for lag in (2, 5, 10)), el.Group(reconsider=0.05)]
    for name in "Sioux Falls", "Anaheim":
        games = (el.RoutingGame(load(name)[0], groups=[group]) for group in groups)
        runs = (el.play(game, el.Hedge(), 5000, record=record) for game in games)
        yield name, *(float(run.data.relative_gap.max()) for run in runs)


def main():
    header = ["Replicates", "Threads", "equilearn", "NumPy", "Ratio"]
    print_table("strongly-convex, 10,000 rounds: millions of rounds a second", header, ensembles())
    header = ["Network", "Gap", "Gap with 10% noise", "Seconds", "SciPy, s", "SciPy's gap", "Ratio"]
    print_table("equilearn learn, 1,000 rounds", header, cities())
    header = ["Shape", "Games", "Median gap", "Largest gap"]
    print_table("Hedge() on random zero-sum games, 200,000 rounds", header, zero_sum())
    header = ["Network", "Lag 2", "Lag 5", "Lag 10", "Reconsider 0.05"]
    print_table("Hedge() on old news, 5,000 rounds", header, old_news())
    header = ["Network", "Rounds", "Gap", "ms a round", "Peak memory, GB"]
    print_table("equilearn learn on large networks", header, large())


if __name__ == "__main__":
    main()
