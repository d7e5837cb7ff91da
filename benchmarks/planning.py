"""The equilibrium's gradient, and the searches for tolls and attacks, beside cold solves."""

import itertools

import numpy as np

import equilearn as el
from benchmarks.calibration import by_zone, counts_test
from benchmarks.cities import load
from benchmarks.harness import best_of, print_table, run_parts


def gradient(seeds):
    def rows():
        for name, repeats in ("Chicago Sketch", 7), ("Berlin-Center", 5), ("Philadelphia", 1):
            roads = load(name)[0]
            el.link_worth(el.EXAMPLES["corridor"]())  # loads the compiled code
            cold, rough = best_of(repeats, lambda roads=roads: el.solve(roads))
            refining, fine = best_of(repeats, lambda r=roads, s=rough: el.Sensitivity(r, s))
            took, _ = best_of(3 * repeats, lambda r=roads, f=fine: _gradient_at(r, f.solution))
            yield name, cold, took, took / cold, refining / cold

    header = ["Network", "Cold solve, s", "Gradient, s", "Ratio", "Refining first, in cold solves"]
    print_table("The gradient by all links and pairs", header, rows())


def _gradient_at(roads, solution):
    return el.Sensitivity(roads, solution).gradient()


def effect(seeds):
    def rows():
        for name in "Sioux Falls", "Anaheim", "Chicago Sketch":
            roads = load(name)[0]
            plan, attack = el.best_tolls(roads, 10).meta, el.worst_attack(roads, 5, 10).meta
            tolls = f"{plan['total_travel_time']:,.0f}", f"{plan['share']:.1%}", plan["seconds"]
            yield name, *tolls, f"{attack['excess_travel_time']:,.0f}", attack["seconds"]

    header = ["Network", "Ten tolls", "Share", "Seconds", "Five reports of +10", "Seconds"]
    print_table("Total time under the best tolls, and the excess under an attack", header, rows())


def city(seeds):
    roads = load("Berlin-Center")[0]
    cold, truth = best_of(5, lambda: el.solve(roads))
    prior, counts, *_ = counts_test(roads, truth, by_zone, 0)
    work = {
        "Ten tolls": lambda: el.best_tolls(roads, 10),
        "Five reports of +100, and the remedy": lambda: el.worst_attack(roads, 5, 100),
        f"Calibration to {len(counts):,} counts": lambda: el.calibrate(prior, counts),
    }
    timed = ((name, best_of(1, run)[0]) for name, run in work.items())
    rows = ((name, seconds, seconds / cold) for name, seconds in timed)
    print_table("Berlin-Center", ["Work", "Seconds", "In cold solves"], rows)


def small_network(seed):
    """A grid of 3 x 3 nodes and 24 links, with random delays and a few heavy pairs."""
    rng, node = np.random.default_rng(seed), np.arange(9).reshape(3, 3)
    one = np.r_[node[:, :-1].ravel(), node[:-1].ravel()]
    other = np.r_[node[:, 1:].ravel(), node[1:].ravel()]
    delay = el.BPR(rng.uniform(1, 5, 24), rng.uniform(50, 150, 24))
    ends = np.array([rng.choice(9, 2, replace=False) for _ in range(6)])
    demand = el.Demand(*ends.T, rng.uniform(50, 200, 6))
    return el.Roads(el.Network(np.r_[one, other], np.r_[other, one], delay), demand, toll_factor=1)


def exhaustive(seeds):
    """Compare with every pair of links on a grid of tolls, and with every three false reports."""
    from scipy.optimize import minimize

    from equilearn._util.machine import Workers
    from equilearn.roads.assignment.solver import Solver
    from equilearn.roads.paths.search_graph import SearchGraph

    def ratios(seed):
        roads = small_network(seed)
        graph, alone = SearchGraph(roads.network, roads.pairs, roads.car_equivalents), Workers(1)

        def total(amounts, links):
            cost = np.bincount(links, np.abs(amounts), 24)[None]
            solver = Solver(graph, roads.network.delay, cost, roads.barred, 1e-10, alone)
            solver.begin()
            solver.converge(1000)
            return solver.flow[0] @ solver.time

        base = total([0.0], [0])
        pairs = itertools.combinations(range(24), 2)
        amounts = list(itertools.product([0.3, 0.7, 1.5, 3, 6], repeat=2))
        tries = sorted((total(a, p), a, p) for p in pairs for a in amounts)
        starts = list({pair: a for _, a, pair in reversed(tries[:300])}.items())[-40:]
        least = min(minimize(total, a, (pair,), "Nelder-Mead").fun for pair, a in starts)
        most = max(total([3.0] * 3, three) for three in itertools.combinations(range(24), 3))
        saving = el.best_tolls(roads, 2).meta["saving"]
        attack = el.worst_attack(roads, 3, 3.0, solves=600).meta  # too few to try all 2,324
        gain = saving / (base - least) if base - least > 1e-6 * base else np.nan
        return gain, attack["excess_travel_time"] / (most - base)

    rows = ((seed, *(f"{ratio:.4f}" for ratio in ratios(seed))) for seed in range(seeds))
    print_table(
        "Effect over that of exhaustive search", ["Seed", "Two tolls", "Three reports"], rows
    )


def main():
    parts = gradient, effect, city, exhaustive
    run_parts({part.__name__: part for part in parts}, __doc__, seeds=20)


if __name__ == "__main__":
    main()
