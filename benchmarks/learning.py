"""Learning on roads beside the same in NumPy and SciPy, with every gap checked."""

import json
import tempfile
from pathlib import Path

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


def main():
    header = ["Replicates", "Threads", "equilearn", "NumPy", "Ratio"]
    print_table("strongly-convex, 10,000 rounds: millions of rounds a second", header, ensembles())
    header = ["Network", "Gap", "Gap with 10% noise", "Seconds", "SciPy, s", "SciPy's gap", "Ratio"]
    print_table("equilearn learn, 1,000 rounds", header, cities())
    header = ["Network", "Rounds", "Gap", "ms a round", "Peak memory, GB"]
    print_table("equilearn learn on large networks", header, large())


if __name__ == "__main__":
    main()
