"""The solver on demand that is far from ordinary: heavy pairs, one destination, and overload."""

import sys

import numpy as np

import equilearn as el
from benchmarks import solver_peers
from benchmarks.check import check
from benchmarks.cities import load
from benchmarks.harness import best_of, print_table
from benchmarks.solver import ours
from tests.road_families import NETWORKS, PATTERNS, generated


def spread(solutions):
    """How many converged, and the range of their seconds."""
    seconds = [solution.seconds for solution in solutions]
    converged = sum(solution.status == "converged" for solution in solutions)
    return f"{converged} of {len(solutions)}, {min(seconds):.2g} to {max(seconds):.2g} s"


def families(size=20, seeds=range(100, 103)):
    loads = 0.1, 1, 3, 10

    def cell(pattern, load):
        cases = (generated(kind, pattern, load, seed, size) for kind in NETWORKS for seed in seeds)
        return spread([el.solve(roads) for roads in cases])

    rows = ((pattern, *(cell(pattern, load) for load in loads)) for pattern in PATTERNS)
    print_table("Generated networks, to 1e-8", ["Demand", *(f"Load {x}" for x in loads)], rows)


def single_pairs():
    chicago, rng = load("Chicago Sketch")[0], np.random.default_rng(1)
    ends = (rng.choice(chicago.network.zones, (2, 1), replace=False) for _ in range(100))
    runs = [el.solve(chicago.changed(demand=el.Demand(*pair, [20_000]))) for pair in ends]
    print_table("Single pairs of 20,000 trips, to 1e-8", ["Chicago Sketch"], [[spread(runs)]])


def morning():
    roads, instance = load("Austin, morning")

    def rows():
        for gap in 1e-2, 1e-4:
            seconds, solution = ours(roads, gap, 1)
            yield "equilearn", gap, seconds, check(instance, solution.data.flow.values)
        seconds, flow = best_of(1, solver_peers.aequilibrae(instance, 0.06))
        yield "AequilibraE", 0.06, seconds, check(instance, flow)

    checked = ((*row, found["relative_gap"]) for *row, found in rows())
    print_table("Austin's morning demand", ["Solver", "Target", "Seconds", "Checked gap"], checked)


def main(parts=("families", "single_pairs", "morning")):
    for part in parts:
        {"families": families, "single_pairs": single_pairs, "morning": morning}[part]()


if __name__ == "__main__":
    main(*[sys.argv[1:]] if sys.argv[1:] else [])
