"""The solver beside pytraf and AequilibraE, on two threads each, with every gap checked."""

import json
import multiprocessing
import sys

import numpy as np

import equilearn as el
from benchmarks import solver_peers
from benchmarks.check import check
from benchmarks.cities import command, files, load, shuffled
from benchmarks.harness import best_of, print_table

#: Seconds that a peer is allowed for starting up.
STARTING = 10


def ours(roads, gap, repeats, threads=2):
    el.solve(roads, gap, max_sweeps=2)  # loads the kernels
    return best_of(repeats, lambda: el.solve(roads, gap, threads=threads))


def timed(peer, instance, gap, repeats):
    return best_of(repeats, peer(instance, gap))


def race(names, gap, peers, repeats):
    """Each peer has a process of its own, and is stopped once it cannot be the quicker one."""
    for name in names:
        roads, instance = load(name)
        seconds, solution = ours(roads, gap, 3 * repeats)
        runs, quickest = [(seconds, solution.data.flow.values)], None
        for peer in peers:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                job = pool.apply_async(timed, (peer, instance, gap, repeats))
                try:
                    runs.append(job.get(quickest and quickest + STARTING))
                    quickest = min(s for s, _ in runs[1:])
                except multiprocessing.TimeoutError:
                    runs.append(None)
        cells = [
            f"{run[0]:.3g} ({check(instance, run[1])['relative_gap']:.0e})" if run else "slower"
            for run in runs
        ]
        yield name, *cells, f"{quickest / seconds:.3g}x"


def exact():
    names = "Anaheim", "Barcelona", "Winnipeg", "Chicago Sketch"
    rows = race(names, 1e-10, [solver_peers.pytraf], 3)
    print_table("Seconds to 1e-10 (checked gap)", ["Network", "equilearn", "pytraf", "Ratio"], rows)


def large():
    peers = [solver_peers.aequilibrae, solver_peers.pytraf]
    rows = race(("Berlin-Center", "Austin", "Philadelphia"), 1e-4, peers, 1)
    header = ["Network", "equilearn", "AequilibraE", "pytraf", "Ratio to the quicker"]
    print_table("Seconds to 1e-4 (checked gap)", header, rows)


def deep():
    def rows():
        for name, gap in ("Berlin-Center", 1e-10), ("Austin", 1e-10), ("Philadelphia", 1e-8):
            printed, memory = command("solve", *files(name), "--gap", str(gap), "--json")
            summary = json.loads(printed)
            yield name, summary["relative_gap"], summary["seconds"], memory

    print_table("equilearn solve", ["Network", "Gap", "Seconds", "Peak memory, GB"], rows())


def varied():
    def rows():
        for name in "Barcelona", "Winnipeg", "Chicago Sketch", "Berlin-Center":
            roads = load(name)[0]
            doubled = roads.changed(demand=roads.classes[0].demand.scaled(2))
            cases = (roads, 2), (roads, 1), (shuffled(roads), 2), (doubled, 2)
            runs = [ours(case, 1e-10, 5, threads) for case, threads in cases]
            same = np.array_equal(runs[0][1].data.flow, runs[1][1].data.flow)
            yield name, *(f"{s:.3g} ({run.meta['sweeps']})" for s, run in runs), same

    header = ["Network", "As it is", "One thread", "Shuffled", "Demand doubled", "Same flows on 1"]
    print_table("Seconds to 1e-10 (sweeps)", header, rows())


def main(parts=("exact", "large", "deep", "varied")):
    for part in parts:
        {"exact": exact, "large": large, "deep": deep, "varied": varied}[part]()


if __name__ == "__main__":
    main(*[sys.argv[1:]] if sys.argv[1:] else [])
